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
const Held &AttrAt(const gert::RuntimeAttrs &attrs, const AttrDeclaration &attr) {
  return Required(attrs.GetAttrPointer<Held>(attr.index), attr.name);
}

inline Value RuntimeAttr(const gert::RuntimeAttrs &attrs, const AttrDeclaration &attr) {
  typedef gert::ContinuousVector Vector;
  switch (attr.type) {
    case kIntAttr: return Int(AttrAt<int64_t>(attrs, attr));
    case kFloatAttr: return Widen(AttrAt<float>(attrs, attr));
    case kBoolAttr: return Bool(AttrAt<bool>(attrs, attr));
    case kStringAttr: return Text(&AttrAt<char>(attrs, attr));
    case kTypeAttr: return AttrValueOf(AttrAt<ge::DataType>(attrs, attr));
    case kListIntAttr: return ListAttr<int64_t>(AttrAt<Vector>(attrs, attr));
    case kListFloatAttr: return ListAttr<float>(AttrAt<Vector>(attrs, attr));
    case kListBoolAttr: return ListAttr<uint8_t, bool>(AttrAt<Vector>(attrs, attr));
    case kListTypeAttr: return ListAttr<ge::DataType>(AttrAt<Vector>(attrs, attr));
    case kListStringAttr: return StringListAttr(AttrAt<Vector>(attrs, attr));
    case kListListIntAttr: return NestedListAttr(AttrAt<gert::ContinuousVectorVector>(attrs, attr));
    default: return Bool(true);  // expressions cannot read tensors
  }
}

// `read` gets an input, its position in the prototype and the index among its tensors.
typedef std::function<TensorValue(const InputDeclaration &, size_t, size_t)> ReadInput;

inline Node ContextNode(const Declaration &declared, const gert::ExtendedKernelContext &context,
                        const ReadInput &read) {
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
  // If one attribute is missing on a node, all vanish, and private ones move to their places.
  const gert::RuntimeAttrs *attrs = context.GetAttrs();
  if ((attrs ? attrs->GetAttrNum() : 0) < declared.attrs.size()) {
    Fail("missing-attr", "a required attribute is not set");
  }
  for (const AttrDeclaration &attr : declared.attrs)
    node.attrs.push_back(RuntimeAttr(*attrs, attr));
  return node;
}

// Contexts number output tensors one after another, across dynamic outputs.
inline size_t OutputCount(const Declaration &declared, const gert::ExtendedKernelContext &context,
                          size_t position) {
  const OutputDeclaration &output = declared.outputs[position];
  if (output.kind != kDynamic) return 1;
  return Required(context.GetIrOutputInstanceInfo(position), output.name).GetInstanceNum();
}

inline ge::graphStatus Status(bool succeeded) {
  return succeeded ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

}  // namespace rules
}  // namespace opbuild

#endif
