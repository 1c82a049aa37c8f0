// Tiling for Ascend C's library calls.
#pragma once

#include "graph/tensor.h"
#include "lib/matmul/matmul_tiling.h"

#define OPBUILD_TILING_CLASS(name, fields) \
  BEGIN_TILING_DATA_DEF(name) fields(TILING_DATA_FIELD_DEF) END_TILING_DATA_DEF

namespace optiling {
OPBUILD_LIBRARY_TILINGS(OPBUILD_TILING_CLASS)
}  // namespace optiling

namespace opbuild {

void GiveScratchSizes(const char *call, const ge::Shape &shape, uint32_t item_bytes,
                      bool reuses_source, uint32_t &most, uint32_t &least);
void GiveScratchFactor(const char *call, uint32_t item_bytes, uint32_t &factor,
                       uint32_t &extra_bytes);

}  // namespace opbuild

namespace AscendC {

using TensorShape = ge::Shape;
using TensorDataType = ge::DataType;

uint32_t GetSoftMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool reuses_source);
uint32_t GetSoftMaxMaxTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool reuses_source);
uint32_t GetSoftMaxGradMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool is_front, bool);
uint32_t GetSoftMaxGradMaxTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool is_front, bool);
uint32_t GetSoftMaxFlashV2MinTmpSize(const ge::Shape &shape, uint32_t item_bytes,
                                     uint32_t sum_bytes, bool updates, bool is_basic = false,
                                     bool has_bare_sums = false);
uint32_t GetSoftMaxFlashV2MaxTmpSize(const ge::Shape &shape, uint32_t item_bytes,
                                     uint32_t sum_bytes, bool updates, bool is_basic = false,
                                     bool has_bare_sums = false);
void GetSoftMaxFlashV3MaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, uint32_t sum_bytes,
                                    uint32_t &most, uint32_t &least, bool updates,
                                    bool is_basic = false);
static constexpr auto GetLogSoftMaxMinTmpSize = GetSoftMaxMinTmpSize;
static constexpr auto GetLogSoftMaxMaxTmpSize = GetSoftMaxMaxTmpSize;

#define OPBUILD_SOFTMAX_TILINGS(Tiling)                                                            \
  void SoftMaxTilingFunc(const ge::Shape &shape, uint32_t item_bytes, uint32_t scratch_bytes,      \
                         Tiling &tiling);                                                          \
  void SoftMaxGradTilingFunc(const ge::Shape &shape, uint32_t item_bytes, uint32_t scratch_bytes,  \
                             Tiling &tiling, bool is_front = false);                               \
  void SoftMaxFlashV2TilingFunc(const ge::Shape &shape, uint32_t item_bytes, uint32_t sum_bytes,   \
                                uint32_t scratch_bytes, Tiling &tiling, bool updates,              \
                                bool is_basic = false, bool has_bare_sums = false);                \
  void SoftMaxFlashV3TilingFunc(const ge::Shape &shape, uint32_t item_bytes, uint32_t sum_bytes,   \
                                uint32_t scratch_bytes, Tiling &tiling, bool updates,              \
                                bool is_basic = false);
OPBUILD_SOFTMAX_TILINGS(optiling::SoftMaxTiling)
OPBUILD_SOFTMAX_TILINGS(::SoftMaxTiling)
void LogSoftMaxTilingFunc(const ge::Shape &shape, uint32_t item_bytes, uint32_t scratch_bytes,
                          optiling::LogSoftMaxTiling &tiling);
void LogSoftMaxTilingFunc(const ge::Shape &shape, uint32_t item_bytes, uint32_t scratch_bytes,
                          ::LogSoftMaxTiling &tiling);
bool IsBasicBlockInSoftMax(optiling::SoftMaxTiling &tiling, uint32_t item_bytes = 2);

// The least working space with which a call works, and the most that it can use. A factor counts
// that space in tensors of the source's size.
#define OPBUILD_SIZES(function, call) \
  inline void function(const ge::Shape &shape, uint32_t item_bytes, bool reuses_source, \
                       uint32_t &most, uint32_t &least) { \
    ::opbuild::GiveScratchSizes(#call, shape, item_bytes, reuses_source, most, least); \
  }
#define OPBUILD_FACTOR(call) \
  inline void Get##call##TmpBufferFactorSize(uint32_t item_bytes, uint32_t &factor, \
                                             uint32_t &extra_bytes) { \
    ::opbuild::GiveScratchFactor(#call, item_bytes, factor, extra_bytes); \
  }
#define OPBUILD_BOTH(call) OPBUILD_SIZES(Get##call##MaxMinTmpSize, call) OPBUILD_FACTOR(call)

// clang-format off
OPBUILD_BOTH(Acos) OPBUILD_BOTH(Acosh) OPBUILD_BOTH(Asin) OPBUILD_BOTH(Asinh) OPBUILD_BOTH(Atan)
OPBUILD_BOTH(Atanh) OPBUILD_BOTH(Axpy) OPBUILD_BOTH(Ceil) OPBUILD_BOTH(Clamp) OPBUILD_BOTH(Cos)
OPBUILD_BOTH(Cosh) OPBUILD_BOTH(Erf) OPBUILD_BOTH(Erfc) OPBUILD_BOTH(Floor) OPBUILD_BOTH(Fmod)
OPBUILD_BOTH(Frac) OPBUILD_BOTH(Lgamma) OPBUILD_BOTH(Log) OPBUILD_BOTH(Log10) OPBUILD_BOTH(Log2)
OPBUILD_BOTH(Sign) OPBUILD_BOTH(Sin) OPBUILD_BOTH(Sinh) OPBUILD_BOTH(Tan) OPBUILD_BOTH(Tanh)
OPBUILD_BOTH(Trunc) OPBUILD_BOTH(Xor) OPBUILD_BOTH(GeGLU)
OPBUILD_FACTOR(Exp) OPBUILD_FACTOR(Mean) OPBUILD_FACTOR(SwiGLU)
OPBUILD_SIZES(GetReGluMaxMinTmpSize, ReGlu)
OPBUILD_SIZES(GetSigmoidMaxMinTmpSize, Sigmoid)
OPBUILD_SIZES(GetSiluTmpSize, Silu) OPBUILD_SIZES(GetSwishTmpSize, Swish)
// clang-format on

inline bool GetExpMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool reuses_source,
                                uint32_t &most, uint32_t &least) {
  ::opbuild::GiveScratchSizes("Exp", shape, item_bytes, reuses_source, most, least);
  return true;
}

inline void GetRoundMaxMinTmpSize(const platform_ascendc::PlatformAscendC &, const ge::Shape &shape,
                                  uint32_t item_bytes, bool, uint32_t &most, uint32_t &least) {
  ::opbuild::GiveScratchSizes("Round", shape, item_bytes, false, most, least);
}

inline void GetRoundTmpBufferFactorSize(const platform_ascendc::PlatformAscendC &,
                                        uint32_t item_bytes, uint32_t &factor,
                                        uint32_t &extra_bytes) {
  ::opbuild::GiveScratchFactor("Round", item_bytes, factor, extra_bytes);
}

inline void GetGeluMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, uint32_t &most,
                                 uint32_t &least) {
  ::opbuild::GiveScratchSizes("Gelu", shape, item_bytes, false, most, least);
}
uint32_t GetGeluMinTmpSize(const ge::Shape &shape, uint32_t item_bytes);
uint32_t GetGeluMaxTmpSize(const ge::Shape &shape, uint32_t item_bytes);

void GetPowerMaxMinTmpSize(const ge::Shape &base, const ge::Shape &exponent, bool is_int,
                           uint32_t item_bytes, bool reuses_source, uint32_t &most,
                           uint32_t &least);
void GetPowerTmpBufferFactorSize(bool base_is_tensor, bool exponent_is_tensor, bool is_int,
                                 uint32_t item_bytes, uint32_t &factor, uint32_t &extra_bytes);

void GetSumMaxMinTmpSize(uint32_t length, uint32_t item_bytes, bool reuses_source, uint32_t &most,
                         uint32_t &least);
void GetMeanMaxMinTmpSize(uint32_t length, uint32_t item_bytes, uint32_t sum_bytes,
                          bool reuses_source, uint32_t &most, uint32_t &least);

inline void GetSwiGLUMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, uint32_t &most,
                                   uint32_t &least, bool = false) {
  ::opbuild::GiveScratchSizes("SwiGLU", shape, item_bytes, false, most, least);
}

// In a program with kernels, their header has declared these.
#ifndef OPBUILD_BOTH_FORMS
enum TopKMode { TOPK_NORMAL, TOPK_NSMALL };
enum class ReducePattern : uint32_t { AR, RA, R };
enum class DataFormat : uint8_t { ND, NZ, NCHW, NC1HWC0, NHWC, NCDHW, NDC1HWC0, FRACTAL_Z_3D };
#endif
#if !defined(OPBUILD_BOTH_FORMS) || OPBUILD_CANN <= 801
struct TransDataConfig {
  DataFormat srcFormat, dstFormat;
};
#endif

enum class SortType { RADIX_SORT, MERGE_SORT };
struct SortConfig {
  SortType type = SortType::RADIX_SORT;
  bool isDescend = false, hasSrcIndex = false, hasDstIndex = false;
};

bool GetTopKMaxMinTmpSize(const platform_ascendc::PlatformAscendC &platform, int32_t inner,
                          int32_t outter, bool reuses_source, bool has_indices, TopKMode mode,
                          bool is_largest, uint32_t item_bytes, uint32_t &most, uint32_t &least);
void GetCumSumMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool along_rows,
                            bool reuses_source, uint32_t &most, uint32_t &least);
bool GetRmsNormMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, uint32_t &most,
                             uint32_t &least, bool is_basic = false);
void GetLayerNormMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool reuses_source,
                               uint32_t &most, uint32_t &least);
void GetAscendQuantMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, uint32_t &most,
                                 uint32_t &least);
void GetAscendDequantMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, uint32_t &most,
                                   uint32_t &least);
void GetSortMaxMinTmpSize(const ge::Shape &shape, ge::DataType values, ge::DataType indices,
                          bool reuses_source, const SortConfig &config, uint32_t &most,
                          uint32_t &least);
void GetLayerNormMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool reuses_source,
                               bool gives_rstd, bool gives_only_output, uint32_t &most,
                               uint32_t &least);
void GetNormalizeMaxMinTmpSize(const ge::Shape &shape, uint32_t factor_bytes, uint32_t item_bytes,
                               bool reuses_source, bool gives_rstd, bool gives_only_output,
                               uint32_t &most, uint32_t &least);
bool GetDeepNormMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool reuses_source,
                              bool is_basic, uint32_t &most, uint32_t &least);
void GetLayerNormGradMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool reuses_source,
                                   uint32_t &most, uint32_t &least);
void GetLayerNormGradBetaMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes,
                                       bool reuses_source, uint32_t &most, uint32_t &least);
void GetWelfordUpdateMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, uint32_t mean_bytes,
                                   bool reuses_source, bool is_in_place, uint32_t &most,
                                   uint32_t &least);
void GetWelfordFinalizeMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes,
                                     bool reuses_source, uint32_t &most, uint32_t &least);
void GetAscendAntiQuantMaxMinTmpSize(const ge::Shape &shape, const ge::Shape &scales,
                                     bool is_transposed, ge::DataType source, ge::DataType result,
                                     uint32_t &most, uint32_t &least);
uint32_t GetAscendAntiQuantMaxTmpSize(const ge::Shape &shape, const ge::Shape &scales,
                                      bool is_transposed, ge::DataType source, ge::DataType result);
uint32_t GetAscendAntiQuantMinTmpSize(const ge::Shape &shape, const ge::Shape &scales,
                                      bool is_transposed, ge::DataType source, ge::DataType result);
void GetDropOutMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool reuses_source,
                             uint32_t &most, uint32_t &least);
uint32_t GetDropOutMaxTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool reuses_source);
uint32_t GetDropOutMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool reuses_source);
void GetPadMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, uint32_t &most,
                         uint32_t &least);
void GetUnPadMaxMinTmpSize(const platform_ascendc::PlatformAscendC &platform,
                           const ge::Shape &shape, uint32_t item_bytes, uint32_t &most,
                           uint32_t &least);
void GetTransposeMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, uint32_t type,
                               uint32_t &most, uint32_t &least);
bool GetTransDataMaxMinTmpSize(const platform_ascendc::PlatformAscendC &platform,
                               const ge::Shape &src, const ge::Shape &dst, ge::DataType dtype,
                               const TransDataConfig &config, uint32_t &most, uint32_t &least);

#define OPBUILD_MATRIX_TILINGS(scope)                                                              \
  bool TopKTilingFunc(const platform_ascendc::PlatformAscendC &platform, int32_t inner,            \
                      int32_t outter, int32_t k, uint32_t item_bytes, bool has_indices,            \
                      TopKMode mode, bool is_largest, scope::TopkTiling &tiling);                  \
  bool GetRmsNormTilingInfo(const ge::Shape &shape, const ge::Shape &unpadded,                     \
                            uint32_t scratch_bytes, uint32_t item_bytes,                           \
                            scope::RmsNormTiling &tiling, bool is_basic = false);                  \
  void GetLayerNormNDTilingInfo(const ge::Shape &shape, uint32_t scratch_bytes,                    \
                                uint32_t item_bytes, bool reuses_source,                           \
                                scope::LayerNormTiling &tiling);                                   \
  void GetLayerNormNDTilingInfo(const ge::Shape &shape, uint32_t scratch_bytes,                    \
                                uint32_t item_bytes, bool reuses_source, bool gives_rstd,          \
                                scope::LayerNormSeparateTiling &tiling);                           \
  bool GetDeepNormTilingInfo(const ge::Shape &shape, const ge::Shape &unpadded,                    \
                             uint32_t scratch_bytes, uint32_t item_bytes, bool reuses_source,      \
                             bool is_basic, scope::DeepNormTiling &tiling);                        \
  void GetLayerNormGradNDTilingInfo(const ge::Shape &shape, uint32_t scratch_bytes,                \
                                    uint32_t item_bytes, bool reuses_source,                       \
                                    scope::LayerNormGradTiling &tiling);                           \
  void GetLayerNormGradBetaNDTilingInfo(const ge::Shape &shape, uint32_t scratch_bytes,            \
                                        uint32_t item_bytes, bool reuses_source,                   \
                                        scope::LayerNormGradBetaTiling &tiling);                   \
  void PadTilingFunc(const ge::Shape &shape, const ge::Shape &unpadded, uint32_t scratch_bytes,    \
                     uint32_t item_bytes, scope::PadTiling &tiling);                               \
  void UnPadTilingFunc(const ge::Shape &shape, uint32_t scratch_bytes, uint32_t item_bytes,        \
                       scope::UnPadTiling &tiling);                                                \
  void GetTransposeTilingInfo(const ge::Shape &shape, uint32_t scratch_bytes, uint32_t item_bytes, \
                              uint32_t type, scope::ConfusionTransposeTiling &tiling);
OPBUILD_MATRIX_TILINGS(optiling)
OPBUILD_MATRIX_TILINGS(tiling)
#define GetLayerNormNDTillingInfo GetLayerNormNDTilingInfo
#define GetConfusionTransposeTilingInfo GetTransposeTilingInfo

#define OPBUILD_FOLDING_SIZES(call) \
  void Get##call##MaxMinTmpSize(const ge::Shape &shape, ge::DataType dtype, ReducePattern pattern, \
                                bool is_padded, bool reuses_source, uint32_t &most, \
                                uint32_t &least)
OPBUILD_FOLDING_SIZES(ReduceSum);
OPBUILD_FOLDING_SIZES(ReduceMean);
OPBUILD_FOLDING_SIZES(ReduceMax);
OPBUILD_FOLDING_SIZES(ReduceMin);

void GetBroadCastMaxMinTmpSize(const platform_ascendc::PlatformAscendC &platform,
                               const ge::Shape &src, const ge::Shape &dst, uint32_t item_bytes,
                               bool reuses_source, uint32_t &most, uint32_t &least);

uint32_t GetSelectMinTmpSize(const ge::Shape &src0, const ge::Shape &src1, uint32_t item_bytes,
                             const ge::Shape &mask, uint32_t mask_item_bytes, bool reuses_mask);
uint32_t GetSelectMaxTmpSize(const ge::Shape &src0, const ge::Shape &src1, uint32_t item_bytes,
                             const ge::Shape &mask, uint32_t mask_item_bytes, bool reuses_mask);
void GetSelectMaxMinTmpSize(const ge::Shape &src0, const ge::Shape &src1, uint32_t item_bytes,
                            const ge::Shape &mask, uint32_t mask_item_bytes, bool reuses_mask,
                            uint32_t &most, uint32_t &least);

uint32_t GetSortTmpSize(const platform_ascendc::PlatformAscendC &platform, uint32_t count,
                        uint32_t item_bytes);
uint32_t GetConcatTmpSize(const platform_ascendc::PlatformAscendC &platform, uint32_t count,
                          uint32_t item_bytes);

inline void GetArangeMaxMinTmpSize(uint32_t &most, uint32_t &least) { most = least = 0; }

// The names that these had first.
static constexpr auto GetSelectWithBytesMaskMinTmpSize = GetSelectMinTmpSize;
static constexpr auto GetSelectWithBytesMaskMaxTmpSize = GetSelectMaxTmpSize;
static constexpr auto GetSelectWithBytesMaskMaxMinTmpSize = GetSelectMaxMinTmpSize;
static constexpr auto GetConfusionTransposeMaxMinTmpSize = GetTransposeMaxMinTmpSize;
static constexpr auto GetArithProgressionMaxMinTmpSize = GetArangeMaxMinTmpSize;

// Code that asks about a call which is not modelled compiles, and its tiling is unsupported.
#define OPBUILD_NOT_MODELLED(function) \
  template <typename... Arguments> \
  uint32_t function(Arguments &&...) { \
    ::opbuild::Unsupported(#function); \
    return 0; \
  }
// clang-format off
OPBUILD_NOT_MODELLED(GetDigammaMaxMinTmpSize) OPBUILD_NOT_MODELLED(GetDigammaTmpBufferFactorSize)
// clang-format on

}  // namespace AscendC
