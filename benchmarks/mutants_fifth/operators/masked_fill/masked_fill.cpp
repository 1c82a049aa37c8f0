#include "kernel_operator.h"

using namespace AscendC;

namespace {

// Select only moves bits, so int32 travels as float.
using Lane = std::conditional_t<sizeof(DTYPE_X) == 2, half, float>;

constexpr uint32_t kHalvesPerRepeat = 128;

class MaskedFillKernel {
 public:
  __aicore__ inline MaskedFillKernel(TPipe &pipe, GM_ADDR x, GM_ADDR mask, GM_ADDR value,
                                     GM_ADDR y, uint32_t tile) {
    x_.SetGlobalBuffer(reinterpret_cast<__gm__ Lane *>(x));
    mask_.SetGlobalBuffer(reinterpret_cast<__gm__ int8_t *>(mask));
    value_.SetGlobalBuffer(reinterpret_cast<__gm__ Lane *>(value));
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ Lane *>(y));
    pipe.InitBuffer(masks_, 1, tile);
    pipe.InitBuffer(inputs_, 2, tile * sizeof(Lane));
    pipe.InitBuffer(outputs_, 2, tile * sizeof(Lane));
    pipe.InitBuffer(halves_, tile * sizeof(half));
    pipe.InitBuffer(keep_, tile / 8);
  }

  // Sets a bit for each element that keeps its value.
  __aicore__ inline void LoadMask(int64_t start, uint32_t count) {
    LocalTensor<int8_t> mask = masks_.AllocTensor<int8_t>();
    DataCopyPad(mask, mask_[start], Burst(count), {false, 0, 0, 0});
    masks_.EnQue(mask);
    mask = masks_.DeQue<int8_t>();
    LocalTensor<half> halves = halves_.Get<half>();
    Cast(halves, mask, RoundMode::CAST_NONE, count);
    const uint32_t padded = AlignUp(count, kHalvesPerRepeat);
    CompareScalar(keep_.Get<uint8_t>(), halves, static_cast<half>(0), CMPMODE::EQ, padded);
    masks_.FreeTensor(mask);
  }

  __aicore__ inline void Fill(int64_t offset, uint32_t count) {
    LocalTensor<Lane> x = inputs_.AllocTensor<Lane>();
    DataCopyPad(x, x_[offset], Burst(count * sizeof(Lane)), {false, 0, 0, 0});
    inputs_.EnQue(x);
    x = inputs_.DeQue<Lane>();
    LocalTensor<Lane> y = outputs_.AllocTensor<Lane>();
    const Lane filler = value_.GetValue(0);
    Select(y, keep_.Get<uint8_t>(), x, filler, SELMODE::VSEL_TENSOR_SCALAR_MODE, count);
    inputs_.FreeTensor(x);
    outputs_.EnQue(y);
    y = outputs_.DeQue<Lane>();
    DataCopyPad(y_[offset], y, Burst(count * sizeof(Lane)));
    outputs_.FreeTensor(y);
  }

 private:
  __aicore__ static inline DataCopyExtParams Burst(uint32_t bytes) { return {1, bytes, 0, 0, 0}; }

  GlobalTensor<Lane> x_, value_, y_;
  GlobalTensor<int8_t> mask_;
  TQue<TPosition::VECIN, 1> masks_;
  TQue<TPosition::VECIN, 2> inputs_;
  TQue<TPosition::VECOUT, 2> outputs_;
  TBuf<TPosition::VECCALC> halves_, keep_;
};

}  // namespace

extern "C" __global__ __aicore__ void masked_fill(GM_ADDR x, GM_ADDR mask, GM_ADDR value, GM_ADDR y,
                                                  GM_ADDR workspace, GM_ADDR tiling_address) {
  GET_TILING_DATA(tiling, tiling_address);
  TPipe pipe;
  MaskedFillKernel kernel(pipe, x, mask, value, y, tiling.tile);
  const int64_t first = GetBlockIdx() * tiling.share;
  const int64_t end = min(first + tiling.share, tiling.plane);
  for (int64_t start = first; start < end; start += tiling.tile) {
    const uint32_t count = min(tiling.tile, end - start);
    kernel.LoadMask(start, count);
    for (int64_t sample = 0; sample < tiling.batch; ++sample) {
      kernel.Fill(sample * tiling.plane + start, count);
    }
  }
}
