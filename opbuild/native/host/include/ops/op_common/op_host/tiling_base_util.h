#pragma once

#include "op_common/op_host/util/platform_util.h"

namespace Ops {
namespace Base {

inline const gert::Shape &EnsureNotScalar(const gert::Shape &shape) {
  static const gert::Shape one_element = {1};
  return shape.IsScalar() ? one_element : shape;
}

template <typename Context>
bool IsRegbaseSocVersion(const Context *context) {
  const NpuArch arch = opbuild::PlatformOf(context).GetCurNpuArch();
  return arch == NpuArch::DAV_3510 || arch == NpuArch::DAV_5102;
}

}  // namespace Base

// Earlier releases of ops-math have them here.
namespace Math {
namespace OpTiling {
using Base::EnsureNotScalar;
using Base::IsRegbaseSocVersion;
}  // namespace OpTiling
}  // namespace Math
}  // namespace Ops
