#pragma once

#include "exe_graph/runtime/range.h"
#include "exe_graph/runtime/runtime_attrs.h"

using UINT32 = uint32_t;

namespace fe {
class PlatFormInfos;
}

namespace opbuild {
struct Launch;
}

namespace gert {

class AnchorInstanceInfo {
 public:
  AnchorInstanceInfo(size_t start, size_t count) : start_(start), count_(count) {}
  size_t GetInstanceStart() const { return start_; }
  size_t GetInstanceNum() const { return count_; }

 private:
  size_t start_;
  size_t count_;
};

// An `index` counts the tensors that are present. An `ir_index` is a position in the prototype.
class ComputeNodeInfo {
 public:
  explicit ComputeNodeInfo(opbuild::Launch &launch) : launch_(launch) {}
  ComputeNodeInfo(const ComputeNodeInfo &) = delete;

  const char *GetNodeType() const;
  const char *GetNodeName() const;
  size_t GetIrInputsNum() const;
  size_t GetIrOutputsNum() const;
  size_t GetInputsNum() const;
  size_t GetOutputsNum() const;
  const AnchorInstanceInfo *GetInputInstanceInfo(size_t ir_index) const;
  const AnchorInstanceInfo *GetOutputInstanceInfo(size_t ir_index) const;
  const CompileTimeTensorDesc *GetInputTdInfo(size_t index) const;
  const CompileTimeTensorDesc *GetOutputTdInfo(size_t index) const;
  const RuntimeAttrs *GetAttrs() const;

 private:
  opbuild::Launch &launch_;
};

// Every context is this one pointer, so authors may cast between them as they can in CANN.
class KernelContext {
 public:
  explicit KernelContext(opbuild::Launch &launch) : launch_(&launch) {}

 protected:
  opbuild::Launch *launch_;
};

class ExtendedKernelContext : protected KernelContext {
 public:
  explicit ExtendedKernelContext(opbuild::Launch &launch) : KernelContext(launch) {}

  const ComputeNodeInfo *GetComputeNodeInfo() const;
  const char *GetNodeType() const { return GetComputeNodeInfo()->GetNodeType(); }
  const char *GetNodeName() const { return GetComputeNodeInfo()->GetNodeName(); }
  const RuntimeAttrs *GetAttrs() const { return GetComputeNodeInfo()->GetAttrs(); }
  size_t GetComputeNodeInputNum() const { return GetComputeNodeInfo()->GetInputsNum(); }
  size_t GetComputeNodeOutputNum() const { return GetComputeNodeInfo()->GetOutputsNum(); }
  const AnchorInstanceInfo *GetIrInputInstanceInfo(size_t ir_index) const {
    return GetComputeNodeInfo()->GetInputInstanceInfo(ir_index);
  }
  const AnchorInstanceInfo *GetIrOutputInstanceInfo(size_t ir_index) const {
    return GetComputeNodeInfo()->GetOutputInstanceInfo(ir_index);
  }

  const CompileTimeTensorDesc *GetInputDesc(size_t index) const {
    return GetComputeNodeInfo()->GetInputTdInfo(index);
  }
  const CompileTimeTensorDesc *GetOutputDesc(size_t index) const {
    return GetComputeNodeInfo()->GetOutputTdInfo(index);
  }

// Adds the three accessors that take prototype positions to the one that takes an index.
#define OPBUILD_BY_PROTOTYPE(Result, What) \
  Result GetDynamicInput##What(size_t ir_index, size_t relative_index) const { \
    return GetInput##What(InputIndex(ir_index, relative_index)); \
  } \
  Result GetOptionalInput##What(size_t ir_index) const { \
    return GetDynamicInput##What(ir_index, 0); \
  } \
  Result GetRequiredInput##What(size_t ir_index) const { \
    return GetDynamicInput##What(ir_index, 0); \
  }

  OPBUILD_BY_PROTOTYPE(const CompileTimeTensorDesc *, Desc)

 protected:
  // These give an index that no tensor has, or null, for what is absent.
  size_t InputIndex(size_t ir_index, size_t relative_index) const;
  size_t OutputIndex(size_t ir_index, size_t relative_index) const;
  Tensor *Input(size_t index) const;
  Tensor *Output(size_t index) const;
};

}  // namespace gert
