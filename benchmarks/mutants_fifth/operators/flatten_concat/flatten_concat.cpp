#include "kernel_operator.h"
#include "kernel_operator_list_tensor_intf.h"

using namespace AscendC;

namespace {

using T = DTYPE_Y;

constexpr uint32_t kMaxRank = 25;
constexpr int64_t kTileBytes = 64 * 1024;
constexpr int64_t kTileElements = kTileBytes / sizeof(T);

class ConcatKernel {
 public:
  __aicore__ inline ConcatKernel(TPipe &pipe, GM_ADDR y, const FlattenConcatTilingData &tiling)
      : total_width_(tiling.width),
        first_row_(GetBlockIdx() * tiling.rows_per_core),
        end_row_(min(first_row_ + tiling.rows_per_core, tiling.rows)) {
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(y));
    pipe.InitBuffer(tiles_, 2, kTileBytes);
  }

  // Copies this core's rows of one input to the columns from `left` on.
  __aicore__ inline void Place(const GlobalTensor<T> &x, int64_t width, int64_t left) {
    for (int64_t column = 0; column < width; column += kTileElements) {
      const uint32_t columns = min(kTileElements, width - column);
      const uint32_t bytes = columns * sizeof(T);
      const uint32_t source_gap = (width - columns) * sizeof(T);
      const uint32_t target_gap = (total_width_ - columns) * sizeof(T);
      // Each row of a tile starts on a block.
      const int64_t tile_rows = kTileBytes / AlignUp(bytes, ONE_BLK_SIZE);
      for (int64_t row = first_row_; row < end_row_; row += tile_rows) {
        const uint16_t rows = min(tile_rows, end_row_ - row);
        const DataCopyExtParams load{rows, bytes, source_gap, 0, 0};
        const DataCopyExtParams store{rows, bytes, 0, target_gap, 0};
        LocalTensor<T> tile = tiles_.AllocTensor<T>();
        DataCopyPad(tile, x[row * width + column], load, {false, 0, 0, 0});
        tiles_.EnQue(tile);
        tile = tiles_.DeQue<T>();
        DataCopyPad(y_[row * total_width_ + left + column], tile, store);
        tiles_.FreeTensor(tile);
      }
    }
  }

 private:
  const int64_t total_width_, first_row_, end_row_;
  GlobalTensor<T> y_;
  TQueBind<TPosition::VECIN, TPosition::VECOUT, 2> tiles_;
};

__aicore__ inline int64_t WidthOf(ListTensorDesc &list, uint32_t index) {
  uint64_t shape[kMaxRank];
  TensorDesc<T> description;
  description.SetShapeAddr(shape);
  list.GetDesc(description, index);
  int64_t width = 1;
  for (uint32_t axis = 1; axis < description.GetDim(); ++axis) width *= description.GetShape(axis);
  return width;
}

}  // namespace

extern "C" __global__ __aicore__ void flatten_concat(GM_ADDR x, GM_ADDR y, GM_ADDR workspace,
                                                     GM_ADDR tiling_address) {
  GET_TILING_DATA(tiling, tiling_address);
  TPipe pipe;
  ConcatKernel kernel(pipe, y, tiling);
  ListTensorDesc list(reinterpret_cast<__gm__ void *>(x));
  int64_t next_column = 0;
  for (uint32_t index = 0; index < tiling.inputs; ++index) {
    const int64_t width = WidthOf(list, index);
    if (width == 0) continue;
    GlobalTensor<T> input;
    input.SetGlobalBuffer(list.GetDataPtr<__gm__ T>(index));
    kernel.Place(input, width, next_column);
    next_column += width;
  }
}
