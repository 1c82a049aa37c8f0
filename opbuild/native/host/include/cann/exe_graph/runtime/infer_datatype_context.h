#pragma once

#include "exe_graph/runtime/extended_kernel_context.h"

namespace gert {

// An absent tensor has the type DT_UNDEFINED.
class InferDataTypeContext : public ExtendedKernelContext {
 public:
  using ExtendedKernelContext::ExtendedKernelContext;

  ge::DataType GetInputDataType(size_t index) const;
  OPBUILD_BY_PROTOTYPE(ge::DataType, DataType)
  ge::DataType GetOutputDataType(size_t index) const;
  ge::graphStatus SetOutputDataType(size_t index, ge::DataType type);
};

}  // namespace gert
