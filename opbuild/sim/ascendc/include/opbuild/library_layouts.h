// The library's calls that only move elements. They pass their tilings on as plain numbers.
#pragma once

namespace opbuild {

// What MakeShape and MakeStride give. Only TransData looks inside.
template <typename... Items>
struct Dimensions {};
template <typename First, typename... Rest>
struct Dimensions<First, Rest...> {
  Dimensions() = default;
  constexpr Dimensions(First first, Rest... rest) : first(first), rest(rest...) {}
  void CopyTo(uint32_t *lengths) const {
    *lengths = first;
    if constexpr (sizeof...(Rest) > 0) rest.CopyTo(lengths + 1);
  }
  static constexpr int kRank = 1 + sizeof...(Rest);
  First first;
  Dimensions<Rest...> rest;
};

}  // namespace opbuild

namespace AscendC {

template <typename Lengths, typename Steps>
struct Layout {
  Lengths lengths_;
  Steps steps_;
};
template <typename... Items>
constexpr opbuild::Dimensions<Items...> MakeShape(Items... items) {
  return {items...};
}
template <typename... Items>
constexpr opbuild::Dimensions<Items...> MakeStride(Items... items) {
  return {items...};
}
template <typename Lengths, typename Steps>
constexpr Layout<Lengths, Steps> MakeLayout(const Lengths &lengths, const Steps &steps) {
  return {lengths, steps};
}

struct TransDataConfig {
  DataFormat srcFormat, dstFormat;
};
template <typename Source, typename Target>
struct TransDataParams {
  Source srcLayout;
  Target dstLayout;
};

#define OPBUILD_TILED_TRANSPOSE(takes, passes, name)                                              \
  template <typename T>                                                                           \
  void name(const LocalTensor<T> &dst, const LocalTensor<T> &src OPBUILD_##takes,                 \
            TransposeType type, const ConfusionTransposeTiling &tiling) {                         \
    uint32_t fields[10];                                                                          \
    __builtin_memcpy(fields, &tiling, sizeof(fields));                                            \
    opbuild::TransposeOf(OPBUILD_CALLER, dst, src OPBUILD_##passes, type, fields);                \
  }
OPBUILD_BOTH_FORMS(OPBUILD_TILED_TRANSPOSE, Transpose)
OPBUILD_BOTH_FORMS(OPBUILD_TILED_TRANSPOSE, ConfusionTranspose)

#define OPBUILD_LAYOUTS(takes, passes, ...)                                                       \
  template <typename T>                                                                           \
  void Pad(const LocalTensor<T> &dst, const LocalTensor<T> &src,                                  \
           const PadParams &pad OPBUILD_##takes, const PadTiling &tiling) {                       \
    opbuild::PadOf(OPBUILD_CALLER, dst, src OPBUILD_##passes, pad, tiling.srcHeight,              \
                   tiling.srcWidth, tiling.srcOriWidth, tiling.tmpBuffer2Offset);                 \
  }                                                                                               \
  template <typename T>                                                                           \
  void UnPad(const LocalTensor<T> &dst, const LocalTensor<T> &src,                                \
             const UnPadParams &pad OPBUILD_##takes, const UnPadTiling &tiling) {                 \
    opbuild::UnPadOf(OPBUILD_CALLER, dst, src OPBUILD_##passes, pad, tiling.srcHeight,            \
                     tiling.srcWidth, tiling.tmpBuffer2Offset);                                   \
  }                                                                                               \
  template <const TransDataConfig &kConfig, typename T, typename Source, typename Target>         \
  void TransData(const LocalTensor<T> &dst, const LocalTensor<T> &src OPBUILD_##takes,            \
                 const TransDataParams<Source, Target> &layouts) {                                \
    uint32_t shape[5];                                                                            \
    const auto take = [&](auto lengths) {                                                         \
      static_assert(decltype(lengths)::kRank == 5, "an NCDHW layout has 5 dimensions");           \
      lengths.CopyTo(shape);                                                                      \
    };                                                                                            \
    if constexpr (kConfig.srcFormat == DataFormat::NCDHW) {                                       \
      take(layouts.srcLayout.lengths_);                                                           \
    } else {                                                                                      \
      take(layouts.dstLayout.lengths_);                                                           \
    }                                                                                             \
    opbuild::TransDataOf(OPBUILD_CALLER, dst, src OPBUILD_##passes, kConfig.srcFormat,            \
                         kConfig.dstFormat, shape);                                               \
  }
OPBUILD_BOTH_FORMS(OPBUILD_LAYOUTS)

}  // namespace AscendC
