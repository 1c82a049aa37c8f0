// Parameter types for the vendor's overloads, which are declared only to see whether a call fits.
#pragma once

namespace opbuild {

constexpr int kAnyReference = 0;

struct AnyNumber {
  AnyNumber();
  template <typename T, std::enable_if_t<std::is_convertible_v<T, float>, bool> = true>
  AnyNumber(T);
};

struct AnyPointer {
  AnyPointer(decltype(nullptr) = nullptr);
  template <typename T>
  AnyPointer(T *);
};

template <template <typename> class Tensor>
struct AnyTensor {
  AnyTensor();
  template <typename T>
  AnyTensor(const Tensor<T> &);
};

// For a struct that is not modelled. A kernel that names one has an error at that name.
struct AnyBraces {
  template <typename... Fields, std::enable_if_t<sizeof...(Fields) != 1, bool> = true>
  AnyBraces(Fields...);
};

}  // namespace opbuild
