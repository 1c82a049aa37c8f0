#pragma once

#include <functional>
#include <map>

#include "graph/inference_context.h"

#define DYNAMIC_INPUT_TD_NUM(name) ("__dynamic_input_" + (name) + "_cnt")
#define DYNAMIC_OUTPUT_TD_NUM(name) ("__dynamic_output_" + (name) + "_cnt")

// clang-format off
// Each C++ type that an attribute can be read as, with the attribute type that it must have.
#define OPBUILD_ATTR_TYPES(X) \
  X(int64_t, "int") \
  X(int32_t, "int") \
  X(uint32_t, "int") \
  X(float, "float") \
  X(bool, "bool") \
  X(std::string, "string") \
  X(AscendString, "string") \
  X(DataType, "type") \
  X(Tensor, "tensor") \
  X(std::vector<int64_t>, "list_int") \
  X(std::vector<int32_t>, "list_int") \
  X(std::vector<uint32_t>, "list_int") \
  X(std::vector<float>, "list_float") \
  X(std::vector<bool>, "list_bool") \
  X(std::vector<std::string>, "list_string") \
  X(std::vector<AscendString>, "list_string") \
  X(std::vector<DataType>, "list_type") \
  X(std::vector<Tensor>, "list_tensor") \
  X(std::vector<std::vector<int64_t>>, "list_list_int")
// clang-format on

namespace opbuild {

struct Node;

// Stands for both of CANN's overloads, `const char *` and `const std::string &`.
struct Name {
  Name(const char *name) : text(name) {}
  Name(const std::string &name) : text(name.c_str()) {}
  const char *text;
};

}  // namespace opbuild

namespace ge {

using std::function;
using std::shared_ptr;
using std::string;

// Copies refer to the same node.
class Operator {
  using Name = opbuild::Name;

 public:
  using OpInt = int64_t;
  using OpFloat = float;
  using OpBool = bool;
  using OpString = std::string;
  using OpAscendString = AscendString;
  using OpType = DataType;
  using OpTensor = Tensor;
  using OpListInt = std::vector<int64_t>;
  using OpListFloat = std::vector<float>;
  using OpListBool = std::vector<bool>;
  using OpListString = std::vector<std::string>;
  using OpListAscendString = std::vector<AscendString>;
  using OpListType = std::vector<DataType>;
  using OpListTensor = std::vector<Tensor>;
  using OpListListInt = std::vector<std::vector<int64_t>>;

  Operator();
  explicit Operator(Name type);
  Operator(Name name, Name type);
  Operator(const Operator &other);
  Operator &operator=(const Operator &other);
  virtual ~Operator();

  bool IsEmpty() const;
  std::string GetName() const;
  graphStatus GetName(AscendString &name) const;
  std::string GetOpType() const;
  graphStatus GetOpType(AscendString &type) const;

  // Absent optional inputs are not counted, but keep their index.
  size_t GetInputsSize() const;
  size_t GetOutputsSize() const;
  TensorDesc GetInputDesc(uint32_t index) const;
  TensorDesc GetInputDesc(const std::string &name) const;
  TensorDesc GetInputDescByName(const char *name) const;
  graphStatus TryGetInputDesc(Name name, TensorDesc &desc) const;
  TensorDesc GetOutputDesc(uint32_t index) const;
  TensorDesc GetOutputDesc(const std::string &name) const;
  TensorDesc GetOutputDescByName(const char *name) const;
  graphStatus UpdateInputDesc(uint32_t index, const TensorDesc &desc);
  graphStatus UpdateInputDesc(Name name, const TensorDesc &desc);
  graphStatus UpdateOutputDesc(uint32_t index, const TensorDesc &desc);
  graphStatus UpdateOutputDesc(Name name, const TensorDesc &desc);
  graphStatus GetInputConstData(Name name, Tensor &data) const;

  int32_t GetDynamicInputNum(Name name) const;
  int32_t GetDynamicOutputNum(Name name) const;
  TensorDesc GetDynamicInputDesc(Name name, uint32_t index) const;
  TensorDesc GetDynamicOutputDesc(Name name, uint32_t index) const;
  graphStatus UpdateDynamicInputDesc(Name name, uint32_t index, const TensorDesc &desc);
  graphStatus UpdateDynamicOutputDesc(Name name, uint32_t index, const TensorDesc &desc);

  void SetInferenceContext(const InferenceContextPtr &context);
  InferenceContextPtr GetInferenceContext() const;

#define OPBUILD_DECLARE_ATTR(Type, kind) \
  graphStatus GetAttr(Name name, Type &value) const; \
  Operator &SetAttr(Name name, const Type &value);
  OPBUILD_ATTR_TYPES(OPBUILD_DECLARE_ATTR)
#undef OPBUILD_DECLARE_ATTR
  Operator &SetAttr(Name name, const char *value);
  Operator &SetAttr(Name name, std::initializer_list<int64_t> &&value);

  opbuild::Node &OpbuildNode() const { return *node_; }

 protected:
  void DeclarePort(bool is_input, const char *name, const char *kind, const char *types);
  void DeclareAttr(const char *name, const char *type, bool is_required);

 private:
  std::shared_ptr<opbuild::Node> node_;
};

}  // namespace ge
