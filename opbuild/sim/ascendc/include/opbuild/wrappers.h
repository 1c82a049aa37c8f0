// The calls whose C++ shape no signature of the table can state.
#pragma once

#include "kernel_tiling.h"

namespace opbuild {

template <typename... Values>
void Printf(const void *caller, const char *format, Values... values) {
  const uint64_t words[] = {0, kDType<Values>..., BitCast<uint64_t>(values)...};
  Print(caller, sizeof...(Values), uint64_t(format), uint64_t(words + 1));
}

template <typename T>
T Tiling(const void *caller, const void *address) {
  CheckTiling(caller, sizeof(T), uint64_t(address));
  T data;
  __builtin_memcpy(static_cast<void *>(&data), address, sizeof(T));
  return data;
}

template <typename T>
T TilingAtCaller(const __gm__ void *address) {
  return Tiling<T>(OPBUILD_CALLER, (const void *)address);
}

// Cores that run ahead have nothing in their caches, and stay alike if they leave the address out.
inline void Flush(const void *caller, AscendC::CacheLine extent, bool has_target,
                  AscendC::DcciDst target, uint64_t address) {
  FlushCache(caller, extent, has_target, target, wire->defers ? 0 : address);
}

inline void CountLanes(const void *caller) {
  wire->core.mask.is_counter = 1;
  wire->core.counter_site = caller;
}

// The key is a template argument because the vendor's compiler takes only constants.
template <uint64_t kKey>
bool TilingKeyIs() {
  return wire->tiling_key == kKey;
}

// A program's host code stands in the same files as its kernels.
inline bool IsOnHost() { return wire == nullptr || wire->serve == nullptr; }
extern "C" int HostPrintf(const char *format, ...) asm("printf");
extern "C" void FailOnHost(const char *, const char *, unsigned, const char *) asm("__assert_fail");

}  // namespace opbuild

template <typename... Values>
int printf(const char *format, Values... values) {
  if (opbuild::IsOnHost()) return opbuild::HostPrintf(format, values...);
  return opbuild::Printf(OPBUILD_CALLER, format, values...), 0;
}

template <typename... Values>
void PRINTF(const char *format, Values... values) {
  opbuild::Printf(OPBUILD_CALLER, format, values...);
}

#define assert(condition, ...)                                                      \
  ((condition)             ? void()                                                 \
   : ::opbuild::IsOnHost() ? ::opbuild::FailOnHost(#condition, __FILE__, __LINE__, "") \
                           : ::AscendC::FailAssertion(uint64_t(#condition)))
#define ascendc_assert assert

#define GET_TILING_DATA_WITH_STRUCT(type, name, address) \
  type name = ::opbuild::TilingAtCaller<type>(address)
#define GET_TILING_DATA(name, address) GET_TILING_DATA_WITH_STRUCT(OpbuildTiling, name, address)
#define GET_TILING_DATA_MEMBER(type, member, name, address) \
  GET_TILING_DATA_WITH_STRUCT(type, name##_whole, address); \
  auto &name = name##_whole.member
#define GET_TILING_DATA_PTR_WITH_STRUCT(type, name, address) \
  GET_TILING_DATA_WITH_STRUCT(type, name##_whole, address);  \
  type *name = &name##_whole
#define __tiling_data_ptr__
#define REGISTER_TILING_DEFAULT(type) using OpbuildTiling = type
#define REGISTER_TILING_FOR_TILINGKEY(condition, type)
#define REGISTER_NONE_TILING
// These forms compile only as code in a function, and never as constants. A kernel that has them
// elsewhere is compiled again, with its key as a number.
#define TILING_KEY_VAR ({ +::opbuild::wire->tiling_key; })
#define TILING_KEY_IS(key) ({ ::opbuild::TilingKeyIs<(key)>(); })

namespace AscendC {

using ::PRINTF;
using ::printf;

// The shape only lays the numbers out, and here they are printed in one row.
template <typename Tensor>
void DumpTensor(const Tensor &tensor, uint32_t tag, uint32_t count, const ShapeInfo &) {
  opbuild::Dump(OPBUILD_CALLER, tensor, tag, count);
}

inline void SetMaskCount() { opbuild::CountLanes(OPBUILD_CALLER); }
inline void SetMaskNorm() { opbuild::wire->core.mask.is_counter = 0; }

template <typename T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t high, uint64_t low) {
  const uint64_t words[] = {low, high};
  opbuild::Masked(true, words);
}

// The template argument only says how to store the number. It does not switch the mode.
template <typename T, MaskMode kMode = MaskMode::NORMAL>
void SetVectorMask(int32_t lanes) {
  if constexpr (kMode == MaskMode::COUNTER) return SetVectorMask<T>(0, lanes);
  opbuild::Masked(true, static_cast<uint64_t>(lanes));
}

inline void ResetMask() { SetVectorMask<half>(FULL_MASK, FULL_MASK); }

// No part of the documented API, but the vendor's own operators use it.
struct AscendCUtils {
  template <typename T, bool kSetsMask = true, typename... Words>
  static void SetMask(Words... words) {
    if constexpr (kSetsMask) SetVectorMask<T>(words...);
  }
  template <typename T>
  static void SetMaskCount() {
    opbuild::CountLanes(OPBUILD_CALLER);
  }
  template <typename T>
  static void SetMaskNorm() {
    AscendC::SetMaskNorm();
  }
  static void ResetMask() { AscendC::ResetMask(); }
  static void SetOverflow(uint64_t mode) { opbuild::SetOverflowMode(OPBUILD_CALLER, mode != 1); }
  static int64_t GetRsvdCnt() {
    opbuild::NotModelled(OPBUILD_CALLER, uint64_t("GetRsvdCnt"));
    return 0;
  }
  static int32_t GetBitSize(int32_t bytes) { return bytes * ONE_BYTE_BIT_SIZE; }
  static int32_t GetC0Size() { return ONE_BLK_SIZE; }
  static int32_t GetC0Count(int32_t element_bytes) { return ONE_BLK_SIZE / element_bytes; }
};

template <typename From, typename To, RoundMode kMode>
To ScalarCast(From value) {
  uint64_t result = 0;
  opbuild::Convert<From, To>(OPBUILD_CALLER, value, kMode, result);
  return opbuild::BitCast<To>(result);
}

#if OPBUILD_CANN > 805
template <typename From, typename To, RoundMode kMode>
To Cast(From value) {
  uint64_t result = 0;
  opbuild::Convert<From, To>(OPBUILD_CALLER, value, kMode, result);
  return opbuild::BitCast<To>(result);
}
inline bfloat16_t Cast(const float &value) { return value; }
inline float Cast(const bfloat16_t &value) { return value; }
#endif

// The form without a type gives the bits.
template <typename T = int64_t>
T GetAccVal() {
  uint64_t result = 0;
  opbuild::LastSum(OPBUILD_CALLER, result);
  return opbuild::BitCast<T>(result);
}

template <typename T>
T GetReduceRepeatSumSpr() {
  uint64_t result = 0;
  opbuild::LastSum(OPBUILD_CALLER, result);
  return opbuild::BitCast<T>(result);
}

template <SaturationMode kMode>
bool GetSaturationFlag() {
  opbuild::CheckSaturationMode<kMode>(OPBUILD_CALLER);
  const bool is_switched = opbuild::wire->core.switched_modes >> int(kMode) & 1;
  return is_switched != opbuild::SaturatesAtStart(int(kMode));
}

template <typename T, CacheLine kExtent>
void DataCacheCleanAndInvalid(const GlobalTensor<T> &tensor) {
  opbuild::Flush(OPBUILD_CALLER, kExtent, false, DcciDst::CACHELINE_ALL, uint64_t(tensor.address_));
}
template <typename T, CacheLine kExtent, DcciDst kTarget>
void DataCacheCleanAndInvalid(const GlobalTensor<T> &tensor) {
  opbuild::Flush(OPBUILD_CALLER, kExtent, true, kTarget, uint64_t(tensor.address_));
}
template <typename T, CacheLine kExtent, DcciDst kTarget>
void DataCacheCleanAndInvalid(const LocalTensor<T> &) {
  opbuild::Flush(OPBUILD_CALLER, kExtent, true, kTarget, 0);
}

// The line is given up before a read and written back after a write, so no cache holds it.
template <typename T>
T ReadGmByPassDCache(__gm__ T *address) {
  opbuild::Flush(OPBUILD_CALLER, CacheLine::SINGLE_CACHE_LINE, false, {}, uint64_t(address));
  const T value = opbuild::Load<T>(OPBUILD_CALLER, nullptr, uint64_t(address));
  opbuild::Flush(OPBUILD_CALLER, CacheLine::SINGLE_CACHE_LINE, false, {}, uint64_t(address));
  return value;
}
template <typename T>
void WriteGmByPassDCache(__gm__ T *address, T value) {
  opbuild::Store<T>(OPBUILD_CALLER, nullptr, uint64_t(address), value);
  opbuild::WriteThrough(OPBUILD_CALLER, uint64_t(address));
}

// These matter only inside a SuperKernel.
inline void WaitPreTaskEnd() {}
template <pipe_t = PIPE_MTE3, pipe_t = PIPE_FIX>
void SetNextTaskStart() {}

// These change only the speed.
template <typename T>
void DataCachePreload(const GlobalTensor<uint64_t> &, T) {}
inline void ICachePreLoad(int64_t) {}
inline void Barrier() {}

}  // namespace AscendC

inline void set_mask_count() { opbuild::CountLanes(OPBUILD_CALLER); }
inline void set_mask_norm() { AscendC::SetMaskNorm(); }
inline void set_vector_mask(uint64_t high, uint64_t low) {
  AscendC::SetVectorMask<half>(high, low);
}
