// Between PyTorch's values and those of the declared rules.
#pragma once

#include <ATen/ATen.h>
#include <ATen/core/ivalue.h>

#include "runtime/attr_values.h"
#include "runtime/stages.h"

namespace opbuild::binding {

using namespace rules;

constexpr std::pair<at::ScalarType, const char *> kDtypes[] = {
    {at::kHalf, "float16"},    {at::kBFloat16, "bfloat16"},      {at::kFloat, "float32"},
    {at::kDouble, "float64"},  {at::kChar, "int8"},              {at::kShort, "int16"},
    {at::kInt, "int32"},       {at::kLong, "int64"},             {at::kByte, "uint8"},
    {at::kUInt16, "uint16"},   {at::kUInt32, "uint32"},          {at::kUInt64, "uint64"},
    {at::kBool, "bool"},       {at::kComplexFloat, "complex64"}, {at::kComplexDouble, "complex128"},
};

inline Value DtypeOf(at::ScalarType type) {
  for (const auto &[each, name] : kDtypes) {
    if (each == type) return Text(name);
  }
  Fail("unsupported-dtype", std::string("the binding does not take ") + c10::toString(type));
}

inline at::ScalarType ScalarTypeOf(const Value &dtype) {
  for (const auto &[each, name] : kDtypes) {
    if (dtype.text() == name) return each;
  }
  Fail("unsupported-dtype", "PyTorch has no dtype " + dtype.text());
}

inline std::vector<at::Tensor> TensorsIn(const c10::IValue &argument) {
  if (argument.isTensor()) return {argument.toTensor()};
  return argument.isNone() ? std::vector<at::Tensor>() : argument.toTensorVector();
}

inline TensorValue Described(const InputDeclaration &input, const at::Tensor &tensor) {
  Dims dims;
  for (const c10::SymInt &size : tensor.sym_sizes()) dims.push_back(size.guard_int(__FILE__, 0));
  TensorValue described;
  described.name = input.name;
  described.shape = described.storage_shape = ShapeValue(input.name, dims);
  described.dtype = DtypeOf(tensor.scalar_type());
  described.format = described.origin_format = Text("ND");
  if (input.read_by == kReadByInference && !tensor.is_meta()) {
    const at::Tensor on_host = tensor.cpu().contiguous();
    described.value = Elements(described, on_host.data_ptr(), on_host.nbytes());
  }
  return described;
}

// Unknown for None.
inline Value AttrOf(const c10::IValue &argument, AttrType type) {
  if (argument.isNone()) return Value();
  if (type == kTypeAttr) return DtypeOf(argument.toScalarType());
  if (argument.isBool()) return Bool(argument.toBool());
  if (argument.isDouble()) return Widen(float(argument.toDouble()));
  if (argument.isString()) return Text(argument.toStringRef());
  if (argument.isInt()) return Int(argument.toInt());
  Values items;
  for (const c10::IValue &item : argument.toListRef()) items.push_back(AttrOf(item, type));
  return ListOf(items);
}

}  // namespace opbuild::binding
