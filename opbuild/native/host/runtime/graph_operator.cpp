// ge::Operator and its factory.
#include "host_runtime.h"

namespace ge {
namespace {

using opbuild::Value;
using Slot = opbuild::Node::Slot;

Slot *Find(std::vector<Slot> &slots, const std::string &name) {
  for (Slot &slot : slots) {
    if (slot.name == name) return &slot;
  }
  return nullptr;
}

Slot *At(std::vector<Slot> &slots, size_t index) {
  return index < slots.size() ? &slots[index] : nullptr;
}
std::string Numbered(opbuild::Name name, uint32_t index) {
  return name.text + std::to_string(index);
}

bool IsPresent(const Slot *slot) {
  return slot != nullptr &&
         (slot->desc.GetDataType() != DT_UNDEFINED || slot->desc.GetFormat() != FORMAT_RESERVED);
}

// Shapes are shared between copies, and the node's own must not change behind its back.
TensorDesc Detached(TensorDesc desc) {
  desc.SetShape(Shape(desc.GetShape().GetDims()));
  desc.SetOriginShape(Shape(desc.GetOriginShape().GetDims()));
  return desc;
}

TensorDesc DescOf(const Slot *slot) {
  return slot == nullptr ? TensorDesc() : Detached(slot->desc);
}

graphStatus Update(Slot *slot, const TensorDesc &desc) {
  if (slot == nullptr) return GRAPH_FAILED;
  slot->desc = Detached(desc);
  return GRAPH_SUCCESS;
}

int32_t CountDynamic(const std::vector<Slot> &slots, const char *port) {
  int32_t count = 0;
  for (const Slot &slot : slots) count += slot.port == port && slot.name != port;
  return count;
}

Tensor ToTensor(const TensorDesc &desc, const Value &bytes) {
  return Tensor(desc, reinterpret_cast<const uint8_t *>(bytes.text.data()), bytes.text.size());
}

void Read(const Value &from, float &to) { to = from.real; }
void Read(const Value &from, std::string &to) { to = from.text; }
void Read(const Value &from, AscendString &to) { to = from.text.c_str(); }
void Read(const Value &from, Tensor &to) {
  to = ToTensor(opbuild::ToTensorDesc(from), from["value"]);
}

template <typename Integer>
void Read(const Value &from, Integer &to) {
  to = static_cast<Integer>(from.integer);
}

template <typename T>
void Read(const Value &from, std::vector<T> &to) {
  to.clear();
  for (const Value &item : from.items) {
    T value;
    Read(item, value);
    to.push_back(value);
  }
}

Value Written(const AscendString &text) { return text.GetString(); }

Value Written(const Tensor &tensor) {
  const Value bytes = Value::Bytes(tensor.GetData(), tensor.GetSize());
  return opbuild::FromTensorDesc(tensor.GetTensorDesc()).Set("value", bytes);
}

template <typename T>
Value Written(const T &value) {
  return value;
}

template <typename T>
Value Written(const std::vector<T> &values) {
  Value list = Value::List();
  for (const T &value : values) list.Add(Written(value));
  return list;
}

void RegisterFunction(const char *part, const char *type, const InferShapeFunc &function,
                      const char *file, int line) {
  opbuild::Implementation &op = opbuild::ImplementationAt(type, file, line);
  if (op.graph_functions.count(part) != 0) return;
  op.graph_functions[part] = function;
  op.Note(part);
}

}  // namespace

Operator::Operator() : Operator("", "") {}
Operator::Operator(Name type) : Operator(type, type) {}
Operator::Operator(const Operator &) = default;
Operator &Operator::operator=(const Operator &) = default;
Operator::~Operator() = default;

Operator::Operator(Name name, Name type) : node_(new opbuild::Node()) {
  node_->name = name.text;
  node_->type = type.text;
}

bool Operator::IsEmpty() const { return node_->type.empty(); }
std::string Operator::GetName() const { return node_->name; }
std::string Operator::GetOpType() const { return node_->type; }

graphStatus Operator::GetName(AscendString &name) const {
  name = node_->name.c_str();
  return GRAPH_SUCCESS;
}

graphStatus Operator::GetOpType(AscendString &type) const {
  type = node_->type.c_str();
  return GRAPH_SUCCESS;
}

size_t Operator::GetInputsSize() const {
  size_t count = 0;
  for (const Slot &slot : node_->inputs) count += IsPresent(&slot);
  return count;
}

size_t Operator::GetOutputsSize() const { return node_->outputs.size(); }
TensorDesc Operator::GetInputDesc(uint32_t index) const { return DescOf(At(node_->inputs, index)); }
TensorDesc Operator::GetOutputDesc(uint32_t index) const {
  return DescOf(At(node_->outputs, index));
}
TensorDesc Operator::GetInputDesc(const std::string &name) const {
  return DescOf(Find(node_->inputs, name));
}
TensorDesc Operator::GetOutputDesc(const std::string &name) const {
  return DescOf(Find(node_->outputs, name));
}
TensorDesc Operator::GetInputDescByName(const char *name) const { return GetInputDesc(name); }
TensorDesc Operator::GetOutputDescByName(const char *name) const { return GetOutputDesc(name); }
int32_t Operator::GetDynamicInputNum(Name name) const {
  return CountDynamic(node_->inputs, name.text);
}
int32_t Operator::GetDynamicOutputNum(Name name) const {
  return CountDynamic(node_->outputs, name.text);
}

graphStatus Operator::TryGetInputDesc(Name name, TensorDesc &desc) const {
  const Slot *slot = Find(node_->inputs, name.text);
  if (!IsPresent(slot)) return GRAPH_FAILED;
  desc = DescOf(slot);
  return GRAPH_SUCCESS;
}

graphStatus Operator::GetInputConstData(Name name, Tensor &data) const {
  const Slot *slot = Find(node_->inputs, name.text);
  if (slot == nullptr || slot->value.IsNone()) return GRAPH_FAILED;
  data = ToTensor(DescOf(slot), slot->value);
  return GRAPH_SUCCESS;
}

graphStatus Operator::UpdateInputDesc(uint32_t index, const TensorDesc &desc) {
  return Update(At(node_->inputs, index), desc);
}

graphStatus Operator::UpdateInputDesc(Name name, const TensorDesc &desc) {
  return Update(Find(node_->inputs, name.text), desc);
}

graphStatus Operator::UpdateOutputDesc(uint32_t index, const TensorDesc &desc) {
  return Update(At(node_->outputs, index), desc);
}

graphStatus Operator::UpdateOutputDesc(Name name, const TensorDesc &desc) {
  return Update(Find(node_->outputs, name.text), desc);
}

TensorDesc Operator::GetDynamicInputDesc(Name name, uint32_t index) const {
  return GetInputDesc(Numbered(name, index));
}

TensorDesc Operator::GetDynamicOutputDesc(Name name, uint32_t index) const {
  return GetOutputDesc(Numbered(name, index));
}

graphStatus Operator::UpdateDynamicInputDesc(Name name, uint32_t index, const TensorDesc &desc) {
  return UpdateInputDesc(Numbered(name, index), desc);
}

graphStatus Operator::UpdateDynamicOutputDesc(Name name, uint32_t index, const TensorDesc &desc) {
  return UpdateOutputDesc(Numbered(name, index), desc);
}

void Operator::SetInferenceContext(const InferenceContextPtr &context) { node_->context = context; }
InferenceContextPtr Operator::GetInferenceContext() const { return node_->context; }

#define OPBUILD_DEFINE_ATTR(Type, kind) \
  graphStatus Operator::GetAttr(Name name, Type &value) const { \
    const Value &attr = node_->attrs[name.text]; \
    if (attr["type"].text != kind) return GRAPH_FAILED; \
    Read(attr["value"], value); \
    return GRAPH_SUCCESS; \
  } \
  Operator &Operator::SetAttr(Name name, const Type &value) { \
    node_->attrs.Set(name.text, Value::Map().Set("type", kind).Set("value", Written(value))); \
    return *this; \
  }
OPBUILD_ATTR_TYPES(OPBUILD_DEFINE_ATTR)

Operator &Operator::SetAttr(Name name, const char *value) {
  return SetAttr(name, std::string(value));
}

Operator &Operator::SetAttr(Name name, std::initializer_list<int64_t> &&value) {
  return SetAttr(name, std::vector<int64_t>(value));
}

void Operator::DeclarePort(bool is_input, const char *name, const char *kind, const char *types) {
  node_->declared_ports.Add(Value::Map()
                                .Set("is_input", is_input)
                                .Set("name", name)
                                .Set("kind", kind)
                                .Set("types", types));
  if (strcmp(kind, "dynamic") == 0) return;
  const TensorDesc absent(Shape(), FORMAT_RESERVED, DT_UNDEFINED);
  const bool is_optional = strcmp(kind, "optional") == 0;
  (is_input ? node_->inputs : node_->outputs)
      .push_back({name, name, is_optional ? absent : TensorDesc(), {}});
}

void Operator::DeclareAttr(const char *name, const char *type, bool is_required) {
  node_->declared_attrs.Add(
      Value::Map().Set("name", name).Set("type", type).Set("required", is_required));
}

bool OperatorFactory::IsExistOp(opbuild::Name type) {
  const auto found = opbuild::Implementations().find(type.text);
  return found != opbuild::Implementations().end() && found->second.creator;
}

Operator OperatorFactory::CreateOperator(opbuild::Name name, opbuild::Name type) {
  return IsExistOp(type) ? opbuild::Implementations()[type.text].creator(name.text) : Operator();
}

graphStatus OperatorFactory::GetOpsTypeList(std::vector<std::string> &types) {
  types.clear();
  for (const auto &op : opbuild::Implementations()) {
    if (op.second.creator) types.push_back(op.first);
  }
  return types.empty() ? GRAPH_FAILED : GRAPH_SUCCESS;
}

graphStatus OperatorFactory::GetOpsTypeList(std::vector<AscendString> &types) {
  std::vector<std::string> names;
  const graphStatus status = GetOpsTypeList(names);
  for (const std::string &name : names) types.push_back(name.c_str());
  return status;
}

OperatorCreatorRegister::OperatorCreatorRegister(opbuild::Name type, const OpCreatorV2 &creator,
                                                 const char *file, int line) {
  opbuild::Implementation &op = opbuild::ImplementationAt(type.text, file, line);
  if (op.creator) return;
  op.creator = creator;
  op.Note("proto");
}

InferShapeFuncRegister::InferShapeFuncRegister(opbuild::Name type, const InferShapeFunc &function,
                                               const char *file, int line) {
  RegisterFunction("infer_graph", type.text, function, file, line);
}

InferFormatFuncRegister::InferFormatFuncRegister(opbuild::Name type,
                                                 const InferFormatFunc &function, const char *file,
                                                 int line) {
  RegisterFunction("infer_format", type.text, function, file, line);
}

VerifyFuncRegister::VerifyFuncRegister(opbuild::Name type, const VerifyFunc &function,
                                       const char *file, int line) {
  RegisterFunction("verify", type.text, function, file, line);
}

// As CANN's does, this takes only a dim above 1 to broadcast over a 1.
graphStatus BroadCastInfer(const function<vector<int64_t>()> &get_first,
                           const function<vector<int64_t>()> &get_second,
                           const function<void(const vector<int64_t> &)> &set_output) {
  vector<int64_t> longer = get_first();
  vector<int64_t> shorter = get_second();
  if (longer.size() < shorter.size()) longer.swap(shorter);
  const size_t skipped = longer.size() - shorter.size();
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t &dim = longer[skipped + i];
    if (dim != shorter[i] && std::min(dim, shorter[i]) != 1) return GRAPH_FAILED;
    dim = std::max(dim, shorter[i]);
  }
  set_output(longer);
  return GRAPH_SUCCESS;
}

}  // namespace ge

ge::graphStatus opbuild::InferElementwise(ge::Operator &op, const char *input, const char *output) {
  const ge::TensorDesc source = op.GetInputDescByName(input);
  ge::TensorDesc result = op.GetOutputDescByName(output);
  result.SetShape(source.GetShape());
  result.SetOriginShape(source.GetShape());
  result.SetDataType(source.GetDataType());
  std::vector<std::pair<int64_t, int64_t>> range;
  source.GetShapeRange(range);
  result.SetShapeRange(range);
  return op.UpdateOutputDesc(output, result);
}
