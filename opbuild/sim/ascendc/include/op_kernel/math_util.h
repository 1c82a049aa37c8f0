// The integer arithmetic that the vendor's operator repositories give every kernel.
#pragma once

namespace Ops::Base {

template <typename T>
__aicore__ inline T FloorDiv(T a, T b) {
  return a / b;
}
template <typename T>
__aicore__ inline T CeilDiv(T a, T b) {
  return T((uint64_t(a) + b - 1) / b);
}
template <typename T>
__aicore__ inline T CeilAlign(T a, T b) {
  return T(CeilDiv(a, b) * b);
}
template <typename T>
__aicore__ inline T FloorAlign(T a, T b) {
  return T(a / b * b);
}

}  // namespace Ops::Base
