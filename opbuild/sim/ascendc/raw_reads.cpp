// Lets the simulator see reads through raw pointers, so that a volatile one can poll a flag.
//
// With -fsanitize=thread, the compiler calls these at each access. No sanitizer library is needed.

#include <cstring>

#include "opbuild/wire.h"

namespace opbuild {
namespace {

void Read(const void *caller, const volatile void *pointer, uint64_t size) {
  // Static initializers run before any launch.
  Region *region = wire != nullptr ? RegionAt(const_cast<const void *>(pointer)) : nullptr;
  if (region == nullptr) return;
  if (region->is_input && !IsInputPolled(const_cast<const void *>(pointer))) return;
  const uint64_t offset = uint64_t(pointer) - uint64_t(region->data);
  if (offset > region->reach || offset + size > region->reach) return;
  Run &run = region->runs[kRawReads];
  if (wire->core.call_count == 0 && offset <= run.end && offset + size >= run.start) {
    const bool is_new = offset < run.start || offset + size > run.end;
    if (offset < run.start) run.start = offset;
    if (offset + size > run.end) run.end = offset + size;
    if (is_new || --wire->rereads_left > 0) return;
  }
  TellRawRead(caller, uint64_t(pointer), size);
}

}  // namespace
}  // namespace opbuild

#define OPBUILD_ACCESSES(form, size)                                                      \
  void __tsan_##form##read##size(void *at) { opbuild::Read(OPBUILD_CALLER, at, size); } \
  void __tsan_##form##write##size(void *) {}

// Cores take turns on one thread, so a plain operation is atomic.
#define OPBUILD_UPDATE(T, bits, name, result)                   \
  T __tsan_atomic##bits##_##name(volatile T *at, T value, int) { \
    const T old = *at;                                          \
    *at = result;                                               \
    return old;                                                 \
  }
#define OPBUILD_COMPARE(T, bits, name)                                                          \
  int __tsan_atomic##bits##_compare_exchange_##name(volatile T *at, T *old, T value, int, int) { \
    return __atomic_compare_exchange_n(at, old, value, false, 0, 0);                            \
  }
#define OPBUILD_ATOMICS(T, bits)                                                            \
  T __tsan_atomic##bits##_load(const volatile T *at, int) {                                 \
    opbuild::Read(OPBUILD_CALLER, at, sizeof(T));                                           \
    return *at;                                                                             \
  }                                                                                         \
  void __tsan_atomic##bits##_store(volatile T *at, T value, int) { *at = value; }           \
  T __tsan_atomic##bits##_compare_exchange_val(volatile T *at, T old, T value, int, int) { \
    return __sync_val_compare_and_swap(at, old, value);                                     \
  }                                                                                         \
  OPBUILD_COMPARE(T, bits, strong)                                                          \
  OPBUILD_COMPARE(T, bits, weak)                                                            \
  OPBUILD_UPDATE(T, bits, exchange, value)                                                  \
  OPBUILD_UPDATE(T, bits, fetch_add, old + value)                                           \
  OPBUILD_UPDATE(T, bits, fetch_sub, old - value)                                           \
  OPBUILD_UPDATE(T, bits, fetch_and, old & value)                                           \
  OPBUILD_UPDATE(T, bits, fetch_or, old | value)                                            \
  OPBUILD_UPDATE(T, bits, fetch_xor, old ^ value)                                           \
  OPBUILD_UPDATE(T, bits, fetch_nand, ~(old & value))

extern "C" {

OPBUILD_ACCESSES(, 1)
OPBUILD_ACCESSES(, 2)
OPBUILD_ACCESSES(, 4)
OPBUILD_ACCESSES(, 8)
OPBUILD_ACCESSES(, 16)
OPBUILD_ACCESSES(unaligned_, 2)
OPBUILD_ACCESSES(unaligned_, 4)
OPBUILD_ACCESSES(unaligned_, 8)
OPBUILD_ACCESSES(unaligned_, 16)
OPBUILD_ATOMICS(uint8_t, 8)
OPBUILD_ATOMICS(uint16_t, 16)
OPBUILD_ATOMICS(uint32_t, 32)
OPBUILD_ATOMICS(uint64_t, 64)

void __tsan_read_range(void *at, size_t size) { opbuild::Read(OPBUILD_CALLER, at, size); }
void __tsan_write_range(void *, size_t) {}
void *__tsan_memcpy(void *to, const void *from, size_t size) { return memcpy(to, from, size); }
void *__tsan_memmove(void *to, const void *from, size_t size) { return memmove(to, from, size); }
void *__tsan_memset(void *to, int byte, size_t size) { return memset(to, byte, size); }
void __tsan_init() {}
void __tsan_func_entry(void *) {}
void __tsan_func_exit() {}
void __tsan_vptr_read(void **) {}
void __tsan_vptr_update(void **, void *) {}
void __tsan_atomic_thread_fence(int) {}
void __tsan_atomic_signal_fence(int) {}

}  // extern "C"
