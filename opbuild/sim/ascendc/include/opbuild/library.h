// Library calls that take shapes, slices or patterns, which they pass on as plain numbers.
#pragma once

namespace opbuild {

template <typename Tensor>
void FillSlices(AscendC::SliceInfo *slices, const AscendC::SliceInfo *given, const Tensor &tensor,
                uint32_t rank) {
  const AscendC::ShapeInfo info = tensor.GetShapeInfo();
  for (uint32_t axis = 0; axis < rank && axis < 8; ++axis) {
    slices[axis] = given[axis];
    if (given[axis].shapeValue == 0 && axis < info.shapeDim) {
      slices[axis].shapeValue = info.shape[axis];
    }
  }
}

// Without sizes of its own, SoftMax goes by the shape of its source.
template <typename T>
AscendC::SoftMaxShapeInfo RowsOf(const AscendC::LocalTensor<T> &src,
                                 AscendC::SoftMaxShapeInfo sizes, uint32_t fixed_length) {
  const AscendC::ShapeInfo info = src.GetShapeInfo();
  if ((sizes.srcM == 0 || sizes.srcK == 0) && info.shapeDim != 0) {
    sizes = {1, info.shape[info.shapeDim - 1], 1, info.originalShape[info.originalShapeDim - 1]};
    for (int axis = 1; axis < info.shapeDim; ++axis) sizes.srcM *= info.shape[axis - 1];
    for (int axis = 1; axis < info.originalShapeDim; ++axis) {
      sizes.oriSrcM *= info.originalShape[axis - 1];
    }
  }
  if (fixed_length != 0) sizes.oriSrcK = fixed_length;
  return sizes;
}

}  // namespace opbuild

namespace AscendC {

template <typename Target, typename Source>
void DataCopy(const Target &dst, const Source &src, const SliceInfo dst_slices[],
              const SliceInfo src_slices[], uint32_t rank = 1) {
  SliceInfo targets[8], sources[8];
  opbuild::FillSlices(targets, dst_slices, dst, rank);
  opbuild::FillSlices(sources, src_slices, src, rank);
  opbuild::CopySlices(OPBUILD_CALLER, dst, src, targets, sources, rank);
}

// Each macro below is used twice: without a scratch tensor, and with one.
#define OPBUILD_NOTHING
#define OPBUILD_TAKES_SCRATCH , const LocalTensor<uint8_t> &scratch
#define OPBUILD_PASSES_SCRATCH , scratch
#define OPBUILD_BOTH_FORMS(macro, ...)                                                            \
  macro(NOTHING, NOTHING, __VA_ARGS__) macro(TAKES_SCRATCH, PASSES_SCRATCH, __VA_ARGS__)

#define OPBUILD_BROADCAST(takes, passes, name)                                                    \
  template <typename T, int32_t kRank, int32_t kAxis, bool = false>                               \
  void name(const LocalTensor<T> &dst, const LocalTensor<T> &src, const uint32_t shape[],         \
            const uint32_t src_shape[] OPBUILD_##takes) {                                         \
    opbuild::BroadcastOf(OPBUILD_CALLER, dst, src OPBUILD_##passes, kRank, kAxis,                 \
                         kRank > 1 ? shape[0] : 1, shape[kRank - 1],                              \
                         kRank > 1 ? src_shape[0] : 1, src_shape[kRank - 1]);                     \
  }
OPBUILD_BOTH_FORMS(OPBUILD_BROADCAST, Broadcast)
OPBUILD_BOTH_FORMS(OPBUILD_BROADCAST, BroadCast)

namespace Pattern::Reduce {
using AR = std::true_type;
using RA = std::false_type;
}  // namespace Pattern::Reduce

#define OPBUILD_REDUCTION(takes, passes, name, number)                                            \
  template <typename T, typename Axes, bool kReuses = false>                                      \
  void name(const LocalTensor<T> &dst, const LocalTensor<T> &src OPBUILD_##takes,                 \
            const uint32_t shape[], bool is_padded) {                                             \
    opbuild::ReduceMatrix(OPBUILD_CALLER, dst, src OPBUILD_##passes, number, Axes::value,         \
                          kReuses, shape[0], shape[1], is_padded);                                \
  }
OPBUILD_BOTH_FORMS(OPBUILD_REDUCTION, ReduceSum, 0)
OPBUILD_BOTH_FORMS(OPBUILD_REDUCTION, ReduceMean, 1)
OPBUILD_BOTH_FORMS(OPBUILD_REDUCTION, ReduceMax, 2)
OPBUILD_BOTH_FORMS(OPBUILD_REDUCTION, ReduceMin, 3)

enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };

struct SoftmaxConfig {
  constexpr SoftmaxConfig(bool checks, uint32_t rows = 0, uint32_t length = 0,
                          SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL)
      : isCheckTiling(checks), oriSrcM(rows), oriSrcK(length), mode(mode) {}

  bool isCheckTiling;
  uint32_t oriSrcM, oriSrcK;
  SoftmaxMode mode;
};
constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG = {true};

// A config counts only if it gives both sizes, and then it overrules isBasicBlock.
#define OPBUILD_SOFTMAX_BODY(...)                                                                 \
  const uint32_t length = kConfig.oriSrcM != 0 ? kConfig.oriSrcK : 0;                             \
  opbuild::SoftMaxOf(OPBUILD_CALLER, __VA_ARGS__, opbuild::RowsOf(src, sizes, length),            \
                     tiling.srcM, tiling.srcK, tiling.splitM, kReuses, kIsBasic && length == 0);
#define OPBUILD_SOFTMAX(takes, passes, name)                                                      \
  template <typename T, bool kReuses = false, bool kIsBasic = false,                              \
            const SoftmaxConfig &kConfig = SOFTMAX_DEFAULT_CFG>                                   \
  void name(const LocalTensor<T> &dst, const LocalTensor<T> &src OPBUILD_##takes,                 \
            const SoftMaxTiling &tiling, const SoftMaxShapeInfo &sizes = {}) {                    \
    OPBUILD_SOFTMAX_BODY(dst, src OPBUILD_##passes)                                               \
  }                                                                                               \
  template <typename T, bool kReuses = false, bool kIsBasic = false, bool kIsNZ = false,          \
            const SoftmaxConfig &kConfig = SOFTMAX_DEFAULT_CFG, typename U,                       \
            std::enable_if_t<!kIsNZ, bool> = true>                                                \
  void name(const LocalTensor<T> &dst, const LocalTensor<U> &sums, const LocalTensor<U> &maxima,  \
            const LocalTensor<T> &src OPBUILD_##takes, const SoftMaxTiling &tiling,               \
            const SoftMaxShapeInfo &sizes = {}) {                                                 \
    OPBUILD_SOFTMAX_BODY(dst, sums, maxima, src OPBUILD_##passes)                                 \
  }
OPBUILD_BOTH_FORMS(OPBUILD_SOFTMAX, SoftMax)

#define OPBUILD_TILED_ROWS(length)                                                                \
  opbuild::RowsOf(src, sizes, length), tiling.srcM, tiling.srcK, tiling.splitM
#define OPBUILD_CONFIGURED_ROWS OPBUILD_TILED_ROWS(kConfig.oriSrcM != 0 ? kConfig.oriSrcK : 0)
#define OPBUILD_SOFTMAX_FAMILY(takes, passes, ...)                                                \
  template <typename T, bool = false, bool = false, bool kIsNZ = false,                           \
            const SoftmaxConfig &kConfig = SOFTMAX_DEFAULT_CFG, typename U,                       \
            std::enable_if_t<!kIsNZ, bool> = true>                                                \
  void SimpleSoftMax(const LocalTensor<T> &dst, const LocalTensor<U> &sums,                       \
                     const LocalTensor<U> &maxima, const LocalTensor<T> &src OPBUILD_##takes,     \
                     const SoftMaxTiling &tiling, const SoftMaxShapeInfo &sizes = {}) {           \
    opbuild::SimpleSoftMaxOf(OPBUILD_CALLER, dst, sums, maxima, src OPBUILD_##passes,             \
                             OPBUILD_CONFIGURED_ROWS);                                            \
  }                                                                                               \
  template <typename T, bool kUpdates = false, bool = false, bool = false, bool kIsNZ = false,    \
            const SoftmaxConfig &kConfig = SOFTMAX_DEFAULT_CFG, typename U,                       \
            std::enable_if_t<!kIsNZ && kConfig.mode == SoftmaxMode::SOFTMAX_NORMAL, bool> = true> \
  void SoftmaxFlashV2(const LocalTensor<T> &dst, const LocalTensor<U> &sums,                      \
                      const LocalTensor<U> &maxima, const LocalTensor<T> &src,                    \
                      const LocalTensor<T> &decay, const LocalTensor<U> &old_sums,                \
                      const LocalTensor<U> &old_maxima OPBUILD_##takes,                           \
                      const SoftMaxTiling &tiling, const SoftMaxShapeInfo &sizes = {}) {          \
    opbuild::SoftmaxFlashOf(OPBUILD_CALLER, dst, sums, maxima, src, decay, old_sums,              \
                            old_maxima OPBUILD_##passes, OPBUILD_CONFIGURED_ROWS, kUpdates);      \
  }                                                                                               \
  template <typename T, bool = false, bool kIsNZ = false, std::enable_if_t<!kIsNZ, bool> = true>  \
  void SoftmaxGrad(const LocalTensor<T> &dst, const LocalTensor<T> &grad,                         \
                   const LocalTensor<T> &src OPBUILD_##takes, const SoftMaxTiling &tiling,        \
                   bool is_front = false, const SoftMaxShapeInfo &sizes = {}) {                   \
    opbuild::SoftmaxGradOf(OPBUILD_CALLER, dst, grad, src OPBUILD_##passes,                       \
                           OPBUILD_TILED_ROWS(0), is_front);                                      \
  }                                                                                               \
  template <typename T, bool = false, bool kIsNZ = false, std::enable_if_t<!kIsNZ, bool> = true>  \
  void SoftmaxGradFront(const LocalTensor<T> &dst, const LocalTensor<T> &grad,                    \
                        const LocalTensor<T> &src OPBUILD_##takes, const SoftMaxTiling &tiling,   \
                        const SoftMaxShapeInfo &sizes = {}) {                                     \
    opbuild::SoftmaxGradOf(OPBUILD_CALLER, dst, grad, src OPBUILD_##passes,                       \
                           OPBUILD_TILED_ROWS(0), true);                                          \
  }
OPBUILD_BOTH_FORMS(OPBUILD_SOFTMAX_FAMILY)

// It makes a tiling of its own, for the working space that it gets.
template <typename T, bool = false, bool kIsNZ = false, std::enable_if_t<!kIsNZ, bool> = true>
void LogSoftMax(const LocalTensor<T> &dst, const LocalTensor<T> &sums, const LocalTensor<T> &maxima,
                const LocalTensor<T> &src, const LocalTensor<uint8_t> &scratch,
                const LogSoftMaxTiling &, const SoftMaxShapeInfo &sizes = {}) {
  opbuild::LogSoftMaxOf(OPBUILD_CALLER, dst, sums, maxima, src, scratch,
                        opbuild::RowsOf(src, sizes, 0), 0, 0, 0);
}

// The scalar unit compares the bits of each maximum.
template <typename T, typename U, bool kIsNZ = false, uint8_t kIsPacked = 0,
          std::enable_if_t<!kIsNZ, bool> = true>
bool AdjustSoftMaxRes(const LocalTensor<T> &rows, const LocalTensor<U> &maxima, uint32_t from, T to,
                      const SoftMaxShapeInfo &sizes) {
  using Bits = std::conditional_t<sizeof(U) == 2, uint16_t, uint32_t>;
  const void *caller = OPBUILD_CALLER;
  opbuild::BeginAdjusting(caller, rows, maxima);
  bool has_adjusted = false;
  for (uint32_t row = 0; row < sizes.srcM; ++row) {
    const uint32_t place = maxima.offset_ + row * (kIsPacked ? sizeof(U) : ONE_BLK_SIZE);
    if (opbuild::Load<Bits>(caller, maxima.region_, place) != Bits(from)) continue;
    opbuild::VectorDuplicate(caller, rows[row * sizes.srcK], to, sizes.srcK);
    has_adjusted = true;
  }
  return has_adjusted;
}

struct SoftMaxParams {
  uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0, loopCnt = 1, splitMeanCnt = 8;
  float alpha = 0.9375;
};

#define OPBUILD_SHIFTED_SOFTMAX(takes, passes, ...)                                               \
  template <typename T, typename U, bool kUpdates = false, bool = false, bool = false,            \
            bool = false, const SoftmaxConfig & = SOFTMAX_DEFAULT_CFG>                            \
  void SoftmaxFlashV3(const LocalTensor<T> &dst, const LocalTensor<U> &means,                     \
                      const LocalTensor<U> &sums, const LocalTensor<U> &maxima,                   \
                      const LocalTensor<T> &src, const LocalTensor<T> &decay,                     \
                      const LocalTensor<U> &old_means, const LocalTensor<U> &old_sums,            \
                      const LocalTensor<U> &old_maxima OPBUILD_##takes,                           \
                      const SoftMaxTiling &tiling, const SoftMaxParams &given) {                  \
    const SoftMaxShapeInfo sizes(given.srcM, given.srcK, given.oriSrcM, given.oriSrcK);           \
    opbuild::ShiftedSoftmaxOf(OPBUILD_CALLER, dst, means, sums, maxima, src, decay, old_means,    \
                              old_sums, old_maxima OPBUILD_##passes, OPBUILD_TILED_ROWS(0),       \
                              kUpdates, given.loopCnt, given.splitMeanCnt, given.alpha);          \
  }
OPBUILD_BOTH_FORMS(OPBUILD_SHIFTED_SOFTMAX)

// Scores need no packing where they are sorted in pairs.
template <typename T>
void Concat(LocalTensor<T> &packed, const LocalTensor<T> &scores, const LocalTensor<T> &, int32_t) {
  opbuild::RequirePairs(OPBUILD_CALLER);
  packed = scores;
}

template <typename T>
uint32_t GetSortLen(uint32_t pairs) {
  opbuild::RequirePairs(OPBUILD_CALLER);
  return pairs * 8 / sizeof(T);
}
#define GetSortOffset GetSortLen

}  // namespace AscendC
