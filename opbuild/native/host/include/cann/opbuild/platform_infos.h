#pragma once

#include <map>
#include <string>

#include "opbuild/value.h"

namespace fe {

enum class LocalMemType { L0_A, L0_B, L0_C, L1, L2, UB, HBM, RESERVED };

// Asking for a figure that opbuild's chip table lacks makes the call unsupported.
class PlatFormInfos {
 public:
  bool GetPlatformRes(const std::string &label, const std::string &key, std::string &value) const;
  bool GetPlatformRes(const std::string &label, std::map<std::string, std::string> &values) const;
  bool GetPlatformResWithLock(const std::string &label, const std::string &key,
                              std::string &value) {
    return GetPlatformRes(label, key, value);
  }
  bool GetPlatformResWithLock(const std::string &label,
                              std::map<std::string, std::string> &values) {
    return GetPlatformRes(label, values);
  }
  uint32_t GetCoreNum() const;
  uint32_t GetCoreNumWithLock() const { return GetCoreNum(); }
  uint32_t GetCoreNumByType(const std::string &core_type) const;
  void SetCoreNum(const uint32_t &count) { core_count_ = count; }
  void SetCoreNumByCoreType(const std::string &core_type) {
    SetCoreNum(GetCoreNumByType(core_type));
  }
  void GetLocalMemSize(const LocalMemType &memory, uint64_t &bytes) const;
  void GetLocalMemBw(const LocalMemType &memory, uint64_t &bandwidth) const;

 private:
  uint32_t core_count_ = 0;
};

}  // namespace fe
