// The library's norms and their gradients. They pass their configs and tilings on as plain numbers.
#pragma once

namespace AscendC {

#define OPBUILD_TILED_LAYERS tiling.bLength * tiling.sLength, tiling.originalHLength, tiling.hLength
#define OPBUILD_NORMED_ROWS epsilon, OPBUILD_TILED_LAYERS
#define OPBUILD_NORMS(takes, passes, ...)                                                         \
  template <typename T, bool kIsBasic = false>                                                    \
  void RmsNorm(const LocalTensor<T> &dst, const LocalTensor<T> &src,                              \
               const LocalTensor<T> &gamma OPBUILD_##takes, T epsilon,                            \
               const RmsNormTiling &tiling) {                                                     \
    const uint32_t floats = tiling.mainBsLengthAlign + tiling.mainBshLength * (4 / sizeof(T));    \
    opbuild::RmsNormOf(OPBUILD_CALLER, dst, src, gamma OPBUILD_##passes, OPBUILD_NORMED_ROWS,     \
                       floats, kIsBasic);                                                         \
  }                                                                                               \
  template <typename T, bool kReuses = false>                                                     \
  void LayerNorm(const LocalTensor<T> &dst, const LocalTensor<T> &means,                          \
                 const LocalTensor<T> &variances, const LocalTensor<T> &src,                      \
                 const LocalTensor<T> &gamma, const LocalTensor<T> &beta OPBUILD_##takes,         \
                 T epsilon, const LayerNormTiling &tiling) {                                      \
    const uint32_t parts = kReuses && sizeof(T) == 4 ? 2 : 3;                                     \
    opbuild::LayerNormOf(OPBUILD_CALLER, dst, means, variances, src, gamma,                       \
                         beta OPBUILD_##passes, OPBUILD_NORMED_ROWS,                              \
                         tiling.firstTmpStartPos + parts * tiling.oneTmpSize, kReuses);           \
  }
OPBUILD_BOTH_FORMS(OPBUILD_NORMS)

struct LayerNormGradShapeInfo {
  DataFormat dataFormat = DataFormat::ND;
};

#define OPBUILD_DEEP_NORM_AND_GRADIENTS(takes, passes, ...)                                       \
  template <typename T, bool kReuses = false, bool kIsBasic = false>                              \
  void DeepNorm(const LocalTensor<T> &dst, const LocalTensor<T> &means,                           \
                const LocalTensor<T> &variances, const LocalTensor<T> &src,                       \
                const LocalTensor<T> &sublayer, const LocalTensor<T> &beta,                       \
                const LocalTensor<T> &gamma OPBUILD_##takes, T alpha, T epsilon,                  \
                const DeepNormTiling &tiling) {                                                   \
    const uint32_t parts = kReuses && sizeof(T) == 4 ? 2 : 3;                                     \
    opbuild::DeepNormOf(OPBUILD_CALLER, dst, means, variances, src, sublayer, gamma,              \
                        beta OPBUILD_##passes, alpha, OPBUILD_NORMED_ROWS,                        \
                        tiling.firstTmpStartPos + parts * tiling.oneTmpSize, kReuses, kIsBasic);  \
  }                                                                                               \
  template <typename T, bool kReuses = false>                                                     \
  void LayerNormGrad(const LocalTensor<T> &dx, const LocalTensor<T> &scaled,                      \
                     const LocalTensor<T> &dy, const LocalTensor<T> &src,                         \
                     const LocalTensor<T> &variances, const LocalTensor<T> &means,                \
                     const LocalTensor<T> &gamma OPBUILD_##takes, T epsilon,                      \
                     const LayerNormGradTiling &tiling, const LayerNormGradShapeInfo &info = {}) { \
    const uint32_t last_part = sizeof(T) == 2 ? tiling.tmpTensor2Pos : tiling.x3TensorPos;        \
    opbuild::LayerNormGradOf(OPBUILD_CALLER, dx, scaled, dy, src, variances, means,               \
                             gamma OPBUILD_##passes, OPBUILD_NORMED_ROWS, tiling.oneCalSize,      \
                             last_part, kReuses, info.dataFormat);                                \
  }                                                                                               \
  template <typename T, bool kReuses = false>                                                     \
  void LayerNormGradBeta(const LocalTensor<T> &dgamma, const LocalTensor<T> &dbeta,               \
                         const LocalTensor<T> &scaled, const LocalTensor<T> &dy OPBUILD_##takes,  \
                         const LayerNormGradBetaTiling &tiling) {                                 \
    opbuild::LayerNormGradBetaOf(OPBUILD_CALLER, dgamma, dbeta, scaled, dy OPBUILD_##passes,      \
                                 OPBUILD_TILED_LAYERS,                                            \
                                 tiling.resForGammaTmpTensorPos + tiling.oneCalSize, kReuses);    \
  }
OPBUILD_BOTH_FORMS(OPBUILD_DEEP_NORM_AND_GRADIENTS)

enum class ReducePattern : uint32_t { AR, RA, R };
struct LayerNormPara {
  uint32_t aLength, rLength, rLengthWithPadding;
};
struct NormalizePara {
  uint32_t aLength, rLength, rLengthWithPadding;
};
struct LayerNormConfig {
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false, isOutputRstd = true;
};
struct NormalizeConfig {
  ReducePattern reducePattern = ReducePattern::AR;
  int32_t aLength = -1;
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
constexpr LayerNormConfig LNCFG_NORM = {};
constexpr NormalizeConfig NLCFG_NORM = {};
constexpr NormalizeConfig NLCFG_NOBETA = {ReducePattern::AR, -1, true, false};
constexpr NormalizeConfig NLCFG_NOGAMMA = {ReducePattern::AR, -1, false, true};
constexpr NormalizeConfig NLCFG_NOOPT = {ReducePattern::AR, -1, true, true};

#define OPBUILD_STATED_ROWS                                                                       \
  epsilon, sizes.aLength, sizes.rLength, sizes.rLengthWithPadding, !kConfig.isNoGamma,            \
      !kConfig.isNoBeta
#define OPBUILD_NORMS_WITH_RSTD(takes, passes, ...)                                               \
  template <typename U, typename T, bool = false, const NormalizeConfig &kConfig = NLCFG_NORM>    \
  void Normalize(const LocalTensor<T> &dst, const LocalTensor<float> &rstd,                       \
                 const LocalTensor<float> &means, const LocalTensor<float> &variances,            \
                 const LocalTensor<T> &src, const LocalTensor<U> &gamma,                          \
                 const LocalTensor<U> &beta OPBUILD_##takes, float epsilon,                       \
                 const NormalizePara &sizes) {                                                    \
    static_assert(!kConfig.isOnlyOutput, "Normalize always gives the rstd");                      \
    opbuild::NormalizeOf(OPBUILD_CALLER, dst, rstd, means, variances, src, gamma,                 \
                         beta OPBUILD_##passes, OPBUILD_STATED_ROWS, sizeof(U) == 2);             \
  }                                                                                               \
  template <typename U, typename T, bool = false, const LayerNormConfig &kConfig = LNCFG_NORM>    \
  void LayerNorm(const LocalTensor<T> &dst, const LocalTensor<float> &means,                      \
                 const LocalTensor<float> &rstd, const LocalTensor<T> &src,                       \
                 const LocalTensor<U> &gamma, const LocalTensor<U> &beta,                         \
                 float epsilon OPBUILD_##takes, const LayerNormPara &sizes,                       \
                 const LayerNormSeparateTiling &tiling) {                                         \
    static_assert(!kConfig.isOnlyOutput, "LayerNorm always gives the mean and the rstd");         \
    opbuild::LayerNormAndRstd(OPBUILD_CALLER, dst, means, rstd, src, gamma,                       \
                              beta OPBUILD_##passes, OPBUILD_STATED_ROWS, tiling.aLength,         \
                              tiling.rLength, tiling.secondTmpStartPos + tiling.oneTmpSize);      \
  }
OPBUILD_BOTH_FORMS(OPBUILD_NORMS_WITH_RSTD)

struct WelfordUpdateParam {
  uint32_t rnLength, abLength, abComputeLength;
  float nRec;
};
struct WelfordFinalizePara {
  uint32_t rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength;
  float abRec, rRec;
};
struct WelfordUpdateConfig {
  bool isInplace = false;
};
constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG = {};

#define OPBUILD_FINALIZE_HEAD                                                                     \
  template <bool = false>                                                                         \
  void WelfordFinalize(const LocalTensor<float> &mean, const LocalTensor<float> &variance,        \
                       const LocalTensor<float> &means, const LocalTensor<float> &squares
#define OPBUILD_FINALIZE(name, ...)                                                               \
  opbuild::name(OPBUILD_CALLER, mean, variance, means, __VA_ARGS__, sizes.rnLength,               \
                sizes.abLength, sizes.headCount, sizes.headCountLength, sizes.tailCount,          \
                sizes.tailCountLength, sizes.abRec, sizes.rRec);
#define OPBUILD_WELFORD(takes, passes, ...)                                                       \
  template <typename T, typename U, bool kReuses = false,                                         \
            const WelfordUpdateConfig &kConfig = WFUPDATE_DEFAULT_CFG>                            \
  void WelfordUpdate(const LocalTensor<U> &means, const LocalTensor<U> &squares,                  \
                     const LocalTensor<U> &old_means, const LocalTensor<U> &old_squares,          \
                     const LocalTensor<T> &src OPBUILD_##takes, const WelfordUpdateParam &sizes) { \
    static_assert(std::is_same_v<U, float>, "WelfordUpdate keeps its statistics in float");       \
    opbuild::WelfordUpdateOf(OPBUILD_CALLER, means, squares, old_means, old_squares,              \
                             src OPBUILD_##passes, sizes.rnLength, sizes.abLength,                \
                             sizes.abComputeLength, sizes.nRec, kConfig.isInplace, kReuses);      \
  }                                                                                               \
  OPBUILD_FINALIZE_HEAD OPBUILD_##takes, const WelfordFinalizePara &sizes) {                      \
    OPBUILD_FINALIZE(WelfordFinalizeOf, squares OPBUILD_##passes)                                 \
  }                                                                                               \
  OPBUILD_FINALIZE_HEAD, const LocalTensor<int32_t> &counts OPBUILD_##takes,                      \
                         const WelfordFinalizePara &sizes) {                                      \
    OPBUILD_FINALIZE(WelfordFinalizeByCounts, squares, counts OPBUILD_##passes)                   \
  }
OPBUILD_BOTH_FORMS(OPBUILD_WELFORD)

}  // namespace AscendC
