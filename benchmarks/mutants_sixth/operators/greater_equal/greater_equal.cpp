#include "kernel_operator.h"

using namespace AscendC;

namespace {

constexpr int kBuffers = 2;

template <typename T>
class GreaterEqualKernel {
 public:
  __aicore__ inline GreaterEqualKernel(TPipe &pipe, GM_ADDR x, GM_ADDR y, GM_ADDR z,
                                       uint32_t tile) {
    x_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(x));
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ T *>(y));
    z_.SetGlobalBuffer(reinterpret_cast<__gm__ uint8_t *>(z));
    pipe.InitBuffer(lefts_, kBuffers, tile * sizeof(T));
    pipe.InitBuffer(rights_, kBuffers, tile * sizeof(T));
    pipe.InitBuffer(answers_, kBuffers, tile);
    pipe.InitBuffer(bits_, tile / 8);
    pipe.InitBuffer(flags_, tile * sizeof(half));
  }

  __aicore__ inline void Process(int64_t start, uint32_t count) {
    LocalTensor<T> left = Load(lefts_, x_[start], count);
    LocalTensor<T> right = Load(rights_, y_[start], count);
    LocalTensor<uint8_t> bits = bits_.Get<uint8_t>();
    // Compare takes whole repeats only.
    const uint32_t padded = AlignUp(count, kPerRepeat);
    if constexpr (IsSameType<T, int32_t>::value) {
      // Integers can be compared for equality alone.
      Max(right, left, right, count);
      Compare(bits, left, right, CMPMODE::EQ, padded);
    } else {
      Compare(bits, left, right, CMPMODE::GE, padded);
    }
    lefts_.FreeTensor(left);
    rights_.FreeTensor(right);

    LocalTensor<half> flags = flags_.Get<half>();
    Duplicate(flags, static_cast<half>(1), count);
    Select(flags, bits, flags, static_cast<half>(0), SELMODE::VSEL_TENSOR_SCALAR_MODE, count);
    LocalTensor<uint8_t> answer = answers_.AllocTensor<uint8_t>();
    Cast(answer, flags, RoundMode::CAST_NONE, count);
    answers_.EnQue(answer);
    answer = answers_.DeQue<uint8_t>();
    DataCopyPad(z_[start], answer, DataCopyExtParams{1, count, 0, 0, 0});
    answers_.FreeTensor(answer);
  }

 private:
  using InputQueue = TQue<TPosition::VECIN, kBuffers>;
  static constexpr uint32_t kPerRepeat = 256 / sizeof(T);

  __aicore__ inline LocalTensor<T> Load(InputQueue &queue, const GlobalTensor<T> &source,
                                        uint32_t count) {
    const uint32_t bytes = count * sizeof(T);
    LocalTensor<T> tile = queue.AllocTensor<T>();
    DataCopyPad(tile, source, DataCopyExtParams{1, bytes, 0, 0, 0}, {false, 0, 0, 0});
    queue.EnQue(tile);
    return queue.DeQue<T>();
  }

  GlobalTensor<T> x_, y_;
  GlobalTensor<uint8_t> z_;
  InputQueue lefts_, rights_;
  TQue<TPosition::VECOUT, kBuffers> answers_;
  TBuf<TPosition::VECCALC> bits_, flags_;
};

}  // namespace

extern "C" __global__ __aicore__ void greater_equal(GM_ADDR x, GM_ADDR y, GM_ADDR z,
                                                    GM_ADDR workspace, GM_ADDR tiling_address) {
  GET_TILING_DATA(tiling, tiling_address);
  TPipe pipe;
  GreaterEqualKernel<DTYPE_X> kernel(pipe, x, y, z, tiling.tile);
  const int64_t first = GetBlockIdx() * tiling.share;
  const int64_t length = min(tiling.share, tiling.total - first);
  const int64_t whole_tiles = length / tiling.tile;
  const uint32_t rest = length % tiling.tile;
  for (int64_t tile = 0; tile < whole_tiles; ++tile) {
    kernel.Process(first + tile * tiling.tile, tiling.tile);
  }
  if (rest > 0) kernel.Process(first + whole_tiles * tiling.tile, rest);
}
