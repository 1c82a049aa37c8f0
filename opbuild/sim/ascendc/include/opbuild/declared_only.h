// Library calls that compile, and are `unsupported` if a case reaches them. A kernel's other
// branches can then be tested.
#pragma once

#define OPBUILD_DECLARED_ONLY(name, ...)                           \
  template <__VA_ARGS__, typename... Arguments>                    \
  void name(const Arguments &...) {                                \
    ::opbuild::NotModelled(OPBUILD_CALLER, uint64_t(#name));       \
  }

namespace AscendC {

// For NZ rows, and for sums that do not fill a block each.
OPBUILD_DECLARED_ONLY(SoftmaxFlashV2, typename = void, bool = false, bool = false, bool = false,
                      bool = false, const SoftmaxConfig & = SOFTMAX_DEFAULT_CFG)

OPBUILD_DECLARED_ONLY(CrossCoreSetFlag, uint8_t, pipe_t)
OPBUILD_DECLARED_ONLY(CrossCoreWaitFlag, uint8_t = 0, pipe_t = PIPE_S)

}  // namespace AscendC
