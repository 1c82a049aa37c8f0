#pragma once

#include "opbuild/log.h"

#define REPORT_INNER_ERR_MSG(code, ...) OPBUILD_LOG(kLogError, __VA_ARGS__)
