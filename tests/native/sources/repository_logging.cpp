// Logging macros that a repository builds from the parts of log/log.h.
#include "log/error_code.h"
#include "log/log.h"
#include "runtime/infer_shape_context.h"

static ge::graphStatus Infer(gert::InferShapeContext *context) {
  using namespace Ops::Base;
  OpLogSub(OP_MODULE_ID, DLOG_INFO, context, "on thread %" PRIu64, GetTid());
  D_OP_LOGE(context, "%s has code %d", GetSafeStr(GetOpInfo(context)), INVALID_SHAPE_DIM);
  return ge::GRAPH_FAILED;
}

IMPL_OP_INFERSHAPE(Logs).InferShape(Infer);
