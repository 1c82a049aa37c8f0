#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"
#include "exe_graph/runtime/stride.h"
#include "exe_graph/runtime/tiling_data.h"

namespace gert {

class TilingContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  const StorageShape *GetInputShape(size_t index) const;
  const Tensor *GetInputTensor(size_t index) const;
  OPBUILD_BY_PROTOTYPE(const StorageShape *, Shape)
  OPBUILD_BY_PROTOTYPE(const Tensor *, Tensor)
  const StorageShape *GetOutputShape(size_t index) const;

  // Here no tensor is a strided view.
  bool InputIsView(size_t) const { return false; }
  bool RequiredInputIsView(size_t) const { return false; }
  bool OptionalInputIsView(size_t) const { return false; }
  const Stride *GetInputStride(size_t) const { return nullptr; }
  const Stride *GetRequiredInputStride(size_t) const { return nullptr; }
  const Stride *GetOptionalInputStride(size_t) const { return nullptr; }

  const void *GetCompileInfo() const;
  template <typename T>
  const T *GetCompileInfo() const {
    return static_cast<const T *>(GetCompileInfo());
  }
  fe::PlatFormInfos *GetPlatformInfo() const;
  int32_t GetDeterministic() const;

  TilingData *GetRawTilingData();
  // Null if a T does not fit.
  template <typename T>
  T *GetTilingData() {
    return static_cast<T *>(ClaimTilingData(sizeof(T)));
  }
  size_t *GetWorkspaceSizes(size_t count);
  size_t GetWorkspaceNum() const;

  ge::graphStatus SetTilingKey(uint64_t key);
  uint64_t GetTilingKey() const;
  ge::graphStatus SetBlockDim(uint32_t block_dim);
  uint32_t GetBlockDim() const;
  ge::graphStatus SetNeedAtomic(bool needed);
  bool NeedAtomic() const;
  ge::graphStatus SetScheduleMode(uint32_t mode);
  uint32_t GetScheduleMode() const;
  ge::graphStatus SetTilingCond(int32_t condition);
  int32_t GetTilingCond() const;
  ge::graphStatus SetLocalMemorySize(uint32_t bytes);
  uint32_t GetLocalMemorySize() const;
  // Later releases call the block dim so.
  ge::graphStatus SetSimdNumBlocks(uint32_t count) { return SetBlockDim(count); }
  uint32_t GetSimdNumBlocks() const { return GetBlockDim(); }

 private:
  void *ClaimTilingData(size_t bytes);
};

}  // namespace gert
