// Matmul tiling. The result obeys the documented rules of TCubeTiling, but it is opbuild's own
// choice: the vendor's search may pick other block sizes and another split over the cores.
#pragma once

// The vendor's tiling_api.h brings this in.
#include <cmath>

#include "kernel_tiling/kernel_tiling.h"
#include "opbuild/log.h"
#include "register/tilingdata_base.h"
#include "tiling/platform/platform_ascendc.h"

#define OPBUILD_INT32_FIELD(name) TILING_DATA_FIELD_DEF(int32_t, name)

namespace optiling {

BEGIN_TILING_DATA_DEF(TCubeTiling)
OPBUILD_CUBE_TILING_FIELDS(OPBUILD_INT32_FIELD)
END_TILING_DATA_DEF

}  // namespace optiling

namespace matmul_tiling {

enum class DataType : int32_t {
  DT_FLOAT = 0,
  DT_FLOAT16 = 1,
  DT_INT8 = 2,
  DT_INT32 = 3,
  DT_UINT8 = 4,
  DT_INT16 = 6,
  DT_UINT16 = 7,
  DT_UINT32 = 8,
  DT_INT64 = 9,
  DT_UINT64 = 10,
  DT_DOUBLE = 11,
  DT_BOOL = 12,
  DT_BF16 = 27,
  DT_UNDEFINED = 28,
  DT_INT4 = 29,
  DT_BFLOAT16 = 33,
  DT_MAX = 34
};
enum class TPosition : int32_t {
  GM,
  A1,
  A2,
  B1,
  B2,
  C1,
  C2,
  CO1,
  CO2,
  VECIN,
  VECOUT,
  VECCALC,
  LCM = VECCALC,
  SPM,
  SHM = SPM,
  TSCM,
  MAX
};
enum class CubeFormat : int32_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR };
enum class MatrixTraverse : int32_t { NOSET, FIRSTM, FIRSTN };
enum class MatrixMadType : int32_t { NORMAL, HF32 };
enum class DequantType : int32_t { SCALAR, TENSOR };
enum class ScheduleType : int32_t { INNER_PRODUCT, OUTER_PRODUCT };

struct SysTilingTempBufSize {
  int32_t ubSize = 0;
  int32_t l1Size = 0;
  int32_t l0cSize = 0;
};

struct PlatformInfo {
  platform_ascendc::SocVersion socVersion;
  uint64_t l1Size = 0;
  uint64_t l0CSize = 0;
  uint64_t ubSize = 0;
  uint64_t l0ASize = 0;
  uint64_t l0BSize = 0;
};

// Setters give 0, and GetTiling gives -1 when no tiling fits. A size of -1 leaves the choice open.
class MatmulApiTilingBase {
 public:
  MatmulApiTilingBase();
  explicit MatmulApiTilingBase(const platform_ascendc::PlatformAscendC &) : MatmulApiTilingBase() {}
  explicit MatmulApiTilingBase(const PlatformInfo &platform) : memory_(platform) {}
  virtual ~MatmulApiTilingBase() = default;

  int32_t SetAType(TPosition position, CubeFormat format, DataType type,
                   bool is_transposed = false);
  int32_t SetBType(TPosition position, CubeFormat format, DataType type,
                   bool is_transposed = false);
  int32_t SetCType(TPosition position, CubeFormat format, DataType type);
  int32_t SetBiasType(TPosition position, CubeFormat format, DataType type);
  int32_t SetShape(int32_t m, int32_t n, int32_t k);
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t k) { return SetOrgShape(m, n, k, k); }
  int32_t SetOrgShape(int32_t m, int32_t n, int32_t ka, int32_t kb);
  int32_t EnableBias(bool has_bias = false);
  int32_t SetBias(bool has_bias = false) { return EnableBias(has_bias); }
  int32_t SetFixSplit(int32_t base_m = -1, int32_t base_n = -1, int32_t base_k = -1);
  int32_t SetSplitRange(int32_t max_m = -1, int32_t max_n = -1, int32_t max_k = -1,
                        int32_t min_m = -1, int32_t min_n = -1, int32_t min_k = -1);
  int32_t SetBufferSpace(int32_t l1_bytes = -1, int32_t l0c_bytes = -1, int32_t ub_bytes = -1,
                         int32_t bias_bytes = -1);
  int32_t SetTraverse(MatrixTraverse traverse);
  int32_t SetALayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d);
  int32_t SetBLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d);
  int32_t SetCLayout(int32_t b, int32_t s, int32_t n, int32_t g, int32_t d);
  int32_t SetBatchInfoForNormal(int32_t batch_a, int32_t batch_b, int32_t m, int32_t n, int32_t k);
  int32_t SetBatchNum(int32_t count);

  // These steer the vendor's search for speed. Any valid tiling serves them.
  int32_t SetMadType(MatrixMadType) { return 0; }
  int32_t SetDequantType(DequantType) { return 0; }
  int32_t SetDoubleBuffer(bool, bool, bool, bool, bool = true, bool = true) { return 0; }
  void SetMatmulConfigParams(int32_t = 1, bool = false, ScheduleType = ScheduleType::INNER_PRODUCT,
                             MatrixTraverse = MatrixTraverse::NOSET, bool = false) {}

  int32_t GetBaseM() const { return tiling_.baseM; }
  int32_t GetBaseN() const { return tiling_.baseN; }
  int32_t GetBaseK() const { return tiling_.baseK; }
  int64_t GetTiling(optiling::TCubeTiling &tiling, const char *file = __builtin_FILE(),
                    int line = __builtin_LINE());
  int64_t GetTiling(::TCubeTiling &tiling, const char *file = __builtin_FILE(),
                    int line = __builtin_LINE());

 protected:
  struct Axis {
    int32_t length = -1;
    int32_t single = -1;
    int32_t alignment = 16;
    int32_t min_base = -1;
    int32_t max_base = -1;
  };

  bool SplitOverCores();
  bool ChooseBaseBlocks();

  ::TCubeTiling tiling_;
  PlatformInfo memory_ = {};
  Axis m_, n_, k_;
  int32_t cores_ = 1;
  int32_t a_bits_ = 32;
  int32_t b_bits_ = 32;
};

class MatmulApiTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;
};

class BatchMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;
};

// It splits M and N over the cores, and never K.
class MultiCoreMatmulTiling : public MatmulApiTilingBase {
 public:
  using MatmulApiTilingBase::MatmulApiTilingBase;

  int32_t SetDim(int32_t cores);
  int32_t SetSingleShape(int32_t m = -1, int32_t n = -1, int32_t k = -1);
  int32_t SetAlignSplit(int32_t m, int32_t n, int32_t k);
  int32_t GetSingleShape(int32_t &m, int32_t &n, int32_t &k);
  int32_t GetCoreNum(int32_t &cores, int32_t &along_m, int32_t &along_n);
  void EnableMultiCoreSplitK(bool) {}
  void SetSplitK(bool) {}
  int32_t SetSingleRange(int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1, int32_t = -1,
                         int32_t = -1) {
    opbuild::Unsupported("SetSingleRange");
    return -1;
  }
};

}  // namespace matmul_tiling

template <typename Tiling>
int32_t MatmulGetTmpBufSize(Tiling &, matmul_tiling::SysTilingTempBufSize &) {
  opbuild::Unsupported("Matmul's temporary buffer size");
  return -1;
}
#define MultiCoreMatmulGetTmpBufSize MatmulGetTmpBufSize
#define BatchMatmulGetTmpBufSize MatmulGetTmpBufSize
