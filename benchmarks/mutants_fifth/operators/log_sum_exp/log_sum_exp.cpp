#include "kernel_operator.h"

using namespace AscendC;

namespace {

using T = DTYPE_X;

constexpr int64_t kChunk = 4096;
// The logarithms of this many rows are taken in one repeat.
constexpr int64_t kGroup = 64;
constexpr float kFloatMax = 3.4028235e38f;

class LogSumExpKernel {
 public:
  __aicore__ inline LogSumExpKernel(TPipe &pipe, GM_ADDR x, GM_ADDR y, int64_t columns)
      : columns_(columns) {
    x_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(x));
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(y));
    pipe.InitBuffer(inputs_, 2, kChunk * sizeof(T));
    pipe.InitBuffer(outputs_, 1, kGroup * sizeof(float));
    pipe.InitBuffer(floats_, (2 * kChunk + kGroup + ONE_BLK_FLOAT_NUM) * sizeof(float));
    values_ = floats_.Get<float>();
    work_ = values_[kChunk];
    shifts_ = work_[kChunk];
    reduced_ = shifts_[kGroup];
  }

  __aicore__ inline void Process(int64_t first_row, uint32_t rows) {
    LocalTensor<float> y = outputs_.AllocTensor<float>();
    for (uint32_t i = 0; i < rows; ++i) {
      const int64_t row_start = (first_row + i) * columns_;
      const float shift = Shift(row_start);
      shifts_.SetValue(i, shift);
      y.SetValue(i, SumOfExponentials(row_start, shift));
    }
    Ln(y, y, rows);
    Add(y, y, shifts_, rows);
    outputs_.EnQue(y);
    y = outputs_.DeQue<float>();
    DataCopyPad(y_[first_row], y, Burst(rows * sizeof(float)));
    outputs_.FreeTensor(y);
  }

 private:
  // The row's largest value, unless that is infinite: subtracting it would then give NaN.
  __aicore__ inline float Shift(int64_t row_start) {
    float largest = -kFloatMax;
    for (int64_t column = 0; column < columns_; column += kChunk) {
      ReduceMax(reduced_, values_, work_, Load(row_start, column));
      largest = max(largest, reduced_.GetValue(0));
    }
    return largest > kFloatMax ? 0.0f : largest;
  }

  __aicore__ inline float SumOfExponentials(int64_t row_start, float shift) {
    float total = 0;
    for (int64_t done = 0; done < columns_; done += kChunk) {
      const uint32_t count = Load(row_start, done);
      Adds(values_, values_, -shift, count);
      Exp(values_, values_, count);
      ReduceSum(reduced_, values_, work_, count);
      total += reduced_.GetValue(0);
    }
    return total;
  }

  __aicore__ inline uint32_t Load(int64_t row_start, int64_t column) {
    const uint32_t count = min(kChunk, columns_ - column);
    LocalTensor<T> raw = inputs_.AllocTensor<T>();
    DataCopyPad(raw, x_[row_start + column], Burst(count * sizeof(T)), {false, 0, 0, 0});
    inputs_.EnQue(raw);
    raw = inputs_.DeQue<T>();
    if constexpr (IsSameType<T, float>::value) {
      Adds(values_, raw.ReinterpretCast<float>(), 0.0f, count);
    } else {
      Cast(values_, raw, RoundMode::CAST_NONE, count);
    }
    inputs_.FreeTensor(raw);
    return count;
  }

  __aicore__ static inline DataCopyExtParams Burst(uint32_t bytes) { return {1, bytes, 0, 0, 0}; }

  const int64_t columns_;
  GlobalTensor<T> x_;
  GlobalTensor<float> y_;
  TQue<TPosition::VECIN, 2> inputs_;
  TQue<TPosition::VECOUT, 1> outputs_;
  TBuf<TPosition::VECCALC> floats_;
  LocalTensor<float> values_, work_, shifts_, reduced_;
};

}  // namespace

extern "C" __global__ __aicore__ void log_sum_exp(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                                  GM_ADDR tiling_address) {
  GET_TILING_DATA(tiling, tiling_address);
  TPipe pipe;
  LogSumExpKernel kernel(pipe, x, y, tiling.columns);
  const int64_t first = GetBlockIdx() * tiling.rows_per_core;
  const int64_t end = min(first + tiling.rows_per_core, tiling.rows);
  for (int64_t row = first; row < end; row += kGroup) kernel.Process(row, min(kGroup, end - row));
}
