// Answers platform queries from the figures that opbuild/native/host/platform.py sends.
#include "host_runtime.h"

namespace {

uint64_t Figure(const char *name) {
  const opbuild::Value &figure = opbuild::CurrentCall().platform["figures"][name];
  if (figure.IsNone()) opbuild::Unsupported((std::string("the chip's ") + name).c_str());
  return figure.integer;
}

}  // namespace

namespace fe {

bool PlatFormInfos::GetPlatformRes(const std::string &label, const std::string &key,
                                   std::string &value) const {
  const opbuild::Value &found =
      opbuild::CurrentCall().platform["sections"][label.c_str()][key.c_str()];
  if (found.IsNone()) {
    opbuild::Unsupported(("the platform setting " + label + "." + key).c_str());
    return false;
  }
  value = found.text;
  return true;
}

bool PlatFormInfos::GetPlatformRes(const std::string &label,
                                   std::map<std::string, std::string> &) const {
  opbuild::Unsupported(("the whole platform section " + label).c_str());
  return false;
}

uint32_t PlatFormInfos::GetCoreNum() const {
  return core_count_ != 0 ? core_count_ : Figure("core count");
}

uint32_t PlatFormInfos::GetCoreNumByType(const std::string &core_type) const {
  return Figure((core_type + " count").c_str());
}

void PlatFormInfos::GetLocalMemSize(const LocalMemType &memory, uint64_t &bytes) const {
  const char *const names[] = {"L0A size", "L0B size", "L0C size", "L1 size",
                               "L2 size",  "UB size",  "HBM size"};
  bytes =
      Figure(memory < LocalMemType::RESERVED ? names[static_cast<int>(memory)] : "FB or BT size");
}

void PlatFormInfos::GetLocalMemBw(const LocalMemType &, uint64_t &bandwidth) const {
  bandwidth = Figure("memory bandwidth");
}

}  // namespace fe

namespace platform_ascendc {

uint32_t PlatformAscendC::GetCoreNum() const { return infos_->GetCoreNum(); }
uint32_t PlatformAscendC::GetCoreNumAic() const { return Figure("AiCore count"); }
uint32_t PlatformAscendC::GetCoreNumAiv() const { return Figure("core count"); }
uint32_t PlatformAscendC::GetCoreNumVector() const { return Figure("extra vector core count"); }
uint32_t PlatformAscendC::GetLibApiWorkSpaceSize() const {
  return Figure("library workspace size");
}
uint32_t PlatformAscendC::GetResCubeGroupWorkSpaceSize() const {
  return Figure("group workspace size");
}
uint32_t PlatformAscendC::GetResGroupBarrierWorkSpaceSize() const {
  return Figure("group workspace size");
}
SocVersion PlatformAscendC::GetSocVersion() const { return SocVersion(Figure("SocVersion")); }
NpuArch PlatformAscendC::GetCurNpuArch() const { return NpuArch(Figure("NpuArch")); }

uint32_t PlatformAscendC::CalcTschBlockDim(uint32_t slices, uint32_t cube_cores,
                                           uint32_t vector_cores) const {
  if (cube_cores == 0 || vector_cores < cube_cores) return slices;
  const uint32_t vectors_per_cube = vector_cores / cube_cores;
  const uint32_t groups = (slices + vectors_per_cube - 1) / vectors_per_cube;
  return vectors_per_cube == 2 && groups > cube_cores ? 0 : groups;
}

void PlatformAscendC::GetCoreMemSize(const CoreMemType &memory, uint64_t &bytes) const {
  infos_->GetLocalMemSize(static_cast<fe::LocalMemType>(memory), bytes);
  if (memory == CoreMemType::UB || memory == CoreMemType::L1)
    bytes -= Figure("reserved local size");
}

void PlatformAscendC::GetCoreMemBw(const CoreMemType &memory, uint64_t &bandwidth) const {
  infos_->GetLocalMemBw(static_cast<fe::LocalMemType>(memory), bandwidth);
}

PlatformAscendC *PlatformAscendCManager::GetInstance(const char *) {
  static fe::PlatFormInfos infos;
  static PlatformAscendC platform(&infos);
  return &platform;
}

}  // namespace platform_ascendc
