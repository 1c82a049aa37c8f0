// ops-math's project template includes this for the helpers that it brings in. The registry of
// tiling classes is the repository's own code: with its common/inc among the include folders, that
// header is found first.
#pragma once

#include "op_common/op_host/tiling_base_util.h"
#include "op_common/op_host/util/math_util.h"
