// Reads the attributes of a ge::Operator.
#ifndef OPBUILD_RUNTIME_OPERATOR_ATTRS_H
#define OPBUILD_RUNTIME_OPERATOR_ATTRS_H

#include "attr_values.h"
#include "declaration.h"
#include "graph/operator.h"

namespace opbuild {
namespace rules {

template <class Held>
Value ReadAs(const ge::Operator &op, const char *name) {
  Held held = Held();
  return op.GetAttr(name, held) == ge::GRAPH_SUCCESS ? AttrValueOf(held) : Value();
}

// Expressions cannot read tensors, so only whether the attribute is set matters.
template <class Held>
Value ReadPresence(const ge::Operator &op, const char *name) {
  Held held;
  return op.GetAttr(name, held) == ge::GRAPH_SUCCESS ? Bool(true) : Value();
}

inline Value ReadHeld(const ge::Operator &op, const char *name, AttrType type) {
  switch (type) {
    case kIntAttr: return ReadAs<int64_t>(op, name);
    case kFloatAttr: return ReadAs<float>(op, name);
    case kBoolAttr: return ReadAs<bool>(op, name);
    case kStringAttr: return ReadAs<ge::AscendString>(op, name);
    case kTypeAttr: return ReadAs<ge::DataType>(op, name);
    case kTensorAttr: return ReadPresence<ge::Tensor>(op, name);
    case kListIntAttr: return ReadAs<std::vector<int64_t>>(op, name);
    case kListFloatAttr: return ReadAs<std::vector<float>>(op, name);
    case kListBoolAttr: return ReadAs<std::vector<bool>>(op, name);
    case kListStringAttr: return ReadAs<std::vector<ge::AscendString>>(op, name);
    case kListTypeAttr: return ReadAs<std::vector<ge::DataType>>(op, name);
    case kListTensorAttr: return ReadPresence<std::vector<ge::Tensor>>(op, name);
    case kListListIntAttr: return ReadAs<std::vector<std::vector<int64_t>>>(op, name);
  }
  return Value();
}

inline Value ReadAttr(const ge::Operator &op, const AttrDeclaration &attr) {
  const Value held = ReadHeld(op, attr.name, attr.held_type);
  if (attr.held_type == attr.type) return held;
  // The graph engine would not see it, and would compile the kernel with the default.
  if (!held.known() && ReadHeld(op, attr.name, attr.type).known()) {
    Fail("bad-attr", "attribute " + std::string(attr.name) + " must hold its dtypes as integers",
         attr.location);
  }
  return DtypesOfIntegers(held);
}

}  // namespace rules
}  // namespace opbuild

#endif
