// The templates of atvoss are for Ascend 950. Headers that all chips share need only their names.
#pragma once

#include "log/log.h"
#include "op_host/util/math_util.h"
#include "op_host/util/platform_util.h"
#include "register/tilingdata_base.h"

namespace Ops {
namespace Base {

class ElewiseBaseTiling;
struct EleBaseTilingData;
struct EleBaseTilingDataV2;
struct ElewiseCompileInfo;
struct BroadcastCompileInfo;

}  // namespace Base
}  // namespace Ops
