// What inference and tiling read alike from their contexts.
#ifndef OPBUILD_RUNTIME_CONTEXT_READING_H
#define OPBUILD_RUNTIME_CONTEXT_READING_H

#include "attr_values.h"
#include "contexts.h"
#include "stages.h"

namespace opbuild {
namespace rules {

// CANN hands over null where a node does not fit its prototype.
template <class Pointee>
Pointee &Required(Pointee *pointer, const char *what) {
  if (pointer == nullptr) Fail("missing-input", std::string("the context has no ") + what);
  return *pointer;
}

inline Dims DimsOf(const gert::Shape &shape) {
  Dims dims;
  for (size_t i = 0; i < shape.GetDimNum(); ++i) dims.push_back(shape.GetDim(i));
  return dims;
}

inline TensorValue Described(const char *name, const gert::CompileTimeTensorDesc *desc) {
  TensorValue tensor;
  tensor.name = name;
  tensor.dtype = DtypeName(Required(desc, name).GetDataType());
  tensor.format = FormatName(desc->GetStorageFormat());
  tensor.origin_format = FormatName(desc->GetOriginFormat());
  return tensor;
}

template <class Stored, class Held = Stored>
Value ListAttr(const gert::ContinuousVector &vector) {
  const Stored *items = static_cast<const Stored *>(vector.GetData());
  return AttrValueOf(std::vector<Held>(items, items + vector.GetSize()));
}

// The strings stand one after another, each with its terminator.
inline Value StringListAttr(const gert::ContinuousVector &vector) {
  Values texts;
  const char *next = static_cast<const char *>(vector.GetData());
  for (; texts.size() < vector.GetSize(); next += std::strlen(next) + 1)
    texts.push_back(Text(next));
  return ListOf(std::move(texts));
}

inline Value NestedListAttr(const gert::ContinuousVectorVector &lists) {
  Values rows;
  for (size_t i = 0; i < lists.GetSize(); ++i) rows.push_back(ListAttr<int64_t>(*lists.Get(i)));
  return ListOf(std::move(rows));
}

template <class Held>
const Held &AttrAt(const gert::RuntimeAttrs &attrs, size_t index) {
  return Required(attrs.GetAttrPointer<Held>(index), "attribute");
}

inline Value RuntimeAttr(const gert::RuntimeAttrs &attrs, size_t index, AttrType type) {
  typedef gert::ContinuousVector Vector;
  switch (type) {
    case kIntAttr: return Int(AttrAt<int64_t>(attrs, index));
    case kFloatAttr: return Widen(AttrAt<float>(attrs, index));
    case kBoolAttr: return Bool(AttrAt<bool>(attrs, index));
    case kStringAttr: return Text(&AttrAt<char>(attrs, index));
    case kTypeAttr: return AttrValueOf(AttrAt<ge::DataType>(attrs, index));
    case kListIntAttr: return ListAttr<int64_t>(AttrAt<Vector>(attrs, index));
    case kListFloatAttr: return ListAttr<float>(AttrAt<Vector>(attrs, index));
    case kListBoolAttr: return ListAttr<uint8_t, bool>(AttrAt<Vector>(attrs, index));
    case kListTypeAttr: return ListAttr<ge::DataType>(AttrAt<Vector>(attrs, index));
    case kListStringAttr: return StringListAttr(AttrAt<Vector>(attrs, index));
    case kListListIntAttr: return NestedListAttr(AttrAt<gert::ContinuousVectorVector>(attrs, index));
    default: return Bool(true);  // expressions cannot read tensors
  }
}

// Private attributes come last, after any that the compiler adds for itself. aclnn knows only the
// OpDef's attributes, so a tiling context may have no private ones; their defaults then hold.
inline Values ContextAttrs(const Declaration &declared, const gert::RuntimeAttrs *attrs,
                           bool is_tiling) {
  const size_t given = attrs ? attrs->GetAttrNum() : 0;
  const size_t all = declared.attrs.size();
  const size_t public_count = all - declared.private_attr_count;
  // If one attribute is missing on a node, all vanish, and private ones move to their places.
  if (given < (is_tiling ? public_count : all)) {
    Fail("missing-attr", "a required attribute is not set");
  }
  Values values;
  for (const AttrDeclaration &attr : declared.attrs) {
    const bool is_private = attr.index >= public_count;
    if (is_private && given < all) {
      values.emplace_back();
      continue;
    }
    const size_t index = is_private ? attr.index + given - all : attr.index;
    const Value held = RuntimeAttr(*attrs, index, attr.held_type);
    values.push_back(attr.held_type == attr.type ? held : DtypesOfIntegers(held));
  }
  return values;
}

// `read` gets an input, its position in the prototype and the index among its tensors.
typedef std::function<TensorValue(const InputDeclaration &, size_t, size_t)> ReadInput;

inline Node ContextNode(const Declaration &declared, const gert::ExtendedKernelContext &context,
                        const ReadInput &read, bool is_tiling = false) {
  Node node;
  for (size_t position = 0; position < declared.inputs.size(); ++position) {
    const InputDeclaration &input = declared.inputs[position];
    const gert::AnchorInstanceInfo *instances = context.GetIrInputInstanceInfo(position);
    node.inputs.emplace_back();
    for (size_t index = 0; instances && index < instances->GetInstanceNum(); ++index) {
      node.inputs.back().push_back(
          Located(input.location, [&] { return read(input, position, index); }));
    }
  }
  node.attrs = ContextAttrs(declared, context.GetAttrs(), is_tiling);
  return node;
}

inline ge::graphStatus Status(bool succeeded) {
  return succeeded ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

}  // namespace rules
}  // namespace opbuild

#endif
