// The plain forms of the library's tiling structs, for tiling data that is a plain struct.
#pragma once

#include <cstdint>

#include "opbuild/library_tiling_fields.h"

#define OPBUILD_INT32_MEMBER(name) int32_t name = 0;
#define OPBUILD_UINT32_MEMBER(name) uint32_t name = 0;
#define OPBUILD_MEMBER(type, name) type name = 0;

namespace AscendC {
namespace tiling {

struct TCubeTiling {
  OPBUILD_CUBE_TILING_FIELDS(OPBUILD_INT32_MEMBER)
};

struct SoftMaxTiling {
  OPBUILD_SOFTMAX_TILING_FIELDS(OPBUILD_UINT32_MEMBER)
};

struct TopkTiling {
  OPBUILD_TOPK_TILING_FIELDS(OPBUILD_MEMBER)
};

struct RmsNormTiling {
  OPBUILD_RMS_NORM_TILING_FIELDS(OPBUILD_MEMBER)
};

struct LayerNormTiling {
  OPBUILD_LAYER_NORM_TILING_FIELDS(OPBUILD_MEMBER)
};

struct LayerNormSeparateTiling {
  OPBUILD_LAYER_NORM_SEPARATE_TILING_FIELDS(OPBUILD_MEMBER)
};

// Only HCCL looks inside these.
struct Mc2InitTiling {
  uint8_t reserved[64];
};
struct Mc2CcTiling {
  uint8_t reserved[280];
};

}  // namespace tiling
}  // namespace AscendC

using AscendC::tiling::LayerNormSeparateTiling;
using AscendC::tiling::LayerNormTiling;
using AscendC::tiling::Mc2CcTiling;
using AscendC::tiling::Mc2InitTiling;
using AscendC::tiling::RmsNormTiling;
using AscendC::tiling::SoftMaxTiling;
using AscendC::tiling::TCubeTiling;
using AscendC::tiling::TopkTiling;
