// The data that passes between a stand-in runtime and Python, as MessagePack.
#pragma once

#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

namespace opbuild {

struct Value {
  enum Kind { kNone, kBool, kInt, kUnsigned, kFloat, kText, kBytes, kList, kMap };

  Value();
  Value(const Value &other);
  Value &operator=(const Value &other);
  ~Value();

  Value(bool value);
  Value(double value);
  Value(const char *value);
  Value(const std::string &value);
  template <typename T, typename std::enable_if<
                            std::is_integral<T>::value || std::is_enum<T>::value, int>::type = 0>
  Value(T value)
      : Value(std::is_unsigned<T>::value ? kUnsigned : kInt, static_cast<int64_t>(value)) {}
  template <typename T>
  Value(const std::vector<T> &values) : Value(List()) {
    for (const T &value : values) Add(value);
  }

  static Value List();
  static Value Map();
  static Value Bytes(const void *data, size_t size);

  // Appends to a list.
  Value &Add(const Value &item);
  // Sets a key of a map. A key that is set again keeps its place.
  Value &Set(const char *key, const Value &item);
  // A missing key reads as none.
  const Value &operator[](const char *key) const;
  bool IsNone() const { return kind == kNone; }
  std::vector<int64_t> Ints() const;

  Kind kind = kNone;
  int64_t integer = 0;
  double real = 0;
  std::string text;
  // A map holds its keys and values in turn.
  std::vector<Value> items;

 private:
  Value(Kind number_kind, int64_t number);
};

// What Python passes to an entry point. The reply lives until the next call.
struct Exchange {
  const char *request;
  const char *reply;
  size_t reply_bytes;

  Value Request() const;
  void Reply(const Value &value);
};

}  // namespace opbuild
