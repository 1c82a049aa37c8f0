// Tiling for Matmul and SoftMax.
#include "host_runtime.h"
#include "library_units.h"
#include "tiling/tiling_api.h"

namespace matmul_tiling {
namespace {

constexpr int32_t kFractalRows = 16;
constexpr int32_t kBlockBits = 256;
constexpr int32_t kAccumulatorBytes = 4;

int32_t CeilDiv(int32_t value, int32_t divisor) { return (int64_t{value} + divisor - 1) / divisor; }
int32_t AlignUp(int32_t value, int32_t alignment) { return CeilDiv(value, alignment) * alignment; }

int32_t BitsOf(DataType type) {
  if (type == DataType::DT_INT4) return 4;
  if (type == DataType::DT_BFLOAT16) return 16;
  return 8 * std::max(ge::GetSizeByDataType(static_cast<ge::DataType>(type)), 1);
}

}  // namespace

using Base = MatmulApiTilingBase;

Base::MatmulApiTilingBase() {
  using Memory = platform_ascendc::CoreMemType;
  const auto &platform = *platform_ascendc::PlatformAscendCManager::GetInstance();
  platform.GetCoreMemSize(Memory::L1, memory_.l1Size);
  platform.GetCoreMemSize(Memory::L0_A, memory_.l0ASize);
  platform.GetCoreMemSize(Memory::L0_B, memory_.l0BSize);
  platform.GetCoreMemSize(Memory::L0_C, memory_.l0CSize);
}

int32_t Base::SetAType(TPosition, CubeFormat, DataType type, bool) {
  a_bits_ = BitsOf(type);
  return 0;
}

int32_t Base::SetBType(TPosition, CubeFormat, DataType type, bool) {
  b_bits_ = BitsOf(type);
  return 0;
}

int32_t Base::SetCType(TPosition, CubeFormat, DataType) { return 0; }
int32_t Base::SetBiasType(TPosition, CubeFormat, DataType) { return 0; }

int32_t Base::SetShape(int32_t m, int32_t n, int32_t k) {
  m_.length = m;
  n_.length = n;
  k_.length = k;
  return 0;
}

int32_t Base::SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb) {
  tiling_.M = m;
  tiling_.N = n;
  tiling_.Ka = ka;
  tiling_.Kb = kb;
  return 0;
}

int32_t Base::EnableBias(bool has_bias) {
  tiling_.isBias = has_bias;
  return 0;
}

int32_t Base::SetFixSplit(int32_t base_m, int32_t base_n, int32_t base_k) {
  for (int32_t base : {base_m, base_n}) {
    if (base != -1 && (base <= 0 || base % kFractalRows != 0)) return -1;
  }
  return SetSplitRange(base_m, base_n, base_k, base_m, base_n, base_k);
}

int32_t Base::SetSplitRange(int32_t max_m, int32_t max_n, int32_t max_k, int32_t min_m,
                            int32_t min_n, int32_t min_k) {
  const auto limit = [](Axis &axis, int32_t least, int32_t most) {
    if (least > 0) axis.min_base = least;
    if (most > 0) axis.max_base = most;
  };
  limit(m_, min_m, max_m);
  limit(n_, min_n, max_n);
  limit(k_, min_k, max_k);
  return 0;
}

int32_t Base::SetBufferSpace(int32_t l1_bytes, int32_t l0c_bytes, int32_t, int32_t) {
  if (l1_bytes >= 0) memory_.l1Size = l1_bytes;
  if (l0c_bytes >= 0) memory_.l0CSize = l0c_bytes;
  return 0;
}

int32_t Base::SetTraverse(MatrixTraverse traverse) {
  tiling_.iterateOrder = traverse == MatrixTraverse::FIRSTN;
  return 0;
}

#define OPBUILD_LAYOUT(method, prefix, second, last) \
  int32_t Base::method(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d) { \
    tiling_.prefix##B = b; \
    tiling_.prefix##second = s; \
    tiling_.prefix##N = n; \
    tiling_.prefix##G = g; \
    tiling_.prefix##last = d; \
    return 0; \
  }
OPBUILD_LAYOUT(SetALayout, ALayoutInfo, S, D)
OPBUILD_LAYOUT(SetBLayout, BLayoutInfo, S, D)
OPBUILD_LAYOUT(SetCLayout, CLayoutInfo, S1, S2)

int32_t Base::SetBatchInfoForNormal(int32_t batch_a, int32_t batch_b, int32_t m, int32_t n,
                                    int32_t k) {
  SetALayout(batch_a, m, 1, 1, k);
  SetBLayout(batch_b, n, 1, 1, k);
  return SetCLayout(std::max(batch_a, batch_b), m, 1, 1, n);
}

int32_t Base::SetBatchNum(int32_t count) {
  tiling_.BatchNum = count;
  return 0;
}

// Of the ways to lay the cores out over M and N, takes the one with the least work for a core.
bool Base::SplitOverCores() {
  if (m_.length <= 0) m_.length = tiling_.M;
  if (n_.length <= 0) n_.length = tiling_.N;
  if (k_.length <= 0) k_.length = tiling_.Ka;
  if (m_.length <= 0 || n_.length <= 0 || k_.length <= 0 || cores_ <= 0) return false;
  if (tiling_.M <= 0) SetOrgShape(m_.length, n_.length, k_.length);

  const auto share = [](const Axis &axis, int32_t parts) {
    if (axis.single > 0) return axis.single;
    return std::min(axis.length,
                    AlignUp(CeilDiv(axis.length, parts), std::max(axis.alignment, axis.min_base)));
  };
  int64_t least_work = INT64_MAX;
  for (int32_t along_m = cores_; along_m > 0; --along_m) {
    const int32_t m = share(m_, along_m);
    const int32_t n = share(n_, cores_ / along_m);
    if (int64_t{m} * n >= least_work) continue;
    least_work = int64_t{m} * n;
    tiling_.singleCoreM = m;
    tiling_.singleCoreN = n;
  }
  tiling_.singleCoreK = k_.single > 0 ? k_.single : k_.length;
  const int64_t pieces = int64_t{CeilDiv(m_.length, tiling_.singleCoreM)} *
                         CeilDiv(n_.length, tiling_.singleCoreN) *
                         CeilDiv(k_.length, tiling_.singleCoreK);
  tiling_.usedCoreNum = std::min<int64_t>(pieces, cores_);
  return true;
}

// Starts from the block that the documentation recommends, and shrinks it until it fits.
bool Base::ChooseBaseBlocks() {
  struct Side {
    int32_t &base;
    int32_t step;
    int32_t least;
  };
  const auto start = [](int32_t &base, const Axis &axis, int32_t single, int32_t preferred,
                        int32_t step) {
    const bool is_fixed = axis.min_base > 0 && axis.min_base == axis.max_base;
    const int32_t least = is_fixed ? axis.min_base : AlignUp(std::max(axis.min_base, 1), step);
    const int32_t most =
        axis.max_base > 0 ? std::min(preferred, axis.max_base / step * step) : preferred;
    base = is_fixed ? least : std::max(least, std::min(AlignUp(single, step), most));
    return Side{base, step, least};
  };
  const int32_t k_step = std::max(kFractalRows, kBlockBits / a_bits_);
  Side sides[] = {start(tiling_.baseM, m_, tiling_.singleCoreM, 128, kFractalRows),
                  start(tiling_.baseN, n_, tiling_.singleCoreN, 256, kFractalRows),
                  start(tiling_.baseK, k_, tiling_.singleCoreK, 64, k_step)};
  while (true) {
    const uint64_t m = tiling_.baseM, n = tiling_.baseN, k = tiling_.baseK;
    const uint64_t a_bytes = m * k * a_bits_ / 8;
    const uint64_t b_bytes = n * k * b_bits_ / 8;
    const uint64_t c_bytes = m * n * kAccumulatorBytes;
    const uint64_t l1_bytes = a_bytes + b_bytes + tiling_.isBias * n * kAccumulatorBytes;
    if (a_bytes <= memory_.l0ASize && b_bytes <= memory_.l0BSize && c_bytes <= memory_.l0CSize &&
        l1_bytes <= memory_.l1Size) {
      tiling_.shareL1Size = l1_bytes;
      tiling_.shareL0CSize = c_bytes;
      return true;
    }
    Side *largest = nullptr;
    for (Side &side : sides) {
      if (side.base > side.least && (largest == nullptr || side.base > largest->base))
        largest = &side;
    }
    if (largest == nullptr) return false;
    largest->base -= largest->step;
  }
}

int64_t Base::GetTiling(::TCubeTiling &tiling, const char *file, int line) {
  if (!SplitOverCores() || !ChooseBaseBlocks()) return -1;
  tiling_.stepM = tiling_.stepN = tiling_.stepKa = tiling_.stepKb = 1;
  tiling_.depthA1 = tiling_.depthB1 = tiling_.dbL0A = tiling_.dbL0B = tiling_.dbL0C = 1;
  tiling_.batchM = tiling_.batchN = tiling_.singleBatchM = tiling_.singleBatchN = 1;
  tiling = tiling_;
  opbuild::Log(opbuild::kLogNote, file, line,
               "this Matmul tiling is valid, but the toolkit may choose another");
  return 0;
}

int64_t Base::GetTiling(optiling::TCubeTiling &tiling, const char *file, int line) {
  ::TCubeTiling plain;
  if (GetTiling(plain, file, line) != 0) return -1;
#define OPBUILD_COPY_FIELD(name) tiling.set_##name(plain.name);
  OPBUILD_CUBE_TILING_FIELDS(OPBUILD_COPY_FIELD)
  return 0;
}

int32_t MultiCoreMatmulTiling::SetDim(int32_t cores) {
  cores_ = cores;
  return 0;
}

int32_t MultiCoreMatmulTiling::SetSingleShape(int32_t m, int32_t n, int32_t k) {
  m_.single = m;
  n_.single = n;
  k_.single = k;
  return 0;
}

int32_t MultiCoreMatmulTiling::SetAlignSplit(int32_t m, int32_t n, int32_t) {
  if (m > 0) m_.alignment = m;
  if (n > 0) n_.alignment = n;
  return 0;
}

int32_t MultiCoreMatmulTiling::GetSingleShape(int32_t &m, int32_t &n, int32_t &k) {
  m = tiling_.singleCoreM;
  n = tiling_.singleCoreN;
  k = tiling_.singleCoreK;
  return tiling_.usedCoreNum > 0 ? 0 : -1;
}

int32_t MultiCoreMatmulTiling::GetCoreNum(int32_t &cores, int32_t &along_m, int32_t &along_n) {
  if (tiling_.usedCoreNum <= 0) return -1;
  cores = tiling_.usedCoreNum;
  along_m = CeilDiv(m_.length, tiling_.singleCoreM);
  along_n = CeilDiv(n_.length, tiling_.singleCoreN);
  return 0;
}

}  // namespace matmul_tiling

namespace AscendC {
namespace {

using namespace opbuild::units;

constexpr uint32_t kRowGroup = 8;

// SoftMax keeps, in float32, each row, one block for its maximum, and one repeat of scratch.
uint32_t RowScratchBytes(const ge::Shape &shape, uint32_t item_bytes) {
  if (shape.GetShapeSize() <= 0 || item_bytes == 0) return 0;
  return (shape.GetDims().back() + kBlockBytes / item_bytes + kRepeatFloats) * sizeof(float);
}

uint32_t RowCount(const ge::Shape &shape) {
  return shape.GetShapeSize() <= 0 ? 0 : shape.GetShapeSize() / shape.GetDims().back();
}

// Where it can, the library takes rows in equal groups of 8, and fewer than 16,384 elements at once.
uint32_t RowsAtOnce(uint32_t rows, uint32_t length, uint32_t fitting_rows, bool evens_out) {
  uint32_t taken = std::min(rows, fitting_rows);
  if (taken < rows && taken > kRowGroup) taken -= taken % kRowGroup;
  if (!evens_out) return taken;
  if (taken <= kRowGroup || rows % kRowGroup != 0 || length % kRepeatFloats != 0) return taken;
  while (rows % taken != 0) taken -= kRowGroup;
  while (taken * length >= 256 * kRepeatFloats) taken /= 2;
  return taken;
}

bool HasBasicBlocks(const ge::Shape &shape) {
  const uint32_t rows = RowCount(shape);
  return rows != 0 && rows % kRowGroup == 0 && shape.GetDims().back() % kRepeatFloats == 0;
}

// In basic blocks, a row of 1,024 takes a second repeat, and a widened row no second block.
uint32_t FlashRowBytes(const ge::Shape &shape, uint32_t item_bytes, uint32_t sum_bytes,
                       bool is_basic) {
  if (RowCount(shape) == 0 || sum_bytes == 0) return 0;
  const uint32_t length = shape.GetDims().back(), block = kBlockBytes / sum_bytes;
  const uint32_t repeats = is_basic && length == 1024 ? 2 : 1;
  const uint32_t widened = item_bytes != 2 ? 0 : is_basic ? length : length + block;
  return (block + widened + repeats * kRepeatFloats) * sizeof(float);
}

// SoftmaxFlashV3 keeps five blocks of statistics, two copies of the row, and one repeat.
uint32_t ShiftedRowBytes(const ge::Shape &shape, uint32_t sum_bytes) {
  if (RowCount(shape) == 0 || sum_bytes == 0) return 0;
  return (5 * kBlockBytes / sum_bytes + 2 * shape.GetDims().back() + kRepeatFloats) * sizeof(float);
}

template <typename Plain>
void TileRows(const ge::Shape &shape, uint32_t sum_bytes, uint32_t row_bytes,
              uint32_t scratch_bytes, Plain &tiling, bool evens_out = true) {
  if (row_bytes == 0) return;
  tiling.srcM = tiling.outMaxM = RowCount(shape);
  tiling.srcK = tiling.splitK = shape.GetDims().back();
  tiling.outMaxK = tiling.reduceK = kBlockBytes / sum_bytes;
  tiling.splitM = tiling.reduceM =
      RowsAtOnce(tiling.srcM, tiling.srcK, scratch_bytes / row_bytes, evens_out);
  tiling.rangeM = tiling.splitM == 0 ? 0 : tiling.srcM / tiling.splitM;
  tiling.tailM = tiling.splitM == 0 ? 0 : tiling.srcM % tiling.splitM;
  tiling.srcSize = tiling.srcM * tiling.srcK;
  tiling.outMaxSize = tiling.srcM * tiling.outMaxK;
  tiling.splitSize = tiling.splitM * tiling.srcK;
  tiling.reduceSize = tiling.splitM * tiling.reduceK;
  tiling.tailSplitSize = tiling.tailM * tiling.srcK;
  tiling.tailReduceSize = tiling.tailM * tiling.reduceK;
}

void TileRows(const ge::Shape &shape, uint32_t sum_bytes, uint32_t row_bytes,
              uint32_t scratch_bytes, optiling::SoftMaxTiling &tiling, bool evens_out = true) {
  ::SoftMaxTiling plain;
  TileRows(shape, sum_bytes, row_bytes, scratch_bytes, plain, evens_out);
  OPBUILD_SOFTMAX_TILING_FIELDS(OPBUILD_SET_FIELD)
}

}  // namespace

uint32_t GetSoftMaxMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool) {
  return RowScratchBytes(shape, item_bytes);
}

uint32_t GetSoftMaxMaxTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool) {
  return RowCount(shape) * RowScratchBytes(shape, item_bytes);
}

uint32_t GetSoftMaxGradMinTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool is_front,
                                  bool) {
  if (RowCount(shape) == 0 || item_bytes == 0) return 0;
  const bool widens = item_bytes == 2;
  const uint32_t blocks = widens || !is_front ? 2 : 1, copies = widens ? 3 : 1;
  const uint32_t row_floats = copies * shape.GetDims().back();
  return (blocks * kBlockBytes / item_bytes + row_floats + kRepeatFloats) * sizeof(float);
}

uint32_t GetSoftMaxGradMaxTmpSize(const ge::Shape &shape, uint32_t item_bytes, bool is_front,
                                  bool) {
  return RowCount(shape) * GetSoftMaxGradMinTmpSize(shape, item_bytes, is_front, false);
}

uint32_t GetSoftMaxFlashV2MinTmpSize(const ge::Shape &shape, uint32_t item_bytes,
                                     uint32_t sum_bytes, bool, bool is_basic, bool has_bare_sums) {
  if (RowCount(shape) == 0 || item_bytes == 0) return 0;
  is_basic = is_basic && shape.GetDims().back() % kRepeatFloats == 0;
  const uint32_t block_rows = std::min<uint32_t>(kBlockBytes / item_bytes, RowCount(shape));
  const uint32_t rows = has_bare_sums ? block_rows : is_basic ? kRowGroup : 1;
  return rows * FlashRowBytes(shape, item_bytes, sum_bytes, is_basic);
}

uint32_t GetSoftMaxFlashV2MaxTmpSize(const ge::Shape &shape, uint32_t item_bytes,
                                     uint32_t sum_bytes, bool, bool is_basic, bool) {
  uint32_t rows = RowCount(shape);
  is_basic = is_basic && HasBasicBlocks(shape);
  while (is_basic && rows * shape.GetDims().back() >= 256 * kRepeatFloats) rows /= 2;
  return rows * FlashRowBytes(shape, item_bytes, sum_bytes, is_basic);
}

void GetSoftMaxFlashV3MaxMinTmpSize(const ge::Shape &shape, uint32_t, uint32_t sum_bytes,
                                    uint32_t &most, uint32_t &least, bool, bool) {
  least = ShiftedRowBytes(shape, sum_bytes);
  most = RowCount(shape) * least;
}

void LogSoftMaxTilingFunc(const ge::Shape &shape, uint32_t item_bytes, uint32_t scratch_bytes,
                          ::LogSoftMaxTiling &tiling) {
  TileRows(shape, item_bytes, RowScratchBytes(shape, item_bytes), scratch_bytes, tiling);
}

void LogSoftMaxTilingFunc(const ge::Shape &shape, uint32_t item_bytes, uint32_t scratch_bytes,
                          optiling::LogSoftMaxTiling &tiling) {
  ::LogSoftMaxTiling plain;
  LogSoftMaxTilingFunc(shape, item_bytes, scratch_bytes, plain);
  OPBUILD_SOFTMAX_TILING_FIELDS(OPBUILD_SET_FIELD)
}

#define OPBUILD_DEFINE_SOFTMAX_TILINGS(Tiling)                                                     \
  void SoftMaxTilingFunc(const ge::Shape &shape, uint32_t item_bytes, uint32_t scratch_bytes,      \
                         Tiling &tiling) {                                                         \
    TileRows(shape, item_bytes, RowScratchBytes(shape, item_bytes), scratch_bytes, tiling);        \
  }                                                                                                \
  void SoftMaxGradTilingFunc(const ge::Shape &shape, uint32_t item_bytes, uint32_t scratch_bytes,  \
                             Tiling &tiling, bool is_front) {                                      \
    const uint32_t row_bytes = GetSoftMaxGradMinTmpSize(shape, item_bytes, is_front, false);       \
    TileRows(shape, item_bytes, row_bytes, scratch_bytes, tiling);                                 \
  }                                                                                                \
  void SoftMaxFlashV2TilingFunc(const ge::Shape &shape, uint32_t item_bytes, uint32_t sum_bytes,   \
                                uint32_t scratch_bytes, Tiling &tiling, bool, bool is_basic,       \
                                bool) {                                                            \
    is_basic = is_basic && HasBasicBlocks(shape);                                                  \
    const uint32_t row_bytes = FlashRowBytes(shape, item_bytes, sum_bytes, is_basic);              \
    TileRows(shape, sum_bytes, row_bytes, scratch_bytes, tiling);                                  \
  }                                                                                                \
  void SoftMaxFlashV3TilingFunc(const ge::Shape &shape, uint32_t, uint32_t sum_bytes,              \
                                uint32_t scratch_bytes, Tiling &tiling, bool, bool) {              \
    TileRows(shape, sum_bytes, ShiftedRowBytes(shape, sum_bytes), scratch_bytes, tiling, false);   \
  }
OPBUILD_DEFINE_SOFTMAX_TILINGS(optiling::SoftMaxTiling)
OPBUILD_DEFINE_SOFTMAX_TILINGS(::SoftMaxTiling)

bool IsBasicBlockInSoftMax(optiling::SoftMaxTiling &tiling, uint32_t item_bytes) {
  const uint32_t length = tiling.get_srcK();
  const bool has_whole_repeats = length % kRepeatFloats == 0 && length * item_bytes >= 256;
  return tiling.get_tailM() == 0 && has_whole_repeats && length < 2048;
}

}  // namespace AscendC
