// Quantisation and DropOut.
#include "../host_runtime.h"
#include "../library_units.h"
#include "tiling/tiling_api.h"

namespace AscendC {
namespace {

using namespace opbuild::units;

constexpr uint32_t kLeastAntiQuantBytes = 1024;

}  // namespace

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

uint32_t GetAscendAntiQuantMaxTmpSize(const ge::Shape &shape, const ge::Shape &scales,
                                      bool is_transposed, ge::DataType, ge::DataType result) {
  if (result == ge::DT_FLOAT16) return 0;
  const uint32_t channels = scales.GetShapeSize();
  if (channels == 1) return shape.GetShapeSize() * kFloatBytes;
  if (is_transposed) return channels * (2 * kBlockBytes + kRepeatBytes);
  return 2 * channels * kFloatBytes + shape.GetDim(0) * kRepeatBytes;
}

uint32_t GetAscendAntiQuantMinTmpSize(const ge::Shape &shape, const ge::Shape &scales,
                                      bool is_transposed, ge::DataType source,
                                      ge::DataType result) {
  if (result != ge::DT_FLOAT16 && scales.GetShapeSize() == 1) return kLeastAntiQuantBytes;
  return GetAscendAntiQuantMaxTmpSize(shape, scales, is_transposed, source, result);
}

void GetAscendAntiQuantMaxMinTmpSize(const ge::Shape &shape, const ge::Shape &scales,
                                     bool is_transposed, ge::DataType source, ge::DataType result,
                                     uint32_t &most, uint32_t &least) {
  most = GetAscendAntiQuantMaxTmpSize(shape, scales, is_transposed, source, result);
  least = GetAscendAntiQuantMinTmpSize(shape, scales, is_transposed, source, result);
}

uint32_t GetDropOutMinTmpSize(const ge::Shape &, uint32_t, bool) { return 2 * kRepeatBytes; }

uint32_t GetDropOutMaxTmpSize(const ge::Shape &shape, uint32_t, bool) {
  return 2 * std::max<uint32_t>(kRepeatBytes, shape.GetShapeSize() * kFloatBytes);
}

void GetDropOutMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool reuses_source,
                             uint32_t &most, uint32_t &least) {
  most = GetDropOutMaxTmpSize(shape, item_bytes, reuses_source);
  least = GetDropOutMinTmpSize(shape, item_bytes, reuses_source);
}

}  // namespace AscendC
