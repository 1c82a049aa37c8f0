#pragma once

#include "op_common/op_host/util/const_util.h"
#include "op_common/op_host/util/shape_util.h"

namespace opbuild {

template <typename Axis>
ge::graphStatus Reduce(gert::Shape input, const Axis *axes, int32_t count, bool keep_dims,
                       gert::Shape &output) {
  output = input;
  if (Ops::Base::IsUnknownRank(input) || input.IsScalar()) return ge::GRAPH_SUCCESS;
  const int64_t rank = input.GetDimNum();
  bool is_reduced[gert::Shape::kMaxDimNum] = {};
  for (int32_t i = 0; i < count; ++i) {
    OP_CHECK_IF(!Ops::Base::CheckAxisBounds(rank, axes[i]), OP_LOGE("", "an axis is out of range"),
                return ge::GRAPH_FAILED);
    is_reduced[(axes[i] + rank) % rank] = true;
  }
  output.SetScalar();
  for (int64_t i = 0; i < rank; ++i) {
    if (keep_dims || !is_reduced[i]) output.AppendDim(is_reduced[i] ? 1 : input[i]);
  }
  return ge::GRAPH_SUCCESS;
}

}  // namespace opbuild

namespace Ops {
namespace Base {

template <typename Axis>
ge::graphStatus ReduceDimsWithKeepDims(const gert::Shape *input, const Axis *axes, int32_t count,
                                       gert::Shape *output) {
  return opbuild::Reduce(*input, axes, count, true, *output);
}

template <typename Axis>
ge::graphStatus ReduceDimsWithoutKeepDims(const gert::Shape *input, const Axis *axes, int32_t count,
                                          gert::Shape *output) {
  return opbuild::Reduce(*input, axes, count, false, *output);
}

template <typename Axis>
ge::graphStatus ReduceDims(const gert::Shape *input, const gert::Tensor *axes, int32_t count,
                           bool keep_dims, gert::Shape *output) {
  return opbuild::Reduce(*input, axes->GetData<Axis>(), count, keep_dims, *output);
}

// The axes are the second input, and keep_dims is the first attribute.
inline ge::graphStatus InferShape4Reduce(gert::InferShapeContext *context) {
  std::vector<int64_t> axes;
  const gert::Tensor *axes_tensor = context->GetInputTensor(1);
  const bool *keep_dims = context->GetAttrs()->GetBool(0);
  OP_CHECK_NULL_WITH_CONTEXT(context, axes_tensor);
  OP_CHECK_NULL_WITH_CONTEXT(context, keep_dims);
  OP_CHECK_IF(axes_tensor->GetShapeSize() != 0 && !opbuild::ReadIntegers(axes_tensor, axes),
              OP_LOGE(context, "the axes are not constant integers"), return ge::GRAPH_FAILED);
  return opbuild::Reduce(*context->GetInputShape(0), axes.data(), axes.size(), *keep_dims,
                         *context->GetOutputShape(0));
}

}  // namespace Base
}  // namespace Ops
