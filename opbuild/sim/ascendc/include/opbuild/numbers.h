// The 16-bit floats, and the number by which the simulator knows each element type.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <type_traits>

namespace opbuild {

template <typename To, typename From>
inline To BitCast(const From &value) {
  To result = {};
  __builtin_memcpy(&result, &value, sizeof(To) < sizeof(From) ? sizeof(To) : sizeof(From));
  return result;
}

uint16_t Narrow(double value, int fraction_bits);
float Widen(uint16_t bits, int fraction_bits);

// It rounds after each operation, as a built-in one does.
template <int kFractionBits>
struct ShortFloat {
  ShortFloat() = default;
  template <typename T, typename = decltype(static_cast<double>(*static_cast<T *>(nullptr)))>
  ShortFloat(T value) : bits(Narrow(static_cast<double>(value), kFractionBits)) {}
  operator float() const { return Widen(bits, kFractionBits); }
  ShortFloat operator-() const { return -float(*this); }

#define OPBUILD_OPERATOR(op)                                                                \
  friend ShortFloat operator op(ShortFloat a, ShortFloat b) { return float(a) op float(b); } \
  template <typename T, std::enable_if_t<std::is_arithmetic_v<T>, bool> = true>             \
  friend std::conditional_t<std::is_integral_v<T>, ShortFloat, T> operator op(ShortFloat a, \
                                                                              T b) {        \
    return float(a) op b;                                                                   \
  }                                                                                         \
  template <typename T, std::enable_if_t<std::is_arithmetic_v<T>, bool> = true>             \
  friend std::conditional_t<std::is_integral_v<T>, ShortFloat, T> operator op(              \
      T a, ShortFloat b) {                                                                  \
    return a op float(b);                                                                   \
  }                                                                                         \
  template <typename T>                                                                     \
  ShortFloat &operator op##=(T other) {                                                     \
    return *this = *this op other;                                                          \
  }
  OPBUILD_OPERATOR(+)
  OPBUILD_OPERATOR(-)
  OPBUILD_OPERATOR(*)
  OPBUILD_OPERATOR(/)
#undef OPBUILD_OPERATOR

  uint16_t bits;
};

}  // namespace opbuild

using half = _Float16;
using float16_t = half;
using float32_t = float;
using bfloat16_t = opbuild::ShortFloat<7>;

// Two of these share a byte, so only a tensor can hold them.
struct int4b_t {
  uint8_t storage;
};
namespace AscendC {
using ::int4b_t;
}

namespace opbuild {

// The DTYPE_ macro of a complex tensor. Kernels take its size, and move the bytes as another type.
template <typename T>
struct Complex {
  T real, imag;
};

template <typename T>
constexpr uint32_t kPerByte = std::is_same_v<std::remove_cv_t<T>, int4b_t> ? 2 : 1;

// The size in bytes, above a letter for the kind. `dtype_of` in arguments.py reads it.
template <typename T, typename Plain = std::remove_cv_t<T>>
constexpr uint64_t kDType = sizeof(T) << 8 | (std::is_same_v<Plain, bfloat16_t> ? 'B'
                                              : std::is_same_v<Plain, int4b_t>  ? 'n'
                                              : std::is_same_v<Plain, half>     ? 'f'
                                              : std::is_floating_point_v<T>     ? 'f'
                                              : std::is_same_v<Plain, bool>     ? 'b'
                                              : std::is_pointer_v<T>            ? 'p'
                                              : std::is_enum_v<T>               ? 'i'
                                              : std::is_unsigned_v<T>           ? 'u'
                                              : std::is_integral_v<T>           ? 'i'
                                                                                : 'V');

}  // namespace opbuild
