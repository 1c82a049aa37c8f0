// What the aclrtlaunch_<kernel>.h of a project's directly launched kernels call.
#pragma once

#include <initializer_list>
#include <type_traits>

#include "acl/acl.h"

#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel

namespace opbuild {

struct NamedArgument {
  enum Kind { kPointer, kInteger, kReal };

  template <typename T>
  NamedArgument(T value) {
    if constexpr (std::is_convertible_v<T, const void *>) {
      kind = kPointer, pointer = value;
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      kind = kInteger, integer = int64_t(value);
    } else {
      kind = kReal, real = value;
    }
  }

  Kind kind;
  const void *pointer = nullptr;
  int64_t integer = 0;
  double real = 0;
};

uint32_t LaunchNamed(const char *name, uint32_t blocks, aclrtStream stream,
                     std::initializer_list<NamedArgument> arguments);

}  // namespace opbuild
