#include "kernel_operator.h"

using namespace AscendC;

namespace {

constexpr int64_t kRowsPerStore = 512;

template <typename T>
class RowArgmaxKernel {
 public:
  __aicore__ inline RowArgmaxKernel(TPipe &pipe, GM_ADDR x, GM_ADDR y, int64_t columns,
                                    int64_t chunk)
      : columns_(columns), chunk_(chunk) {
    x_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(x));
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t *>(y));
    pipe.InitBuffer(inputs_, 1, chunk * sizeof(T));
    pipe.InitBuffer(outputs_, 1, kRowsPerStore * sizeof(int32_t));
    pipe.InitBuffer(values_, chunk * sizeof(float));
    pipe.InitBuffer(work_, chunk * sizeof(float) + ONE_REPEAT_BYTE_SIZE);
    pipe.InitBuffer(result_, ONE_BLK_SIZE);
  }

  __aicore__ inline void Process(int64_t first_row, uint32_t rows) {
    LocalTensor<int32_t> winners = outputs_.AllocTensor<int32_t>();
    for (uint32_t i = 0; i < rows; ++i) winners.SetValue(i, Argmax(first_row + i));
    outputs_.EnQue(winners);
    winners = outputs_.DeQue<int32_t>();
    const DataCopyExtParams bytes{1, static_cast<uint32_t>(rows * sizeof(int32_t)), 0, 0, 0};
    DataCopyPad(y_[first_row], winners, bytes);
    outputs_.FreeTensor(winners);
  }

 private:
  __aicore__ inline int32_t Argmax(int64_t row) {
    LocalTensor<float> values = values_.Get<float>();
    LocalTensor<float> result = result_.Get<float>();
    float largest = 0;
    int32_t winner = 0;
    for (int64_t column = 0; column < columns_; column += chunk_) {
      const uint32_t count = min(chunk_, columns_ - column);
      Load(values, row * columns_ + column, count);
      ReduceMax(result, values, work_.Get<float>(), count, true);
      const float candidate = result.GetValue(0);
      const uint32_t position = result.ReinterpretCast<uint32_t>().GetValue(1);
      if (candidate != candidate) return column + position;
      if (column == 0 || candidate > largest) {
        largest = candidate;
        winner = column + position;
      }
    }
    return winner;
  }

  __aicore__ inline void Load(const LocalTensor<float> &values, int64_t start, uint32_t count) {
    const DataCopyExtParams bytes{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    LocalTensor<T> x = inputs_.AllocTensor<T>();
    DataCopyPad(x, x_[start], bytes, {false, 0, 0, 0});
    inputs_.EnQue(x);
    x = inputs_.DeQue<T>();
    if constexpr (IsSameType<T, float>::value) {
      Adds(values, x, 0.0f, count);
    } else {
      Cast(values, x, RoundMode::CAST_NONE, count);
    }
    inputs_.FreeTensor(x);
  }

  const int64_t columns_, chunk_;
  GlobalTensor<T> x_;
  GlobalTensor<int32_t> y_;
  TQue<TPosition::VECIN, 1> inputs_;
  TQue<TPosition::VECOUT, 1> outputs_;
  TBuf<TPosition::VECCALC> values_, work_, result_;
};

}  // namespace

extern "C" __global__ __aicore__ void row_argmax(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                                 GM_ADDR tiling_address) {
  GET_TILING_DATA(tiling, tiling_address);
  TPipe pipe;
  RowArgmaxKernel<DTYPE_X> kernel(pipe, x, y, tiling.columns, tiling.chunk);
  const int64_t first = GetBlockIdx() * tiling.rows_per_core;
  const int64_t end = min(first + tiling.rows_per_core, tiling.rows);
  for (int64_t row = first; row < end; row += kRowsPerStore) {
    kernel.Process(row, min(kRowsPerStore, end - row));
  }
}
