#pragma once

#include "platform/platform_infos_def.h"

// CANN's header leaks these, and authors rely on it.
using std::map;
using std::string;
using std::vector;
