// Precompiled, and included first in every host source.
#pragma once

// Only what the vendor's op_def_registry.h brings in: code that needs more must include it.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <iostream>
#include <limits>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"
