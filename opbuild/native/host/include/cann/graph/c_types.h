// Dtypes and formats for code that host and kernel share, with the values of ge's enums.
#pragma once

#include "graph/types.h"

#define OPBUILD_C_DATA_TYPE(name, value, size) C_DT_##name = value,
#define OPBUILD_C_FORMAT(name) C_FORMAT_##name,

enum C_DataType { OPBUILD_DATA_TYPES(OPBUILD_C_DATA_TYPE) C_DT_MAX };
enum C_Format { OPBUILD_FORMATS(OPBUILD_C_FORMAT) C_FORMAT_END };
