#include "kernel_operator.h"

using namespace AscendC;

namespace {

// The factors of this many rows leave in one copy.
constexpr int64_t kGroup = 32;

class RmsNormKernel {
 public:
  __aicore__ inline RmsNormKernel(TPipe &pipe, GM_ADDR x, GM_ADDR gamma, GM_ADDR y, GM_ADDR rstd,
                                  const RmsNormCustomTilingData &tiling)
      : columns_(tiling.columns), epsilon_(tiling.epsilon) {
    x_.SetGlobalBuffer(reinterpret_cast<__gm__ half *>(x));
    gamma_.SetGlobalBuffer(reinterpret_cast<__gm__ half *>(gamma));
    y_.SetGlobalBuffer(reinterpret_cast<__gm__ half *>(y));
    rstd_.SetGlobalBuffer(reinterpret_cast<__gm__ float *>(rstd));
    pipe.InitBuffer(inputs_, 1, columns_ * sizeof(half));
    pipe.InitBuffer(outputs_, 1, columns_ * sizeof(half));
    pipe.InitBuffer(factors_, 1, kGroup * sizeof(float));
    pipe.InitBuffer(weights_, columns_ * sizeof(float));
    pipe.InitBuffer(values_, columns_ * sizeof(float));
    pipe.InitBuffer(squares_, columns_ * sizeof(float));
    pipe.InitBuffer(work_, columns_ * sizeof(float));
    pipe.InitBuffer(sum_, ONE_BLK_SIZE);
    Load(weights_.Get<float>(), gamma_);
  }

  __aicore__ inline void Process(int64_t first_row, uint32_t rows) {
    LocalTensor<float> factors = factors_.AllocTensor<float>();
    for (uint32_t i = 0; i < rows; ++i) factors.SetValue(i, Normalise(first_row + i));
    factors_.EnQue(factors);
    factors = factors_.DeQue<float>();
    DataCopyPad(rstd_[first_row], factors, Burst(rows * sizeof(float)));
    factors_.FreeTensor(factors);
  }

 private:
  __aicore__ inline float Normalise(int64_t row) {
    const int64_t offset = row * columns_;
    LocalTensor<float> values = values_.Get<float>();
    LocalTensor<float> squares = squares_.Get<float>();
    LocalTensor<float> sum = sum_.Get<float>();
    Load(values, x_[offset]);
    Mul(squares, values, values, columns_);
    ReduceSum(sum, squares, work_.Get<float>(), columns_);
    const float mean_square = sum.GetValue(0) / static_cast<int32_t>(columns_);
    const float factor = 1 / sqrt(mean_square + epsilon_);
    Muls(values, values, factor, columns_);
    Mul(values, values, weights_.Get<float>(), columns_);

    LocalTensor<half> result = outputs_.AllocTensor<half>();
    Cast(result, values, RoundMode::CAST_RINT, columns_);
    outputs_.EnQue(result);
    result = outputs_.DeQue<half>();
    DataCopyPad(y_[offset], result, Burst(columns_ * sizeof(half)));
    outputs_.FreeTensor(result);
    return factor;
  }

  __aicore__ inline void Load(const LocalTensor<float> &target, const GlobalTensor<half> &source) {
    LocalTensor<half> raw = inputs_.AllocTensor<half>();
    DataCopyPad(raw, source, Burst(columns_ * sizeof(half)), {false, 0, 0, 0});
    inputs_.EnQue(raw);
    raw = inputs_.DeQue<half>();
    Cast(target, raw, RoundMode::CAST_NONE, columns_);
    inputs_.FreeTensor(raw);
  }

  __aicore__ static inline DataCopyExtParams Burst(uint32_t bytes) { return {1, bytes, 0, 0, 0}; }

  const uint32_t columns_;
  const float epsilon_;
  GlobalTensor<half> x_, gamma_, y_;
  GlobalTensor<float> rstd_;
  TQue<TPosition::VECIN, 1> inputs_;
  TQue<TPosition::VECOUT, 1> outputs_, factors_;
  TBuf<TPosition::VECCALC> weights_, values_, squares_, work_, sum_;
};

}  // namespace

extern "C" __global__ __aicore__ void rms_norm(GM_ADDR x, GM_ADDR gamma, GM_ADDR y, GM_ADDR rstd,
                                               GM_ADDR workspace, GM_ADDR tiling_address) {
  GET_TILING_DATA(tiling, tiling_address);
  TPipe pipe;
  RmsNormKernel kernel(pipe, x, gamma, y, rstd, tiling);
  const int64_t first = GetBlockIdx() * tiling.rows_per_core;
  const int64_t end = min(first + tiling.rows_per_core, tiling.rows);
  for (int64_t row = first; row < end; row += kGroup) kernel.Process(row, min(kGroup, end - row));
}
