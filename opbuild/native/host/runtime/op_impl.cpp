// The registry, and the IMPL_OP builder that fills it.
#include "host_runtime.h"

namespace opbuild {

std::map<std::string, Implementation> &Implementations() {
  static std::map<std::string, Implementation> by_type;
  return by_type;
}

Implementation &ImplementationAt(const char *type, const char *file, int line) {
  Implementation &op = Implementations()[type];
  op.type = type;
  op.place = Value::List().Add(file).Add(line);
  return op;
}

namespace {

// An index list is a 64-bit mask, and an index that does not fit drops the rest.
void SetIndexes(Implementation &op, const char *key, std::initializer_list<int32_t> indexes) {
  Value list = Value::List();
  for (int32_t index : indexes) {
    if (index < 0 || index >= 64) break;
    list.Add(index);
  }
  if (!list.items.empty()) op.settings.Set(key, list);
}

void AddPrivateAttr(Implementation &op, const char *name, const char *type, const Value &value) {
  Value attrs = op.settings["private_attrs"].IsNone() ? Value::Map() : op.settings["private_attrs"];
  if (attrs[name].IsNone()) attrs.Set(name, Value::Map().Set("type", type).Set("default", value));
  op.settings.Set("private_attrs", attrs);
}

UINT32 CopyFirstInputType(gert::InferDataTypeContext *context) {
  const ge::DataType type = context->GetInputDataType(0);
  for (size_t i = 0; i < context->GetComputeNodeOutputNum(); ++i)
    context->SetOutputDataType(i, type);
  return type == ge::DT_UNDEFINED ? ge::GRAPH_FAILED : ge::GRAPH_SUCCESS;
}

}  // namespace
}  // namespace opbuild

namespace gert {

using Builder = OpImplRegisterV2;

Builder::OpImplRegisterV2(const char *op_type, const char *file, int line)
    : pending_(new opbuild::Implementation()) {
  pending_->type = op_type;
  pending_->place = opbuild::Value::List().Add(file).Add(line);
}

Builder::OpImplRegisterV2(const Builder &builder) : pending_(new opbuild::Implementation()) {
  const opbuild::Implementation &from = *builder.pending_;
  if (from.type.empty()) return;
  opbuild::Implementation &op = opbuild::Implementations()[from.type];
  op.type = from.type;
  op.place = from.place;
  opbuild::Take(op.infer_shape, from.infer_shape, op, "infer_shape");
  opbuild::Take(op.infer_range, from.infer_range, op, "infer_range");
  opbuild::Take(op.infer_dtype, from.infer_dtype, op, "infer_dtype");
  opbuild::Take(op.tiling, from.tiling, op, "tiling");
  opbuild::Take(op.tiling_parse, from.tiling_parse, op, "tiling_parse");
  opbuild::Take(op.create_compile_info, from.create_compile_info, op, "tiling_parse");
  opbuild::Take(op.destroy_compile_info, from.destroy_compile_info, op, "tiling_parse");
  opbuild::Take(op.simplified_key, from.simplified_key, op, "simplified_key");
  opbuild::Take(op.execute, from.execute, op, "execute");
  for (size_t i = 0; i < from.settings.items.size(); i += 2) {
    op.settings.Set(from.settings.items[i].text.c_str(), from.settings.items[i + 1]);
  }
}

Builder::~OpImplRegisterV2() { delete pending_; }

#define OPBUILD_IMPL_FUNCTION(method, Function, member) \
  Builder &Builder::method(Function function) { \
    pending_->member = function; \
    return *this; \
  }
OPBUILD_IMPL_FUNCTION(InferShape, InferShapeKernelFunc, infer_shape)
OPBUILD_IMPL_FUNCTION(InferShapeRange, InferShapeRangeKernelFunc, infer_range)
OPBUILD_IMPL_FUNCTION(InferDataType, InferDataTypeKernelFunc, infer_dtype)
OPBUILD_IMPL_FUNCTION(GenSimplifiedKey, GenSimplifiedKeyKernelFunc, simplified_key)
OPBUILD_IMPL_FUNCTION(OpExecuteFunc, OpExecFunc, execute)

#define OPBUILD_IMPL_INDEXES(method, key) \
  Builder &Builder::method(std::initializer_list<int32_t> indexes) { \
    opbuild::SetIndexes(*pending_, key, indexes); \
    return *this; \
  }
OPBUILD_IMPL_INDEXES(InputsDataDependency, "infer_values")
OPBUILD_IMPL_INDEXES(TilingInputsDataDependency, "tiling_values")
OPBUILD_IMPL_INDEXES(HostInputs, "host_inputs")
OPBUILD_IMPL_INDEXES(OutputShapeDependOnCompute, "computed_outputs")

#define OPBUILD_PRIVATE_ATTR(Type, type_name) \
  Builder &Builder::PrivateAttr(const char *name, Type value) { \
    opbuild::AddPrivateAttr(*pending_, name, type_name, value); \
    return *this; \
  }
OPBUILD_PRIVATE_ATTR(int64_t, "int")
OPBUILD_PRIVATE_ATTR(float, "float")
OPBUILD_PRIVATE_ATTR(bool, "bool")
OPBUILD_PRIVATE_ATTR(const char *, "string")
OPBUILD_PRIVATE_ATTR(const std::vector<int64_t> &, "list_int")
OPBUILD_PRIVATE_ATTR(const std::vector<float> &, "list_float")

Builder &Builder::PrivateAttr(const char *name) {
  opbuild::AddPrivateAttr(*pending_, name, "", opbuild::Value());
  return *this;
}

Builder &Builder::InferOutDataTypeSameWithFirstInput() {
  return InferDataType(opbuild::CopyFirstInputType);
}

Builder &Builder::Tiling(TilingKernelFunc function, size_t max_tiling_data_size) {
  pending_->tiling = function;
  pending_->settings.Set("max_tiling_bytes", max_tiling_data_size);
  return *this;
}

Builder &Builder::TilingParse(TilingParseFunc function, CompileInfoCreatorFunc create,
                              CompileInfoDeleterFunc destroy) {
  pending_->tiling_parse = function;
  pending_->create_compile_info = create;
  pending_->destroy_compile_info = destroy;
  return *this;
}

Builder &Builder::TilingInputsDataDependency(std::initializer_list<int32_t> inputs,
                                             std::initializer_list<TilingPlacement> placements) {
  opbuild::Value names = opbuild::Value::List();
  for (TilingPlacement placement : placements)
    names.Add(placement == TILING_ON_HOST ? "host" : "aicpu");
  pending_->settings.Set("placements", names);
  return TilingInputsDataDependency(inputs);
}

}  // namespace gert
