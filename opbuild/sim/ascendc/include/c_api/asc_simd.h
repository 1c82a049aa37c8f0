// The vendor's C API, whose calls take pointers. They pass them on as tensors.
#pragma once

#if defined(__NPU_ARCH__) && __NPU_ARCH__ != 2201
#error "this chip has no C API"
#endif

// The mark by which raw_accesses.py finds the arrays that a function declares in the UB.
#ifndef OPBUILD_HAS_ADDRESS_SPACES
#undef __ubuf__
#define __ubuf__ __attribute__((annotate("opbuild_ubuf")))
#endif

namespace opbuild {

// Each declaration keeps its place for the whole launch, and they lie end to end.
struct DeclaredArrays {
  const void *sites[kMostExposed];
  Region *regions[kMostExposed];
  int count;
  uint32_t end;
};
inline DeclaredArrays declared_arrays;

extern "C" [[gnu::used]] inline void *opbuild_place_array(uint64_t bytes) {
  const void *caller = OPBUILD_CALLER;
  DeclaredArrays &arrays = declared_arrays;
  int number = 0;
  while (number < arrays.count && arrays.sites[number] != caller) ++number;
  if (number == kMostExposed) NotModelled(caller, uint64_t("a kernel with so many UB arrays"));
  if (number == arrays.count) {
    arrays.sites[arrays.count++] = caller;
    arrays.regions[number] = reinterpret_cast<Region *>(PlaceArray(caller, arrays.end, bytes));
    arrays.end += arrays.regions[number]->size;
  }
  Expose(arrays.regions[number], false);
  return arrays.regions[number]->data;
}

inline void LoadBursts(const void *caller, __ubuf__ void *dst, __gm__ void *src,
                       const AscendC::DataCopyParams &bursts) {
  const auto target = LocalAt<uint8_t>(caller, (__ubuf__ uint8_t *)dst);
  CopyBursts(caller, target, GlobalAt<uint8_t>((__gm__ uint8_t *)src), bursts);
}

inline void StoreBursts(const void *caller, __gm__ void *dst, __ubuf__ void *src,
                        const AscendC::DataCopyParams &bursts) {
  const auto source = LocalAt<uint8_t>(caller, (__ubuf__ uint8_t *)src);
  CopyBursts(caller, GlobalAt<uint8_t>((__gm__ uint8_t *)dst), source, bursts);
}

inline uint8_t RepeatStride(const void *caller, uint16_t blocks) {
  if (blocks > UINT8_MAX) NotModelled(caller, uint64_t("a repeat stride above 255"));
  return blocks;
}

template <typename T>
using NotDeduced = std::enable_if_t<true, T>;

}  // namespace opbuild

inline void asc_init() { opbuild::ResetSocState(OPBUILD_CALLER); }
inline int64_t asc_get_block_idx() { return get_block_idx(); }
inline int64_t asc_get_block_num() { return get_block_num(); }

inline void asc_sync() { opbuild::DrainPipes(OPBUILD_CALLER); }
#define asc_sync_pipe(pipe) ::pipe_barrier(pipe)
#define asc_sync_notify(from, to, id) ::set_flag(from, to, id)
#define asc_sync_wait(from, to, id) ::wait_flag(from, to, id)

inline void asc_set_mask_count() { opbuild::CountLanes(OPBUILD_CALLER); }
inline void asc_set_mask_norm() { set_mask_norm(); }
inline void asc_set_vector_mask(uint64_t high, uint64_t low) { set_vector_mask(high, low); }

// A size in bytes is rounded down to blocks.
#define OPBUILD_C_COPY(name, own, to, from)                                                       \
  inline void name(to void *dst, from void *src, uint16_t bursts, uint16_t blocks,                \
                   uint16_t src_gap, uint16_t dst_gap) {                                          \
    opbuild::own(OPBUILD_CALLER, dst, src, {bursts, blocks, src_gap, dst_gap});                   \
  }                                                                                               \
  inline void name(to void *dst, from void *src, uint32_t bytes) {                                \
    opbuild::own(OPBUILD_CALLER, dst, src, {1, uint16_t(bytes / AscendC::ONE_BLK_SIZE), 0, 0});   \
  }                                                                                               \
  inline void name##_sync(to void *dst, from void *src, uint32_t bytes) {                         \
    opbuild::own(OPBUILD_CALLER, dst, src, {1, uint16_t(bytes / AscendC::ONE_BLK_SIZE), 0, 0});   \
    opbuild::DrainPipes(OPBUILD_CALLER);                                                          \
  }
OPBUILD_C_COPY(asc_copy_gm2ub, LoadBursts, __ubuf__, __gm__)
OPBUILD_C_COPY(asc_copy_ub2gm, StoreBursts, __gm__, __ubuf__)

// Each kind of call has four macros: what it takes and passes on, before and after the repeats.
#define OPBUILD_AT(pointer) opbuild::LocalAt<T>(OPBUILD_CALLER, pointer)
#define OPBUILD_STRIDE(blocks) opbuild::RepeatStride(OPBUILD_CALLER, blocks)

#define OPBUILD_BINARY_TAKES __ubuf__ T *src0, __ubuf__ T *src1
#define OPBUILD_BINARY_PASSES OPBUILD_AT(src0), OPBUILD_AT(src1)
#define OPBUILD_BINARY_TAKES_STRIDES                                                              \
  uint8_t dst_block, uint8_t src0_block, uint8_t src1_block, uint8_t dst_repeat,                  \
      uint8_t src0_repeat, uint8_t src1_repeat
#define OPBUILD_BINARY_PASSES_STRIDES                                                             \
  {dst_block, src0_block, src1_block, dst_repeat, src0_repeat, src1_repeat}

#define OPBUILD_UNARY_TAKES __ubuf__ T *src
#define OPBUILD_UNARY_PASSES OPBUILD_AT(src)
#define OPBUILD_UNARY_TAKES_STRIDES                                                               \
  uint16_t dst_block, uint16_t src_block, uint16_t dst_repeat, uint16_t src_repeat
#define OPBUILD_UNARY_PASSES_STRIDES                                                              \
  {dst_block, src_block, OPBUILD_STRIDE(dst_repeat), OPBUILD_STRIDE(src_repeat)}

#define OPBUILD_SCALAR_TAKES __ubuf__ T *src, opbuild::NotDeduced<T> value
#define OPBUILD_SCALAR_PASSES OPBUILD_AT(src), value
#define OPBUILD_SCALAR_TAKES_STRIDES OPBUILD_UNARY_TAKES_STRIDES
#define OPBUILD_SCALAR_PASSES_STRIDES OPBUILD_UNARY_PASSES_STRIDES

#define OPBUILD_FILLING_TAKES opbuild::NotDeduced<T> value
#define OPBUILD_FILLING_PASSES value
#define OPBUILD_FILLING_TAKES_STRIDES uint16_t dst_block, uint16_t dst_repeat
#define OPBUILD_FILLING_PASSES_STRIDES dst_block, OPBUILD_STRIDE(dst_repeat)

// The form with a count does not put the mask back, and the form with repeats takes it as it is.
#define OPBUILD_C_COUNTED(own, kind)                                                              \
  opbuild::Vector##own<T>(OPBUILD_CALLER, OPBUILD_AT(dst), OPBUILD_##kind##_PASSES, count);       \
  opbuild::LeaveCountAsBits(count);
#define OPBUILD_C_VECTOR(name, own, kind)                                                         \
  template <typename T>                                                                           \
  void name(__ubuf__ T *dst, OPBUILD_##kind##_TAKES, uint32_t count) {                            \
    OPBUILD_C_COUNTED(own, kind)                                                                  \
  }                                                                                               \
  template <typename T>                                                                           \
  void name##_sync(__ubuf__ T *dst, OPBUILD_##kind##_TAKES, uint32_t count) {                     \
    OPBUILD_C_COUNTED(own, kind)                                                                  \
    opbuild::DrainPipes(OPBUILD_CALLER);                                                          \
  }                                                                                               \
  template <typename T>                                                                           \
  void name(__ubuf__ T *dst, OPBUILD_##kind##_TAKES, uint8_t repeats,                             \
            OPBUILD_##kind##_TAKES_STRIDES) {                                                     \
    opbuild::Vector##own<T, false>(OPBUILD_CALLER, OPBUILD_AT(dst), OPBUILD_##kind##_PASSES,      \
                                   uint64_t(0), repeats, OPBUILD_##kind##_PASSES_STRIDES);        \
  }
OPBUILD_C_VECTOR(asc_add, Add, BINARY)
OPBUILD_C_VECTOR(asc_sub, Sub, BINARY)
OPBUILD_C_VECTOR(asc_mul, Mul, BINARY)
OPBUILD_C_VECTOR(asc_div, Div, BINARY)
OPBUILD_C_VECTOR(asc_max, Max, BINARY)
OPBUILD_C_VECTOR(asc_min, Min, BINARY)
OPBUILD_C_VECTOR(asc_abs, Abs, UNARY)
OPBUILD_C_VECTOR(asc_exp, Exp, UNARY)
OPBUILD_C_VECTOR(asc_log, Ln, UNARY)
OPBUILD_C_VECTOR(asc_relu, Relu, UNARY)
OPBUILD_C_VECTOR(asc_sqrt, Sqrt, UNARY)
OPBUILD_C_VECTOR(asc_add_scalar, Adds, SCALAR)
OPBUILD_C_VECTOR(asc_mul_scalar, Muls, SCALAR)
OPBUILD_C_VECTOR(asc_duplicate, Duplicate, FILLING)
