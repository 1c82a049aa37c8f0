#pragma once

#include "graph/operator_factory.h"
#include "opbuild/unique_name.h"

namespace opbuild {

// Takes the dot that the author writes before each clause of REG_OP.
struct Clause {
  void End() const {}
};

ge::graphStatus InferElementwise(ge::Operator &op, const char *input, const char *output);

}  // namespace opbuild

namespace ge {

using std::vector;

graphStatus BroadCastInfer(const function<vector<int64_t>()> &get_first,
                           const function<vector<int64_t>()> &get_second,
                           const function<void(const vector<int64_t> &)> &set_output);

}  // namespace ge

// Each clause closes the member function before it with a call to its own, adds its accessors to
// the class, and leaves its own function open for the next clause.
#define OPBUILD_CLAUSE(function) End(); function(); } public:
#define OPBUILD_OPEN(function, ...) private: void function() { __VA_ARGS__; ::opbuild::Clause()

#define REG_OP(type) \
  namespace op { \
  class type : public ::ge::Operator { \
    typedef type _THIS_TYPE; \
   public: \
    type() : Operator(#type) { Declare(); } \
    explicit type(const char *name) : Operator(name, #type) { Declare(); } \
    explicit type(const std::string &name) : type(name.c_str()) {} \
    explicit type(const ::ge::AscendString &name) : type(name.GetString()) {} \
    OPBUILD_OPEN(Declare, )

#define OP_END_FACTORY_REG(type) \
  End(); } \
    static_assert(std::is_same<type, _THIS_TYPE>::value, "REG_OP names another operator"); \
  }; \
  static const ::ge::OperatorCreatorRegister OPBUILD_UNIQUE(opbuild_creator_)( \
      #type, [](const ::ge::AscendString &name) { return type(name); }); \
  }

#define OPBUILD_NAME_OF(function, text) \
  static const std::string function() { return text; } \
  static void function(::ge::AscendString &result) { result = text; }

#define OPBUILD_INPUT(name, text, kind, types) \
  OPBUILD_CLAUSE(DeclareInput##name) \
  OPBUILD_NAME_OF(name_in##name, text) \
  ::ge::TensorDesc get_input_desc##name() const { return GetInputDescByName(text); } \
  ::ge::graphStatus update_input_desc##name(const ::ge::TensorDesc &desc) { \
    return UpdateInputDesc(text, desc); \
  } \
  OPBUILD_OPEN(DeclareInput##name, DeclarePort(true, text, kind, types))

// A name is pasted or quoted before it is passed on, so that one such as `errno` is not expanded.
#define INPUT(name, ...) OPBUILD_INPUT(_##name, #name, "required", #__VA_ARGS__)
#define OPTIONAL_INPUT(name, ...) OPBUILD_INPUT(_##name, #name, "optional", #__VA_ARGS__)

#define OUTPUT(name, ...) \
  OPBUILD_CLAUSE(DeclareOutput_##name) \
  OPBUILD_NAME_OF(name_out_##name, #name) \
  ::ge::TensorDesc get_output_desc_##name() const { return GetOutputDescByName(#name); } \
  ::ge::graphStatus update_output_desc_##name(const ::ge::TensorDesc &desc) { \
    return UpdateOutputDesc(#name, desc); \
  } \
  OPBUILD_OPEN(DeclareOutput_##name, DeclarePort(false, #name, "required", #__VA_ARGS__))

#define OPBUILD_DYNAMIC(Direction, is_input, accessor, text, types) \
  OPBUILD_CLAUSE(Declare_##accessor) \
  ::ge::TensorDesc get_##accessor(uint32_t index) const { \
    return GetDynamic##Direction##Desc(text, index); \
  } \
  ::ge::graphStatus update_##accessor(uint32_t index, const ::ge::TensorDesc &desc) { \
    return UpdateDynamic##Direction##Desc(text, index, desc); \
  } \
  OPBUILD_OPEN(Declare_##accessor, DeclarePort(is_input, text, "dynamic", types))

#define DYNAMIC_INPUT(name, ...) \
  OPBUILD_DYNAMIC(Input, true, dynamic_input_desc_##name, #name, #__VA_ARGS__)
#define DYNAMIC_OUTPUT(name, ...) \
  OPBUILD_DYNAMIC(Output, false, dynamic_output_desc_##name, #name, #__VA_ARGS__)

#define OPBUILD_ATTR(name, text, Type) \
  OPBUILD_CLAUSE(DeclareAttr##name) \
  OPBUILD_NAME_OF(name_attr##name, text) \
  Type get_attr##name() const { \
    Type opbuild_value = Type(); \
    GetAttr(text, opbuild_value); \
    return opbuild_value; \
  } \
  template <typename Result> \
  ::ge::graphStatus get_attr##name(Result &result) const { return GetAttr(text, result); } \
  _THIS_TYPE &set_attr##name(const Type &value) { \
    SetAttr(text, value); \
    return *this; \
  }

#define ATTR(name, Type, ...) \
  OPBUILD_ATTR(_##name, #name, Op##Type) \
  OPBUILD_OPEN(DeclareAttr_##name, DeclareAttr(#name, #Type, false); \
               const Op##Type opbuild_default = __VA_ARGS__; SetAttr(#name, opbuild_default))

#define REQUIRED_ATTR(name, Type) \
  OPBUILD_ATTR(_##name, #name, Op##Type) \
  OPBUILD_OPEN(DeclareAttr_##name, DeclareAttr(#name, #Type, true))

#define DATATYPE(symbol, ...) End(); ::opbuild::Clause()

#define IMPLEMT_INFERFUNC(type, name) static ::ge::graphStatus name(op::type &op)
#define IMPLEMT_INFERFORMAT_FUNC(type, name) static ::ge::graphStatus name(op::type &op)
#define IMPLEMT_COMMON_INFERFUNC(name) static ::ge::graphStatus name(::ge::Operator &op)
#define IMPLEMT_VERIFIER(type, name) static ::ge::graphStatus name(op::type op)

#define OPBUILD_REGISTER(Register, text, Argument, ...) \
  static const ::ge::Register OPBUILD_UNIQUE(opbuild_function_)( \
      text, [](::ge::Operator &node) { return (__VA_ARGS__)(static_cast<Argument &>(node)); })
#define INFER_FUNC_REG(type, ...) \
  OPBUILD_REGISTER(InferShapeFuncRegister, #type, op::type, __VA_ARGS__)
#define COMMON_INFER_FUNC_REG(type, ...) \
  OPBUILD_REGISTER(InferShapeFuncRegister, #type, ::ge::Operator, __VA_ARGS__)
#define VERIFY_FUNC_REG(type, ...) \
  OPBUILD_REGISTER(VerifyFuncRegister, #type, op::type, __VA_ARGS__)
#define INFER_FORMAT_FUNC_REG(type, ...) \
  OPBUILD_REGISTER(InferFormatFuncRegister, #type, op::type, __VA_ARGS__)

#define ELMTWISE_INFER_SHAPEANDTYPE(input, output) \
  [](::ge::Operator op) { return ::opbuild::InferElementwise(op, input, output); }

#define BROADCAST_INFER(first, second, output) \
  [](::ge::Operator op) { \
    return ::ge::BroadCastInfer( \
        [&] { return op.GetInputDescByName(first).GetShape().GetDims(); }, \
        [&] { return op.GetInputDescByName(second).GetShape().GetDims(); }, \
        [&](const std::vector<int64_t> &dims) { \
          ::ge::TensorDesc desc = op.GetOutputDescByName(output); \
          desc.SetShape(::ge::Shape(dims)); \
          op.UpdateOutputDesc(output, desc); \
        }); \
  }
