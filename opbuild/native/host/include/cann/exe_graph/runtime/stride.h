#pragma once

#include "exe_graph/runtime/shape.h"

namespace gert {

// The distance of neighbours along each axis of a view, in elements.
class Stride : private Shape {
 public:
  using Shape::GetDimNum;
  using Shape::SetDimNum;
  using Shape::Shape;
  using Shape::operator[];

  int64_t GetStride(size_t axis) const { return GetDim(axis); }
  void SetStride(size_t axis, int64_t elements) { SetDim(axis, elements); }
  Stride &AppendStride(int64_t elements) {
    AppendDim(elements);
    return *this;
  }
};

}  // namespace gert
