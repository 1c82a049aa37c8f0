// LayerNormGrad and LayerNormGradBeta.
#include "../host_runtime.h"
#include "../library_units.h"
#include "tiling/tiling_api.h"

namespace AscendC {
namespace {

using namespace opbuild::units;

uint32_t GradientParts(uint32_t item_bytes, bool reuses_source) {
  return item_bytes == kHalfBytes ? 9 : reuses_source ? 4 : 6;
}

uint32_t BitsOf(float value) {
  uint32_t bits;
  std::memcpy(&bits, &value, sizeof(bits));
  return bits;
}

template <typename Plain>
void NoteShape(const ge::Shape &shape, Plain &tiling) {
  tiling = {};
  tiling.bLength = shape.GetDim(0);
  tiling.sLength = shape.GetDim(1);
  tiling.hLength = shape.GetDim(2);
  tiling.originalHLength = shape.GetDim(3);
}

}  // namespace

void GetLayerNormGradMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool reuses_source,
                                   uint32_t &most, uint32_t &least) {
  const uint32_t rows = shape.GetDim(0) * shape.GetDim(1), pitch = shape.GetDim(2);
  const uint32_t row_bytes = GradientParts(item_bytes, reuses_source) * pitch * item_bytes;
  most = std::max(rows, pitch) * row_bytes;
  least = std::min(rows, pitch) * row_bytes;
}

void GetLayerNormGradNDTilingInfo(const ge::Shape &shape, uint32_t scratch_bytes,
                                  uint32_t item_bytes, bool reuses_source,
                                  ::LayerNormGradTiling &tiling) {
  NoteShape(shape, tiling);
  const uint32_t rows = tiling.bLength * tiling.sLength, pitch = tiling.hLength;
  const uint32_t row_bytes = GradientParts(item_bytes, reuses_source) * pitch * kFloatBytes;
  if (row_bytes == 0 || item_bytes == 0 || scratch_bytes < row_bytes) return;
  // The vendor rounds up, so the parts may end after the space that it was told of.
  const uint32_t taken = AlignUp(scratch_bytes / row_bytes, kBlockBytes / item_bytes);
  const uint32_t part = taken * pitch;

  tiling.stackBufferSize = scratch_bytes;
  tiling.nohCalSize = taken;
  tiling.loopNum = rows / taken;
  tiling.nohTailSize = rows % taken;
  tiling.tailSize = tiling.nohTailSize * pitch;
  tiling.lastDimValueBack = BitsOf(1.0f / tiling.originalHLength);
  tiling.lastDimValueBackMulTwo = BitsOf(2.0f / tiling.originalHLength);
  tiling.oneCalSize = tiling.tmpTensorBSHSize = tiling.pdVarTensorSize = part;
  tiling.pdMeanTensorSize = tiling.x1TensorSize = tiling.x2TensorSize = tiling.x3TensorSize = part;
  tiling.tmpTensorSize = tiling.tmpTensor1Size = tiling.tmpTensor2Size = part;

  uint32_t position = 0;
  const auto next_part = [&] { return position += part; };
  tiling.pdVarTensorPos = next_part();
  tiling.pdMeanTensorPos = next_part();
  if (!reuses_source || item_bytes == kHalfBytes) {
    tiling.x1TensorPos = next_part();
    tiling.x2TensorPos = next_part();
  }
  tiling.x3TensorPos = next_part();
  if (item_bytes == kHalfBytes) {
    tiling.tmpTensorPos = next_part();
    tiling.tmpTensor1Pos = next_part();
    tiling.tmpTensor2Pos = next_part();
  }
}

void GetLayerNormGradBetaMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool,
                                       uint32_t &most, uint32_t &least) {
  least = (item_bytes == kHalfBytes ? 4 : 2) * shape.GetDim(2) * kFloatBytes;
  most = shape.GetDim(0) * shape.GetDim(1) * least;
}

void GetLayerNormGradBetaNDTilingInfo(const ge::Shape &shape, uint32_t scratch_bytes,
                                      uint32_t item_bytes, bool,
                                      ::LayerNormGradBetaTiling &tiling) {
  NoteShape(shape, tiling);
  const uint32_t rows = tiling.bLength * tiling.sLength, pitch = tiling.hLength;
  // In half, the two sums and the two inputs are all kept in float.
  const bool widens = item_bytes == kHalfBytes;
  const uint32_t sums = widens ? 2 * pitch : 0, parts = widens ? 2 : 1;
  const uint32_t floats = scratch_bytes / kFloatBytes;
  const uint32_t taken = pitch == 0 ? 0 : std::min(rows, (floats - sums) / parts / pitch);
  if (taken == 0) return;

  tiling.stackBufferSize = floats;
  tiling.bsLength = rows;
  tiling.bshLength = rows * pitch;
  tiling.numberOfTmpBuf = parts;
  tiling.bsCurLength = taken;
  tiling.oneCalSize = tiling.bshCurLength = taken * pitch;
  tiling.loopRound = rows / taken;
  tiling.bsTailSize = rows % taken;
  tiling.inputTailSize = tiling.bsTailSize * pitch;
  tiling.inputTailPos = tiling.bshLength - tiling.inputTailSize;
  if (!widens) return;
  tiling.betaTempTensorPos = pitch;
  tiling.inputDyTmpTensorPos = sums;
  tiling.resForGammaTmpTensorPos = sums + tiling.oneCalSize;
}

void GetLayerNormGradNDTilingInfo(const ge::Shape &shape, uint32_t scratch_bytes,
                                  uint32_t item_bytes, bool reuses_source,
                                  optiling::LayerNormGradTiling &tiling) {
  ::LayerNormGradTiling plain;
  GetLayerNormGradNDTilingInfo(shape, scratch_bytes, item_bytes, reuses_source, plain);
  OPBUILD_LAYER_NORM_GRAD_TILING_FIELDS(OPBUILD_SET_FIELD)
}

void GetLayerNormGradBetaNDTilingInfo(const ge::Shape &shape, uint32_t scratch_bytes,
                                      uint32_t item_bytes, bool reuses_source,
                                      optiling::LayerNormGradBetaTiling &tiling) {
  ::LayerNormGradBetaTiling plain;
  GetLayerNormGradBetaNDTilingInfo(shape, scratch_bytes, item_bytes, reuses_source, plain);
  OPBUILD_LAYER_NORM_GRAD_BETA_TILING_FIELDS(OPBUILD_SET_FIELD)
}

}  // namespace AscendC
