#include "kernel_operator.h"

using namespace AscendC;

namespace {

using T = DTYPE_X;

constexpr int kBuffers = 2;
constexpr uint32_t kFloatsPerRepeat = 64;

class ThresholdKernel {
 public:
  __aicore__ inline ThresholdKernel(TPipe &pipe, GM_ADDR x, GM_ADDR y,
                                    const ThresholdCustomTilingData &tiling)
      : threshold_(tiling.threshold), value_(static_cast<T>(tiling.value)) {
    x_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(x));
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(y));
    pipe.InitBuffer(inputs_, kBuffers, tiling.tile * sizeof(T));
    pipe.InitBuffer(outputs_, kBuffers, tiling.tile * sizeof(T));
    pipe.InitBuffer(wide_, tiling.tile * sizeof(float));
    pipe.InitBuffer(bits_, tiling.tile / 8);
  }

  __aicore__ inline void Process(int64_t start, uint32_t count) {
    const DataCopyExtParams bytes{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    LocalTensor<T> x = inputs_.AllocTensor<T>();
    DataCopyPad(x, x_[start], bytes, {false, 0, 0, 0});
    inputs_.EnQue(x);

    x = inputs_.DeQue<T>();
    LocalTensor<T> y = outputs_.AllocTensor<T>();
    LocalTensor<uint8_t> keep = bits_.Get<uint8_t>();
    MarkKept(keep, x, count);
    Select(y, keep, x, value_, SELMODE::VSEL_TENSOR_SCALAR_MODE, count);
    inputs_.FreeTensor(x);
    outputs_.EnQue(y);

    y = outputs_.DeQue<T>();
    DataCopyPad(y_[start], y, bytes);
    outputs_.FreeTensor(y);
  }

 private:
  // Compares in float32, since the threshold may lie between two float16 numbers.
  template <typename U>
  __aicore__ inline void MarkKept(const LocalTensor<uint8_t> &keep, const LocalTensor<U> &x,
                                  uint32_t count) {
    // A comparison takes whole repeats.
    const uint32_t padded = AlignUp(count, kFloatsPerRepeat);
    LocalTensor<float> wide = wide_.Get<float>();
    Duplicate(wide, 0.0f, padded);
    if constexpr (IsSameType<U, float>::value) {
      Adds(wide, x, 0.0f, count);
    } else {
      Cast(wide, x, RoundMode::CAST_NONE, count);
    }
    // "Not at most" differs from "above" in that it holds for NaN.
    CompareScalar(keep, wide, threshold_, CMPMODE::LE, padded);
    LocalTensor<uint16_t> words = keep.ReinterpretCast<uint16_t>();
    Not(words, words, padded / 16);
  }

  const float threshold_;
  const T value_;
  GlobalTensor<T> x_, y_;
  TQue<TPosition::VECIN, kBuffers> inputs_;
  TQue<TPosition::VECOUT, kBuffers> outputs_;
  TBuf<TPosition::VECCALC> wide_, bits_;
};

}  // namespace

extern "C" __global__ __aicore__ void threshold_custom(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                                       GM_ADDR tiling_address) {
  GET_TILING_DATA(tiling, tiling_address);
  TPipe pipe;
  ThresholdKernel kernel(pipe, x, y, tiling);
  const int64_t first = GetBlockIdx() * tiling.share;
  const int64_t end = min(first + tiling.share, tiling.total);
  for (int64_t start = first; start < end; start += tiling.tile) {
    kernel.Process(start, min(tiling.tile, end - start));
  }
}
