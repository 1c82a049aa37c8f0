// RmsNorm, LayerNorm, DeepNorm, Normalize and the two Welford calls.
#include "../host_runtime.h"
#include "../library_units.h"
#include "tiling/tiling_api.h"

namespace AscendC {
namespace {

using namespace opbuild::units;

uint32_t RowsOf(const ge::Shape &shape) { return shape.GetDim(0) * shape.GetDim(1); }

bool FitsRmsBlocks(const ge::Shape &shape) {
  return shape.GetDim(2) % 64 == 0 && shape.GetDim(2) < 2048 && RowsOf(shape) % 8 == 0;
}

// A float source that may be reused stands for one of the three parts.
uint32_t LayerNormParts(uint32_t item_bytes, bool reuses_source) {
  return reuses_source && item_bytes == kFloatBytes ? 2 : 3;
}

// The fields that say how many rows a round takes, and where its parts lie.
template <typename Plain>
void TileRounds(uint32_t rows, uint32_t pitch, uint32_t taken, uint32_t first_part, Plain &tiling) {
  tiling.inputXSize = rows * pitch;
  tiling.meanVarSize = rows;
  tiling.varianceTmpTensorSize = AlignUp(rows, kBlockFloats);
  tiling.oneTmpSize = tiling.inputRoundSize = taken * pitch;
  tiling.meanVarRoundSize = taken;
  tiling.firstTmpStartPos = first_part;
  tiling.secondTmpStartPos = first_part + tiling.oneTmpSize;
  tiling.loopRound = rows / taken;
  tiling.meanVarTailSize = rows % taken;
  tiling.meanVarTailPos = rows - tiling.meanVarTailSize;
  tiling.inputTailSize = tiling.meanVarTailSize * pitch;
  tiling.inputTailPos = tiling.meanVarTailPos * pitch;
}

// LayerNorm and DeepNorm have the same fields.
template <typename Plain>
bool TileLayers(const ge::Shape &shape, uint32_t length, uint32_t scratch_bytes,
                uint32_t item_bytes, bool reuses_source, bool is_basic, Plain &tiling) {
  const uint32_t rows = RowsOf(shape), pitch = shape.GetDim(2);
  const uint32_t parts = LayerNormParts(item_bytes, reuses_source);
  const uint32_t column = AlignUp(rows, kBlockFloats), floats = scratch_bytes / kFloatBytes;
  // In float, the means and variances go straight to their outputs.
  const uint32_t columns = item_bytes == kFloatBytes ? 0 : 2 * column;
  uint32_t taken = pitch == 0 ? 0 : std::min(rows, (floats - columns) / parts / pitch);
  if (is_basic && taken > 8) taken -= taken % 8;
  if (taken == 0) return false;

  TileRounds(rows, pitch, taken, columns, tiling);
  tiling.bLength = shape.GetDim(0);
  tiling.sLength = shape.GetDim(1);
  tiling.hLength = pitch;
  tiling.originalHLength = length;
  tiling.lastDimValueBack = 1.0f / length;
  tiling.numberOfTmpBuf = parts;
  tiling.meanTmpTensorSize = tiling.varianceTmpTensorPos = column;
  tiling.tmpBufSize = floats;
  tiling.bshCurLength = tiling.oneTmpSize;
  tiling.bsCurLength = taken;
  tiling.thirdTmpStartPos = columns + 2 * tiling.oneTmpSize;
  return true;
}

// For the calls that take the shape [A, R].
uint32_t PitchOf(const ge::Shape &shape, uint32_t item_bytes) {
  return item_bytes == 0 ? shape.GetDim(1) : AlignUp(shape.GetDim(1), kBlockBytes / item_bytes);
}

}  // namespace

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
  TileLayers(shape, shape.GetDim(3), scratch_bytes, item_bytes, reuses_source, false, tiling);
}

bool GetDeepNormMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool reuses_source,
                              bool is_basic, uint32_t &most, uint32_t &least) {
  const uint32_t pitch = shape.GetDim(2);
  if (is_basic && (pitch == 0 || pitch % kRepeatFloats || RowsOf(shape) % 8)) return false;
  GetLayerNormMaxMinTmpSize(shape, item_bytes, reuses_source, most, least);
  return true;
}

bool GetDeepNormTilingInfo(const ge::Shape &shape, const ge::Shape &unpadded,
                           uint32_t scratch_bytes, uint32_t item_bytes, bool reuses_source,
                           bool is_basic, ::DeepNormTiling &tiling) {
  uint32_t most, least;
  if (!GetDeepNormMaxMinTmpSize(shape, item_bytes, reuses_source, is_basic, most, least)) {
    return false;
  }
  const uint32_t pitch = shape.GetDim(2), length = unpadded.GetDim(2);
  if (shape.GetDim(0) != unpadded.GetDim(0) || shape.GetDim(1) != unpadded.GetDim(1)) return false;
  if (length == 0 || length > pitch || (is_basic && length != pitch)) return false;
  if (pitch * item_bytes % kBlockBytes || pitch > kMostRepeats * kBlockFloats) return false;
  return scratch_bytes >= least &&
         TileLayers(shape, length, scratch_bytes, item_bytes, reuses_source, is_basic, tiling);
}

void GetNormalizeMaxMinTmpSize(const ge::Shape &shape, uint32_t factor_bytes, uint32_t item_bytes,
                               bool, bool, bool, uint32_t &most, uint32_t &least) {
  const uint32_t rows = AlignUp(shape.GetDim(0), kBlockFloats), pitch = PitchOf(shape, item_bytes);
  most = 2 * (rows + 1) * pitch * kFloatBytes;
  // Factors in half are widened there too.
  least = std::max(rows, (factor_bytes == kFloatBytes ? 2 : 4) * pitch) * kFloatBytes;
}

void GetLayerNormMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool, bool, bool,
                               uint32_t &most, uint32_t &least) {
  GetNormalizeMaxMinTmpSize(shape, item_bytes, item_bytes, false, true, false, most, least);
  const uint32_t variance_bytes = AlignUp(shape.GetDim(0), kBlockFloats) * kFloatBytes;
  most += variance_bytes;
  least += variance_bytes;
}

void GetLayerNormNDTilingInfo(const ge::Shape &shape, uint32_t scratch_bytes, uint32_t item_bytes,
                              bool, bool, ::LayerNormSeparateTiling &tiling) {
  const uint32_t rows = shape.GetDim(0), pitch = PitchOf(shape, item_bytes);
  const uint32_t column = AlignUp(rows, kBlockFloats), floats = scratch_bytes / kFloatBytes;
  const uint32_t taken = pitch == 0 ? 0 : std::min(rows, (floats - column) / 2 / pitch);
  if (taken == 0) return;

  TileRounds(rows, pitch, taken, column, tiling);
  tiling.aLength = rows;
  tiling.rLength = shape.GetDim(1);
  tiling.rValueBack = 1.0f / tiling.rLength;
  tiling.numberOfTmpBuf = 2;
  tiling.tmpBufSize = floats;
  tiling.arCurLength = tiling.oneTmpSize;
  tiling.aCurLength = taken;
}

void GetWelfordUpdateMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, uint32_t,
                                   bool reuses_source, bool, uint32_t &most, uint32_t &least) {
  least = (item_bytes == kHalfBytes ? 3 : reuses_source ? 1 : 2) * kRepeatBytes;
  most = CeilDiv(RowsOf(shape), kRepeatFloats) * least;
}

void GetWelfordFinalizeMaxMinTmpSize(const ge::Shape &shape, uint32_t, bool, uint32_t &most,
                                     uint32_t &least) {
  least = 4 * kRepeatBytes;
  most = std::max<uint32_t>(least, 2 * (kRepeatBytes + shape.GetDim(0) * kFloatBytes));
}

// The same tilings, in the structs that have setters.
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

void GetLayerNormNDTilingInfo(const ge::Shape &shape, uint32_t scratch_bytes, uint32_t item_bytes,
                              bool, bool, optiling::LayerNormSeparateTiling &tiling) {
  ::LayerNormSeparateTiling plain;
  GetLayerNormNDTilingInfo(shape, scratch_bytes, item_bytes, false, true, plain);
  OPBUILD_LAYER_NORM_SEPARATE_TILING_FIELDS(OPBUILD_SET_FIELD)
}

bool GetDeepNormTilingInfo(const ge::Shape &shape, const ge::Shape &unpadded,
                           uint32_t scratch_bytes, uint32_t item_bytes, bool reuses_source,
                           bool is_basic, optiling::DeepNormTiling &tiling) {
  ::DeepNormTiling plain;
  const bool is_tiled = GetDeepNormTilingInfo(shape, unpadded, scratch_bytes, item_bytes,
                                              reuses_source, is_basic, plain);
  OPBUILD_LAYER_NORM_TILING_FIELDS(OPBUILD_SET_FIELD)
  return is_tiled;
}

}  // namespace AscendC
