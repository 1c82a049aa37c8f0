#pragma once

#include "op_host/math_tiling_templates_registry.h"
