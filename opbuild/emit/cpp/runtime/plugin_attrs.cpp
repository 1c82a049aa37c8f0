#include "plugin_attrs.h"

#include <cmath>

#include "constants.h"
#include "stages.h"

namespace opbuild {
namespace rules {
namespace {

[[noreturn]] void RefuseType(const AttrDeclaration &attr) {
  Fail("bad-attr", "attribute " + std::string(attr.name) + " has another type", attr.location);
}

// A scalar type is its own element.
AttrType ElementType(AttrType type) {
  return type < kListIntAttr ? type : static_cast<AttrType>(type - kListIntAttr);
}

// ONNX writes truths and dtypes as integers.
Value AsElement(const AttrDeclaration &attr, const Value &given) {
  const AttrType type = ElementType(attr.type);
  if (given.kind == Value::kInt || given.kind == Value::kBool) {
    if (type == kIntAttr) return Int(given.low);
    if (type == kBoolAttr) return Bool(given.low != 0);
    if (type == kFloatAttr) return Widen(static_cast<float>(given.low));
    const int64_t dtypes = sizeof(kOnnxDtypes) / sizeof(kOnnxDtypes[0]);
    if (type == kTypeAttr && given.low >= 1 && given.low <= dtypes) {
      return Text(kOnnxDtypes[given.low - 1]);
    }
  }
  if (given.kind == Value::kFloat && type == kFloatAttr) {
    return Widen(static_cast<float>(given.real));
  }
  if (given.kind != Value::kText || type != kStringAttr) RefuseType(attr);
  return given;
}

Value AsDeclared(const AttrDeclaration &attr, const Value &given) {
  if ((given.kind == Value::kList) != (attr.type != ElementType(attr.type))) RefuseType(attr);
  if (given.kind != Value::kList) return AsElement(attr, given);
  Values items;
  for (const Value &item : given.items()) items.push_back(AsElement(attr, item));
  return ListOf(std::move(items));
}

// The parser prints a lone float with %g, as a string.
Value ParseFloat(const Value &printed) {
  if (printed.kind != Value::kText) return printed;
  const std::string &text = printed.text();
  if (text.find("nan") != std::string::npos) return Float(NAN);
  if (text.find("inf") != std::string::npos) return Float(text[0] == '-' ? -INFINITY : INFINITY);
  return ParseDecimal(text);
}

// An AttributeProto as JSON. Its `type` names the field, which is missing if it is zero or empty.
Value OnnxValue(const Reported &fields) {
  const auto field = [&fields](const char *name, const Value &otherwise) {
    return fields.count(name) ? fields.at(name) : otherwise;
  };
  switch (field("type", Int(0)).low) {
    case 1: return ParseFloat(field("f", Float(0)));
    case 2: return field("i", Int(0));
    case 3: return field("s", Text(""));
    case 6: return field("floats", List({}));
    case 7: return field("ints", List({}));
    case 8: return field("strings", List({}));
    default: return Value();
  }
}

// An operator on the AI Core holds a dtype as an integer.
int64_t ToInt(const Value &value) {
  return value.kind == Value::kText ? DtypeEnumerator(value) : value.low;
}

float ToFloat(const Value &value) { return static_cast<float>(value.real); }
bool ToBool(const Value &value) { return value.is(true); }
ge::AscendString ToString(const Value &value) { return ge::AscendString(value.text().c_str()); }
ge::DataType ToDtype(const Value &name) { return static_cast<ge::DataType>(DtypeEnumerator(name)); }

template <class Item>
std::vector<Item> Each(Item (*convert)(const Value &), const Value &list) {
  std::vector<Item> items;
  for (const Value &item : list.items()) items.push_back(convert(item));
  return items;
}

std::vector<int64_t> ToInts(const Value &list) { return Each(ToInt, list); }

}  // namespace

Values ReadOnnxAttrs(const Declaration &declared, const ge::Operator &node) {
  Values values(declared.attrs.size());
  ge::AscendString json;
  if (node.GetAttr("attribute", json) != ge::GRAPH_SUCCESS) return values;
  for (const Reported &fields : ParseRecords(json.GetString())) {
    const std::string name = fields.count("name") ? fields.at("name").text() : "";
    size_t position = 0;
    while (position < values.size() && name != declared.attrs[position].name) ++position;
    if (position == values.size()) {
      Fail("bad-attr", "the plugin does not know the attribute " + name);
    }
    values[position] = AsDeclared(declared.attrs[position], OnnxValue(fields));
  }
  return values;
}

Value ReadConstant(const AttrDeclaration &attr, const ge::Operator &op, const std::string &port) {
  ge::Tensor data;
  if (op.GetInputConstData(port.c_str(), data) != ge::GRAPH_SUCCESS) {
    Fail("bad-input", "the input that gives " + std::string(attr.name) + " is not a constant");
  }
  TensorValue tensor;
  tensor.shape = ShapeValue(attr.name, data.GetTensorDesc().GetShape().GetDims());
  tensor.dtype = DtypeName(data.GetTensorDesc().GetDataType());
  const Value flat = data.GetSize() ? Elements(tensor, data.GetData(), data.GetSize()) : List({});
  if (!flat.known() || (data.GetSize() && flat.items().empty())) RefuseType(attr);
  const bool is_scalar = attr.type == ElementType(attr.type) && flat.items().size() == 1;
  return AsDeclared(attr, is_scalar ? flat.items()[0] : flat);
}

void WriteAttr(ge::Operator &op, const char *name, AttrType type, const Value &value) {
  switch (type) {
    case kIntAttr: op.SetAttr(name, ToInt(value)); break;
    case kFloatAttr: op.SetAttr(name, ToFloat(value)); break;
    case kBoolAttr: op.SetAttr(name, ToBool(value)); break;
    case kStringAttr: op.SetAttr(name, ToString(value)); break;
    case kTypeAttr: op.SetAttr(name, ToDtype(value)); break;
    case kListIntAttr: op.SetAttr(name, ToInts(value)); break;
    case kListFloatAttr: op.SetAttr(name, Each(ToFloat, value)); break;
    case kListBoolAttr: op.SetAttr(name, Each(ToBool, value)); break;
    case kListStringAttr: op.SetAttr(name, Each(ToString, value)); break;
    case kListTypeAttr: op.SetAttr(name, Each(ToDtype, value)); break;
    case kListListIntAttr: op.SetAttr(name, Each(ToInts, value)); break;
    case kTensorAttr:
    case kListTensorAttr: Fail("bad-attr", "a plugin cannot compute tensors");
  }
}

}  // namespace rules
}  // namespace opbuild
