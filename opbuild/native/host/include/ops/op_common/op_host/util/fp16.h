// A float16 for host code, which reads such values from its inputs.
#pragma once

#include <cmath>
#include <cstdint>

#include "opbuild/log.h"

namespace Ops {
namespace Base {

struct fp16_t {
  fp16_t() = default;
  // As in the vendor's type, a uint16_t gives the bits and any other number the value.
  fp16_t(const uint16_t &bits) : val(bits) {}
  template <typename T>
  fp16_t(const T &value) {
    const double number = value, size = std::fabs(number);
    if (!(size <= 65504)) ::opbuild::Unsupported("fp16_t of a number past its range");
    const int exponent = size < std::ldexp(1, -14) ? -14 : std::ilogb(size);
    // A fraction that rounds up to 2 carries into the exponent.
    const int steps = int(std::nearbyint(std::ldexp(size, 10 - exponent)));
    val = uint16_t((std::signbit(number) << 15) + ((exponent + 14) << 10) + steps);
  }

  operator float() const {
    const int exponent = val >> 10 & 31, fraction = val & 1023;
    const float size = exponent == 31  ? (fraction != 0 ? NAN : INFINITY)
                       : exponent == 0 ? std::ldexp(float(fraction), -24)
                                       : std::ldexp(float(fraction + 1024), exponent - 25);
    return val >> 15 ? -size : size;
  }
  float toFloat() const { return *this; }

  uint16_t val = 0;
};

}  // namespace Base
}  // namespace Ops
