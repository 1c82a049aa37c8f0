// Attribute values from the C++ types in which CANN hands them over.
#ifndef OPBUILD_RUNTIME_ATTR_VALUES_H
#define OPBUILD_RUNTIME_ATTR_VALUES_H

#include <type_traits>

#include "tensors.h"

namespace opbuild {
namespace rules {

inline Value AttrValueOf(int64_t number) { return Int(number); }
inline Value AttrValueOf(float number) { return Widen(number); }
inline Value AttrValueOf(bool truth) { return Bool(truth); }
inline Value AttrValueOf(const char *text) { return Text(text ? text : ""); }

// ge::DataType and aclDataType. An undefined one means that the attribute is not set.
template <class Dtype>
typename std::enable_if<std::is_enum<Dtype>::value, Value>::type AttrValueOf(Dtype dtype) {
  const int enumerator = static_cast<int>(dtype);
  return enumerator < 0 || enumerator == kUndefinedDtype ? Value() : DtypeName(enumerator);
}

// The dtype of an enumerator, or of each in a list.
inline Value DtypesOfIntegers(const Value &held) {
  if (held.kind == Value::kInt) {
    return held.low == kUndefinedDtype ? Value() : DtypeName(static_cast<int>(held.low));
  }
  if (held.kind != Value::kList) return held;
  Values dtypes;
  for (const Value &item : held.items()) dtypes.push_back(DtypesOfIntegers(item));
  return ListOf(std::move(dtypes));
}

// ge::AscendString.
template <class String>
auto AttrValueOf(const String &text) -> decltype(AttrValueOf(text.GetString())) {
  return AttrValueOf(text.GetString());
}

template <class Item>
Value AttrValueOf(const std::vector<Item> &items) {
  Values values;
  for (const Item &item : items) values.push_back(AttrValueOf(item));
  return ListOf(std::move(values));
}

}  // namespace rules
}  // namespace opbuild

#endif
