// Tiling for Ascend C's library calls.
#pragma once

#include "graph/tensor.h"
#include "lib/matmul/matmul_tiling.h"

#define OPBUILD_UINT32_FIELD(name) TILING_DATA_FIELD_DEF(uint32_t, name)

namespace optiling {

BEGIN_TILING_DATA_DEF(SoftMaxTiling)
OPBUILD_SOFTMAX_TILING_FIELDS(OPBUILD_UINT32_FIELD)
END_TILING_DATA_DEF

}  // namespace optiling

namespace AscendC {

uint32_t GetSoftMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool reuses_source);
uint32_t GetSoftMaxMaxTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool reuses_source);
void SoftMaxTilingFunc(const ge::Shape &shape, uint32_t item_bytes, uint32_t scratch_bytes,
                       optiling::SoftMaxTiling &tiling);
void SoftMaxTilingFunc(const ge::Shape &shape, uint32_t item_bytes, uint32_t scratch_bytes,
                       ::SoftMaxTiling &tiling);

// The scratch sizes of other calls are the vendor's own figures. Code that asks for one compiles,
// and its tiling is unsupported.
#define OPBUILD_NOT_MODELLED(function) \
  template <typename... Arguments> \
  uint32_t function(Arguments &&...) { \
    ::opbuild::Unsupported(#function); \
    return 0; \
  }
#define OPBUILD_SCRATCH_SIZES(call) \
  OPBUILD_NOT_MODELLED(Get##call##MaxMinTmpSize) \
  OPBUILD_NOT_MODELLED(Get##call##TmpBufferFactorSize)

// clang-format off
OPBUILD_SCRATCH_SIZES(Acos) OPBUILD_SCRATCH_SIZES(Acosh) OPBUILD_SCRATCH_SIZES(Asin)
OPBUILD_SCRATCH_SIZES(Asinh) OPBUILD_SCRATCH_SIZES(Atan) OPBUILD_SCRATCH_SIZES(Atanh)
OPBUILD_SCRATCH_SIZES(Axpy) OPBUILD_SCRATCH_SIZES(BroadCast) OPBUILD_SCRATCH_SIZES(Ceil)
OPBUILD_SCRATCH_SIZES(Clamp) OPBUILD_SCRATCH_SIZES(Cos) OPBUILD_SCRATCH_SIZES(Cosh)
OPBUILD_SCRATCH_SIZES(CumSum) OPBUILD_SCRATCH_SIZES(Digamma) OPBUILD_SCRATCH_SIZES(Erf)
OPBUILD_SCRATCH_SIZES(Erfc) OPBUILD_SCRATCH_SIZES(Exp) OPBUILD_SCRATCH_SIZES(Floor)
OPBUILD_SCRATCH_SIZES(Fmod) OPBUILD_SCRATCH_SIZES(Frac) OPBUILD_SCRATCH_SIZES(GeGLU)
OPBUILD_SCRATCH_SIZES(Gelu) OPBUILD_SCRATCH_SIZES(LayerNorm) OPBUILD_SCRATCH_SIZES(Lgamma)
OPBUILD_SCRATCH_SIZES(Log) OPBUILD_SCRATCH_SIZES(Log10) OPBUILD_SCRATCH_SIZES(Log2)
OPBUILD_SCRATCH_SIZES(Mean) OPBUILD_SCRATCH_SIZES(Power) OPBUILD_SCRATCH_SIZES(ReGlu)
OPBUILD_SCRATCH_SIZES(ReduceMax) OPBUILD_SCRATCH_SIZES(ReduceMin) OPBUILD_SCRATCH_SIZES(ReduceSum)
OPBUILD_SCRATCH_SIZES(RmsNorm) OPBUILD_SCRATCH_SIZES(Round) OPBUILD_SCRATCH_SIZES(Sigmoid)
OPBUILD_SCRATCH_SIZES(Sign) OPBUILD_SCRATCH_SIZES(Sin) OPBUILD_SCRATCH_SIZES(Sinh)
OPBUILD_SCRATCH_SIZES(Sum) OPBUILD_SCRATCH_SIZES(SwiGLU) OPBUILD_SCRATCH_SIZES(Tan)
OPBUILD_SCRATCH_SIZES(Tanh) OPBUILD_SCRATCH_SIZES(TopK) OPBUILD_SCRATCH_SIZES(Trunc)
OPBUILD_SCRATCH_SIZES(Xor)

enum class ReducePattern : uint32_t { AR, RA, R };
// clang-format on

}  // namespace AscendC
