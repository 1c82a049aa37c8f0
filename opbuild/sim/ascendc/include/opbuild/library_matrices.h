// Library calls on matrices. They pass their configs and tilings on as plain numbers.
#pragma once

namespace AscendC {

enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };

// In the small mode, k shows in the tiling only as the bits of two masks.
#define OPBUILD_TOP_K(takes, passes, ...)                                                         \
  template <typename T, bool kHasIndices = false, bool kHasFlags = false, bool = false,           \
            TopKMode kMode = TopKMode::TOPK_NORMAL>                                               \
  void TopK(const LocalTensor<T> &values, const LocalTensor<int32_t> &indices,                    \
            const LocalTensor<T> &src, const LocalTensor<int32_t> &numbers,                       \
            const LocalTensor<bool> &finished OPBUILD_##takes, int32_t k,                         \
            const TopkTiling &tiling, const TopKInfo &sizes, bool is_largest = true) {            \
    constexpr bool kIsSmall = kMode == TopKMode::TOPK_NSMALL;                                     \
    const int32_t tiled_k = kIsSmall ? __builtin_popcount(tiling.vreduceIdxMask0) +               \
                                           __builtin_popcount(tiling.vreduceIdxMask1)             \
                                     : tiling.maskVreducev2FourBytes / 2;                         \
    const int32_t tiled_inner = tiling.innerDataSize * sizeof(T) / 8;                             \
    if constexpr (kHasIndices && kHasFlags) {                                                     \
      opbuild::TopKOfBoth(OPBUILD_TOP_TENSORS, numbers, finished OPBUILD_##passes,                \
                          OPBUILD_TOP_SIZES);                                                     \
    } else if constexpr (kHasIndices) {                                                           \
      opbuild::TopKOfIndexed(OPBUILD_TOP_TENSORS, numbers OPBUILD_##passes, OPBUILD_TOP_SIZES);   \
    } else if constexpr (kHasFlags) {                                                             \
      opbuild::TopKOfUnfinished(OPBUILD_TOP_TENSORS, finished OPBUILD_##passes,                   \
                                OPBUILD_TOP_SIZES);                                               \
    } else {                                                                                      \
      opbuild::TopKOf(OPBUILD_TOP_TENSORS OPBUILD_##passes, OPBUILD_TOP_SIZES);                   \
    }                                                                                             \
  }
#define OPBUILD_TOP_TENSORS OPBUILD_CALLER, values, indices, src
#define OPBUILD_TOP_SIZES                                                                         \
  k, sizes, is_largest, kIsSmall, tiled_k, tiled_inner, tiling.maskOffset, tiling.tmpLocalSize
OPBUILD_BOTH_FORMS(OPBUILD_TOP_K)

// Only the 950 has the second.
enum class CumSumAlgorithm { CUMSUM_ALGORITHM_LINEBYLINE, CUMSUM_ALGORITHM_SKLANSKY };
struct CumSumConfig {
  bool isLastAxis = true, isReuseSource = false, outputLastRow = false;
  CumSumAlgorithm algorithm = CumSumAlgorithm::CUMSUM_ALGORITHM_LINEBYLINE;
};
constexpr CumSumConfig defaultCumSumConfig = {true, false, true};

#define OPBUILD_CUM_SUM(takes, passes, ...)                                                       \
  template <typename T, const CumSumConfig &kConfig = defaultCumSumConfig>                        \
  void CumSum(const LocalTensor<T> &dst, const LocalTensor<T> &last_row,                          \
              const LocalTensor<T> &src OPBUILD_##takes, const CumSumInfo &sizes) {               \
    if constexpr (kConfig.outputLastRow) {                                                        \
      opbuild::CumSumAndLastRow(OPBUILD_CALLER, dst, last_row, src OPBUILD_##passes, sizes,       \
                                kConfig.isLastAxis);                                              \
    } else {                                                                                      \
      opbuild::CumSumOf(OPBUILD_CALLER, dst, src OPBUILD_##passes, sizes, kConfig.isLastAxis);    \
    }                                                                                             \
  }
OPBUILD_BOTH_FORMS(OPBUILD_CUM_SUM)

struct AscendQuantConfig {
  uint32_t calcCount, offsetCount, scaleCount, workLocalSize;
};
constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG = {};

// A config that states the counts overrules the arguments.
#define OPBUILD_QUANT_HEAD(takes)                                                                 \
  template <typename T, bool = false, const AscendQuantConfig &kConfig = ASCEND_QUANT_DEFAULT_CFG> \
  void AscendQuant(const LocalTensor<int8_t> &dst, const LocalTensor<T> &src OPBUILD_##takes
#define OPBUILD_BY_CHANNEL(name, passes, channels, count)                                         \
  constexpr bool kIsStated = kConfig.scaleCount != 0 && kConfig.calcCount != 0;                   \
  opbuild::name(OPBUILD_CALLER, dst, src OPBUILD_##passes, scale, offset,                         \
                kIsStated ? kConfig.scaleCount : channels, kIsStated ? kConfig.calcCount : count);
#define OPBUILD_BY_TENSOR(passes, given)                                                          \
  const uint32_t elements = kConfig.workLocalSize && kConfig.calcCount ? kConfig.calcCount : given; \
  opbuild::QuantiseByScalars(OPBUILD_CALLER, dst, src OPBUILD_##passes, scale, offset, elements,  \
                             elements);
#define OPBUILD_QUANT(takes, passes, ...)                                                         \
  OPBUILD_QUANT_HEAD(takes), float scale, float offset, uint32_t count) {                         \
    OPBUILD_BY_TENSOR(passes, count)                                                              \
  }                                                                                               \
  OPBUILD_QUANT_HEAD(takes), float scale, float offset) {                                         \
    OPBUILD_BY_TENSOR(passes, src.GetSize())                                                      \
  }                                                                                               \
  OPBUILD_QUANT_HEAD(takes), const LocalTensor<T> &scale, T offset, uint32_t channels,            \
                     uint32_t count) {                                                            \
    OPBUILD_BY_CHANNEL(QuantiseByScales, passes, channels, count)                                 \
  }                                                                                               \
  OPBUILD_QUANT_HEAD(takes), const LocalTensor<T> &scale, T offset) {                             \
    OPBUILD_BY_CHANNEL(QuantiseByScales, passes, scale.GetSize(), src.GetSize())                  \
  }                                                                                               \
  OPBUILD_QUANT_HEAD(takes), const LocalTensor<T> &scale, const LocalTensor<T> &offset,           \
                     uint32_t channels, uint32_t, uint32_t count) {                               \
    OPBUILD_BY_CHANNEL(QuantiseByTensors, passes, channels, count)                                \
  }                                                                                               \
  OPBUILD_QUANT_HEAD(takes), const LocalTensor<T> &scale, const LocalTensor<T> &offset) {         \
    OPBUILD_BY_CHANNEL(QuantiseByTensors, passes, scale.GetSize(), src.GetSize())                 \
  }
OPBUILD_BOTH_FORMS(OPBUILD_QUANT)

enum class DeQuantMode : uint8_t { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };

#define OPBUILD_DEQUANT_HEAD                                                                      \
  template <typename D, typename T, DeQuantMode kMode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>     \
  void AscendDequant(const LocalTensor<D> &dst, const LocalTensor<int32_t> &src
#define OPBUILD_DEQUANTISE(name, passes, sizes, count)                                            \
  opbuild::name(OPBUILD_CALLER, dst, src, scale OPBUILD_##passes, sizes, count,                   \
                kMode == DeQuantMode::DEQUANT_WITH_SINGLE_ROW);
#define OPBUILD_ROWS_OF_SCALES                                                                    \
  DequantParams(src.GetSize() / scale.GetSize(), scale.GetSize(), scale.GetSize())
#define OPBUILD_DEQUANT(takes, passes, ...)                                                       \
  OPBUILD_DEQUANT_HEAD, T scale OPBUILD_##takes, DequantParams sizes) {                           \
    OPBUILD_DEQUANTISE(DequantiseByScalar, passes, sizes, sizes.m * sizes.n)                      \
  }                                                                                               \
  OPBUILD_DEQUANT_HEAD, const LocalTensor<T> &scale OPBUILD_##takes, DequantParams sizes) {       \
    OPBUILD_DEQUANTISE(DequantiseByScales, passes, sizes, sizes.m * sizes.n)                      \
  }                                                                                               \
  OPBUILD_DEQUANT_HEAD, const LocalTensor<T> &scale OPBUILD_##takes, uint32_t count) {            \
    OPBUILD_DEQUANTISE(DequantiseByScales, passes, OPBUILD_ROWS_OF_SCALES, count)                 \
  }                                                                                               \
  OPBUILD_DEQUANT_HEAD, const LocalTensor<T> &scale OPBUILD_##takes) {                            \
    OPBUILD_DEQUANTISE(DequantiseByScales, passes, OPBUILD_ROWS_OF_SCALES, src.GetSize())         \
  }
OPBUILD_BOTH_FORMS(OPBUILD_DEQUANT)

struct AntiQuantShapeInfo {
  uint32_t offsetHeight = 0, offsetWidth = 0, scaleHeight = 0, scaleWidth = 0;
};

#define OPBUILD_ANTI_QUANT_HEAD                                                                   \
  template <typename I, typename T, bool kTransposes>                                             \
  void AscendAntiQuant(const LocalTensor<T> &dst, const LocalTensor<I> &src
#define OPBUILD_ANTI_QUANT_TAIL uint32_t k, const AntiQuantShapeInfo &sizes = {}
// The number of groups is 0 if nothing states it.
#define OPBUILD_BY_SCALES(...)                                                                    \
  const ShapeInfo shape = scale.GetShapeInfo();                                                   \
  const uint32_t stated = kTransposes ? sizes.scaleWidth : sizes.scaleHeight;                     \
  const uint32_t groups = stated || shape.shapeDim != 2 ? stated : shape.shape[kTransposes];      \
  opbuild::AntiQuantiseByScales(OPBUILD_CALLER, dst, src, __VA_ARGS__, k, groups, kTransposes);
#define OPBUILD_ANTI_QUANT(takes, passes, ...)                                                    \
  OPBUILD_ANTI_QUANT_HEAD, const LocalTensor<T> &offset,                                          \
                           const LocalTensor<T> &scale OPBUILD_##takes, OPBUILD_ANTI_QUANT_TAIL) { \
    OPBUILD_BY_SCALES(scale, offset OPBUILD_##passes)                                             \
  }                                                                                               \
  OPBUILD_ANTI_QUANT_HEAD, T offset, T scale OPBUILD_##takes, OPBUILD_ANTI_QUANT_TAIL) {          \
    opbuild::AntiQuantiseByScalars(OPBUILD_CALLER, dst, src OPBUILD_##passes, scale, offset);     \
  }
OPBUILD_BOTH_FORMS(OPBUILD_ANTI_QUANT)
OPBUILD_ANTI_QUANT_HEAD, const LocalTensor<T> &scale OPBUILD_TAKES_SCRATCH,
                         OPBUILD_ANTI_QUANT_TAIL) {
  OPBUILD_BY_SCALES(scale, scratch)
}
OPBUILD_ANTI_QUANT_HEAD, T scale OPBUILD_TAKES_SCRATCH, OPBUILD_ANTI_QUANT_TAIL) {
  opbuild::AntiQuantiseByScalars(OPBUILD_CALLER, dst, src, scratch, scale, T(0.0f));
}

struct DropOutShapeInfo {
  uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};

#define OPBUILD_DROP_OUT(takes, passes, ...)                                                      \
  template <typename T, bool kIsPrepared = false, uint32_t kMode = 0>                             \
  void DropOut(const LocalTensor<T> &dst, const LocalTensor<T> &src,                              \
               const LocalTensor<uint8_t> &mask OPBUILD_##takes, float share_kept,                \
               const DropOutShapeInfo &sizes) {                                                   \
    opbuild::DropOutOf(OPBUILD_CALLER, dst, src, mask OPBUILD_##passes, T(1.0f / share_kept),     \
                       sizes.firstAxis, sizes.srcLastAxis, sizes.maskLastAxis, kMode,             \
                       kIsPrepared);                                                              \
  }
OPBUILD_BOTH_FORMS(OPBUILD_DROP_OUT)

}  // namespace AscendC
