#include "kernel_operator.h"

using namespace AscendC;

namespace {

constexpr float kTopLevel = 127.0f;

template <typename T>
class DynamicQuantKernel {
 public:
  __aicore__ inline DynamicQuantKernel(TPipe &pipe, GM_ADDR x, GM_ADDR y, int64_t chunk)
      : chunk_(chunk) {
    x_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(x));
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ int8_t *>(y));
    pipe.InitBuffer(inputs_, 1, chunk * sizeof(T));
    pipe.InitBuffer(outputs_, 1, chunk);
    pipe.InitBuffer(values_, chunk * sizeof(float));
    pipe.InitBuffer(work_, chunk * sizeof(float));
    pipe.InitBuffer(peak_, ONE_BLK_SIZE);
  }

  __aicore__ inline float LargestMagnitude(int64_t first, int64_t end) {
    LocalTensor<float> values = values_.Get<float>();
    LocalTensor<float> peak = peak_.Get<float>();
    float largest = 0;
    for (int64_t start = first; start < end; start += chunk_) {
      const uint32_t count = Load(values, start, end);
      Abs(values, values, count);
      ReduceMax(peak, values, work_.Get<float>(), count);
      const float candidate = peak.GetValue(0);
      const bool is_nan = candidate != candidate;
      if (is_nan || candidate > largest) largest = candidate;
    }
    return largest;
  }

  __aicore__ inline void Quantise(int64_t first, int64_t end, float divisor) {
    LocalTensor<float> values = values_.Get<float>();
    LocalTensor<float> divisors = work_.Get<float>();
    LocalTensor<half> narrow = work_.Get<half>();
    for (int64_t start = first; start < end; start += chunk_) {
      const uint32_t count = Load(values, start, end);
      Duplicate(divisors, divisor, count);
      Div(values, values, divisors, count);
      // The way to int8 leads through float16, which would round a fraction twice.
      Cast(values, values, RoundMode::CAST_RINT, count);
      Cast(narrow, values, RoundMode::CAST_NONE, count);
      LocalTensor<int8_t> levels = outputs_.AllocTensor<int8_t>();
      Cast(levels, narrow, RoundMode::CAST_RINT, count);
      outputs_.EnQue(levels);
      levels = outputs_.DeQue<int8_t>();
      DataCopyPad(y_[start], levels, DataCopyExtParams{1, count, 0, 0, 0});
      outputs_.FreeTensor(levels);
    }
  }

 private:
  __aicore__ inline uint32_t Load(const LocalTensor<float> &values, int64_t start, int64_t end) {
    const uint32_t count = min(chunk_, end - start);
    const uint32_t bytes = count * sizeof(T);
    LocalTensor<T> raw = inputs_.AllocTensor<T>();
    DataCopyPad(raw, x_[start], DataCopyExtParams{1, bytes, 0, 0, 0}, {false, 0, 0, 0});
    inputs_.EnQue(raw);
    raw = inputs_.DeQue<T>();
    if constexpr (IsSameType<T, float>::value) {
      Adds(values, raw, 0.0f, count);
    } else {
      Cast(values, raw, RoundMode::CAST_NONE, count);
    }
    inputs_.FreeTensor(raw);
    return count;
  }

  const int64_t chunk_;
  GlobalTensor<T> x_;
  GlobalTensor<int8_t> y_;
  TQue<TPosition::VECIN, 1> inputs_;
  TQue<TPosition::VECOUT, 1> outputs_;
  TBuf<TPosition::VECCALC> values_, work_, peak_;
};

}  // namespace

extern "C" __global__ __aicore__ void dynamic_quant(GM_ADDR x, GM_ADDR y, GM_ADDR scale,
                                                    GM_ADDR workspace, GM_ADDR tiling_address) {
  GET_TILING_DATA(tiling, tiling_address);
  TPipe pipe;
  DynamicQuantKernel<DTYPE_X> kernel(pipe, x, y, tiling.chunk);
  GlobalTensor<float> scales;
  scales.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(scale), tiling.rows);

  const int64_t first_row = GetBlockIdx() * tiling.rows_per_core;
  const int64_t end_row = min(first_row + tiling.rows_per_core, tiling.rows);
  for (int64_t row = first_row; row < end_row; ++row) {
    const int64_t first = row * tiling.columns;
    const int64_t end = first + tiling.columns;
    const float step = kernel.LargestMagnitude(first, end) / kTopLevel;
    scales.SetValue(row, step);
    kernel.Quantise(first, end, step == 0 ? 1.0f : step);
  }
  DataCacheCleanAndInvalid<float, CacheLine::ENTIRE_DATA_CACHE>(scales);
}
