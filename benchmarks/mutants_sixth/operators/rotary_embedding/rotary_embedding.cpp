#include "kernel_operator.h"

using namespace AscendC;

namespace {

constexpr uint32_t kLanes = 64;

class RotaryKernel {
 public:
  __aicore__ inline RotaryKernel(TPipe &pipe, const RotaryEmbeddingTilingData &tiling)
      : pairs_(tiling.pairs), pitch_(tiling.pitch) {
    const uint32_t tile = tiling.heads_per_tile * pitch_;
    pipe.InitBuffer(inputs_, 1, tile * sizeof(half));
    pipe.InitBuffer(outputs_, 1, tile * sizeof(half));
    pipe.InitBuffer(floats_, (4 * tile + 2 * pitch_) * sizeof(float));
    low_ = floats_.Get<float>();
    high_ = low_[tile];
    direct_ = high_[tile];
    crossed_ = direct_[tile];
    cos_ = crossed_[tile];
    sin_ = cos_[pitch_];
  }

  __aicore__ inline void LoadAngles(const GlobalTensor<half> &row) {
    Load(cos_, row, 1);
    Load(sin_, row[pairs_], 1);
  }

  __aicore__ inline void Rotate(const GlobalTensor<half> &x, const GlobalTensor<half> &y,
                                uint16_t heads) {
    Load(low_, x, heads);
    Load(high_, x[pairs_], heads);
    MultiplyHeads(direct_, low_, cos_, heads);
    MultiplyHeads(crossed_, high_, sin_, heads);
    Sub(direct_, direct_, crossed_, heads * pitch_);
    Store(y, direct_, heads);
    MultiplyHeads(direct_, high_, cos_, heads);
    MultiplyHeads(crossed_, low_, sin_, heads);
    Add(direct_, direct_, crossed_, heads * pitch_);
    Store(y[pairs_], direct_, heads);
  }

 private:
  // A repeat stride of 0 gives every head the same factors.
  __aicore__ inline void MultiplyHeads(const LocalTensor<float> &product,
                                       const LocalTensor<float> &values,
                                       const LocalTensor<float> &factors, uint8_t heads) {
    const uint8_t stride = pitch_ / ONE_BLK_FLOAT_NUM;
    for (uint32_t lane = 0; lane < pairs_; lane += kLanes) {
      const uint64_t mask = min(kLanes, pairs_ - lane);
      Mul(product[lane], values[lane], factors[lane], mask, heads, {1, 1, 1, stride, stride, 0});
    }
  }

  __aicore__ inline void Load(const LocalTensor<float> &target, const GlobalTensor<half> &source,
                              uint16_t heads) {
    const uint32_t bytes = pairs_ * sizeof(half);
    LocalTensor<half> raw = inputs_.AllocTensor<half>();
    DataCopyPad(raw, source, DataCopyExtParams{heads, bytes, bytes, 0, 0}, {false, 0, 0, 0});
    inputs_.EnQue(raw);
    raw = inputs_.DeQue<half>();
    Cast(target, raw, RoundMode::CAST_NONE, heads * pitch_);
    inputs_.FreeTensor(raw);
  }

  __aicore__ inline void Store(const GlobalTensor<half> &target, const LocalTensor<float> &values,
                               uint16_t heads) {
    const uint32_t bytes = pairs_ * sizeof(half);
    LocalTensor<half> rounded = outputs_.AllocTensor<half>();
    Cast(rounded, values, RoundMode::CAST_RINT, heads * pitch_);
    outputs_.EnQue(rounded);
    rounded = outputs_.DeQue<half>();
    DataCopyPad(target, rounded, DataCopyExtParams{heads, bytes, 0, bytes, 0});
    outputs_.FreeTensor(rounded);
  }

  const uint32_t pairs_, pitch_;
  TQue<TPosition::VECIN, 1> inputs_;
  TQue<TPosition::VECOUT, 1> outputs_;
  TBuf<TPosition::VECCALC> floats_;
  LocalTensor<float> low_, high_, direct_, crossed_, cos_, sin_;
};

}  // namespace

extern "C" __global__ __aicore__ void rotary_embedding(GM_ADDR x, GM_ADDR positions, GM_ADDR table,
                                                       GM_ADDR y, GM_ADDR workspace,
                                                       GM_ADDR tiling_address) {
  GET_TILING_DATA(tiling, tiling_address);
  GlobalTensor<half> source, angles, target;
  GlobalTensor<int32_t> rows;
  source.SetGlobalBuffer(reinterpret_cast<__gm__ half *>(x));
  angles.SetGlobalBuffer(reinterpret_cast<__gm__ half *>(table));
  target.SetGlobalBuffer(reinterpret_cast<__gm__ half *>(y));
  rows.SetGlobalBuffer(reinterpret_cast<__gm__ int32_t *>(positions));
  TPipe pipe;
  RotaryKernel kernel(pipe, tiling);

  const int64_t head_size = 2 * tiling.pairs;
  const int64_t first = GetBlockIdx() * tiling.tokens_per_core;
  const int64_t end = min(first + tiling.tokens_per_core, tiling.tokens);
  for (int64_t token = first; token < end; ++token) {
    const int64_t position = rows.GetValue(token);
    kernel.LoadAngles(angles[position * head_size]);
    for (int64_t head = 0; head < tiling.heads; head += tiling.heads_per_tile) {
      const int64_t start = (token * tiling.heads + head) * head_size;
      kernel.Rotate(source[start], target[start], min(tiling.heads_per_tile, tiling.heads - head));
    }
  }
}
