#pragma once

#include "exe_graph/runtime/infer_datatype_context.h"
#include "exe_graph/runtime/infer_shape_context.h"
#include "exe_graph/runtime/infer_shape_range_context.h"
#include "exe_graph/runtime/op_execute_context.h"
#include "exe_graph/runtime/tiling_context.h"
#include "exe_graph/runtime/tiling_parse_context.h"
#include "graph/ascend_string.h"
#include "opbuild/unique_name.h"

namespace opbuild {
struct Implementation;
}

namespace gert {

enum TilingPlacement { TILING_ON_HOST = 0, TILING_ON_AICPU = 1 };

// A copy or a move registers. In one library the last registration of each member wins.
class OpImplRegisterV2 {
 public:
  using InferShapeKernelFunc = UINT32 (*)(InferShapeContext *);
  using InferShapeRangeKernelFunc = UINT32 (*)(InferShapeRangeContext *);
  using InferDataTypeKernelFunc = UINT32 (*)(InferDataTypeContext *);
  using TilingKernelFunc = UINT32 (*)(TilingContext *);
  using TilingParseFunc = UINT32 (*)(TilingParseContext *);
  using KernelFunc = UINT32 (*)(KernelContext *);
  using GenSimplifiedKeyKernelFunc = UINT32 (*)(TilingContext *, char *);
  using OpExecFunc = UINT32 (*)(OpExecuteContext *);
  using CompileInfoCreatorFunc = void *(*)();
  using CompileInfoDeleterFunc = void (*)(void *);

  explicit OpImplRegisterV2(const char *op_type, const char *file = __builtin_FILE(),
                            int line = __builtin_LINE());
  OpImplRegisterV2(const OpImplRegisterV2 &builder);
  OpImplRegisterV2 &operator=(const OpImplRegisterV2 &) = delete;
  ~OpImplRegisterV2();

  OpImplRegisterV2 &InferShape(InferShapeKernelFunc function);
  OpImplRegisterV2 &InferShapeRange(InferShapeRangeKernelFunc function);
  OpImplRegisterV2 &InferDataType(InferDataTypeKernelFunc function);
  OpImplRegisterV2 &InferOutDataTypeSameWithFirstInput();
  OpImplRegisterV2 &Tiling(TilingKernelFunc function, size_t max_tiling_data_size = 2048);
  OpImplRegisterV2 &GenSimplifiedKey(GenSimplifiedKeyKernelFunc function);
  OpImplRegisterV2 &OpExecuteFunc(OpExecFunc function);

  template <typename T>
  OpImplRegisterV2 &TilingParse(TilingParseFunc function) {
    return TilingParse(
        function, []() -> void * { return new T(); },
        [](void *info) { delete static_cast<T *>(info); });
  }
  template <typename T>
  OpImplRegisterV2 &TilingParse(KernelFunc function) {
    return TilingParse<T>(reinterpret_cast<TilingParseFunc>(function));
  }

  OpImplRegisterV2 &PrivateAttr(const char *name);
  OpImplRegisterV2 &PrivateAttr(const char *name, int64_t value);
  OpImplRegisterV2 &PrivateAttr(const char *name, float value);
  OpImplRegisterV2 &PrivateAttr(const char *name, bool value);
  OpImplRegisterV2 &PrivateAttr(const char *name, const char *value);
  OpImplRegisterV2 &PrivateAttr(const char *name, const std::vector<int64_t> &value);
  OpImplRegisterV2 &PrivateAttr(const char *name, const std::vector<float> &value);

  OpImplRegisterV2 &InputsDataDependency(std::initializer_list<int32_t> inputs);
  OpImplRegisterV2 &TilingInputsDataDependency(std::initializer_list<int32_t> inputs);
  OpImplRegisterV2 &TilingInputsDataDependency(std::initializer_list<int32_t> inputs,
                                               std::initializer_list<TilingPlacement> placements);
  OpImplRegisterV2 &HostInputs(std::initializer_list<int32_t> inputs);
  OpImplRegisterV2 &OutputShapeDependOnCompute(std::initializer_list<int32_t> outputs);

 private:
  OpImplRegisterV2 &TilingParse(TilingParseFunc function, CompileInfoCreatorFunc create,
                                CompileInfoDeleterFunc destroy);

  opbuild::Implementation *pending_;
};

}  // namespace gert

#define IMPL_OP(type) \
  static ::gert::OpImplRegisterV2 VAR_UNUSED OPBUILD_UNIQUE(opbuild_impl_) = \
      ::gert::OpImplRegisterV2(#type)
#define OPBUILD_JOINED(name, library) name##_##library
#define OPBUILD_OF_LIBRARY(name, library) OPBUILD_JOINED(name, library)
// These two define an external variable, so each links once per operator and library.
#define IMPL_OP_INFERSHAPE(type) \
  ::gert::OpImplRegisterV2 OPBUILD_OF_LIBRARY(op_impl_register_infershape_##type, OPBUILD_LIBRARY) = \
      ::gert::OpImplRegisterV2(#type)
#define IMPL_OP_OPTILING(type) \
  ::gert::OpImplRegisterV2 op_impl_register_optiling_##type = ::gert::OpImplRegisterV2(#type)
