#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "cpu_kernel.h"
#include "cpu_kernel_utils.h"
#include "cust_cpu_utils.h"

namespace aicpu {
namespace {

const char *const kBucketize = "BucketizeCustom";
constexpr uint32_t kSuccess = 0;
constexpr uint32_t kBadParameter = 1;
constexpr int64_t kShard = 4096;

// Sorting needs a total order, so NaN comes after every number.
template <typename T>
bool IsBefore(T a, T b) {
  return a < b || (std::isnan(b) && !std::isnan(a));
}

template <typename T>
int32_t BucketOf(T value, const std::vector<T> &edges, bool right) {
  int64_t low = 0;
  int64_t high = edges.size();
  while (low < high) {
    const int64_t middle = (low + high) / 2;
    const T edge = edges[middle];
    const bool is_passed = right ? !IsBefore<T>(value, edge) : IsBefore<T>(edge, value);
    if (is_passed) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

template <typename T>
uint32_t Bucketize(CpuKernelContext &ctx) {
  const T *values = static_cast<const T *>(ctx.Input(0)->GetData());
  const T *boundaries = static_cast<const T *>(ctx.Input(1)->GetData());
  int32_t *buckets = static_cast<int32_t *>(ctx.Output(0)->GetData());
  const int64_t total = ctx.Input(0)->NumElements();
  const bool right = ctx.GetAttr("right")->GetBool();
  if (total == 0) return kSuccess;

  std::vector<T> edges(boundaries, boundaries + ctx.Input(1)->NumElements());
  std::sort(edges.begin(), edges.end(), IsBefore<T>);

  const int64_t shards = (total + kShard - 1) / kShard;
  return CpuKernelUtils::ParallelFor(ctx, shards, 1, [&](int64_t first_shard, int64_t end_shard) {
    const int64_t end = std::min(end_shard * kShard, total);
    for (int64_t i = first_shard * kShard; i < end; ++i) {
      buckets[i] = BucketOf(values[i], edges, right);
    }
  });
}

}  // namespace

class BucketizeKernel : public CpuKernel {
 public:
  uint32_t Compute(CpuKernelContext &ctx) override {
    const DataType dtype = ctx.Input(0)->GetDataType();
    switch (dtype) {
      case DT_FLOAT: return Bucketize<float>(ctx);
      case DT_INT32: return Bucketize<int32_t>(ctx);
      case DT_INT64: return Bucketize<int64_t>(ctx);
      default:
        CUST_KERNEL_LOG_ERROR(ctx, "x has the unsupported dtype %d", dtype);
        return kBadParameter;
    }
  }
};

REGISTER_CPU_KERNEL(kBucketize, BucketizeKernel);

}  // namespace aicpu
