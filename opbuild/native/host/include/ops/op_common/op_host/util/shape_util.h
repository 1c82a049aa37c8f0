#pragma once

#include "exe_graph/runtime/shape.h"

namespace Ops {
namespace Base {

inline bool IsUnknownRank(const gert::Shape &shape) { return shape == gert::Shape({-2}); }
inline void SetUnknownRank(gert::Shape &shape) { shape = {-2}; }

inline bool IsUnknownShape(const gert::Shape &shape) {
  for (size_t i = 0; i < shape.GetDimNum(); ++i) {
    if (shape[i] == -1) return true;
  }
  return false;
}

inline void SetUnknownShape(int64_t rank, gert::Shape &shape) {
  shape.SetScalar();
  for (int64_t i = 0; i < rank; ++i) shape.AppendDim(-1);
}

template <typename Rank, typename Axis>
bool CheckAxisBounds(Rank rank, Axis axis) {
  const int64_t dims = rank;
  const int64_t position = axis;
  return position == 0 || (-dims <= position && position < dims);
}

}  // namespace Base
}  // namespace Ops
