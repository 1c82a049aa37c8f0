// What a kernel states about itself by the macros and classes that it uses. facts.py reads it.
#pragma once

namespace opbuild {

enum FactKind : uint64_t {
  kDefaultTaskType,
  kTaskTypeOfKey,
  kCubeOnly,
  kHasMatmul,
  kRegistersMatmul,
  kDeclaresArguments,
  kSelectsArguments,
  kEntryIsNotCalled,
  kLaunch,
};

struct Fact;

}  // namespace opbuild

// The latest fact, from which the others are reached.
extern "C" __attribute__((visibility("default"))) const opbuild::Fact *opbuild_facts;

namespace opbuild {

struct Fact {
  Fact(FactKind kind, uint64_t key, uint64_t value, const char *text = "")
      : kind(kind), key(key), value(value), text(text), earlier(opbuild_facts) {
    opbuild_facts = this;
  }

  FactKind kind;
  uint64_t key;
  uint64_t value;
  const char *text;
  const Fact *earlier;
};

// `static_assert(Stated<...>::kTrue)` may stand in any scope. It puts the fact into the library,
// whether that line ever runs or not.
template <FactKind kKind, uint64_t kKey = 0, uint64_t kValue = 0>
struct Stated {
  static const Fact fact;
  template <const Fact *>
  struct Use {};
  static constexpr bool kTrue = sizeof(Use<&fact>) > 0;
};

template <FactKind kKind, uint64_t kKey, uint64_t kValue>
__attribute__((used)) const Fact Stated<kKind, kKey, kValue>::fact(kKind, kKey, kValue);

// In a template, this states the fact only if the template is instantiated.
template <FactKind kKind, typename... Parameters>
constexpr bool kStatedFor = Stated<kKind>::kTrue;

}  // namespace opbuild

#define KERNEL_TASK_TYPE_DEFAULT(type) \
  static_assert(::opbuild::Stated<::opbuild::kDefaultTaskType, 0, (type)>::kTrue)
#define KERNEL_TASK_TYPE(key, type) \
  static_assert(::opbuild::Stated<::opbuild::kTaskTypeOfKey, (key), (type)>::kTrue)
