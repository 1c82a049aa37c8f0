#include "kernel_operator.h"
#include "kernel_operator_list_tensor_intf.h"

using namespace AscendC;

namespace {

using T = DTYPE_X;

constexpr int kBuffers = 2;
constexpr int kRank = 8;

__aicore__ inline int64_t SizeOf(ListTensorDesc &list, uint32_t index) {
  uint64_t dims[kRank];
  TensorDesc<T> description;
  description.SetShapeAddr(dims);
  list.GetDesc(description, index);
  int64_t size = 1;
  for (uint32_t axis = 0; axis < description.GetDim(); ++axis) size *= dims[axis];
  return size;
}

class ClampKernel {
 public:
  __aicore__ inline ClampKernel(TPipe &pipe, const ForeachClampTilingData &tiling)
      : tile_(tiling.tile),
        lower_(static_cast<T>(tiling.lower)),
        upper_(static_cast<T>(tiling.upper)) {
    pipe.InitBuffer(inputs_, kBuffers, tile_ * sizeof(T));
    pipe.InitBuffer(outputs_, kBuffers, tile_ * sizeof(T));
  }

  __aicore__ inline void Process(__gm__ T *x, __gm__ T *y, int64_t from, int64_t to) {
    GlobalTensor<T> source, target;
    source.SetGlobalBuffer(x);
    target.SetGlobalBuffer(y);
    for (int64_t start = from; start < to; start += tile_) {
      const uint32_t count = min(tile_, to - start);
      const DataCopyExtParams bytes{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
      LocalTensor<T> values = inputs_.AllocTensor<T>();
      DataCopyPad(values, source[start], bytes, {false, 0, 0, 0});
      inputs_.EnQue(values);

      values = inputs_.DeQue<T>();
      LocalTensor<T> clamped = outputs_.AllocTensor<T>();
      Maxs(clamped, values, lower_, count);
      Mins(clamped, clamped, upper_, count);
      inputs_.FreeTensor(values);
      outputs_.EnQue(clamped);

      clamped = outputs_.DeQue<T>();
      DataCopyPad(target[start], clamped, bytes);
      outputs_.FreeTensor(clamped);
    }
  }

 private:
  const int64_t tile_;
  const T lower_, upper_;
  TQue<TPosition::VECIN, kBuffers> inputs_;
  TQue<TPosition::VECOUT, kBuffers> outputs_;
};

}  // namespace

extern "C" __global__ __aicore__ void foreach_clamp(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                                    GM_ADDR tiling_address) {
  GET_TILING_DATA(tiling, tiling_address);
  TPipe pipe;
  ClampKernel kernel(pipe, tiling);
  ListTensorDesc sources(reinterpret_cast<__gm__ void *>(x));
  ListTensorDesc targets(reinterpret_cast<__gm__ void *>(y));

  // The cores share out the elements as if the tensors lay end to end.
  const int64_t first = GetBlockIdx() * tiling.share;
  const int64_t end = first + tiling.share;
  int64_t passed = 0;
  for (uint32_t index = 0; index < tiling.tensors && passed < end; ++index) {
    const int64_t size = SizeOf(sources, index);
    const int64_t from = first > passed ? first - passed : 0;
    const int64_t to = min(size, end - passed);
    if (from < to) {
      kernel.Process(sources.GetDataPtr<T>(index), targets.GetDataPtr<T>(index), from, to);
    }
    passed += size;
  }
}
