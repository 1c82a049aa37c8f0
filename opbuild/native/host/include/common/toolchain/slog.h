#pragma once

#include "opbuild/log_levels.h"

#define DLOG_EVENT 16

enum { AICPU = 36, GE = 45, TBE = 57 };

#define dlog_debug(module, ...) OPBUILD_LOG(kLogDebug, __VA_ARGS__)
#define dlog_info(module, ...) OPBUILD_LOG(kLogInfo, __VA_ARGS__)
#define dlog_event(module, ...) OPBUILD_LOG(kLogInfo, __VA_ARGS__)
#define dlog_warn(module, ...) OPBUILD_LOG(kLogWarning, __VA_ARGS__)
#define dlog_error(module, ...) OPBUILD_LOG(kLogError, __VA_ARGS__)
#define Dlog(module, level, ...) DlogRecord(module, level, __VA_ARGS__)
#define DlogSub(module, submodule, level, ...) DlogRecord(module, level, __VA_ARGS__)
