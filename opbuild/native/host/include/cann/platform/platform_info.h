#pragma once

#include "platform/platform_infos_def.h"

namespace fe {

// Only the names of the chip are modelled.
struct StrInfo {
  std::string aic_version, short_soc_version;
};
struct PlatformInfo {
  StrInfo str_info;
};
struct OptionalInfo {
  std::string soc_version;
};

class PlatformInfoManager {
 public:
  static PlatformInfoManager &Instance() {
    static PlatformInfoManager manager;
    return manager;
  }
  uint32_t GetPlatformInfoWithOutSocVersion(PlatformInfo &info, OptionalInfo &optional) {
    const PlatFormInfos chip;
    const bool is_known =
        chip.GetPlatformRes("version", "Short_SoC_version", info.str_info.short_soc_version) &&
        chip.GetPlatformRes("version", "AIC_version", info.str_info.aic_version) &&
        chip.GetPlatformRes("version", "SoC_version", optional.soc_version);
    return is_known ? 0 : UINT32_MAX;
  }
};

}  // namespace fe
