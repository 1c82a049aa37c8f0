#include "kernel_operator.h"

using namespace AscendC;

namespace {

using T = DTYPE_X;

// Moves strips of several rows at a time, each with one strided copy.
class PadKernel {
 public:
  __aicore__ inline PadKernel(TPipe &pipe, GM_ADDR x, GM_ADDR y, const PadColumnsTilingData &tiling)
      : tiling_(tiling), width_(tiling.before + tiling.columns + tiling.after) {
    x_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(x));
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(y));
    const uint32_t tile = tiling.rows_per_tile * tiling.strip;
    pipe.InitBuffer(strips_, 1, tile * sizeof(T));
    pipe.InitBuffer(margins_, 1, tile * sizeof(T));
    margin_ = margins_.AllocTensor<T>();
    Duplicate(margin_, static_cast<T>(tiling.fill), tile);
    margins_.EnQue(margin_);
    margin_ = margins_.DeQue<T>();
  }

  __aicore__ inline void Process(int64_t row, uint16_t rows) {
    const int64_t corner = row * width_;
    FillMargin(corner, rows, tiling_.before);
    CopyRows(row * tiling_.columns, corner + tiling_.before, rows);
    FillMargin(corner + tiling_.before + tiling_.columns, rows, tiling_.after);
  }

  __aicore__ inline void Finish() { margins_.FreeTensor(margin_); }

 private:
  __aicore__ inline void FillMargin(int64_t target, uint16_t rows, int64_t columns) {
    for (int64_t done = 0; done < columns; done += tiling_.strip) {
      Store(target + done, margin_, rows, min(tiling_.strip, columns - done));
    }
  }

  __aicore__ inline void CopyRows(int64_t source, int64_t target, uint16_t rows) {
    for (int64_t column = 0; column < tiling_.columns; column += tiling_.strip) {
      const int64_t count = min(tiling_.strip, tiling_.columns - column);
      const uint32_t read_bytes = count * sizeof(T);
      const uint32_t read_gap = (tiling_.columns - count) * sizeof(T);
      LocalTensor<T> strip = strips_.AllocTensor<T>();
      DataCopyPad(strip, x_[source + column], DataCopyExtParams{rows, read_bytes, read_gap, 0, 0},
                  {false, 0, 0, 0});
      strips_.EnQue(strip);
      strip = strips_.DeQue<T>();
      Store(target + column, strip, rows, count);
      strips_.FreeTensor(strip);
    }
  }

  __aicore__ inline void Store(int64_t target, const LocalTensor<T> &strip, uint16_t rows,
                               int64_t count) {
    const uint32_t write_bytes = count * sizeof(T);
    const uint32_t write_gap = (width_ - count) * sizeof(T);
    DataCopyPad(y_[target], strip, DataCopyExtParams{rows, write_bytes, 0, write_gap, 0});
  }

  const PadColumnsTilingData &tiling_;
  const int64_t width_;
  GlobalTensor<T> x_, y_;
  TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> strips_;
  TQue<TPosition::VECOUT, 1> margins_;
  LocalTensor<T> margin_;
};

}  // namespace

extern "C" __global__ __aicore__ void pad_columns(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                                  GM_ADDR tiling_address) {
  GET_TILING_DATA(tiling, tiling_address);
  TPipe pipe;
  PadKernel kernel(pipe, x, y, tiling);
  const int64_t first = GetBlockIdx() * tiling.rows_per_core;
  const int64_t end = min(first + tiling.rows_per_core, tiling.rows);
  for (int64_t row = first; row < end; row += tiling.rows_per_tile) {
    const uint16_t rows = min(tiling.rows_per_tile, end - row);
    kernel.Process(row, rows);
  }
  kernel.Finish();
}
