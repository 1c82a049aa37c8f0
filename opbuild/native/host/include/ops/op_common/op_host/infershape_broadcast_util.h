#pragma once

#include "op_common/log/log.h"
#include "op_common/op_host/util/shape_util.h"

namespace Ops {
namespace Base {

inline bool BroadcastShape(const gert::Shape *first, const gert::Shape *second,
                           gert::Shape *result) {
  if (IsUnknownRank(*first) || IsUnknownRank(*second)) {
    SetUnknownRank(*result);
    return true;
  }
  if (first->GetDimNum() < second->GetDimNum()) std::swap(first, second);
  gert::Shape shape = *first;
  const size_t skipped = first->GetDimNum() - second->GetDimNum();
  for (size_t i = 0; i < second->GetDimNum(); ++i) {
    int64_t &dim = shape[skipped + i];
    const int64_t other = second->GetDim(i);
    if (other == dim || other == 1) continue;
    if (dim == 1 || dim == -1) {
      dim = other;
    } else if (other != -1) {
      OP_LOGE("", "%s and %s do not broadcast", ToString(*first).c_str(),
              ToString(*second).c_str());
      return false;
    }
  }
  *result = shape;
  return true;
}

inline bool BroadcastShape(const std::vector<const gert::Shape *> &shapes, gert::Shape *result) {
  gert::Shape shape;
  for (const gert::Shape *next : shapes) {
    if (next == nullptr || !BroadcastShape(&shape, next, &shape)) return false;
  }
  *result = shape;
  return !shapes.empty();
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext *context, size_t input_count) {
  std::vector<const gert::Shape *> shapes;
  for (size_t i = 0; i < input_count; ++i) shapes.push_back(context->GetInputShape(i));
  return BroadcastShape(shapes, context->GetOutputShape(0)) ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

inline ge::graphStatus InferShape4Broadcast(gert::InferShapeContext *context) {
  return InferShape4Broadcast(context, 2);
}

}  // namespace Base
}  // namespace Ops
