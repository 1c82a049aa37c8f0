#include "kernel_operator.h"

using namespace AscendC;

namespace {

constexpr uint32_t kTile = 4096;
constexpr float kAlpha = 1.702f;

template <typename T>
class SwigluKernel {
 public:
  __aicore__ inline SwigluKernel(TPipe &pipe, GM_ADDR x, GM_ADDR y, int64_t hidden, float limit)
      : hidden_(hidden), limit_(limit) {
    x_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(x));
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(y));
    pipe.InitBuffer(inputs_, 2, kTile * sizeof(T));
    pipe.InitBuffer(outputs_, 2, kTile * sizeof(T));
    pipe.InitBuffer(floats_, 3 * kTile * sizeof(float));
  }

  __aicore__ inline void Process(int64_t row, uint16_t rows, int64_t column, uint32_t columns) {
    const uint32_t bytes = columns * sizeof(T);
    const uint32_t count = rows * AlignUp(columns, ONE_BLK_SIZE / sizeof(T));
    const uint32_t input_gap = (2 * hidden_ - columns) * sizeof(T);
    const uint32_t output_gap = (hidden_ - columns) * sizeof(T);
    const int64_t gate_start = row * 2 * hidden_ + column;
    LocalTensor<float> gate = floats_.Get<float>();
    LocalTensor<float> up = gate[kTile];
    LocalTensor<float> divisor = up[kTile];
    Load(gate, gate_start, {rows, bytes, input_gap, 0, 0}, count);
    Load(up, gate_start + hidden_, {rows, bytes, input_gap, 0, 0}, count);

    Mins(gate, gate, limit_, count);
    Mins(up, up, limit_, count);
    Maxs(up, up, -limit_, count);
    Adds(up, up, 1.0f, count);
    Muls(divisor, gate, -kAlpha, count);
    Exp(divisor, divisor, count);
    Adds(divisor, divisor, 1.0f, count);
    // Dividing first keeps a very negative gate from overflowing the product.
    Div(gate, gate, divisor, count);

    LocalTensor<T> y = outputs_.AllocTensor<T>();
    if constexpr (IsSameType<T, float>::value) {
      Mul(y, gate, up, count);
    } else {
      Mul(gate, gate, up, count);
      Cast(y, gate, RoundMode::CAST_RINT, count);
    }
    outputs_.EnQue(y);
    y = outputs_.DeQue<T>();
    DataCopyPad(y_[row * hidden_ + column], y, DataCopyExtParams{rows, bytes, 0, output_gap, 0});
    outputs_.FreeTensor(y);
  }

 private:
  __aicore__ inline void Load(const LocalTensor<float> &target, int64_t start,
                              const DataCopyExtParams &bursts, uint32_t count) {
    LocalTensor<T> raw = inputs_.AllocTensor<T>();
    DataCopyPad(raw, x_[start], bursts, {false, 0, 0, 0});
    inputs_.EnQue(raw);
    raw = inputs_.DeQue<T>();
    if constexpr (IsSameType<T, float>::value) {
      Adds(target, raw, 0.0f, count);
    } else {
      Cast(target, raw, RoundMode::CAST_NONE, count);
    }
    inputs_.FreeTensor(raw);
  }

  const int64_t hidden_;
  const float limit_;
  GlobalTensor<T> x_, y_;
  TQue<TPosition::VECIN, 2> inputs_;
  TQue<TPosition::VECOUT, 2> outputs_;
  TBuf<TPosition::VECCALC> floats_;
};

}  // namespace

extern "C" __global__ __aicore__ void swiglu_limit(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                                   GM_ADDR tiling_address) {
  GET_TILING_DATA(tiling, tiling_address);
  TPipe pipe;
  SwigluKernel<DTYPE_X> kernel(pipe, x, y, tiling.hidden, tiling.limit);
  const int64_t first = GetBlockIdx() * tiling.rows_per_core;
  const int64_t end = min(first + tiling.rows_per_core, tiling.rows);
  for (int64_t row = first; row < end; row += tiling.tile_rows) {
    const uint16_t rows = min(tiling.tile_rows, end - row);
    for (int64_t column = 0; column < tiling.hidden; column += tiling.tile_columns) {
      kernel.Process(row, rows, column, min(tiling.tile_columns, tiling.hidden - column));
    }
  }
}
