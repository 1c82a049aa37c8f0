// Reports an attribute that is read as a type which gives garbage on the device.
#include "host_runtime.h"

namespace {

using opbuild::ReadAs;

bool IsList(const std::string &type) { return type.rfind("list_", 0) == 0; }

bool IsStoredAs(const std::string &type, ReadAs kind) {
  const bool is_integer = type == "int" || type == "bool" || type == "type";
  switch (kind) {
    case ReadAs::kBytes: return true;
    case ReadAs::kInteger: return is_integer;
    case ReadAs::kBits: return is_integer || type == "float";
    case ReadAs::kFloat: return type == "float";
    case ReadAs::kList: return IsList(type);
    default: return false;
  }
}

const char *Described(ReadAs kind) {
  switch (kind) {
    case ReadAs::kFloat: return "a float";
    case ReadAs::kDouble: return "a double";
    case ReadAs::kList: return "a list";
    case ReadAs::kContainer: return "a std::vector or std::string";
    default: return "an integer";
  }
}

const char *TypeToRead(const std::string &type) {
  if (type.rfind("list_list_", 0) == 0) return "gert::ContinuousVectorVector";
  if (IsList(type)) return "gert::ContinuousVector";
  if (type == "int") return "int64_t";
  if (type == "string") return "char";
  if (type == "type") return "ge::DataType";
  return type == "tensor" ? "gert::Tensor" : type.c_str();
}

}  // namespace

void gert::RuntimeAttrs::CheckRead(size_t index, ReadAs kind) const {
  const std::string &type = types_[index];
  if (IsStoredAs(type, kind)) return;
  const std::string message = "attribute " + std::to_string(index) + " has the type " + type +
                              ", but is read as " + Described(kind) + "; use GetAttrPointer<" +
                              TypeToRead(type) + ">";
  opbuild::LogAtCaller(opbuild::kLogWrongAttrType, message.c_str());
}
