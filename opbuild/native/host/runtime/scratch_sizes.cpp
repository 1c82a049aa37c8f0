// The working space that the vendor's host code states for Ascend C's library calls.
#include "host_runtime.h"
#include "library_units.h"
#include "tiling/tiling_api.h"

namespace {

using namespace opbuild::units;

uint32_t WholeBlocks(uint32_t bytes) { return AlignUp(bytes, kBlockBytes); }

// A row of opbuild/model/scratch_sizes.py.
struct Row {
  uint32_t least_bytes, bytes_per_element, extra_bytes, floor_bytes, factor;
};

Row RowOf(const std::string &call, const std::string &kind, const char *variant) {
  const opbuild::Value &table = opbuild::CurrentCall().platform["scratch sizes"];
  const std::string key = call + " " + kind;
  const opbuild::Value &special = table[(key + variant).c_str()];
  const std::vector<int64_t> row = (special.IsNone() ? table[key.c_str()] : special).Ints();
  if (row.empty()) {
    opbuild::Unsupported(("the working space of " + call + " on this chip").c_str());
    return {};
  }
  return {uint32_t(row[0]), uint32_t(row[1]), uint32_t(row[2]), uint32_t(row[3]), uint32_t(row[4])};
}

// The vendor takes any size but that of float for half.
const char *KindOf(uint32_t item_bytes) { return item_bytes == kFloatBytes ? "4" : "2"; }

void GiveSizes(const Row &row, const ge::Shape &shape, uint32_t &most, uint32_t &least) {
  const uint32_t elements = shape.GetShapeSize();
  least = row.least_bytes;
  most = std::max(row.floor_bytes, row.bytes_per_element * elements + row.extra_bytes);
}

Row PowerRow(bool has_two_tensors, bool is_int, uint32_t item_bytes) {
  return RowOf("Power", is_int ? "int" : KindOf(item_bytes), has_two_tensors ? "" : " scalar");
}

bool IsTensor(const ge::Shape &shape) { return shape.GetDimNum() != 1 || shape.GetDim(0) != 1; }

uint32_t PowerOfTwoUpTo(uint32_t value) { return 1u << (31 - __builtin_clz(value | 1)); }

uint32_t FoldingBytes(bool adds, const ge::Shape &shape, uint32_t item_bytes, bool of_rows) {
  const uint32_t rows = shape.GetDim(0), length = shape.GetDim(1), row_bytes = length * item_bytes;
  const uint32_t terms = of_rows ? length : rows;
  const uint32_t folded = PowerOfTwoUpTo(rows > 1 ? terms - 1 : terms);
  if (!of_rows) return folded * WholeBlocks(row_bytes);
  if (adds) return row_bytes > kRepeatBytes ? rows * folded * item_bytes : 0;
  if (row_bytes <= kBlockBytes) return 0;
  return rows * (row_bytes < kRepeatBytes ? kBlockBytes : kRepeatBytes);
}

uint32_t SelectBytes(const ge::Shape &src0, const ge::Shape &src1, const ge::Shape &mask,
                     uint32_t mask_item_bytes, bool reuses_mask, uint32_t most_at_once) {
  const ge::Shape &src = src0.GetDimNum() == 0 || src0.GetShapeSize() == 1 ? src1 : src0;
  const uint32_t elements = src.GetShapeSize(), mask_length = mask.GetDim(mask.GetDimNum() - 1);
  const uint32_t as_halves = CeilDiv(std::min(elements, most_at_once), 32) * 32 * kHalfBytes;
  const bool has_gaps = mask_length > 1 && mask_length != src.GetDim(src.GetDimNum() - 1);
  const uint32_t copy = has_gaps && !reuses_mask ? WholeBlocks(elements * mask_item_bytes) : 0;
  return std::max(4 * kRepeatBytes, as_halves + 2 * kRepeatBytes) + copy;
}

}  // namespace

void opbuild::GiveScratchSizes(const char *call, const ge::Shape &shape, uint32_t item_bytes,
                               bool reuses_source, uint32_t &most, uint32_t &least) {
  GiveSizes(RowOf(call, KindOf(item_bytes), reuses_source ? " reuses" : ""), shape, most, least);
}

void opbuild::GiveScratchFactor(const char *call, uint32_t item_bytes, uint32_t &factor,
                                uint32_t &extra_bytes) {
  factor = RowOf(call, KindOf(item_bytes), "").factor;
  extra_bytes = 0;
}

namespace AscendC {

uint32_t GetGeluMinTmpSize(const ge::Shape &shape, uint32_t item_bytes) {
  return RowOf("Gelu", KindOf(item_bytes), "").least_bytes;
}

uint32_t GetGeluMaxTmpSize(const ge::Shape &shape, uint32_t item_bytes) {
  uint32_t most, least;
  GetGeluMaxMinTmpSize(shape, item_bytes, most, least);
  return most;
}

void GetPowerMaxMinTmpSize(const ge::Shape &base, const ge::Shape &exponent, bool is_int,
                           uint32_t item_bytes, bool, uint32_t &most, uint32_t &least) {
  const Row row = PowerRow(IsTensor(base) && IsTensor(exponent), is_int, item_bytes);
  GiveSizes(row, IsTensor(base) ? base : exponent, most, least);
}

void GetPowerTmpBufferFactorSize(bool base_is_tensor, bool exponent_is_tensor, bool is_int,
                                 uint32_t item_bytes, uint32_t &factor, uint32_t &extra_bytes) {
  const Row row = PowerRow(base_is_tensor && exponent_is_tensor, is_int, item_bytes);
  factor = row.factor;
  extra_bytes = row.extra_bytes;
}

void GetSumMaxMinTmpSize(uint32_t length, uint32_t item_bytes, bool, uint32_t &most,
                         uint32_t &least) {
  most = least = WholeBlocks(CeilDiv(length * item_bytes, kRepeatBytes) * item_bytes);
}

// The vendor counts one byte for the sum of each repeat.
void GetMeanMaxMinTmpSize(uint32_t length, uint32_t item_bytes, uint32_t sum_bytes, bool,
                          uint32_t &most, uint32_t &least) {
  const uint32_t widened_bytes = sum_bytes > item_bytes ? 2 * WholeBlocks(length * item_bytes) : 0;
  most = least = WholeBlocks(CeilDiv(length * sum_bytes, kRepeatBytes)) + widened_bytes;
}

#define OPBUILD_DEFINE_FOLDING(call, adds) \
  OPBUILD_FOLDING_SIZES(call) { \
    const uint32_t item_bytes = ge::GetSizeByDataType(dtype); \
    const bool of_rows = pattern == ReducePattern::AR; \
    most = least = reuses_source ? 0 : FoldingBytes(adds, shape, item_bytes, of_rows); \
  }
OPBUILD_DEFINE_FOLDING(ReduceSum, true)
OPBUILD_DEFINE_FOLDING(ReduceMean, true)
OPBUILD_DEFINE_FOLDING(ReduceMax, false)
OPBUILD_DEFINE_FOLDING(ReduceMin, false)

void GetBroadCastMaxMinTmpSize(const platform_ascendc::PlatformAscendC &platform,
                               const ge::Shape &src, const ge::Shape &dst, uint32_t item_bytes,
                               bool, uint32_t &most, uint32_t &least) {
  const uint32_t src_count = src.GetShapeSize(), count = dst.GetShapeSize();
  // Bytes are spread as halves.
  const uint32_t copies =
      item_bytes == 1 ? WholeBlocks(src_count * kHalfBytes) + WholeBlocks(count * kHalfBytes) : 0;
  item_bytes = std::max(item_bytes, kHalfBytes);
  const bool is_plain = src_count == 1 || src_count == count;
  if (is_plain || src.GetDim(1) != 1) {
    most = least = is_plain && copies == 0 ? 0 : copies + kBlockBytes;
    return;
  }
  const uint32_t rows = dst.GetDim(0), columns = dst.GetDim(1), row_bytes = columns * item_bytes;
  if (platform.GetSocVersion() == platform_ascendc::SocVersion::ASCEND310P) {
    least = copies + kBlockBytes * (1 + CeilDiv(columns, 8));
    most = copies + kBlockBytes + rows * row_bytes;
    return;
  }
  const uint32_t padded_bytes = row_bytes % kBlockBytes != 0 ? WholeBlocks(row_bytes) : 0;
  least = copies + kBlockBytes / item_bytes * (kBlockBytes + padded_bytes);
  most = copies + CeilDiv(rows, 8) * 8 * kBlockBytes + rows * padded_bytes;
}

uint32_t GetSelectMinTmpSize(const ge::Shape &src0, const ge::Shape &src1, uint32_t,
                             const ge::Shape &mask, uint32_t mask_item_bytes, bool reuses_mask) {
  return SelectBytes(src0, src1, mask, mask_item_bytes, reuses_mask, 4096);
}

uint32_t GetSelectMaxTmpSize(const ge::Shape &src0, const ge::Shape &src1, uint32_t,
                             const ge::Shape &mask, uint32_t mask_item_bytes, bool reuses_mask) {
  return SelectBytes(src0, src1, mask, mask_item_bytes, reuses_mask, UINT32_MAX);
}

void GetSelectMaxMinTmpSize(const ge::Shape &src0, const ge::Shape &src1, uint32_t item_bytes,
                            const ge::Shape &mask, uint32_t mask_item_bytes, bool reuses_mask,
                            uint32_t &most, uint32_t &least) {
  most = GetSelectMaxTmpSize(src0, src1, item_bytes, mask, mask_item_bytes, reuses_mask);
  least = GetSelectMinTmpSize(src0, src1, item_bytes, mask, mask_item_bytes, reuses_mask);
}

// Ascend910B sorts pairs of 8 bytes. For other chips the vendor counts proposals of 8 elements.
uint32_t GetConcatTmpSize(const platform_ascendc::PlatformAscendC &platform, uint32_t count,
                          uint32_t item_bytes) {
  const bool has_pairs = platform.GetSocVersion() == platform_ascendc::SocVersion::ASCEND910B;
  return has_pairs ? 0 : 8 * count * item_bytes;
}

uint32_t GetSortTmpSize(const platform_ascendc::PlatformAscendC &platform, uint32_t count,
                        uint32_t item_bytes) {
  return std::max(8 * count, GetConcatTmpSize(platform, count, item_bytes));
}

}  // namespace AscendC
