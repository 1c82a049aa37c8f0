// The units in which the library's host functions count.
#pragma once

#include <cstdint>

namespace opbuild::units {

constexpr uint32_t kBlockBytes = 32, kRepeatBytes = 256, kHalfBytes = 2, kFloatBytes = 4;
constexpr uint32_t kBlockFloats = 8, kRepeatFloats = 64, kMostRepeats = 255;

inline uint32_t CeilDiv(uint32_t value, uint32_t divisor) { return (value + divisor - 1) / divisor; }
inline uint32_t AlignUp(uint32_t value, uint32_t unit) { return CeilDiv(value, unit) * unit; }

}  // namespace opbuild::units

// Copies a field of the struct `plain` to `tiling`, which has setters.
#define OPBUILD_SET_FIELD(type, name) tiling.set_##name(plain.name);
