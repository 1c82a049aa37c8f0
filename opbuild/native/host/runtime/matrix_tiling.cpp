// Working space and tiling for the library's TopK, CumSum, norms and quantisation.
#include "host_runtime.h"
#include "library_units.h"
#include "tiling/tiling_api.h"

namespace AscendC {
namespace {

using namespace opbuild::units;

constexpr uint32_t kMostRepeats = 255;
// TopK sorts pairs of a value and an index. Its small mode also keeps two masks.
constexpr uint32_t kPairBytes = 8, kSortedAtOnce = 32, kMaskBytes = 64;

bool SortsPairs(const platform_ascendc::PlatformAscendC &platform) {
  if (GetConcatTmpSize(platform, 1, kFloatBytes) == 0) return true;
  opbuild::Unsupported("TopK on this chip");
  return false;
}

// Word `word` of a mask with one bit for each of k records, which are `stride` lanes long.
uint32_t RecordMask(int32_t k, uint32_t stride, uint32_t lane, uint32_t word_bits, uint32_t word) {
  uint32_t mask = 0;
  for (uint32_t bit = lane; bit < word_bits; bit += stride) {
    if ((word * word_bits + bit) / stride < uint32_t(k)) mask |= 1u << bit;
  }
  return mask;
}

void TileSmallTopK(int32_t k, uint32_t item_bytes, bool has_indices, bool is_largest,
                   ::TopkTiling &tiling) {
  const uint32_t elements = tiling.allDataSize;
  tiling.innerDataSize = elements * kPairBytes / item_bytes;
  tiling.topkMrgSrc1MaskSizeOffset = tiling.innerDataSize + (is_largest ? 0 : elements);
  tiling.tmpLocalSize = tiling.topkMrgSrc1MaskSizeOffset + kMaskBytes / item_bytes;
  if (!has_indices) {
    tiling.topkNSmallSrcIndexOffset = tiling.tmpLocalSize;
    tiling.tmpLocalSize += elements * kFloatBytes / item_bytes;
  }
  tiling.vreduceIdxMask0 = RecordMask(k, 2, 1, 32, 0);
  tiling.vreduceIdxMask1 = RecordMask(k, 2, 1, 32, 1);
  if (item_bytes == kFloatBytes) {
    tiling.vreduceValMask0 = RecordMask(k, 2, 0, 32, 0);
    tiling.vreduceValMask1 = RecordMask(k, 2, 0, 32, 1);
    return;
  }
  uint32_t word = 0;
  for (uint16_t *mask :
       {&tiling.vreducehalfValMask0, &tiling.vreducehalfValMask1, &tiling.vreducehalfValMask2,
        &tiling.vreducehalfValMask3, &tiling.vreducehalfValMask4, &tiling.vreducehalfValMask5,
        &tiling.vreducehalfValMask6, &tiling.vreducehalfValMask7}) {
    *mask = RecordMask(k, 4, 0, 16, word++);
  }
}

void TileNormalTopK(int32_t inner, int32_t k, uint32_t item_bytes, bool has_indices,
                    ::TopkTiling &tiling) {
  const uint32_t pair_elements = kPairBytes / item_bytes;
  tiling.innerDataSize = inner * pair_elements;
  tiling.tmpLocalSize = 2 * tiling.innerDataSize;
  if (!has_indices) {
    tiling.srcIndexOffset = tiling.tmpLocalSize;
    tiling.tmpLocalSize += inner * kFloatBytes / item_bytes;
  }
  tiling.copyUbToUbBlockCount = inner * kPairBytes / kBlockBytes;
  tiling.sortRepeat = inner / kSortedAtOnce;
  tiling.mrgSortRepeat = inner / 4;
  tiling.kAlignTwoBytes = AlignUp(k, kBlockBytes / kHalfBytes);
  tiling.maskVreducev2FourBytes = 2 * k;
  tiling.maskVreducev2TwoBytes = 4 * k;
  tiling.mrgSortSrc1offset = tiling.mrgSortTwoQueueSrc1Offset = pair_elements;
  tiling.mrgSortSrc2offset = 2 * pair_elements;
  tiling.mrgSortSrc3offset = 3 * pair_elements;
  tiling.mrgFourQueueTailPara1 = 2 * inner;
  tiling.mrgFourQueueTailPara2 = kFloatBytes / item_bytes;
}

uint32_t RowsOf(const ge::Shape &shape) { return shape.GetDim(0) * shape.GetDim(1); }

bool FitsRmsBlocks(const ge::Shape &shape) {
  return shape.GetDim(2) % 64 == 0 && shape.GetDim(2) < 2048 && RowsOf(shape) % 8 == 0;
}

// A float source that may be reused stands for one of the three parts.
uint32_t LayerNormParts(uint32_t item_bytes, bool reuses_source) {
  return reuses_source && item_bytes == kFloatBytes ? 2 : 3;
}

}  // namespace

bool GetTopKMaxMinTmpSize(const platform_ascendc::PlatformAscendC &platform, int32_t inner,
                          int32_t outter, bool, bool has_indices, TopKMode mode, bool is_largest,
                          uint32_t, uint32_t &most, uint32_t &least) {
  // The vendor states the size for float, whatever the dtype.
  ::TopkTiling tiling;
  const bool is_tiled =
      TopKTilingFunc(platform, inner, outter, 1, kFloatBytes, has_indices, mode, is_largest, tiling);
  most = least = tiling.tmpLocalSize * kFloatBytes;
  return is_tiled;
}

bool TopKTilingFunc(const platform_ascendc::PlatformAscendC &platform, int32_t inner,
                    int32_t outter, int32_t k, uint32_t item_bytes, bool has_indices, TopKMode mode,
                    bool is_largest, ::TopkTiling &tiling) {
  if (item_bytes == 0 || !SortsPairs(platform)) return false;
  tiling = {};
  tiling.allDataSize = inner * outter;
  tiling.kAlignFourBytes = AlignUp(k, kBlockFloats);
  if (mode == TOPK_NSMALL) {
    tiling.maskOffset = outter * k;
    TileSmallTopK(k, item_bytes, has_indices, is_largest, tiling);
  } else {
    tiling.maskOffset = outter * AlignUp(k, kBlockBytes / item_bytes);
    TileNormalTopK(inner, k, item_bytes, has_indices, tiling);
  }
  return true;
}

void GetCumSumMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool along_rows, bool,
                            uint32_t &most, uint32_t &least) {
  constexpr uint32_t kTransposedRows = 16;
  const bool is_half = item_bytes == kHalfBytes;
  if (!along_rows) {
    most = least = is_half ? RowsOf(shape) * kFloatBytes : 0;
    return;
  }
  const uint32_t row_bytes = shape.GetDim(1) * item_bytes * (is_half ? 3 : 2);
  least = kTransposedRows * row_bytes;
  most = AlignUp(shape.GetDim(0), kTransposedRows) * row_bytes;
}

bool GetRmsNormMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, uint32_t &most,
                             uint32_t &least, bool is_basic) {
  if (is_basic && !FitsRmsBlocks(shape)) return false;
  const uint32_t rows = RowsOf(shape), row_floats = shape.GetDim(2) * (kFloatBytes / item_bytes);
  most = (rows * row_floats + AlignUp(rows, kBlockBytes / item_bytes)) * kFloatBytes;
  least = (row_floats + kBlockFloats) * kFloatBytes;
  return true;
}

bool GetRmsNormTilingInfo(const ge::Shape &shape, const ge::Shape &unpadded, uint32_t scratch_bytes,
                          uint32_t item_bytes, ::RmsNormTiling &tiling, bool is_basic) {
  if (shape.GetDimNum() != 3 || unpadded.GetDimNum() != 3) return false;
  const uint32_t rows = RowsOf(shape), pitch = shape.GetDim(2), length = unpadded.GetDim(2);
  if (shape.GetDim(0) != unpadded.GetDim(0) || shape.GetDim(1) != unpadded.GetDim(1)) return false;
  if (rows == 0 || length == 0 || length > pitch || pitch * item_bytes % kBlockBytes) return false;
  uint32_t most, least;
  if (!GetRmsNormMaxMinTmpSize(shape, item_bytes, most, least, is_basic)) return false;
  if (scratch_bytes < least) return false;

  const auto floats_for = [&](uint32_t taken) {
    return taken * pitch * (kFloatBytes / item_bytes) + AlignUp(taken, kBlockFloats);
  };
  uint32_t taken = 1;
  while (taken < rows && floats_for(taken + 1) <= scratch_bytes / kFloatBytes) ++taken;
  if (!is_basic) taken = std::min(taken, kMostRepeats);
  if (is_basic && taken > 8) taken -= taken % 8;

  tiling.bLength = shape.GetDim(0);
  tiling.sLength = shape.GetDim(1);
  tiling.hLength = pitch;
  tiling.originalHLength = length;
  tiling.reciprocalOfHLength = 1.0 / length;
  tiling.mainBsLength = taken;
  tiling.mainBshLength = taken * pitch;
  tiling.mainBsLengthAlign = AlignUp(taken, kBlockFloats);
  tiling.loopRound = rows / taken;
  tiling.tailBsLength = rows % taken;
  tiling.tailBshLength = tiling.tailBsLength * pitch;
  tiling.inputTailPos = rows * pitch - tiling.tailBshLength;
  return true;
}

void GetLayerNormMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool reuses_source,
                               uint32_t &most, uint32_t &least) {
  const uint32_t rows = RowsOf(shape), parts = LayerNormParts(item_bytes, reuses_source);
  const auto bytes_for = [&](uint32_t taken) {
    const uint32_t part = AlignUp(taken * shape.GetDim(2), kBlockFloats);
    return (parts * part + 2 * AlignUp(rows, kBlockFloats)) * kFloatBytes;
  };
  most = bytes_for(rows);
  least = bytes_for(1);
}

void GetLayerNormNDTilingInfo(const ge::Shape &shape, uint32_t scratch_bytes, uint32_t item_bytes,
                              bool reuses_source, ::LayerNormTiling &tiling) {
  const uint32_t rows = RowsOf(shape), pitch = shape.GetDim(2);
  const uint32_t parts = LayerNormParts(item_bytes, reuses_source);
  const uint32_t column = AlignUp(rows, kBlockFloats), floats = scratch_bytes / kFloatBytes;
  // In float, the means and variances go straight to their outputs.
  const uint32_t columns = item_bytes == kFloatBytes ? 0 : 2 * column;
  const uint32_t taken = pitch == 0 ? 0 : std::min(rows, (floats - columns) / parts / pitch);
  if (taken == 0) return;

  tiling.bLength = shape.GetDim(0);
  tiling.sLength = shape.GetDim(1);
  tiling.hLength = pitch;
  tiling.originalHLength = shape.GetDim(3);
  tiling.lastDimValueBack = 1.0f / tiling.originalHLength;
  tiling.inputXSize = rows * pitch;
  tiling.meanVarSize = rows;
  tiling.numberOfTmpBuf = parts;
  tiling.meanTmpTensorSize = tiling.varianceTmpTensorPos = tiling.varianceTmpTensorSize = column;
  tiling.tmpBufSize = floats;
  tiling.oneTmpSize = tiling.inputRoundSize = tiling.bshCurLength = taken * pitch;
  tiling.meanVarRoundSize = tiling.bsCurLength = taken;
  tiling.firstTmpStartPos = columns;
  tiling.secondTmpStartPos = columns + tiling.oneTmpSize;
  tiling.thirdTmpStartPos = columns + 2 * tiling.oneTmpSize;
  tiling.loopRound = rows / taken;
  tiling.meanVarTailSize = rows % taken;
  tiling.meanVarTailPos = rows - tiling.meanVarTailSize;
  tiling.inputTailSize = tiling.meanVarTailSize * pitch;
  tiling.inputTailPos = tiling.meanVarTailPos * pitch;
}

void GetAscendQuantMaxMinTmpSize(const ge::Shape &shape, uint32_t, uint32_t &most,
                                 uint32_t &least) {
  least = 2 * kRepeatBytes;
  most = std::max(least, AlignUp(shape.GetShapeSize() * kHalfBytes, kBlockBytes));
}

void GetAscendDequantMaxMinTmpSize(const ge::Shape &shape, uint32_t, uint32_t &most,
                                   uint32_t &least) {
  if (shape.GetDimNum() != 1 && shape.GetDimNum() != 2) return;
  const uint32_t length = shape.GetDims().back();
  const uint32_t fixed_bytes = kRepeatBytes + kBlockBytes + length * kFloatBytes;
  least = fixed_bytes + length * kFloatBytes;
  most = fixed_bytes + shape.GetShapeSize() * kFloatBytes;
}

// The same tilings, in the structs that have setters.
#define OPBUILD_SET_FIELD(type, name) tiling.set_##name(plain.name);

bool TopKTilingFunc(const platform_ascendc::PlatformAscendC &platform, int32_t inner,
                    int32_t outter, int32_t k, uint32_t item_bytes, bool has_indices, TopKMode mode,
                    bool is_largest, optiling::TopkTiling &tiling) {
  ::TopkTiling plain;
  const bool is_tiled =
      TopKTilingFunc(platform, inner, outter, k, item_bytes, has_indices, mode, is_largest, plain);
  OPBUILD_TOPK_TILING_FIELDS(OPBUILD_SET_FIELD)
  return is_tiled;
}

bool GetRmsNormTilingInfo(const ge::Shape &shape, const ge::Shape &unpadded, uint32_t scratch_bytes,
                          uint32_t item_bytes, optiling::RmsNormTiling &tiling, bool is_basic) {
  ::RmsNormTiling plain;
  const bool is_tiled =
      GetRmsNormTilingInfo(shape, unpadded, scratch_bytes, item_bytes, plain, is_basic);
  OPBUILD_RMS_NORM_TILING_FIELDS(OPBUILD_SET_FIELD)
  return is_tiled;
}

void GetLayerNormNDTilingInfo(const ge::Shape &shape, uint32_t scratch_bytes, uint32_t item_bytes,
                              bool reuses_source, optiling::LayerNormTiling &tiling) {
  ::LayerNormTiling plain;
  GetLayerNormNDTilingInfo(shape, scratch_bytes, item_bytes, reuses_source, plain);
  OPBUILD_LAYER_NORM_TILING_FIELDS(OPBUILD_SET_FIELD)
}

}  // namespace AscendC
