// Converts to and from the 16-bit floats.

#include <cmath>

#include "opbuild/numbers.h"

namespace opbuild {

uint16_t Narrow(double value, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const int infinity = (2 * bias + 1) << fraction_bits;
  const int sign = std::signbit(value) << 15;
  if (std::isnan(value)) return sign | 0x7FFF;
  if (std::isinf(value)) return sign | infinity;
  const int exponent = value == 0 || std::ilogb(value) < 1 - bias ? 1 - bias : std::ilogb(value);
  // The leading bit of the significand carries into the exponent field.
  const int significand = std::nearbyint(std::ldexp(std::fabs(value), fraction_bits - exponent));
  const int magnitude = ((exponent + bias - 1) << fraction_bits) + significand;
  return sign | (magnitude < infinity ? magnitude : infinity);
}

float Widen(uint16_t bits, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const int field = (bits & 0x7FFF) >> fraction_bits;
  const int fraction = bits & ((1 << fraction_bits) - 1);
  float magnitude = std::ldexp(float(fraction), 1 - bias - fraction_bits);
  if (field == 2 * bias + 1) {
    magnitude = fraction != 0 ? NAN : INFINITY;
  } else if (field != 0) {
    magnitude = std::ldexp(float(fraction + (1 << fraction_bits)), field - bias - fraction_bits);
  }
  return bits >> 15 ? -magnitude : magnitude;
}

}  // namespace opbuild

// On x86, clang calls these for `half`, and the libgcc of g++ 11 and earlier lacks them.
extern "C" {
float __extendhfsf2(half value) { return opbuild::Widen(__builtin_bit_cast(uint16_t, value), 10); }
half __truncdfhf2(double value) { return __builtin_bit_cast(half, opbuild::Narrow(value, 10)); }
half __truncsfhf2(float value) { return __truncdfhf2(value); }
}
