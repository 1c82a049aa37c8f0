// What kind of value host code takes an attribute for.
#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include "exe_graph/runtime/continuous_vector.h"

namespace opbuild {

// kBits may also be the bits of a float. No attribute is stored as kDouble or kContainer.
enum class ReadAs { kBytes, kInteger, kBits, kFloat, kDouble, kList, kContainer };

template <typename T>
ReadAs KindOfRead(const T *) {
  if (std::is_base_of<gert::ContinuousVector, T>::value) return ReadAs::kList;
  return std::is_integral<T>::value && sizeof(T) > 1 ? ReadAs::kInteger : ReadAs::kBytes;
}
template <typename T>
ReadAs KindOfRead(const std::vector<T> *) {
  return ReadAs::kContainer;
}
inline ReadAs KindOfRead(const void *) { return ReadAs::kBytes; }
inline ReadAs KindOfRead(const bool *) { return ReadAs::kInteger; }
inline ReadAs KindOfRead(const uint32_t *) { return ReadAs::kBits; }
inline ReadAs KindOfRead(const float *) { return ReadAs::kFloat; }
inline ReadAs KindOfRead(const double *) { return ReadAs::kDouble; }
inline ReadAs KindOfRead(const std::string *) { return ReadAs::kContainer; }

}  // namespace opbuild
