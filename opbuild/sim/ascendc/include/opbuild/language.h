// What the vendor's compiler builds in: qualifiers, macros and scalar functions.
#pragma once

#include "opbuild/wire.h"

// The kernel's globals start here in its first file, and end in runtime.cpp, which gives each core a copy.
asm(".weak opbuild_data_start, opbuild_bss_start; .hidden opbuild_data_start, opbuild_bss_start;"
    ".weak opbuild_constants_start; .hidden opbuild_constants_start;"
    ".pushsection .rodata; opbuild_constants_start: .popsection;"
    ".pushsection .data; opbuild_data_start: .popsection;"
    ".pushsection .bss; opbuild_bss_start: .popsection");

// Only the compile that device_view.py reads has address spaces. The code that runs has one memory.
#ifdef OPBUILD_HAS_ADDRESS_SPACES
#define OPBUILD_SPACE(number) __attribute__((address_space(number)))
#else
#define OPBUILD_SPACE(number)
#endif

#define __aicore__
#define __global__ __aicore__
#define __host__
#define __host_aicore__ __aicore__
#define __gm__ OPBUILD_SPACE(1)
#define __ubuf__ OPBUILD_SPACE(2)
#define __cbuf__ OPBUILD_SPACE(3)
#define __ca__ OPBUILD_SPACE(4)
#define __cb__ OPBUILD_SPACE(5)
#define __cc__ OPBUILD_SPACE(6)
#define __fbuf__ OPBUILD_SPACE(7)
#define __BLOCK_LOCAL__
#define __sync_alias__
#define __sync_noalias__
#define __check_sync_alias__
#define __sync_in__
#define __sync_out__
#define __noinline__
#define __no_return__ __attribute__((noreturn))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __forceinline__ inline
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __inout_pipe__(...)
#define GM_ADDR __gm__ uint8_t *

// As on the device, these are nothing, not even a statement.
#define ASSERT(...)
#define ASSERT_MSG(...)
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)
#define KERNEL_LOG(...)
#define DEBUG_CODE(...)
// It loads instructions ahead, which changes only the speed.
#define PRELOAD(length) {}

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

// A compile for cube cores defines g_coreType as a macro.
#define ASCEND_IS_AIV constexpr(g_coreType == AscendC::AIV)
#define ASCEND_IS_AIC constexpr(g_coreType == AscendC::AIC)
#define ASCEND_IS_NOT_AIV constexpr(g_coreType != AscendC::AIV)
#define ASCEND_IS_NOT_AIC constexpr(g_coreType != AscendC::AIC)

enum event_t {
  EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7
};

// The vendor's compiler has these for some types only, so min(1, 2u) fits none. As in that compiler,
// they win over the C library's functions of the same names, also after `std::`.
#define OPBUILD_PREFERRED __attribute__((enable_if(true, "")))
#define OPBUILD_MIN_MAX(T)                                             \
  constexpr T min(T a, T b) OPBUILD_PREFERRED { return b < a ? b : a; } \
  constexpr T max(T a, T b) OPBUILD_PREFERRED { return a < b ? b : a; }
#define OPBUILD_SIGNED(T, Root)                                                     \
  OPBUILD_MIN_MAX(T)                                                                \
  constexpr T abs(T value) OPBUILD_PREFERRED { return value <= 0 ? 0 - value : value; } \
  inline Root sqrt(T value) OPBUILD_PREFERRED { return __builtin_sqrt(value); }
#define OPBUILD_INTEGER(T) OPBUILD_SIGNED(T, int64_t) OPBUILD_MIN_MAX(unsigned T)
OPBUILD_INTEGER(char)
OPBUILD_INTEGER(short)
OPBUILD_INTEGER(int)
OPBUILD_INTEGER(long)
OPBUILD_INTEGER(long long)
OPBUILD_SIGNED(float, float)
OPBUILD_SIGNED(half, half)

namespace AscendC {

constexpr int32_t MIX = 0, AIC = 1, AIV = 2;

constexpr int32_t DEFAULT_BLK_STRIDE = 1, DEFAULT_BLK_NUM = 8, ONE_REPEAT_BYTE_SIZE = 256;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8;
constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1, DEFAULT_DATA_COPY_STRIDE = 0;
constexpr uint8_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
constexpr uint8_t B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8;
constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr uint32_t ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8;
constexpr uint32_t ONE_REPEAT_HALF_SIZE = 128, ONE_REPEAT_FLOAT_SIZE = 64;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64;
constexpr int32_t DEFAULT_C0_SIZE = 32, DEFAULT_BLOCK_SIZE = 256, BLOCK_CUBE = 16;
constexpr int32_t MAX_REPEAT_TIMES = 255, ONE_BYTE_BIT_SIZE = 8, NCHW_CONV_ADDR_LIST_SIZE = 16;
constexpr int32_t K_MAX_DIM = 8, HALF_FACTOR = 2;
constexpr uint32_t BRCB_BROADCAST_NUMBER = 8, FLOAT_REPEAT_SIZE = 64, CACHE_LINE_SIZE = 64;
constexpr uint32_t HCCL_MAX_RANK_NUM = 32;
// Shared headers have pointers to this in their own copy of HCCL's context.
struct IbVerbsData;
constexpr uint8_t MRG_SORT_ELEMENT_LEN = 4;
constexpr float PI = 3.14159265f;
constexpr uint8_t PAD_SIZE = 4;
constexpr uint32_t SEVEN = 7, EIGHT = 8, SIXTEEN = 16, THIRTY_TWO = 32;
constexpr uint32_t TMP_UB_SIZE = 8 * 1024;
constexpr uint32_t F32_INF = 0x7f800000, F32_NEG_INF = 0xff800000, F32_NAN = 0x7fc00000;
constexpr uint64_t FULL_MASK = UINT64_MAX;
constexpr uint64_t MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};

template <typename A, typename B>
using IsSameType = std::is_same<A, B>;

template <bool kCondition, typename A, typename B>
using Conditional = std::conditional<kCondition, A, B>;

template <typename T>
using PrimT = T;

template <typename T, typename... Listed>
constexpr bool SupportType() {
  return (std::is_same_v<T, Listed> || ...);
}

namespace Std {
template <typename A, typename B>
constexpr A min(A a, B b) {
  return b < a ? b : a;
}
template <typename A, typename B>
constexpr A max(A a, B b) {
  return a < b ? b : a;
}
using std::is_array, std::is_array_v, std::is_base_of, std::is_base_of_v, std::is_const,
    std::is_const_v, std::is_convertible, std::is_convertible_v, std::is_floating_point,
    std::is_floating_point_v, std::is_integral, std::is_integral_v, std::is_pointer,
    std::is_pointer_v, std::is_reference, std::is_reference_v, std::is_same, std::is_same_v,
    std::is_void, std::is_void_v;
using std::add_const, std::add_const_t, std::add_cv, std::add_cv_t, std::add_lvalue_reference,
    std::add_lvalue_reference_t, std::add_pointer, std::add_pointer_t, std::add_rvalue_reference,
    std::add_rvalue_reference_t, std::add_volatile, std::add_volatile_t, std::conditional,
    std::conditional_t, std::enable_if, std::enable_if_t, std::remove_const, std::remove_const_t,
    std::remove_cv, std::remove_cv_t, std::remove_pointer, std::remove_pointer_t,
    std::remove_reference, std::remove_reference_t, std::remove_volatile, std::remove_volatile_t;
using std::bool_constant, std::false_type, std::integral_constant, std::true_type;
}  // namespace Std

constexpr uint32_t ConstCeil(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
inline uint32_t Ceil(uint32_t a, uint32_t b) { return ConstCeil(a, b); }
inline uint32_t DivCeil(uint32_t a, uint32_t b) { return ConstCeil(a, b); }
inline uint32_t AlignUp(uint32_t a, uint32_t b) { return ConstCeil(a, b) * b; }
inline int32_t CeilDivision(int32_t a, int32_t b) { return b == 0 ? 0 : (a + b - 1) / b; }
constexpr int16_t GetDataBlockSizeInBytes() { return ONE_BLK_SIZE; }

inline int64_t GetBlockIdx() { return opbuild::wire->core.index; }
inline int64_t GetBlockNum() { return opbuild::wire->block_count; }
inline int64_t GetSubBlockIdx() { return GetBlockIdx() % opbuild::wire->task_ratio; }
inline int64_t GetSubBlockNum() { return opbuild::wire->task_ratio; }
inline int64_t GetTaskRation() { return GetSubBlockNum(); }
inline int64_t GetTaskRatio() { return GetSubBlockNum(); }

// A program passes a workspace of its own, which starts with the system's part.
inline GM_ADDR GetUserWorkspace(GM_ADDR workspace) {
  const auto operators_own = (GM_ADDR)opbuild::wire->user_workspace;
  return operators_own ? operators_own : workspace + opbuild::wire->reserved_workspace_bytes;
}
inline void SetSysWorkspace(GM_ADDR) {}
inline void SetSysWorkspaceForce(GM_ADDR) {}

template <typename T>
inline float ToFloat(const T &value) {
  return value;
}
inline bfloat16_t ToBfloat16(const float &value) { return value; }

template <typename T, typename Bits = uint64_t>
inline Bits GetScalarBitcodeValue(T value) {
  return opbuild::BitCast<Bits>(value);
}

template <int kBit>
inline int64_t ScalarGetCountOfValue(uint64_t value) {
  static_assert(kBit == 0 || kBit == 1, "a bit is 0 or 1");
  return __builtin_popcountll(kBit ? value : ~value);
}

template <int kBit>
inline int64_t ScalarGetSFFValue(uint64_t value) {
  static_assert(kBit == 0 || kBit == 1, "a bit is 0 or 1");
  return __builtin_ffsll(kBit ? value : ~value) - 1;
}

inline int64_t ScalarCountLeadingZero(uint64_t value) {
  return value == 0 ? 64 : __builtin_clzll(value);
}

// The names that these three have since CANN 9.0.
template <int kBit>
inline int64_t GetBitCount(uint64_t value) {
  return ScalarGetCountOfValue<kBit>(value);
}
template <int kBit>
inline int64_t GetSFFValue(uint64_t value) {
  return ScalarGetSFFValue<kBit>(value);
}
inline int64_t CountLeadingZero(uint64_t value) { return ScalarCountLeadingZero(value); }

inline int64_t CountBitsCntSameAsSignBit(int64_t value) {
  return value == 0 || value == -1 ? -1 : __builtin_clrsbll(value);
}

}  // namespace AscendC

constexpr int32_t g_coreType = AscendC::AIV;
// Older kernels read these in place of GetBlockIdx and GetBlockNum.
extern int64_t block_idx, block_num;

inline GM_ADDR GetSysWorkSpacePtr() { return (GM_ADDR)opbuild::wire->system_workspace; }
inline int64_t get_block_idx() { return AscendC::GetBlockIdx() / AscendC::GetSubBlockNum(); }
inline int64_t get_block_num() { return AscendC::GetBlockNum(); }

namespace AscendC {
using ::GetSysWorkSpacePtr;
}
