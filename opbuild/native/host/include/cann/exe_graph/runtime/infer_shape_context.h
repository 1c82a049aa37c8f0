#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {

// Inference reads and writes origin shapes.
class InferShapeContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  const Shape *GetInputShape(size_t index) const;
  const Tensor *GetInputTensor(size_t index) const { return Input(index); }
  OPBUILD_BY_PROTOTYPE(const Shape *, Shape)
  OPBUILD_BY_PROTOTYPE(const Tensor *, Tensor)
  Shape *GetOutputShape(size_t index);
};

}  // namespace gert
