// Pad, UnPad, Transpose and TransData.
#include "../host_runtime.h"
#include "../library_units.h"
#include "tiling/tiling_api.h"

namespace AscendC {
namespace {

using namespace opbuild::units;

constexpr uint32_t kSide = 16, kFractal = kSide * kSide;
// Pad and UnPad keep a block for each of 16 elements, before and after they transpose them.
constexpr uint32_t kPadUnitBytes = 2 * kSide * kBlockBytes;

// In the order of TransposeType. "Split" and "joined" say what happens to the last axis.
enum Transposition : uint32_t {
  kSwappedToND = 1, kSwappedToNZ, kSplitToNZ, kSplitToND, kJoinedToND, kJoinedToNZ, kMatrix,
};

// Gives whether the space holds a unit.
template <typename Plain>
bool TilePadUnits(const ge::Shape &shape, uint32_t scratch_bytes, uint32_t item_bytes,
                  Plain &tiling) {
  tiling.srcHeight = shape.GetDim(0);
  tiling.srcWidth = shape.GetDim(1);
  if (scratch_bytes < kPadUnitBytes) return false;
  tiling.tmpBuffer1BlockNum = scratch_bytes / kPadUnitBytes;
  tiling.tmpBuffer1RowNum = tiling.widthTiling = kSide * tiling.tmpBuffer1BlockNum;
  tiling.tmpBuffer2Offset = tiling.tmpBuffer1RowNum * kBlockBytes / item_bytes;
  return true;
}

// The fields of ConfusionTransposeTiling have only numbers, and each type gives them a meaning.
std::vector<uint32_t> TransposeFields(const ge::Shape &shape, uint32_t scratch_bytes,
                                      uint32_t item_bytes, uint32_t type) {
  const uint32_t block = kBlockBytes / item_bytes;
  if (type == kMatrix) {
    const uint32_t height = shape.GetDim(0), width = shape.GetDim(1);
    return {block, height, width, height / kSide, height, width / block};
  }
  // The shape is [B, N, S, D], and H is N * D.
  const uint32_t b = shape.GetDim(0), n = shape.GetDim(1), d = shape.GetDim(3), h = n * d;
  const uint32_t s16 = AlignUp(shape.GetDim(2), kSide);
  const uint32_t d16 = AlignUp(d, kSide), h16 = AlignUp(h, kSide);
  const uint32_t s1 = s16 / kSide, d1 = d16 / kSide, h1 = h16 / kSide;
  const uint32_t column = s16 * kSide, split = n * d16 * s16, joined = h16 * s16;
  if (type == kSplitToNZ) {
    return {block, b,  n,   d,       kSide / block, h,      h1,    s1,    h16,
            s16,   d1, d16, d16 - d, column,        n * d1, split, joined};
  }
  if (type == kSplitToND) {
    return {block,   b,      n,      d,         h,           h1,          s1,    d1,     d16,
            d16 - d, column, n * d1, s16 * d16, d16 * kSide, d16 * block, split, joined,
            kSide / block};
  }
  if (type == kJoinedToND || type == kJoinedToNZ) {
    return {block, b,      n,           d,           h,     h1,     s1,           d1,
            h16,   column, h16 * kSide, h16 * block, split, joined, kSide / block};
  }
  const uint32_t room = scratch_bytes / item_bytes / kFractal * kFractal;
  if (room == 0) return {};
  const uint32_t rounds = column / room, rows = room / kSide;
  return {block,  b,      n,             d16,       s16,   d1,      room,      rows,
          column, rounds, column % room, s16 * d16, split, n * d16, n * kSide,
          rows * rounds * n * d16};
}

}  // namespace

void GetPadMaxMinTmpSize(const ge::Shape &shape, uint32_t, uint32_t &most, uint32_t &least) {
  least = kPadUnitBytes;
  most = CeilDiv(shape.GetDim(0) * shape.GetDim(1), kSide) * kPadUnitBytes;
}

void GetUnPadMaxMinTmpSize(const platform_ascendc::PlatformAscendC &platform,
                           const ge::Shape &shape, uint32_t item_bytes, uint32_t &most,
                           uint32_t &least) {
  GetPadMaxMinTmpSize(shape, item_bytes, most, least);
  // The chips that sort without packing are those that can also compact rows.
  if (GetConcatTmpSize(platform, 1, kFloatBytes) == 0) most = least = 0;
}

void PadTilingFunc(const ge::Shape &shape, const ge::Shape &unpadded, uint32_t scratch_bytes,
                   uint32_t item_bytes, ::PadTiling &tiling) {
  const uint32_t height = shape.GetDim(0), width = shape.GetDim(1);
  const uint32_t block = kBlockBytes / item_bytes;
  tiling.srcOriWidth = unpadded.GetDim(1);
  tiling.widthWithoutLastBlock = width - block;
  tiling.blocksPerRow = width / block;
  tiling.heightTiling = kMostRepeats;
  tiling.heightFractal = height / kMostRepeats;
  tiling.heightFractalTail = height % kMostRepeats;
  tiling.mainLoopOffset = kMostRepeats * width;
  tiling.tailBlockOffset = tiling.heightFractal * tiling.mainLoopOffset + width - block;
  if (!TilePadUnits(shape, scratch_bytes, item_bytes, tiling)) return;

  const uint32_t taken = tiling.brcbTiling = tiling.widthTiling;
  tiling.widthFractal = width / taken;
  tiling.widthFractalTail = width % taken;
  tiling.widthFractalTailAlingned = AlignUp(tiling.widthFractalTail, block);
  tiling.brcbFractal = height * width / taken;
  tiling.brcbFractalTail = height * width % taken;
  const uint32_t repeats = tiling.maxRepeatTimes = kMostRepeats - 1;
  tiling.brcbTilingRepeatTimes = taken / 8 / repeats;
  tiling.brcbTilingRepeatTimesTail = taken / 8 % repeats;
  tiling.brcbFractalTailRepeatTimes = tiling.brcbFractalTail / 8 / repeats;
  tiling.brcbFractalTailRepeatTimesTail = tiling.brcbFractalTail / 8 % repeats;
}

void UnPadTilingFunc(const ge::Shape &shape, uint32_t scratch_bytes, uint32_t item_bytes,
                     ::UnPadTiling &tiling) {
  if (!TilePadUnits(shape, scratch_bytes, item_bytes, tiling)) return;
  tiling.widthFractal = CeilDiv(tiling.srcWidth, tiling.widthTiling);
  tiling.widthFractalTail = (tiling.srcWidth - 1) % tiling.widthTiling + 1;
}

void GetTransposeMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, uint32_t type,
                               uint32_t &most, uint32_t &least) {
  if (type == kSwappedToND || type == kSwappedToNZ) {
    least = kFractal * item_bytes;
    most = CeilDiv(shape.GetDim(2), kSide) * least;
  } else {
    most = least = type < kMatrix ? 2 * kFractal * item_bytes : 0;
  }
}

void GetTransposeTilingInfo(const ge::Shape &shape, uint32_t scratch_bytes, uint32_t item_bytes,
                            uint32_t type, ::ConfusionTransposeTiling &tiling) {
  if (type < kSwappedToND || type > kMatrix) {
    opbuild::Unsupported("this type of Transpose");
    return;
  }
  std::vector<uint32_t> fields = TransposeFields(shape, scratch_bytes, item_bytes, type);
  fields.resize(sizeof(tiling) / sizeof(uint32_t));
  std::memcpy(static_cast<void *>(&tiling), fields.data(), sizeof(tiling));
}

bool GetTransDataMaxMinTmpSize(const platform_ascendc::PlatformAscendC &, const ge::Shape &src,
                               const ge::Shape &dst, ge::DataType, const TransDataConfig &config,
                               uint32_t &most, uint32_t &least) {
  const bool is_from_plain = config.srcFormat == DataFormat::NCDHW;
  const ge::Shape &plain = is_from_plain ? src : dst;
  const DataFormat blocked = is_from_plain ? config.dstFormat : config.srcFormat;
  if (plain.GetDimNum() != 5 || !(is_from_plain || config.dstFormat == DataFormat::NCDHW)) {
    return false;
  }
  const uint32_t n = plain.GetDim(0), c = plain.GetDim(1), d = plain.GetDim(2);
  const uint32_t pixels = plain.GetDim(3) * plain.GetDim(4), channel = d * AlignUp(pixels, kSide);
  const uint32_t n16 = AlignUp(n, kSide), c16 = AlignUp(c, kSide);
  uint32_t elements;
  if (blocked == DataFormat::NDC1HWC0) {
    elements = c16 * channel + (is_from_plain ? channel : kFractal);
  } else if (blocked != DataFormat::FRACTAL_Z_3D) {
    return false;
  } else if (is_from_plain) {
    elements = n16 * c16 * channel + std::max(c * channel, d * pixels * n16);
  } else {
    elements = n16 * c16 * channel * (n == n16 && c == c16 ? 1 : 2);
  }
  most = least = elements * kHalfBytes;
  return true;
}

// The same tilings, in the structs that have setters.
void PadTilingFunc(const ge::Shape &shape, const ge::Shape &unpadded, uint32_t scratch_bytes,
                   uint32_t item_bytes, optiling::PadTiling &tiling) {
  ::PadTiling plain;
  PadTilingFunc(shape, unpadded, scratch_bytes, item_bytes, plain);
  OPBUILD_PAD_TILING_FIELDS(OPBUILD_SET_FIELD)
}

void UnPadTilingFunc(const ge::Shape &shape, uint32_t scratch_bytes, uint32_t item_bytes,
                     optiling::UnPadTiling &tiling) {
  ::UnPadTiling plain;
  UnPadTilingFunc(shape, scratch_bytes, item_bytes, plain);
  OPBUILD_UNPAD_TILING_FIELDS(OPBUILD_SET_FIELD)
}

void GetTransposeTilingInfo(const ge::Shape &shape, uint32_t scratch_bytes, uint32_t item_bytes,
                            uint32_t type, optiling::ConfusionTransposeTiling &tiling) {
  ::ConfusionTransposeTiling plain;
  GetTransposeTilingInfo(shape, scratch_bytes, item_bytes, type, plain);
  OPBUILD_TRANSPOSE_TILING_FIELDS(OPBUILD_SET_FIELD)
}

}  // namespace AscendC
