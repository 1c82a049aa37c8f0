// For kernels that a program launches with <<<...>>>, and that take any arguments.
#pragma once

namespace opbuild {

// A launch takes a pointer of the host for any pointer to global memory.
struct GlobalPointer {
  const void *address;
  template <typename T>
  operator T *() const {
    return (T *)uint64_t(address);
  }
};

template <typename T>
T ScalarAt(const uint8_t *address) {
  T value;
  __builtin_memcpy(&value, address, sizeof(T));
  return value;
}

template <typename T>
auto AsLaunched(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return GlobalPointer{(const void *)uint64_t(value)};
  } else {
    return value;
  }
}

// launches.py puts this in place of each <<<...>>>. Here such host code is compiled, and never run.
template <typename Kernel, typename... Settings>
auto Launcher(Kernel kernel, Settings...) {
  return [kernel](auto... values) { kernel(AsLaunched(values)...); };
}

}  // namespace opbuild
