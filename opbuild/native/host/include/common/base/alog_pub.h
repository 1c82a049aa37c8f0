#pragma once

#include "toolchain/slog.h"

enum { DLOG_TYPE_DEBUG, DLOG_TYPE_RUN };

#define AlogCheckDebugLevel(module, level) CheckLogLevel(module, level)
#define AlogRecord(module, type, level, ...) DlogRecord(module, level, __VA_ARGS__)
