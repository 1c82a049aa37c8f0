#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {

class TilingParseContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  const char *GetCompiledJson() const;
  template <typename T>
  T *GetCompiledInfo() {
    return static_cast<T *>(CompileInfo());
  }
  fe::PlatFormInfos *GetPlatformInfo() const;

 private:
  void *CompileInfo() const;
};

}  // namespace gert
