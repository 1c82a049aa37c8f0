#include "opbuild/value.h"

#include <cstring>

namespace opbuild {

Value::Value() = default;
Value::Value(const Value &) = default;
Value &Value::operator=(const Value &) = default;
Value::~Value() = default;

Value::Value(Kind number_kind, int64_t number) : kind(number_kind), integer(number), real(number) {}
Value::Value(bool value) : Value(kBool, value) {}
Value::Value(double value) : kind(kFloat), real(value) {}
Value::Value(const char *value) : kind(kText), text(value == nullptr ? "" : value) {}
Value::Value(const std::string &value) : kind(kText), text(value) {}

Value Value::List() { return Value(kList, 0); }
Value Value::Map() { return Value(kMap, 0); }

Value Value::Bytes(const void *data, size_t size) {
  Value value(kBytes, 0);
  value.text.assign(static_cast<const char *>(data), size);
  return value;
}

Value &Value::Add(const Value &item) {
  items.push_back(item);
  return *this;
}

Value &Value::Set(const char *key, const Value &item) {
  for (size_t i = 0; i < items.size(); i += 2) {
    if (items[i].text == key) {
      items[i + 1] = item;
      return *this;
    }
  }
  return Add(key).Add(item);
}

const Value &Value::operator[](const char *key) const {
  static const Value none;
  for (size_t i = 0; i < items.size(); i += 2) {
    if (items[i].text == key) return items[i + 1];
  }
  return none;
}

std::vector<int64_t> Value::Ints() const {
  std::vector<int64_t> numbers;
  for (const Value &item : items) numbers.push_back(item.integer);
  return numbers;
}

namespace {

class Unpacker {
 public:
  explicit Unpacker(const char *data) : next_(data) {}

  void Read(Value &value) {
    const unsigned tag = BigEndian(1);
    if (tag < 0x80 || tag >= 0xe0)
      value = static_cast<int8_t>(tag);
    else if (tag < 0x90)
      ReadItems(value, Value::kMap, 2 * (tag & 0xf));
    else if (tag < 0xa0)
      ReadItems(value, Value::kList, tag & 0xf);
    else if (tag < 0xc0)
      ReadText(value, Value::kText, tag & 0x1f);
    else if (tag == 0xc2 || tag == 0xc3)
      value = tag == 0xc3;
    else if (tag >= 0xc4 && tag <= 0xc6)
      ReadText(value, Value::kBytes, BigEndian(1 << (tag - 0xc4)));
    else if (tag == 0xcb)
      value = ReadDouble();
    else if (tag >= 0xcc && tag <= 0xcf)
      value = BigEndian(1 << (tag - 0xcc));
    else if (tag >= 0xd0 && tag <= 0xd3)
      value = ReadSigned(1 << (tag - 0xd0));
    else if (tag >= 0xd9 && tag <= 0xdb)
      ReadText(value, Value::kText, BigEndian(1 << (tag - 0xd9)));
    else if (tag == 0xdc || tag == 0xdd)
      ReadItems(value, Value::kList, BigEndian(2 << (tag - 0xdc)));
    else if (tag == 0xde || tag == 0xdf)
      ReadItems(value, Value::kMap, 2 * BigEndian(2 << (tag - 0xde)));
  }

 private:
  uint64_t BigEndian(int bytes) {
    uint64_t number = 0;
    while (bytes-- > 0) number = number << 8 | static_cast<uint8_t>(*next_++);
    return number;
  }

  int64_t ReadSigned(int bytes) {
    const int unused_bits = 64 - 8 * bytes;
    return static_cast<int64_t>(BigEndian(bytes) << unused_bits) >> unused_bits;
  }

  double ReadDouble() {
    const uint64_t bits = BigEndian(8);
    double number;
    memcpy(&number, &bits, sizeof(number));
    return number;
  }

  void ReadText(Value &value, Value::Kind kind, size_t size) {
    value.kind = kind;
    value.text.assign(next_, size);
    next_ += size;
  }

  void ReadItems(Value &value, Value::Kind kind, size_t count) {
    value.kind = kind;
    value.items.resize(count);
    for (Value &item : value.items) Read(item);
  }

  const char *next_;
};

void PackNumber(std::string &out, uint8_t tag, uint64_t number, int bytes) {
  out += static_cast<char>(tag);
  while (bytes-- > 0) out += static_cast<char>(number >> 8 * bytes);
}

void Pack(std::string &out, const Value &value) {
  uint64_t float_bits;
  memcpy(&float_bits, &value.real, sizeof(float_bits));
  switch (value.kind) {
    case Value::kNone: PackNumber(out, 0xc0, 0, 0); break;
    case Value::kBool: PackNumber(out, value.integer ? 0xc3 : 0xc2, 0, 0); break;
    case Value::kInt: PackNumber(out, 0xd3, value.integer, 8); break;
    case Value::kUnsigned: PackNumber(out, 0xcf, value.integer, 8); break;
    case Value::kFloat: PackNumber(out, 0xcb, float_bits, 8); break;
    // Text goes back as bytes too: an author's string need not be UTF-8.
    case Value::kText:
    case Value::kBytes: PackNumber(out, 0xc6, value.text.size(), 4); break;
    case Value::kList: PackNumber(out, 0xdd, value.items.size(), 4); break;
    case Value::kMap: PackNumber(out, 0xdf, value.items.size() / 2, 4); break;
  }
  out += value.text;
  for (size_t i = 0; i < value.items.size(); ++i) {
    const Value &item = value.items[i];
    if (value.kind == Value::kMap && i % 2 == 0) {
      PackNumber(out, 0xdb, item.text.size(), 4);
      out += item.text;
    } else {
      Pack(out, item);
    }
  }
}

}  // namespace

Value Exchange::Request() const {
  Value value;
  Unpacker(request).Read(value);
  return value;
}

void Exchange::Reply(const Value &value) {
  static std::string packed;
  packed.clear();
  Pack(packed, value);
  reply = packed.data();
  reply_bytes = packed.size();
}

}  // namespace opbuild
