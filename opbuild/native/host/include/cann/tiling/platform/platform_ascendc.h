#pragma once

// The vendor's header brings this in.
#include <mutex>

#include "opbuild/platform_infos.h"
#include "platform/soc_spec.h"

namespace platform_ascendc {

enum class CoreMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, FB, BT, RESERVED };

// The members that the project's release has added. No simulated chip answers with them.
#ifndef OPBUILD_LATER_SOC_VERSIONS
#define OPBUILD_LATER_SOC_VERSIONS
#endif

enum class SocVersion {
  ASCEND910,
  ASCEND910B,
  ASCEND310P,
  ASCEND310B,
  OPBUILD_LATER_SOC_VERSIONS
  RESERVED_VERSION = 99999
};

class PlatformAscendC {
 public:
  explicit PlatformAscendC(fe::PlatFormInfos *infos) : infos_(infos) {}

  uint32_t GetCoreNum() const;
  uint32_t GetCoreNumAic() const;
  uint32_t GetCoreNumAiv() const;
  uint32_t GetCoreNumVector() const;
  uint32_t CalcTschBlockDim(uint32_t slices, uint32_t cube_cores, uint32_t vector_cores) const;
  uint32_t GetLibApiWorkSpaceSize() const;
  uint32_t GetResCubeGroupWorkSpaceSize() const;
  uint32_t GetResGroupBarrierWorkSpaceSize() const;
  void GetCoreMemSize(const CoreMemType &memory, uint64_t &bytes) const;
  void GetCoreMemBw(const CoreMemType &memory, uint64_t &bandwidth) const;
  SocVersion GetSocVersion() const;
#ifndef OPBUILD_NO_NPU_ARCH
  NpuArch GetCurNpuArch() const;
#endif

 private:
  fe::PlatFormInfos *infos_;
};

class PlatformAscendCManager {
 public:
  // The chip that tiling is running for.
  static PlatformAscendC *GetInstance(const char *soc_version = nullptr);
};

}  // namespace platform_ascendc
