#pragma once

#include "op_common/log/log.h"

namespace opbuild {

// False if the tensor is absent, is not constant, or does not hold 32 or 64 bit integers.
inline bool ReadIntegers(const gert::Tensor *tensor, std::vector<int64_t> &values) {
  if (tensor == nullptr || tensor->GetAddr() == nullptr) return false;
  for (int64_t i = 0; i < tensor->GetShapeSize(); ++i) {
    switch (tensor->GetDataType()) {
      case ge::DT_INT32: values.push_back(tensor->GetData<int32_t>()[i]); break;
      case ge::DT_UINT32: values.push_back(tensor->GetData<uint32_t>()[i]); break;
      case ge::DT_INT64:
      case ge::DT_UINT64: values.push_back(tensor->GetData<int64_t>()[i]); break;
      default: return false;
    }
  }
  return true;
}

}  // namespace opbuild

namespace Ops {
namespace Base {

template <typename Element>
bool GetValueToShape(const gert::Tensor *tensor, gert::Shape &shape) {
  const Element *values = tensor->GetData<Element>();
  if (values == nullptr) return false;
  shape.SetScalar();
  for (int64_t i = 0; i < tensor->GetShapeSize(); ++i) shape.AppendDim(values[i]);
  return true;
}

template <typename Context, typename T>
bool GetConstInt(const Context *context, int64_t index, T &value) {
  std::vector<int64_t> values;
  if (!opbuild::ReadIntegers(context->GetInputTensor(index), values) || values.empty())
    return false;
  value = static_cast<T>(values[0]);
  return true;
}

template <typename Context>
bool GetConstIntToShape(const Context *context, int64_t index, gert::Shape &shape) {
  std::vector<int64_t> values;
  if (!opbuild::ReadIntegers(context->GetInputTensor(index), values)) return false;
  shape.SetScalar();
  for (int64_t value : values) shape.AppendDim(value);
  return true;
}

}  // namespace Base
}  // namespace Ops
