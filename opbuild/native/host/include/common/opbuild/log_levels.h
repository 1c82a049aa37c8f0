// The part of CANN's logging that both slog.h and the operator repositories' log.h declare.
#pragma once

#include "opbuild/log.h"

#define DLOG_DEBUG 0
#define DLOG_INFO 1
#define DLOG_WARN 2
#define DLOG_ERROR 3

enum { OP = 63 };

inline int CheckLogLevel(int, int level) { return level >= DLOG_WARN; }

#define DlogRecord(module, level, ...) \
  ::opbuild::Log(::opbuild::LogLevel((level) > DLOG_ERROR ? DLOG_INFO : (level)), __FILE__, \
                 __LINE__, __VA_ARGS__)
