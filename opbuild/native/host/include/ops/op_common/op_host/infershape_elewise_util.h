#pragma once

#include "exe_graph/runtime/infer_shape_context.h"

namespace Ops {
namespace Base {

inline ge::graphStatus InferShape4Elewise(gert::InferShapeContext *context) {
  const gert::Shape *input = context->GetInputShape(0);
  if (input == nullptr) return ge::GRAPH_FAILED;
  for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i)
    *context->GetOutputShape(i) = *input;
  return ge::GRAPH_SUCCESS;
}

}  // namespace Base
}  // namespace Ops
