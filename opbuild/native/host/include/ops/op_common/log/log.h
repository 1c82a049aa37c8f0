// The logging and check macros of CANN's operator repositories.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

#include <cinttypes>
#include <sstream>

#include "base/err_msg.h"
#include "graph/utils/type_utils.h"
#include "opbuild/log_levels.h"
#include "register/op_impl_registry.h"

constexpr int32_t OP_MODULE_ID = 63;

#ifndef OP_SUBMOD_NAME
#define OP_SUBMOD_NAME "OPS_BASE"
#endif

namespace Ops {
namespace Base {

inline uint64_t GetTid() { return syscall(SYS_gettid); }

inline const char *GetSafeStr(const char *text) { return text; }
inline const char *GetSafeStr(const std::string &text) { return text.c_str(); }

inline const char *GetOpInfo(const char *name) { return name != nullptr ? name : "nil"; }
inline const std::string &GetOpInfo(const std::string &name) { return name; }
template <typename Context>
auto GetOpInfo(const Context &context) -> decltype(context->GetNodeType(), std::string()) {
  if (context == nullptr) return "nil:nil";
  return GetOpInfo(context->GetNodeType()) + std::string(":") + GetOpInfo(context->GetNodeName());
}

inline std::string ToString(ge::DataType type) {
  return ge::TypeUtils::DataTypeToSerialString(type);
}
inline std::string ToString(ge::Format format) {
  return ge::TypeUtils::FormatToSerialString(format);
}

inline std::string ToString(const gert::Shape &shape) {
  std::string text;
  for (size_t i = 0; i < shape.GetDimNum(); ++i)
    text += (i > 0 ? ", " : "") + std::to_string(shape[i]);
  return "[" + text + "]";
}

}  // namespace Base
}  // namespace Ops

namespace opbuild {

inline std::string Spaced() { return ""; }

template <typename First, typename... Rest>
std::string Spaced(const First &first, const Rest &...rest) {
  std::ostringstream text;
  text << " " << first;
  return text.str() + Spaced(rest...);
}

}  // namespace opbuild

#ifndef likely
#define likely(condition) (condition)
#define unlikely(condition) (condition)
#endif

// The first argument names the operator, which a finding does already.
#define OP_LOGD(op, ...) OPBUILD_LOG(kLogDebug, "" __VA_ARGS__)
#define OP_LOGI(op, ...) OPBUILD_LOG(kLogInfo, "" __VA_ARGS__)
#define OP_LOGW(op, ...) OPBUILD_LOG(kLogWarning, "" __VA_ARGS__)
#define OP_LOGE(op, ...) OPBUILD_LOG(kLogError, "" __VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT(op, ...) OP_LOGE(op, __VA_ARGS__)
#define OP_LOGE_LIBOPAPI_REPORT(op, ...) OP_LOGE(op, __VA_ARGS__)
#define OpLogSub(module, level, op, ...) DlogRecord(module, level, "" __VA_ARGS__)
#define OpLogErrSub(...) OpLogSub(__VA_ARGS__)
#define D_OP_LOGD(op, ...) OpLogSub(OP_MODULE_ID, DLOG_DEBUG, op, __VA_ARGS__)
#define D_OP_LOGI(op, ...) OpLogSub(OP_MODULE_ID, DLOG_INFO, op, __VA_ARGS__)
#define D_OP_LOGW(op, ...) OpLogSub(OP_MODULE_ID, DLOG_WARN, op, __VA_ARGS__)
#define D_OP_LOGE(op, ...) OpLogSub(OP_MODULE_ID, DLOG_ERROR, op, __VA_ARGS__)

#define OP_CHECK_IF(condition, log, action) \
  do { \
    if (condition) { \
      log; \
      action; \
    } \
  } while (0)

#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) \
  OP_CHECK_IF((pointer) == nullptr, OP_LOGE(context, "%s is null", #pointer), \
              return ge::GRAPH_FAILED)

// These take what is wrong, its value, and then either the right value or a reason.
#define OPBUILD_INVALID(what, op, ...) \
  OP_LOGE(op, "invalid " what ":%s", ::opbuild::Spaced(__VA_ARGS__).c_str())
#define OP_LOGE_WITH_INVALID_INPUT(...) OPBUILD_INVALID("input", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPE(...) OPBUILD_INVALID("input shape", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_SHAPESIZE(...) OPBUILD_INVALID("input size", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_FORMAT(...) OPBUILD_INVALID("input format", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_INPUT_DTYPE(...) OPBUILD_INVALID("input dtype", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR(...) OPBUILD_INVALID("attr", __VA_ARGS__)
#define OP_LOGE_WITH_INVALID_ATTR_SIZE(...) OPBUILD_INVALID("attr size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE(...) OPBUILD_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM(...) OPBUILD_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE(...) OPBUILD_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT(...) OPBUILD_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE(...) OPBUILD_INVALID("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE(...) OPBUILD_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE(...) OPBUILD_INVALID("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUM(...) OPBUILD_INVALID("tensor count", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_STRIDE(...) OPBUILD_INVALID("stride", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPE_WITH_REASON(...) OPBUILD_INVALID("shape", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPES_WITH_REASON(...) OPBUILD_INVALID("shapes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIM_WITH_REASON(...) OPBUILD_INVALID("rank", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPEDIMS_WITH_REASON(...) OPBUILD_INVALID("ranks", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZE_WITH_REASON(...) OPBUILD_INVALID("size", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_SHAPESIZES_WITH_REASON(...) OPBUILD_INVALID("sizes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMAT_WITH_REASON(...) OPBUILD_INVALID("format", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_FORMATS_WITH_REASON(...) OPBUILD_INVALID("formats", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPE_WITH_REASON(...) OPBUILD_INVALID("dtype", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_DTYPES_WITH_REASON(...) OPBUILD_INVALID("dtypes", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUE_WITH_REASON(...) OPBUILD_INVALID("value", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_VALUES_WITH_REASON(...) OPBUILD_INVALID("values", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_TENSORNUMS_WITH_REASON(...) \
  OPBUILD_INVALID("tensor counts", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_LISTSIZE_WITH_REASON(...) OPBUILD_INVALID("length", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_ARGUMENT_WITH_REASON(...) OPBUILD_INVALID("argument", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG(...) OPBUILD_INVALID("setting", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIG_WITH_REASON(...) OPBUILD_INVALID("setting", __VA_ARGS__)
#define OP_LOGE_FOR_INVALID_CONFIGS_WITH_REASON(...) OPBUILD_INVALID("settings", __VA_ARGS__)
