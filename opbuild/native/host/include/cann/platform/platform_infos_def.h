#pragma once

#include <vector>

#include "opbuild/platform_infos.h"

// CANN's header leaks these, and authors rely on it.
using std::map;
using std::string;
using std::vector;
