#include "declaration.h"

namespace opbuild {
namespace rules {
namespace {

template <class Tensor>
Tensor &AddTensor(std::vector<Tensor> &tensors, const char *name, TensorKind kind, const char *at) {
  tensors.push_back(Tensor());
  tensors.back().name = name;
  tensors.back().cann_name = name;
  tensors.back().kind = kind;
  tensors.back().location = at;
  return tensors.back();
}

Value PortValue(const TensorDeclaration &declared, const std::vector<TensorValue> &tensors) {
  if (declared.kind == kDynamic) {
    Values values;
    for (const TensorValue &tensor : tensors) values.push_back(TensorOf(tensor));
    return ListOf(std::move(values));
  }
  if (!tensors.empty()) return TensorOf(tensors[0]);
  TensorValue absent;
  absent.name = declared.name;
  absent.present = false;
  return TensorOf(absent);
}

bool IsAllowed(const Value &value, const Value &allowed) {
  if (value.kind == Value::kList) {
    for (const Value &item : value.items()) {
      if (!IsAllowed(item, allowed)) return false;
    }
    return true;
  }
  for (const Value &choice : allowed.items()) {
    if (Same(value, choice).is(true)) return true;
  }
  return false;
}

Value Lookup(const Names &names, const char *name, const char *before, const char *after) {
  const Value *value = names.Find(name);
  if (value == nullptr) Fail("absent", before + std::string(name) + after);
  return *value;
}

const Term *FindLet(const std::vector<Binding> &lets, const char *name) {
  for (const Binding &let : lets) {
    if (std::strcmp(let.name, name) == 0) return &let.term;
  }
  return nullptr;
}

}  // namespace

Declaration::Declaration(const char *op_type, const char *op_location, void (*fill)(Declaration &))
    : type(op_type), location(op_location), marks(), simplified_key(), needs_soc(false) {
  fill(*this);
}

Declaration::~Declaration() = default;

InputDeclaration &Declaration::AddInput(const char *name, TensorKind kind, const char *at) {
  return AddTensor(inputs, name, kind, at);
}

OutputDeclaration &Declaration::AddOutput(const char *name, TensorKind kind, const char *at) {
  return AddTensor(outputs, name, kind, at);
}

AttrDeclaration &Declaration::AddAttr(const char *name, AttrType kind, size_t index,
                                      const char *at) {
  attrs.push_back(AttrDeclaration{name, kind, at, false, index, Value(), Value(), "", kind});
  return attrs.back();
}

KernelDeclaration &Declaration::AddKernel(const char *id, size_t tiling_bytes, const char *at) {
  kernels.push_back(KernelDeclaration());
  kernels.back().id = id;
  kernels.back().tiling_bytes = tiling_bytes;
  kernels.back().location = at;
  return kernels.back();
}

void Declaration::AddSoc(const char *name, std::initializer_list<size_t> positions) {
  socs.emplace_back(name, std::vector<size_t>(positions));
}

void Declaration::AddDtypes(std::initializer_list<const char *> row) {
  dtype_rows.emplace_back(row);
}

const Value *Names::Find(const char *name) const {
  for (const auto &entry : entries_) {
    if (std::strcmp(entry.first, name) == 0) return &entry.second;
  }
  return nullptr;
}

void Names::Set(const char *name, const Value &value) {
  if (const Value *earlier = Find(name)) {
    *const_cast<Value *>(earlier) = value;
  } else {
    entries_.emplace_back(name, value);
  }
}

Scope::Scope(const Declaration &declared, const Node &given)
    : op(declared), node(given), soc(given.soc), kernel_(nullptr) {
  for (size_t i = 0; i < op.inputs.size(); ++i) {
    const InputDeclaration &input = op.inputs[i];
    if (input.kind == kRequired && node.inputs[i].empty()) {
      Fail("missing-input", "input " + std::string(input.name) + " is required", input.location);
    }
    inputs_.Set(input.name, PortValue(input, node.inputs[i]));
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    outputs_.Set(op.outputs[i].name, PortValue(op.outputs[i], node.outputs[i]));
  }
  for (size_t i = 0; i < op.attrs.size(); ++i) {
    const AttrDeclaration &attr = op.attrs[i];
    const Value &value = node.attrs[i].known() ? node.attrs[i] : attr.default_value;
    const auto refuse = [&attr](const char *code, const std::string &problem) {
      Fail(code, "attribute " + std::string(attr.name) + problem, attr.location);
    };
    if (!value.known()) {
      if (attr.required) refuse("missing-attr", " is required");
      continue;
    }
    const bool is_free = !attr.allowed.known() || Same(value, attr.default_value).is(true);
    if (!is_free && !IsAllowed(value, attr.allowed)) {
      refuse("bad-attr", " must be one of " + std::string(attr.allowed_text));
    }
    attrs.Set(attr.name, value);
  }
}

Value Scope::Input(const char *name) const { return Lookup(inputs_, name, "", " is absent"); }
Value Scope::Output(const char *name) const { return Lookup(outputs_, name, "", " is absent"); }
Value Scope::Attr(const char *name) const {
  return Lookup(attrs, name, "attribute ", " is not set");
}
Value Scope::HasAttr(const char *name) const { return Bool(attrs.Find(name) != nullptr); }
Value Scope::Marks() const { return ListOf(node.marks); }

Value Scope::Dim(const char *name) const {
  return Lookup(dims, name, "", " is bound only by absent inputs");
}

Value Scope::CompileInfo(const char *name) const {
  return Lookup(compile_info, name, "the kernel's compile info has no ", "");
}

Value Scope::Let(const char *name) {
  if (const Value *value = let_values_.Find(name)) return *value;
  const Term *own = kernel_ ? FindLet(kernel_->lets, name) : nullptr;
  const Term &term = own ? *own : *FindLet(op.lets, name);
  for (const auto &failed : let_faults_) {
    if (failed.first == &term) throw failed.second;
  }
  try {
    const Value value = Located(term.location, [&] { return term.evaluate(*this); });
    let_values_.Set(name, value);
    return value;
  } catch (const Fault &fault) {
    // Both branches of many conditions may meet it.
    let_faults_.emplace_back(&term, fault);
    throw;
  }
}

Value Scope::Evaluate(const Term &term) {
  ResetSteps();
  return Located(term.location, [&] { return term.evaluate(*this); });
}

Value Scope::Known(const Term &term) {
  const Value value = Evaluate(term);
  if (!value.known() || (value.kind == Value::kList && !AllKnown(value.items()))) {
    Fail("not-known",
         std::string(term.text) + " depends on a dimension or a value that is not known",
         term.location);
  }
  return value;
}

void Scope::Enter(const KernelDeclaration &kernel) {
  kernel_ = &kernel;
  let_values_ = Names();
  let_faults_.clear();
  compile_info = Names();
}

}  // namespace rules
}  // namespace opbuild
