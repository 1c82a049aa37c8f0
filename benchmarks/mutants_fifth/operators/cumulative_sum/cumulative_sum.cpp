#include <cstdint>
#include <vector>

#include "cpu_kernel.h"
#include "cust_cpu_utils.h"

namespace aicpu {
namespace {

const char *const kCumulativeSum = "CumulativeSum";
constexpr uint32_t kSuccess = 0;
constexpr uint32_t kBadParameter = 1;

// The tensor as [outer, length, inner], with the summed axis in the middle.
struct Layout {
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;
};

Layout LayoutOf(const std::vector<int64_t> &dims, int64_t axis) {
  const int64_t rank = dims.size();
  if (axis < 0) axis += rank;
  Layout layout;
  layout.length = dims[axis];
  for (int64_t i = 0; i < axis; ++i) layout.outer *= dims[i];
  for (int64_t i = axis + 1; i < rank; ++i) layout.inner *= dims[i];
  return layout;
}

template <typename T, typename Sum>
uint32_t Accumulate(CpuKernelContext &ctx) {
  const T *x = static_cast<const T *>(ctx.Input(0)->GetData());
  T *y = static_cast<T *>(ctx.Output(0)->GetData());
  const bool exclusive = ctx.GetAttr("exclusive")->GetBool();
  const bool reverse = ctx.GetAttr("reverse")->GetBool();
  const Layout layout =
      LayoutOf(ctx.Input(0)->GetTensorShape()->GetDimSizes(), ctx.GetAttr("axis")->GetInt());

  for (int64_t slab = 0; slab < layout.outer; ++slab) {
    for (int64_t lane = 0; lane < layout.inner; ++lane) {
      Sum sum = 0;
      for (int64_t step = 0; step < layout.length; ++step) {
        const int64_t position = reverse ? layout.length - 1 - step : step;
        const int64_t at = (slab * layout.length + position) * layout.inner + lane;
        const Sum before = sum;
        sum += static_cast<Sum>(x[at]);
        y[at] = static_cast<T>(exclusive ? before : sum);
      }
    }
  }
  return kSuccess;
}

}  // namespace

class CumulativeSumKernel : public CpuKernel {
 public:
  uint32_t Compute(CpuKernelContext &ctx) override {
    const DataType dtype = ctx.Input(0)->GetDataType();
    // Unsigned sums wrap round, where signed overflow is undefined.
    switch (dtype) {
      case DT_FLOAT: return Accumulate<float, double>(ctx);
      case DT_INT32: return Accumulate<int32_t, uint32_t>(ctx);
      case DT_INT64: return Accumulate<int64_t, uint64_t>(ctx);
      default:
        CUST_KERNEL_LOG_ERROR(ctx, "x has the unsupported dtype %d", dtype);
        return kBadParameter;
    }
  }
};

REGISTER_CPU_KERNEL(kCumulativeSum, CumulativeSumKernel);

}  // namespace aicpu
