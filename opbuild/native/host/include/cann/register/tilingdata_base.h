#pragma once

#include <cstring>
#include <type_traits>

#include "graph/ascend_string.h"
#include "opbuild/unique_name.h"
#include "opbuild/value.h"
#include "securec.h"

namespace optiling {

// Each field is aligned to its size. Nested structs and the total are aligned to 8.
class TilingDef {
 public:
  TilingDef(const TilingDef &other);
  TilingDef &operator=(const TilingDef &other);
  ~TilingDef();

  void SaveToBuffer(void *destination, size_t capacity);
  size_t GetDataSize() const;
  const char *GetTilingClassName() const { return opbuild_class_; }
  // From here on, setters write straight to `data`.
  void SetDataPtr(void *data);

  opbuild::Value OpbuildDescribe() const;

 protected:
  explicit TilingDef(const char *class_name);

  // Fields add themselves as they are initialized, and get their offset. A scalar has count 0.
  template <typename T>
  size_t OpbuildAdd(const char *name, const char *type, size_t count) {
    const char *kind = std::is_same<T, bool>::value       ? "bool"
                       : std::is_floating_point<T>::value ? "float"
                       : std::is_signed<T>::value         ? "int"
                                                          : "uint";
    return OpbuildAdd(name, type, kind, sizeof(T), count);
  }
  size_t OpbuildAdd(const char *name, const TilingDef &nested);
  uint8_t *OpbuildAt(size_t offset);

 private:
  struct Nested {
    // From `this`, so that it holds for a copy too.
    ptrdiff_t distance;
    size_t offset;
  };

  size_t OpbuildAdd(const char *name, const char *type, const char *kind, size_t bytes, size_t count);
  size_t OpbuildReserve(size_t bytes, size_t alignment);
  TilingDef &OpbuildChild(const Nested &nested);
  void OpbuildBind(uint8_t *data);
  void OpbuildCopyTo(uint8_t *destination);

  const char *opbuild_class_;
  opbuild::Value opbuild_fields_;
  std::vector<Nested> opbuild_nested_;
  std::string opbuild_bytes_;
  uint8_t *opbuild_external_ = nullptr;
};

}  // namespace optiling

namespace opbuild {
int AddTilingClass(const char *key, Value (*describe)());
}

#define BEGIN_TILING_DATA_DEF(class_name) \
  class class_name : public ::optiling::TilingDef { \
   public: \
    class_name() : TilingDef(#class_name) {} \
    explicit class_name(void *data) : TilingDef(#class_name) { \
      if (data != nullptr) SetDataPtr(data); \
    }

#define TILING_DATA_FIELD_DEF(type, name) \
 public: \
  void set_##name(type opbuild_value) { \
    name##_ = opbuild_value; \
    __builtin_memcpy(OpbuildAt(name##_offset_), &name##_, sizeof(type)); \
  } \
  type get_##name() { return name##_; } \
 private: \
  type name##_ = {}; \
  size_t name##_offset_ = OpbuildAdd<type>(#name, #type, 0);

#define TILING_DATA_FIELD_DEF_ARR(type, count, name) \
 public: \
  void set_##name(type *opbuild_values) { \
    if (opbuild_values == nullptr) return; \
    __builtin_memmove(get_##name(), opbuild_values, (count) * sizeof(type)); \
  } \
  type *get_##name() { return reinterpret_cast<type *>(OpbuildAt(name##_offset_)); } \
 private: \
  size_t name##_offset_ = OpbuildAdd<type>(#name, #type, count);

#define TILING_DATA_FIELD_DEF_STRUCT(type, name) \
 public: \
  type name{nullptr}; \
 private: \
  size_t name##_offset_ = OpbuildAdd(#name, name);

#define END_TILING_DATA_DEF };

// `key` is an operator's type, or that and a tiling key as in AddCustom_2.
#define REGISTER_TILING_DATA_CLASS(key, class_name) \
  static int OPBUILD_UNIQUE(opbuild_tiling_class_) VAR_UNUSED = \
      ::opbuild::AddTilingClass(#key, [] { return class_name().OpbuildDescribe(); });
