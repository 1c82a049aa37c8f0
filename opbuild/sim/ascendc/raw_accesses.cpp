// Sends loads and stores through raw pointers the way of GetValue and SetValue.
//
// compile/raw_accesses.py puts these calls into the kernel. `base` is the pointer before the kernel
// added an index to it. It tells which buffer is meant, also when the access has left that buffer.

#include <algorithm>
#include <cstring>

#include "opbuild/wire.h"

namespace opbuild {
namespace {

// The address of an absent optional tensor is null, and so lies below this with any usual offset.
constexpr uint64_t kNullBytes = 1 << 16;
constexpr uint64_t kPieceBytes = 256;

bool IsLocal(const void *address) {
  return uint64_t(address) - wire->local.start < wire->local.end - wire->local.start;
}

// Whether it leads into UB or GM, and not to a variable of the kernel.
bool IsRaw(const void *base) {
  // Static initializers run before any launch.
  if (wire == nullptr) return false;
  return IsLocal(base) || uint64_t(base) < kNullBytes ||
         (uint64_t(base) - wire->arena) >> wire->slot_bits < wire->slot_count;
}

// Buffers may share bytes, and the end of one is the start of the next. So any buffer will do that
// holds both addresses. Without one, the access is wrong, and the nearest buffer is named.
Exposed LocalBuffer(const uint8_t *base, const uint8_t *at, uint64_t size) {
  Exposed nearest = {};
  uint64_t least = UINT64_MAX;
  for (const Exposed *each = ExposedRegions(); each->region != nullptr; ++each) {
    const uint8_t *start = each->region->data, *end = start + each->region->size;
    const uint64_t distance = base < start ? start - base + 1 : base < end ? 0 : base - end + 1;
    if (distance <= 1 && start <= at && at + size <= end) return *each;
    if (distance < least) least = distance, nearest = *each;
  }
  return nearest;
}

Exposed GlobalBuffer(const uint8_t *at) {
  Region *region = RegionAt(at);
  // No pipe writes an input, so its reads need no flags.
  if (region != nullptr && region->is_input) return {region, true};
  const Exposed *each = ExposedRegions();
  while (each->region != nullptr && each->region != region) ++each;
  return {region, each->is_referred_to};
}

void *RawElement(const void *caller, const uint8_t *base, const uint8_t *at, uint64_t size,
                 bool writes, void *spare) {
  const bool is_local = IsLocal(base);
  const auto [region, has_flags] = is_local ? LocalBuffer(base, at, size) : GlobalBuffer(at);
  const uint64_t offset = region != nullptr ? at - region->data : 0;
  if (void *element = Reach(region, offset, size, writes, !has_flags)) return element;
  if (is_local) return AskForElement(caller, region, offset, size, writes, !has_flags, spare);
  return AskForElement(caller, nullptr, uint64_t(at), size, writes, !has_flags, spare);
}

void CopyElement(void *to, const void *from, uint64_t size) {
  // A call of memcpy would cost as much as all the checks.
  if (size == 4) {
    memmove(to, from, 4);
  } else {
    memmove(to, from, size);
  }
}

const void *Read(const void *caller, const uint8_t *base, const uint8_t *at, uint64_t size,
                 void *spare) {
  return IsRaw(base) ? RawElement(caller, base, at, size, false, spare) : at;
}

void Write(const void *caller, const uint8_t *base, uint8_t *at, uint64_t size, void *value) {
  CopyElement(IsRaw(base) ? RawElement(caller, base, at, size, true, value) : at, value, size);
}

}  // namespace
}  // namespace opbuild

using namespace opbuild;

extern "C" {

// Gives the place to read from, which may be `spare`.
const void *opbuild_read(const uint8_t *base, const uint8_t *at, uint64_t size, void *spare) {
  return Read(OPBUILD_CALLER, base, at, size, spare);
}

void opbuild_write(const uint8_t *base, uint8_t *at, uint64_t size, void *value) {
  Write(OPBUILD_CALLER, base, at, size, value);
}

void opbuild_update(const uint8_t *base) {
  if (IsRaw(base)) RefuseRawAtomic(OPBUILD_CALLER);
}

void *opbuild_memmove(uint8_t *to, const uint8_t *from, uint64_t size, const uint8_t *to_base,
                      const uint8_t *from_base) {
  if (!IsRaw(to_base) && !IsRaw(from_base)) return memmove(to, from, size);
  const bool goes_back = from < to && to < from + size;
  uint8_t piece[kPieceBytes];
  for (uint64_t done = 0; done < size; done += kPieceBytes) {
    const uint64_t length = std::min(kPieceBytes, size - done);
    const uint64_t offset = goes_back ? size - done - length : done;
    memmove(piece, Read(OPBUILD_CALLER, from_base, from + offset, length, piece), length);
    Write(OPBUILD_CALLER, to_base, to + offset, length, piece);
  }
  return to;
}

void *opbuild_memset(uint8_t *to, int byte, uint64_t size, const uint8_t *base) {
  uint8_t piece[kPieceBytes];
  memset(piece, byte, kPieceBytes);
  for (uint64_t done = 0; done < size; done += kPieceBytes) {
    Write(OPBUILD_CALLER, base, to + done, std::min(kPieceBytes, size - done), piece);
  }
  return to;
}

}  // extern "C"
