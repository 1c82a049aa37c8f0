#include <algorithm>
#include <cstdint>
#include <vector>

#include "cpu_kernel.h"
#include "cust_cpu_utils.h"

namespace aicpu {
namespace {

const char *const kHistogramCustom = "HistogramCustom";
constexpr uint32_t kSuccess = 0;
constexpr uint32_t kBadParameter = 1;

// In double, which holds every element exactly and in which the width cannot overflow.
struct Range {
  double low;
  double high;
  int64_t bins;

  bool Holds(double value) const { return value >= low && value <= high; }

  int64_t BinOf(double value) const {
    const double width = high - low;
    const int64_t bin = static_cast<int64_t>((value - low) * bins / width);
    return std::min<int64_t>(bin, bins - 1);
  }
};

template <typename T>
uint32_t Count(const Tensor &x, const Range &range, Tensor &counts) {
  const T *values = static_cast<const T *>(x.GetData());
  const int64_t size = x.NumElements();

  std::vector<int32_t> tally(range.bins, 0);
  for (int64_t i = 0; i < size; ++i) {
    const double value = values[i];
    if (range.Holds(value)) ++tally[range.BinOf(value)];
  }
  std::copy(tally.begin(), tally.end(), static_cast<int32_t *>(counts.GetData()));
  return kSuccess;
}

}  // namespace

class HistogramKernel : public CpuKernel {
 public:
  uint32_t Compute(CpuKernelContext &ctx) override {
    const Tensor &x = *ctx.Input(0);
    Tensor &counts = *ctx.Output(0);
    const Range range{ctx.GetAttr("low")->GetFloat(), ctx.GetAttr("high")->GetFloat(),
                      ctx.GetAttr("bins")->GetInt()};
    switch (x.GetDataType()) {
      case DT_FLOAT: return Count<float>(x, range, counts);
      case DT_INT32: return Count<int32_t>(x, range, counts);
      default:
        CUST_KERNEL_LOG_ERROR(ctx, "x has the unsupported dtype %d", x.GetDataType());
        return kBadParameter;
    }
  }
};

REGISTER_CPU_KERNEL(kHistogramCustom, HistogramKernel);

}  // namespace aicpu
