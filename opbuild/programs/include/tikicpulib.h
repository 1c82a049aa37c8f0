// The vendor's CPU debugging, in which global memory is the host's and a launch waits for its end.
#pragma once

#include "acl/acl.h"

enum class KernelMode { MIX_MODE, AIC_MODE, AIV_MODE, MIX_AIC_1_1 };

namespace opbuild {

void *AllocateShared(size_t bytes);
void FreeShared(void *address);
void SetTilingKey(uint64_t key);

}  // namespace opbuild

namespace AscendC {

inline void *GmAlloc(size_t bytes) { return opbuild::AllocateShared(bytes); }
inline void GmFree(void *address) { opbuild::FreeShared(address); }
// The kernel's own task type decides.
inline void SetKernelMode(KernelMode) {}

}  // namespace AscendC

#define ICPU_SET_TILING_KEY(key) ::opbuild::SetTilingKey(key)
#define ICPU_RUN_KF(kernel, blocks, ...) \
  ::opbuild::Launcher(OPBUILD_CALL_OF(kernel), blocks, ::opbuild::OnCpu())(__VA_ARGS__)
