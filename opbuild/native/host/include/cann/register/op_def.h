// These classes only record what is set. opbuild/native/host/definition.py applies CANN's rules.
#pragma once

#include <list>

#include "graph/operator_reg.h"
#include "opbuild/value.h"
#include "register/op_impl_registry.h"

namespace optiling {

using OP_CHECK_FUNC = ge::graphStatus (*)(const ge::Operator &op, ge::AscendString &result);
#define FUNC_CHECK_SUPPORTED "check_supported"
#define FUNC_OP_SELECT_FORMAT "op_select_format"
// Some OpDefs register such a function a second time, which here changes nothing.
struct OpCheckFuncHelper {
  OpCheckFuncHelper(const ge::AscendString &, const ge::AscendString &, OP_CHECK_FUNC) {}
};
using PARAM_GENERALIZE_FUNC = ge::graphStatus (*)(const ge::Operator &op,
                                                  const ge::AscendString &config,
                                                  ge::AscendString &result);

}  // namespace optiling

// Defining these in the runtime keeps container code out of every author's compile.
#define OPBUILD_COPYABLE(Class) \
  Class(const Class &other); \
  Class &operator=(const Class &other); \
  ~Class()

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class DependScope : uint32_t { ALL, TILING };
enum class FollowType : uint32_t { ALL, DTYPE, FORMAT, SHAPE };
enum class FormatCheckOption : uint32_t { DEFAULT, STRICT };
enum class CommentSection : uint32_t {
  CATEGORY,
  BRIEF,
  CONSTRAINTS,
  RESTRICTIONS,
  SEE,
  THIRDPARTYFWKCOMPAT
};
enum class ScalarType : uint32_t {
  UINT64,
  INT64,
  UINT32,
  INT32,
  UINT16,
  INT16,
  UINT8,
  INT8,
  FLOAT32,
  FLOAT16
};

struct ScalarVar {
  template <typename Number>
  ScalarVar(ScalarType type, Number number) : scalar_type(type), value(number) {}
  ScalarType scalar_type;
  opbuild::Value value;
};

class OpParamDef {
 public:
  explicit OpParamDef(const char *name);

  OpParamDef &ParamType(Option kind);
  OpParamDef &DataType(const std::vector<ge::DataType> &types);
  OpParamDef &DataTypeList(const std::vector<ge::DataType> &types);
  OpParamDef &DataTypeForBinQuery(const std::vector<ge::DataType> &types);
  OpParamDef &Format(const std::vector<ge::Format> &formats);
  OpParamDef &FormatList(const std::vector<ge::Format> &formats);
  OpParamDef &FormatForBinQuery(const std::vector<ge::Format> &formats);
  OpParamDef &UnknownShapeFormat(const std::vector<ge::Format> &formats);
  OpParamDef &ValueDepend(Option kind, DependScope scope = DependScope::ALL);
  OpParamDef &Follow(const char *input, FollowType what = FollowType::ALL);
  OpParamDef &To(ge::DataType type);
  OpParamDef &To(const char *input);
  OpParamDef &Scalar();
  OpParamDef &ScalarList();
  OpParamDef &AutoContiguous();
  OpParamDef &IgnoreContiguous();
  OpParamDef &OutputShapeDependOnCompute();
  OpParamDef &InitValue(uint64_t value);
  OpParamDef &InitValue(const ScalarVar &value);
  OpParamDef &InitValue(const std::vector<ScalarVar> &values);
  OpParamDef &Version(uint32_t version);
  OpParamDef &Comment(const char *text);

  opbuild::Value opbuild_settings;
};

class OpAttrDef {
 public:
  explicit OpAttrDef(const char *name);

  OpAttrDef &AttrType(Option kind);
  OpAttrDef &Bool();
  OpAttrDef &Bool(bool value);
  OpAttrDef &Float();
  OpAttrDef &Float(float value);
  OpAttrDef &Int();
  OpAttrDef &Int(int64_t value);
  OpAttrDef &String();
  OpAttrDef &String(const char *value);
  OpAttrDef &ListBool();
  OpAttrDef &ListBool(const std::vector<bool> &value);
  OpAttrDef &ListFloat();
  OpAttrDef &ListFloat(const std::vector<float> &value);
  OpAttrDef &ListInt();
  OpAttrDef &ListInt(const std::vector<int64_t> &value);
  OpAttrDef &ListListInt();
  OpAttrDef &ListListInt(const std::vector<std::vector<int64_t>> &value);
  OpAttrDef &Version(uint32_t version);
  OpAttrDef &Comment(const char *text);

  opbuild::Value opbuild_settings;
};

class OpAICoreConfig {
 public:
  OpAICoreConfig();
  // Presets six flags, whatever the name. CANN has this constructor from 8.5 on.
  OpAICoreConfig(const char *soc);
  OPBUILD_COPYABLE(OpAICoreConfig);

  OpParamDef &Input(const char *name);
  OpParamDef &Output(const char *name);
  OpAICoreConfig &DynamicCompileStaticFlag(bool flag);
  OpAICoreConfig &DynamicFormatFlag(bool flag);
  OpAICoreConfig &DynamicRankSupportFlag(bool flag);
  OpAICoreConfig &DynamicShapeSupportFlag(bool flag);
  OpAICoreConfig &NeedCheckSupportFlag(bool flag);
  OpAICoreConfig &PrecisionReduceFlag(bool flag);
  OpAICoreConfig &ExtendCfgInfo(const char *key, const char *value);

  opbuild::Value OpbuildDescribe() const;

 private:
  std::list<OpParamDef> inputs_;
  std::list<OpParamDef> outputs_;
  opbuild::Value settings_;
};

class OpAICoreDef {
 public:
  OpAICoreDef &SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function);
  OpAICoreDef &SetCheckSupport(optiling::OP_CHECK_FUNC function);
  optiling::OP_CHECK_FUNC GetCheckSupport() const { return nullptr; }
  optiling::OP_CHECK_FUNC GetOpSelectFormat() const { return nullptr; }
  OpAICoreDef &SetOpSelectFormat(optiling::OP_CHECK_FUNC function);
  OpAICoreDef &SetOpSupportInfo(optiling::OP_CHECK_FUNC function);
  OpAICoreDef &SetOpSpecInfo(optiling::OP_CHECK_FUNC function);
  OpAICoreDef &SetParamGeneralize(optiling::PARAM_GENERALIZE_FUNC function);
  // Replaces the SoC's whole config.
  OpAICoreDef &AddConfig(const char *soc);
  OpAICoreDef &AddConfig(const char *soc, OpAICoreConfig &config);

  opbuild::Implementation *opbuild_functions;
  opbuild::Value opbuild_configs;
};

class OpMC2Def {
 public:
  OpMC2Def &HcclGroup(const char *attr);
  OpMC2Def &HcclGroup(const std::vector<const char *> &attrs);

  opbuild::Value opbuild_groups;
};

class OpDef {
 public:
  explicit OpDef(const char *type);
  OPBUILD_COPYABLE(OpDef);

  OpParamDef &Input(const char *name) { return tensors_.Input(name); }
  OpParamDef &Output(const char *name) { return tensors_.Output(name); }
  OpAttrDef &Attr(const char *name);
  OpDef &SetInferShape(gert::OpImplRegisterV2::InferShapeKernelFunc function);
  OpDef &SetInferShapeRange(gert::OpImplRegisterV2::InferShapeRangeKernelFunc function);
  OpDef &SetInferDataType(gert::OpImplRegisterV2::InferDataTypeKernelFunc function);
  OpDef &Comment(CommentSection section, const char *text);
  OpDef &FormatMatchMode(FormatCheckOption option);
  OpDef &EnableFallBack();
  OpAICoreDef &AICore() { return core_; }
  OpMC2Def &MC2() { return mc2_; }

  opbuild::Value OpbuildDescribe() const;

 private:
  OpAICoreConfig tensors_;
  std::list<OpAttrDef> attrs_;
  OpAICoreDef core_;
  OpMC2Def mc2_;
  opbuild::Value settings_;
};

}  // namespace ops
