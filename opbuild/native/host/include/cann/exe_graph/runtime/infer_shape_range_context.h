#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {

using TensorRange = Range<Tensor>;

class InferShapeRangeContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  const Range<Shape> *GetInputShapeRange(size_t index) const;
  const TensorRange *GetInputTensorRange(size_t index) const;
  OPBUILD_BY_PROTOTYPE(const Range<Shape> *, ShapeRange)
  OPBUILD_BY_PROTOTYPE(const TensorRange *, TensorRange)
  Range<Shape> *GetOutputShapeRange(size_t index);
};

}  // namespace gert
