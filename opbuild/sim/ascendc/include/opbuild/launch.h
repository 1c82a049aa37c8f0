// For kernels that a program launches with <<<...>>>, and that take any arguments.
#pragma once

#include <utility>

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
  alignas(T) uint8_t bytes[sizeof(T)];
  __builtin_memcpy(bytes, address, sizeof(T));
  return *reinterpret_cast<T *>(bytes);
}

// A pointer keeps its element type where it can, since a template may deduce that.
template <typename T>
struct Launched {
  using Typed = T;
  using Loose = T;
};
template <typename T>
struct Launched<T *> {
  using Typed = __gm__ T *;
  using Loose = GlobalPointer;
};

// A launch's arguments lie end to end, each at a multiple of 8 bytes.
template <typename... Values>
constexpr size_t OffsetOf(size_t position) {
  size_t offset = 0, index = 0;
  ((offset += index++ < position ? (sizeof(Values) + 7) / 8 * 8 : 0), ...);
  return offset;
}

inline uint64_t launch_count;

// The program and the simulator link the same objects, so they number these alike.
template <typename Kernel, typename... Values>
struct LaunchOf {
  template <size_t... kPositions>
  static void Call(const uint8_t *packed, std::index_sequence<kPositions...>) {
    const uint64_t no_captures[sizeof(Kernel)] = {};
    const Kernel &kernel = *reinterpret_cast<const Kernel *>(no_captures);
    if constexpr (std::is_invocable_v<Kernel, typename Launched<Values>::Typed...>) {
      kernel(ScalarAt<typename Launched<Values>::Typed>(packed + OffsetOf<Values...>(kPositions))...);
    } else {
      kernel(ScalarAt<typename Launched<Values>::Loose>(packed + OffsetOf<Values...>(kPositions))...);
    }
  }
  static void Enter(const uint8_t *packed) { Call(packed, std::index_sequence_for<Values...>()); }

  // The host's variables are not in the simulator's process. Most that are captured are constants.
  static inline const Fact fact{kLaunch, launch_count++, uint64_t(Enter),
                                std::is_empty_v<Kernel> ? "" : "captures"};
};

// The entry of a program. Its one argument starts with the address of a LaunchOf's Enter.
inline void EnterLaunch(GlobalPointer data) {
  const auto *packed = static_cast<const uint8_t *>(data.address);
  ScalarAt<void (*)(const uint8_t *)>(packed)(packed + sizeof(uint64_t));
}

// In place of the settings after the block count.
struct OnCpu {};

// Only a program has this. In an operator's file, host code is compiled and never run.
__attribute__((weak)) void SendLaunch(uint64_t kernel, uint64_t blocks, void *stream, bool is_on_cpu,
                                  char *arguments, size_t bytes,
                                  std::initializer_list<int64_t> pointer_offsets);

template <typename Kernel, typename... Values, size_t... kPositions>
void Send(uint64_t blocks, void *stream, bool is_on_cpu, std::index_sequence<kPositions...>,
          Values &...values) {
  alignas(8) char packed[OffsetOf<Values...>(sizeof...(Values)) + 1] = {};
  (__builtin_memcpy(packed + OffsetOf<Values...>(kPositions), &values, sizeof(Values)), ...);
  SendLaunch(LaunchOf<Kernel, Values...>::fact.key, blocks, stream, is_on_cpu, packed,
         sizeof(packed) - 1,
         {std::is_pointer_v<Values> ? int64_t(OffsetOf<Values...>(kPositions)) : -1 ...});
}

// launches.py puts this in place of each <<<...>>>.
template <typename Kernel, typename Second = std::nullptr_t, typename Stream = std::nullptr_t>
auto Launcher(Kernel, uint64_t blocks, Second = {}, Stream stream = {}) {
  return [=](auto... values) {
    Send<Kernel>(blocks, (void *)uint64_t(stream), std::is_same_v<Second, OnCpu>,
                 std::index_sequence_for<decltype(values)...>(), values...);
  };
}

}  // namespace opbuild

#define OPBUILD_CALL_OF(...)                                                        \
  [&](auto... opbuild_values) -> decltype(__VA_ARGS__(opbuild_values...), void()) { \
    __VA_ARGS__(opbuild_values...);                                                 \
  }

// These stand where only an attribute can.
#define OPBUILD_TASK_TYPE(type) \
  __attribute__((aligned(16 * ::opbuild::Stated<::opbuild::kDefaultTaskType, 0, (type)>::kTrue)))
#define __vector__
#define __cube__ OPBUILD_TASK_TYPE(KERNEL_TYPE_AIC_ONLY)
#define __mix__(cubes, vectors)                                  \
  OPBUILD_TASK_TYPE((cubes) == 0     ? KERNEL_TYPE_MIX_AIV_1_0   \
                    : (vectors) == 0 ? KERNEL_TYPE_MIX_AIC_1_0   \
                    : (vectors) == 1 ? KERNEL_TYPE_MIX_AIC_1_1   \
                                     : KERNEL_TYPE_MIX_AIC_1_2)
#define __schedmode__(mode)
