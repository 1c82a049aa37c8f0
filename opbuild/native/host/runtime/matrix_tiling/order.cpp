// TopK, CumSum and Sort.
#include "../host_runtime.h"
#include "../library_units.h"
#include "tiling/tiling_api.h"

namespace AscendC {
namespace {

using namespace opbuild::units;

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
    most = least = is_half ? shape.GetShapeSize() * kFloatBytes : 0;
    return;
  }
  const uint32_t row_bytes = shape.GetDim(1) * item_bytes * (is_half ? 3 : 2);
  least = kTransposedRows * row_bytes;
  most = AlignUp(shape.GetDim(0), kTransposedRows) * row_bytes;
}

bool TopKTilingFunc(const platform_ascendc::PlatformAscendC &platform, int32_t inner,
                    int32_t outter, int32_t k, uint32_t item_bytes, bool has_indices, TopKMode mode,
                    bool is_largest, optiling::TopkTiling &tiling) {
  ::TopkTiling plain;
  const bool is_tiled =
      TopKTilingFunc(platform, inner, outter, k, item_bytes, has_indices, mode, is_largest, plain);
  OPBUILD_TOPK_TILING_FIELDS(OPBUILD_SET_FIELD)
  return is_tiled;
}

void GetSortMaxMinTmpSize(const ge::Shape &shape, ge::DataType values, ge::DataType indices,
                          bool reuses_source, const SortConfig &config, uint32_t &most,
                          uint32_t &least) {
  if (config.type == SortType::MERGE_SORT) {
    most = least = shape.GetShapeSize() * kPairBytes;
    return;
  }
  constexpr uint32_t kBucketBytes = 512;
  const bool makes_indices = config.hasDstIndex && !config.hasSrcIndex;
  uint32_t element_bytes = 7;
  if (ge::GetSizeByDataType(values) == 1) {
    if (makes_indices) element_bytes -= 2;
  } else {
    if (makes_indices) element_bytes += sizeof(uint32_t);
    if (!reuses_source) element_bytes += ge::GetSizeByDataType(values);
    if (!reuses_source && config.hasSrcIndex) element_bytes += ge::GetSizeByDataType(indices);
  }
  most = least = AlignUp(shape.GetShapeSize(), kSortedAtOnce) * element_bytes + kBucketBytes;
}

}  // namespace AscendC
