#include "kernel_operator.h"

using namespace AscendC;

namespace {

using T = DTYPE_A;

constexpr T kOne = 1;

class HalvingAddKernel {
 public:
  __aicore__ inline HalvingAddKernel(TPipe &pipe, GM_ADDR a, GM_ADDR b, GM_ADDR y, uint32_t tile,
                                     bool round_up)
      : round_up_(round_up) {
    a_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(a));
    b_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(b));
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(y));
    pipe.InitBuffer(inputs_, 2, tile * sizeof(T));
    pipe.InitBuffer(outputs_, 1, tile * sizeof(T));
    pipe.InitBuffer(carry_, tile * sizeof(T));
  }

  __aicore__ inline void Process(int64_t start, uint32_t count) {
    const DataCopyExtParams bytes{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
    LocalTensor<T> a = Load(a_[start], bytes);
    LocalTensor<T> b = Load(b_[start], bytes);
    LocalTensor<T> y = outputs_.AllocTensor<T>();
    LocalTensor<T> carry = carry_.Get<T>();

    // The bits that halving drops add 1 if both are set, or when rounding up if either is.
    CombineBits(carry, a, b, count);
    ShiftRight(y, carry, kOne, count);
    ShiftLeft(y, y, kOne, count);
    Sub(carry, carry, y, count);

    ShiftRight(a, a, kOne, count);
    ShiftRight(b, b, kOne, count);
    Add(y, a, b, count);
    Add(y, y, carry, count);
    inputs_.FreeTensor(a);
    inputs_.FreeTensor(b);

    outputs_.EnQue(y);
    y = outputs_.DeQue<T>();
    DataCopyPad(y_[start], y, bytes);
    outputs_.FreeTensor(y);
  }

 private:
  __aicore__ inline LocalTensor<T> Load(const GlobalTensor<T> &source, DataCopyExtParams bytes) {
    LocalTensor<T> tile = inputs_.AllocTensor<T>();
    DataCopyPad(tile, source, bytes, {false, 0, 0, 0});
    inputs_.EnQue(tile);
    return inputs_.DeQue<T>();
  }

  // And and Or take 16-bit words only.
  __aicore__ inline void CombineBits(LocalTensor<T> &result, LocalTensor<T> &a, LocalTensor<T> &b,
                                     uint32_t count) {
    using Word = uint16_t;
    const uint32_t words = count * sizeof(T) / sizeof(Word);
    LocalTensor<Word> target = result.ReinterpretCast<Word>();
    if (round_up_) {
      Or(target, a.ReinterpretCast<Word>(), b.ReinterpretCast<Word>(), words);
    } else {
      And(target, a.ReinterpretCast<Word>(), b.ReinterpretCast<Word>(), words);
    }
  }

  const bool round_up_;
  GlobalTensor<T> a_, b_, y_;
  TQue<TPosition::VECIN, 2> inputs_;
  TQue<TPosition::VECOUT, 1> outputs_;
  TBuf<TPosition::VECCALC> carry_;
};

}  // namespace

extern "C" __global__ __aicore__ void halving_add(GM_ADDR a, GM_ADDR b, GM_ADDR y,
                                                  GM_ADDR workspace, GM_ADDR tiling_address) {
  GET_TILING_DATA(tiling, tiling_address);
  TPipe pipe;
  HalvingAddKernel kernel(pipe, a, b, y, tiling.tile, tiling.round_up != 0);
  const int64_t core = GetBlockIdx();
  const int64_t first = core * tiling.tiles_per_core + min(core, tiling.longer_cores);
  const int64_t end = first + tiling.tiles_per_core + (core < tiling.longer_cores ? 1 : 0);
  for (int64_t index = first; index < end; ++index) {
    const uint32_t count = index == tiling.tiles - 1 ? tiling.last_tile : tiling.tile;
    kernel.Process(index * tiling.tile, count);
  }
}
