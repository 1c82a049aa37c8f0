// The logging macros of hand-written aclnn functions. They take no operator's name.
#pragma once

#include "opbuild/log.h"

#define OP_LOGD(...) OPBUILD_LOG(kLogDebug, __VA_ARGS__)
#define OP_LOGI(...) OPBUILD_LOG(kLogInfo, __VA_ARGS__)
#define OP_LOGW(...) OPBUILD_LOG(kLogWarning, __VA_ARGS__)
#define OP_LOGE(status, ...) OPBUILD_LOG(kLogError, __VA_ARGS__)
#define OP_LOGE_WITHOUT_REPORT OP_LOGE
