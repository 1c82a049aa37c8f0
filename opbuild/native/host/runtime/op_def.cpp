// Records an OpDef's settings.
#include "host_runtime.h"

namespace opbuild {

int AddOpDef(const char *type, ops::OpDef (*create)(), const char *file, int line) {
  Implementation &op = ImplementationAt(type, file, line);
  op.create_def = create;
  op.Note("opdef");
  return 0;
}

int AddCoreConfig(const char *type, const char *soc, ops::OpAICoreConfigFunc create) {
  Implementations()[type].overlays[soc] = create;
  return 0;
}

}  // namespace opbuild

namespace ops {
namespace {

using opbuild::Value;

template <typename Def>
Def &Named(std::list<Def> &defs, const char *name) {
  for (Def &def : defs) {
    if (def.opbuild_settings["name"].text == name) return def;
  }
  defs.emplace_back(name);
  return defs.back();
}

template <typename Def>
Value Settings(const std::list<Def> &defs) {
  Value list = Value::List();
  for (const Def &def : defs) list.Add(def.opbuild_settings);
  return list;
}

Value InitValues(const std::vector<ScalarVar> &scalars) {
  Value list = Value::List();
  for (const ScalarVar &scalar : scalars) list.Add(scalar.value);
  return list;
}

const char *Spelled(bool flag) { return flag ? "true" : "false"; }

}  // namespace

#define OPBUILD_SETTER(Class, method, ...) \
  Class &Class::method { \
    opbuild_settings __VA_ARGS__; \
    return *this; \
  }
#define OPBUILD_PARAM(method, ...) OPBUILD_SETTER(OpParamDef, method, __VA_ARGS__)
#define OPBUILD_ATTR_DEF(method, ...) OPBUILD_SETTER(OpAttrDef, method, __VA_ARGS__)

using DataTypes = const std::vector<ge::DataType> &;
using Formats = const std::vector<ge::Format> &;

OpParamDef::OpParamDef(const char *name) : opbuild_settings(Value::Map().Set("name", name)) {}
OPBUILD_PARAM(ParamType(Option kind), .Set("kind", kind))
OPBUILD_PARAM(DataType(DataTypes types), .Set("dtypes", types).Set("dtypes_multiply", false))
OPBUILD_PARAM(DataTypeList(DataTypes types), .Set("dtypes", types).Set("dtypes_multiply", true))
OPBUILD_PARAM(DataTypeForBinQuery(DataTypes types), .Set("binary_dtypes", types))
OPBUILD_PARAM(Format(Formats formats), .Set("formats", formats).Set("formats_multiply", false))
OPBUILD_PARAM(FormatList(Formats formats), .Set("formats", formats).Set("formats_multiply", true))
OPBUILD_PARAM(FormatForBinQuery(Formats formats), .Set("binary_formats", formats))
OPBUILD_PARAM(UnknownShapeFormat(Formats formats), .Set("unknown_shape_formats", formats))
OPBUILD_PARAM(ValueDepend(Option kind, DependScope scope),
              .Set("value_depend", kind).Set("value_scope", scope))
OPBUILD_PARAM(Follow(const char *input, FollowType what),
              .Set("follow", input).Set("follow_what", what))
OPBUILD_PARAM(To(ge::DataType type), .Set("to_dtype", type))
OPBUILD_PARAM(To(const char *input), .Set("to_input", input))
OPBUILD_PARAM(Scalar(), .Set("scalar", true))
OPBUILD_PARAM(ScalarList(), .Set("scalar_list", true))
OPBUILD_PARAM(AutoContiguous(), .Set("auto_contiguous", true))
OPBUILD_PARAM(IgnoreContiguous(), .Set("ignore_contiguous", true))
OPBUILD_PARAM(OutputShapeDependOnCompute(), .Set("shape_depends_on_compute", true))
OPBUILD_PARAM(InitValue(uint64_t value), .Set("init_values", Value::List().Add(value)))
OPBUILD_PARAM(InitValue(const ScalarVar &value), .Set("init_values", InitValues({value})))
OPBUILD_PARAM(InitValue(const std::vector<ScalarVar> &values),
              .Set("init_values", InitValues(values)))
OPBUILD_PARAM(Version(uint32_t version), .Set("version", version))
OPBUILD_PARAM(Comment(const char *text), .Set("doc", text))

#define OPBUILD_ATTR_TYPE(method, Type, type_name) \
  OPBUILD_ATTR_DEF(method(), .Set("type", type_name)) \
  OPBUILD_ATTR_DEF(method(Type value), .Set("type", type_name).Set("default", value))

OpAttrDef::OpAttrDef(const char *name) : opbuild_settings(Value::Map().Set("name", name)) {}
OPBUILD_ATTR_DEF(AttrType(Option kind), .Set("required", kind != OPTIONAL))
OPBUILD_ATTR_DEF(Version(uint32_t version), .Set("version", version))
OPBUILD_ATTR_DEF(Comment(const char *text), .Set("doc", text))
OPBUILD_ATTR_TYPE(Bool, bool, "bool")
OPBUILD_ATTR_TYPE(Float, float, "float")
OPBUILD_ATTR_TYPE(Int, int64_t, "int")
OPBUILD_ATTR_TYPE(String, const char *, "string")
OPBUILD_ATTR_TYPE(ListBool, const std::vector<bool> &, "list_bool")
OPBUILD_ATTR_TYPE(ListFloat, const std::vector<float> &, "list_float")
OPBUILD_ATTR_TYPE(ListInt, const std::vector<int64_t> &, "list_int")
OPBUILD_ATTR_TYPE(ListListInt, const std::vector<std::vector<int64_t>> &, "list_list_int")

OpAICoreConfig::OpAICoreConfig() : settings_(Value::Map()) {}
OpAICoreConfig::OpAICoreConfig(const OpAICoreConfig &) = default;
OpAICoreConfig &OpAICoreConfig::operator=(const OpAICoreConfig &) = default;
OpAICoreConfig::~OpAICoreConfig() = default;

OpAICoreConfig::OpAICoreConfig(const char *) : OpAICoreConfig() {
  DynamicCompileStaticFlag(true).DynamicFormatFlag(true).DynamicRankSupportFlag(true);
  DynamicShapeSupportFlag(true).NeedCheckSupportFlag(false).PrecisionReduceFlag(true);
}

OpParamDef &OpAICoreConfig::Input(const char *name) { return Named(inputs_, name); }
OpParamDef &OpAICoreConfig::Output(const char *name) { return Named(outputs_, name); }

OpAICoreConfig &OpAICoreConfig::ExtendCfgInfo(const char *key, const char *value) {
  settings_.Set(key, value);
  return *this;
}

#define OPBUILD_FLAG(method, key) \
  OpAICoreConfig &OpAICoreConfig::method(bool flag) { return ExtendCfgInfo(key, Spelled(flag)); }
OPBUILD_FLAG(DynamicCompileStaticFlag, "dynamicCompileStatic.flag")
OPBUILD_FLAG(DynamicFormatFlag, "dynamicFormat.flag")
OPBUILD_FLAG(DynamicRankSupportFlag, "dynamicRankSupport.flag")
OPBUILD_FLAG(DynamicShapeSupportFlag, "dynamicShapeSupport.flag")
OPBUILD_FLAG(NeedCheckSupportFlag, "needCheckSupport.flag")
OPBUILD_FLAG(PrecisionReduceFlag, "precision_reduce.flag")

Value OpAICoreConfig::OpbuildDescribe() const {
  return Value::Map()
      .Set("inputs", Settings(inputs_))
      .Set("outputs", Settings(outputs_))
      .Set("settings", settings_);
}

OpAICoreDef &OpAICoreDef::AddConfig(const char *soc) {
  OpAICoreConfig preset(soc);
  return AddConfig(soc, preset);
}

OpAICoreDef &OpAICoreDef::AddConfig(const char *soc, OpAICoreConfig &config) {
  opbuild_configs.Set(soc, config.OpbuildDescribe());
  return *this;
}

OpAICoreDef &OpAICoreDef::SetTiling(gert::OpImplRegisterV2::TilingKernelFunc function) {
  opbuild::Take(opbuild_functions->tiling, function, *opbuild_functions, "tiling");
  return *this;
}

#define OPBUILD_CHECK_FUNCTION(method, part) \
  OpAICoreDef &OpAICoreDef::method(optiling::OP_CHECK_FUNC function) { \
    opbuild::Take(opbuild_functions->check_functions[part], function, *opbuild_functions, part); \
    return *this; \
  }
OPBUILD_CHECK_FUNCTION(SetCheckSupport, "check_supported")
OPBUILD_CHECK_FUNCTION(SetOpSelectFormat, "op_select_format")
OPBUILD_CHECK_FUNCTION(SetOpSupportInfo, "get_op_support_info")
OPBUILD_CHECK_FUNCTION(SetOpSpecInfo, "get_op_specific_info")

OpAICoreDef &OpAICoreDef::SetParamGeneralize(optiling::PARAM_GENERALIZE_FUNC) {
  opbuild_functions->Note("generalize");
  return *this;
}

OpMC2Def &OpMC2Def::HcclGroup(const char *attr) {
  return HcclGroup(std::vector<const char *>{attr});
}

OpMC2Def &OpMC2Def::HcclGroup(const std::vector<const char *> &attrs) {
  for (const char *attr : attrs) opbuild_groups.Add(attr);
  return *this;
}

OpDef::OpDef(const char *type) : settings_(Value::Map()) {
  opbuild::Implementation &op = opbuild::Implementations()[type];
  op.place = op.parts["opdef"];
  core_.opbuild_functions = &op;
  core_.opbuild_configs = Value::Map();
  mc2_.opbuild_groups = Value::List();
  for (const auto &overlay : op.overlays) {
    core_.opbuild_configs.Set(overlay.first.c_str(),
                              overlay.second().OpbuildDescribe().Set("from_overlay", true));
  }
}

OpDef::OpDef(const OpDef &) = default;
OpDef &OpDef::operator=(const OpDef &) = default;
OpDef::~OpDef() = default;
OpAttrDef &OpDef::Attr(const char *name) { return Named(attrs_, name); }

#define OPBUILD_INFER_FUNCTION(method, Function, member) \
  OpDef &OpDef::method(gert::OpImplRegisterV2::Function function) { \
    opbuild::Take(core_.opbuild_functions->member, function, *core_.opbuild_functions, #member); \
    return *this; \
  }
OPBUILD_INFER_FUNCTION(SetInferShape, InferShapeKernelFunc, infer_shape)
OPBUILD_INFER_FUNCTION(SetInferShapeRange, InferShapeRangeKernelFunc, infer_range)
OPBUILD_INFER_FUNCTION(SetInferDataType, InferDataTypeKernelFunc, infer_dtype)

OpDef &OpDef::Comment(CommentSection section, const char *text) {
  if (section == CommentSection::BRIEF) settings_.Set("doc", settings_["doc"].text + text + "\n");
  return *this;
}

OpDef &OpDef::FormatMatchMode(FormatCheckOption option) {
  settings_.Set("strict_formats", option == FormatCheckOption::STRICT);
  return *this;
}

OpDef &OpDef::EnableFallBack() {
  settings_.Set("fallback", true);
  return *this;
}

Value OpDef::OpbuildDescribe() const {
  return tensors_.OpbuildDescribe()
      .Set("settings", settings_)
      .Set("attrs", Settings(attrs_))
      .Set("configs", core_.opbuild_configs)
      .Set("hccl_groups", mc2_.opbuild_groups);
}

}  // namespace ops
