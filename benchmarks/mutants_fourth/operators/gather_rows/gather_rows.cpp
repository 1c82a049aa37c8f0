#include "kernel_operator.h"

using namespace AscendC;

namespace {

using T = DTYPE_TABLE;
using Index = DTYPE_INDICES;

constexpr int kBuffers = 2;
constexpr int64_t kIndicesPerLoad = 256;

class GatherRowsKernel {
 public:
  __aicore__ inline GatherRowsKernel(TPipe &pipe, GM_ADDR table, GM_ADDR indices, GM_ADDR y,
                                     const GatherRowsTilingData &tiling)
      : tiling_(tiling) {
    table_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(table));
    indices_.SetGlobalBuffer(reinterpret_cast<__gm__ Index *>(indices));
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(y));
    pipe.InitBuffer(batches_, 1, kIndicesPerLoad * sizeof(Index));
    pipe.InitBuffer(chunks_, kBuffers, tiling.chunk * sizeof(T));
  }

  __aicore__ inline void Process(int64_t start, uint32_t count) {
    const DataCopyExtParams index_bytes{1, static_cast<uint32_t>(count * sizeof(Index)), 0, 0, 0};
    LocalTensor<Index> batch = batches_.AllocTensor<Index>();
    DataCopyPad(batch, indices_[start], index_bytes, {false, 0, 0, 0});
    batches_.EnQue(batch);
    batch = batches_.DeQue<Index>();
    for (uint32_t i = 0; i < count; ++i) {
      int64_t row = batch.GetValue(i);
      if (row < 0) row += tiling_.rows;
      CopyRow((start + i) * tiling_.columns, row * tiling_.columns);
    }
    batches_.FreeTensor(batch);
  }

 private:
  __aicore__ inline void CopyRow(int64_t target, int64_t source) {
    for (int64_t column = 0; column < tiling_.columns; column += tiling_.chunk) {
      const int64_t length = min(tiling_.chunk, tiling_.columns - column);
      const DataCopyExtParams bytes{1, static_cast<uint32_t>(length * sizeof(T)), 0, 0, 0};
      LocalTensor<T> chunk = chunks_.AllocTensor<T>();
      DataCopyPad(chunk, table_[source + column], bytes, {false, 0, 0, 0});
      chunks_.EnQue(chunk);
      chunk = chunks_.DeQue<T>();
      DataCopyPad(y_[target + column], chunk, bytes);
      chunks_.FreeTensor(chunk);
    }
  }

  const GatherRowsTilingData &tiling_;
  GlobalTensor<T> table_, y_;
  GlobalTensor<Index> indices_;
  TQue<TPosition::VECIN, 1> batches_;
  TQueBind<TPosition::VECIN, TPosition::VECOUT, kBuffers> chunks_;
};

}  // namespace

extern "C" __global__ __aicore__ void gather_rows(GM_ADDR table, GM_ADDR indices, GM_ADDR y,
                                                  GM_ADDR workspace, GM_ADDR tiling_address) {
  GET_TILING_DATA(tiling, tiling_address);
  TPipe pipe;
  GatherRowsKernel kernel(pipe, table, indices, y, tiling);
  const int64_t first = GetBlockIdx() * tiling.share;
  const int64_t end = min(first + tiling.share, tiling.total);
  for (int64_t start = first; start < end; start += kIndicesPerLoad) {
    kernel.Process(start, min(kIndicesPerLoad, end - start));
  }
}
