#include "kernel_operator.h"
#include "kernel_operator_list_tensor_intf.h"

using namespace AscendC;

namespace {

constexpr int kBuffers = 2;

template <typename T>
class AddListKernel {
 public:
  __aicore__ inline AddListKernel(TPipe &pipe, GM_ADDR x, GM_ADDR y, uint32_t terms, uint32_t tile)
      : list_(reinterpret_cast<__gm__ void *>(x)), terms_(terms) {
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(y));
    pipe.InitBuffer(inputs_, kBuffers, tile * sizeof(T));
    pipe.InitBuffer(outputs_, 1, tile * sizeof(T));
    pipe.InitBuffer(sums_, tile * sizeof(float));
    pipe.InitBuffer(wide_, tile * sizeof(float));
  }

  __aicore__ inline void Process(int64_t start, uint32_t count) {
    LocalTensor<float> sums = sums_.Get<float>();
    LocalTensor<float> wide = wide_.Get<float>();
    Load(sums, 0, start, count);
    for (uint32_t term = 1; term < terms_; ++term) {
      Load(wide, term, start, count);
      Add(sums, sums, wide, count);
    }

    LocalTensor<T> y = outputs_.AllocTensor<T>();
    if constexpr (IsSameType<T, float>::value) {
      Adds(y, sums, 0.0f, count);
    } else {
      Cast(y, sums, RoundMode::CAST_RINT, count);
    }
    outputs_.EnQue(y);
    y = outputs_.DeQue<T>();
    DataCopyPad(y_[start], y, Bytes(count));
    outputs_.FreeTensor(y);
  }

 private:
  __aicore__ inline void Load(const LocalTensor<float> &target, uint32_t term, int64_t start,
                              uint32_t count) {
    GlobalTensor<T> source;
    source.SetGlobalBuffer(list_.GetDataPtr<T>(term));
    LocalTensor<T> x = inputs_.AllocTensor<T>();
    DataCopyPad(x, source[start], Bytes(count), {false, 0, 0, 0});
    inputs_.EnQue(x);
    x = inputs_.DeQue<T>();
    if constexpr (IsSameType<T, float>::value) {
      Adds(target, x, 0.0f, count);
    } else {
      Cast(target, x, RoundMode::CAST_NONE, count);
    }
    inputs_.FreeTensor(x);
  }

  __aicore__ static inline DataCopyExtParams Bytes(uint32_t count) {
    return {1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
  }

  ListTensorDesc list_;
  const uint32_t terms_;
  GlobalTensor<T> y_;
  TQue<TPosition::VECIN, kBuffers> inputs_;
  TQue<TPosition::VECOUT, 1> outputs_;
  TBuf<TPosition::VECCALC> sums_, wide_;
};

}  // namespace

extern "C" __global__ __aicore__ void add_list(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                               GM_ADDR tiling_address) {
  GET_TILING_DATA(tiling, tiling_address);
  TPipe pipe;
  AddListKernel<DTYPE_Y> kernel(pipe, x, y, tiling.terms, tiling.tile);
  const int64_t first = GetBlockIdx() * tiling.share;
  const int64_t end = min(first + tiling.share, tiling.total);
  for (int64_t start = first; start < end; start += tiling.tile) {
    kernel.Process(start, min(tiling.tile, end - start));
  }
}
