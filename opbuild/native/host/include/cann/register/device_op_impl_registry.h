#pragma once

#include "register/op_impl_registry.h"

// Tiling on the device's AI CPU runs the same function, so here it runs on the host.
#define DEVICE_IMPL_OP_OPTILING(type) IMPL_OP(type)
