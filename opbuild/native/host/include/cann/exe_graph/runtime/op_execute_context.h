#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {

using rtStream = void *;

// Every tensor is in host memory here, and there is no stream.
class OpExecuteContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  const Tensor *GetInputTensor(size_t index) const { return Input(index); }
  OPBUILD_BY_PROTOTYPE(const Tensor *, Tensor)
  const Tensor *GetOutputTensor(size_t index) const { return Output(index); }
  const Tensor *GetDynamicOutputTensor(size_t ir_index, size_t relative_index) const {
    return Output(OutputIndex(ir_index, relative_index));
  }
  const Tensor *GetRequiredOutputTensor(size_t ir_index) const {
    return GetDynamicOutputTensor(ir_index, 0);
  }
  rtStream GetStream() const;
  void *MallocWorkspace(size_t bytes);
  // Workspaces last until the call ends.
  void FreeWorkspace() {}
  bool GetDeterministic() const { return false; }
};

}  // namespace gert
