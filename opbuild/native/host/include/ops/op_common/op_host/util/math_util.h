#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

namespace Ops {
namespace Base {

// Dividing by zero gives the dividend, and aligning to zero gives zero. Floor rounds towards zero.
template <typename T>
T FloorDiv(T value, T divisor) {
  if (divisor == 0) return value;
  return value / divisor;
}

template <typename T>
T CeilDiv(T value, T divisor) {
  if (divisor == 0) return value;
  const bool was_rounded_down = value % divisor != 0 && (value > 0) == (divisor > 0);
  return value / divisor + was_rounded_down;
}

template <typename T>
T FloorAlign(T value, T alignment) {
  return FloorDiv(value, alignment) * alignment;
}

template <typename T>
T CeilAlign(T value, T alignment) {
  T aligned;
  const bool overflows = __builtin_mul_overflow(CeilDiv(value, alignment), alignment, &aligned);
  return overflows ? std::numeric_limits<T>::max() : aligned;
}

template <typename T>
bool IsFloatEqual(T left, T right) {
  return left == right || std::fabs(left - right) <= std::numeric_limits<T>::epsilon();
}

}  // namespace Base
}  // namespace Ops
