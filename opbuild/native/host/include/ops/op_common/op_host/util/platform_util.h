#pragma once

#include "op_common/log/log.h"
#include "tiling/platform/platform_ascendc.h"

namespace opbuild {

template <typename Context>
platform_ascendc::PlatformAscendC PlatformOf(const Context *context) {
  return platform_ascendc::PlatformAscendC(context->GetPlatformInfo());
}

}  // namespace opbuild

namespace Ops {
namespace Base {

template <typename Context>
uint32_t GetAivCoreNum(const Context *context) {
  return opbuild::PlatformOf(context).GetCoreNumAiv();
}

template <typename Context>
uint32_t GetAicCoreNum(const Context *context) {
  return opbuild::PlatformOf(context).GetCoreNumAic();
}

template <typename Context>
uint32_t GetWorkspaceSize(const Context *context) {
  return opbuild::PlatformOf(context).GetLibApiWorkSpaceSize();
}

template <typename Context>
uint32_t GetUbSize(const Context *context) {
  uint64_t bytes = 0;
  opbuild::PlatformOf(context).GetCoreMemSize(platform_ascendc::CoreMemType::UB, bytes);
  return bytes;
}

// The library gives these three for every chip.
template <typename Context>
uint32_t GetUbBlockSize(const Context *) {
  return 32;
}

template <typename Context>
uint32_t GetVRegSize(const Context *) {
  return 256;
}

template <typename Context>
uint32_t GetCacheLineSize(const Context *) {
  return 256;
}

}  // namespace Base
}  // namespace Ops
