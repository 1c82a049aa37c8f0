// The plain forms of the library's tiling structs, for tiling data that is a plain struct.
#pragma once

#include <cstdint>

#include "opbuild/library_tiling_fields.h"

#define OPBUILD_INT32_MEMBER(name) int32_t name = 0;
#define OPBUILD_MEMBER(type, name) type name = 0;
#define OPBUILD_PLAIN_STRUCT(name, fields) \
  struct name { \
    fields(OPBUILD_MEMBER) \
  };
#define OPBUILD_GLOBAL_NAME(name, fields) using AscendC::tiling::name;

namespace AscendC {
namespace tiling {

struct TCubeTiling {
  OPBUILD_CUBE_TILING_FIELDS(OPBUILD_INT32_MEMBER)
};

OPBUILD_LIBRARY_TILINGS(OPBUILD_PLAIN_STRUCT)

// Only HCCL looks inside these.
struct Mc2InitTiling {
  uint8_t reserved[64];
};
struct Mc2CcTiling {
  uint8_t reserved[280];
};

}  // namespace tiling
}  // namespace AscendC

OPBUILD_LIBRARY_TILINGS(OPBUILD_GLOBAL_NAME)
using AscendC::tiling::Mc2CcTiling;
using AscendC::tiling::Mc2InitTiling;
using AscendC::tiling::TCubeTiling;
