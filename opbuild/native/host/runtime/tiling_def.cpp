// The classes that BEGIN_TILING_DATA_DEF declares.
#include "host_runtime.h"

namespace opbuild {
namespace {

constexpr size_t kStructAlignment = 8;

size_t AlignUp(size_t bytes, size_t alignment) {
  return (bytes + alignment - 1) / alignment * alignment;
}

std::map<std::string, Value (*)()> &TilingClasses() {
  static std::map<std::string, Value (*)()> by_key;
  return by_key;
}

void NoteDestination(const optiling::TilingDef &tiling, const void *destination) {
  if (destination != CurrentCall().tiling_buffer) return;
  CurrentCall().saved_class = tiling.OpbuildDescribe();
  CurrentCall().Want(tiling.GetDataSize());
}

}  // namespace

int AddTilingClass(const char *key, Value (*describe)()) {
  TilingClasses().insert({key, describe});
  return 0;
}

Value DescribeTilingClasses() {
  Value classes = Value::Map();
  for (const auto &entry : TilingClasses()) classes.Set(entry.first.c_str(), entry.second());
  return classes;
}

}  // namespace opbuild

namespace optiling {

using opbuild::Value;

TilingDef::TilingDef(const char *class_name)
    : opbuild_class_(class_name), opbuild_fields_(Value::List()) {}
TilingDef::TilingDef(const TilingDef &) = default;
TilingDef &TilingDef::operator=(const TilingDef &) = default;
TilingDef::~TilingDef() = default;

size_t TilingDef::GetDataSize() const {
  return opbuild::AlignUp(opbuild_bytes_.size(), opbuild::kStructAlignment);
}

void TilingDef::SaveToBuffer(void *destination, size_t capacity) {
  if (opbuild_external_ != nullptr) return;
  opbuild::NoteDestination(*this, destination);
  if (GetDataSize() > capacity) {
    OPBUILD_LOG(kLogError, "%s takes %zu bytes, but SaveToBuffer was given %zu", opbuild_class_,
                GetDataSize(), capacity);
    return;
  }
  memset(destination, 0, GetDataSize());
  OpbuildCopyTo(static_cast<uint8_t *>(destination));
}

void TilingDef::SetDataPtr(void *data) {
  opbuild::NoteDestination(*this, data);
  OpbuildBind(static_cast<uint8_t *>(data));
}

Value TilingDef::OpbuildDescribe() const {
  return Value::Map()
      .Set("name", opbuild_class_)
      .Set("size_bytes", GetDataSize())
      .Set("fields", opbuild_fields_);
}

size_t TilingDef::OpbuildReserve(size_t bytes, size_t alignment) {
  const size_t offset = opbuild::AlignUp(opbuild_bytes_.size(), alignment);
  opbuild_bytes_.resize(offset + bytes);
  return offset;
}

size_t TilingDef::OpbuildAdd(const char *name, const char *type, const char *kind, size_t bytes,
                             size_t count) {
  const size_t offset = OpbuildReserve(bytes * std::max<size_t>(count, 1), bytes);
  const std::string dtype = kind + (strcmp(kind, "bool") == 0 ? "" : std::to_string(8 * bytes));
  Value field = Value::Map()
                    .Set("name", name)
                    .Set("c_type", type)
                    .Set("offset_bytes", offset)
                    .Set("dtype", dtype);
  opbuild_fields_.Add(count == 0 ? field : field.Set("count", count));
  return offset;
}

size_t TilingDef::OpbuildAdd(const char *name, const TilingDef &nested) {
  const size_t offset = OpbuildReserve(nested.GetDataSize(), opbuild::kStructAlignment);
  opbuild_nested_.push_back(
      {reinterpret_cast<const char *>(&nested) - reinterpret_cast<char *>(this), offset});
  Value field = Value::Map()
                    .Set("name", name)
                    .Set("c_type", nested.opbuild_class_)
                    .Set("offset_bytes", offset);
  opbuild_fields_.Add(field.Set("struct", nested.OpbuildDescribe()));
  return offset;
}

uint8_t *TilingDef::OpbuildAt(size_t offset) {
  return (opbuild_external_ ? opbuild_external_ : reinterpret_cast<uint8_t *>(&opbuild_bytes_[0])) +
         offset;
}

TilingDef &TilingDef::OpbuildChild(const Nested &nested) {
  return *reinterpret_cast<TilingDef *>(reinterpret_cast<char *>(this) + nested.distance);
}

void TilingDef::OpbuildBind(uint8_t *data) {
  opbuild_external_ = data;
  for (const Nested &nested : opbuild_nested_)
    OpbuildChild(nested).OpbuildBind(data + nested.offset);
}

void TilingDef::OpbuildCopyTo(uint8_t *destination) {
  memcpy(destination, OpbuildAt(0), opbuild_bytes_.size());
  for (const Nested &nested : opbuild_nested_)
    OpbuildChild(nested).OpbuildCopyTo(destination + nested.offset);
}

}  // namespace optiling
