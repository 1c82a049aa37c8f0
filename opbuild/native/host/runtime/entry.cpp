// Carries out one request from opbuild/native/host/library.py.
#include "host_runtime.h"

namespace opbuild {

CallState &CurrentCall() {
  static CallState state;
  return state;
}

namespace {

using Handles = std::vector<std::vector<ge::ShapeAndType>>;

// Past the tiling buffer's capacity lies this much filler, to see and survive an overrun.
constexpr size_t kOverrunBytes = 64 * 1024;
constexpr char kFiller = '\xa5';
constexpr size_t kSimplifiedKeyBytes = 256;

Value Describe() {
  Value operators = Value::Map();
  for (auto &entry : Implementations()) {
    Implementation &op = entry.second;
    Value description = Value::Map();
    // This also registers the OpDef's functions.
    if (op.create_def != nullptr) description.Set("opdef", op.create_def().OpbuildDescribe());
    if (op.creator) {
      const ge::Operator created = op.creator(entry.first.c_str());
      const Node &node = created.OpbuildNode();
      Value proto =
          Value::Map().Set("ports", node.declared_ports).Set("attrs", node.declared_attrs);
      description.Set("proto", proto.Set("defaults", node.attrs));
    }
    operators.Set(entry.first.c_str(),
                  description.Set("parts", op.parts).Set("settings", op.settings));
  }
  return Value::Map().Set("operators", operators).Set("tiling_classes", DescribeTilingClasses());
}

std::vector<Node::Slot> ToSlots(const Value &ports) {
  std::vector<Node::Slot> slots;
  for (const Value &port : ports.items) {
    const std::string &name = port["name"].text;
    const std::vector<Value> &tensors = port["tensors"].items;
    const bool is_dynamic = port["dynamic"].integer != 0;
    for (size_t i = 0; i < tensors.size(); ++i) {
      slots.push_back({is_dynamic ? name + std::to_string(i) : name, name, ToTensorDesc(tensors[i]),
                       tensors[i]["value"]});
    }
    if (tensors.empty() && !is_dynamic) {
      slots.push_back(
          {name, name, ge::TensorDesc(ge::Shape(), ge::FORMAT_RESERVED, ge::DT_UNDEFINED), {}});
    }
  }
  return slots;
}

Value FromSlots(const std::vector<Node::Slot> &slots) {
  Value tensors = Value::List();
  for (const Node::Slot &slot : slots) tensors.Add(FromTensorDesc(slot.desc));
  return tensors;
}

Handles ToHandles(const Value &ports) {
  Handles handles(ports.items.size());
  for (size_t i = 0; i < handles.size(); ++i) {
    for (const Value &handle : ports.items[i].items) {
      handles[i].push_back(
          {ge::Shape(handle.items[0].Ints()), ge::DataType(handle.items[1].integer)});
    }
  }
  return handles;
}

Value FromHandles(const Handles &handles) {
  Value ports = Value::List();
  for (const auto &port : handles) {
    Value list = Value::List();
    for (const auto &handle : port)
      list.Add(Value::List().Add(handle.GetShape().GetDims()).Add(handle.GetDataType()));
    ports.Add(list);
  }
  return ports;
}

Value RunOnOperator(Implementation &op, const std::string &step, const Value &request) {
  ge::Operator graph_op(request["name"].text, request["type"].text);
  Node &node = graph_op.OpbuildNode();
  node.inputs = ToSlots(request["inputs"]);
  node.outputs = ToSlots(request["outputs"]);
  for (const Value &attr : request["attrs"].items) node.attrs.Set(attr["name"].text.c_str(), attr);
  const ge::InferenceContextPtr context = ge::InferenceContext::Create();
  context->SetInputHandleShapesAndTypes(ToHandles(request["handles"]));
  std::vector<std::string> marks;
  for (const Value &mark : request["marks"].items) marks.push_back(mark.text);
  context->SetMarks(marks);
  node.context = context;

  ge::AscendString answer;
  const bool is_check = op.check_functions.count(step) != 0;
  const ge::graphStatus status =
      is_check ? op.check_functions[step](graph_op, answer) : op.graph_functions[step](graph_op);
  return Value::Map()
      .Set("status", status)
      .Set("answer", answer.GetString())
      .Set("inputs", FromSlots(node.inputs))
      .Set("outputs", FromSlots(node.outputs))
      .Set("handles", FromHandles(context->GetOutputHandleShapesAndTypes()))
      .Set("unknown_shape_type", node.attrs["_unknown_shape_type"]["value"])
      .Set("marks", context->GetMarks());
}

Value Dims(const gert::Shape &shape) {
  Value dims = Value::List();
  for (size_t i = 0; i < shape.GetDimNum() && i < gert::Shape::kMaxDimNum; ++i)
    dims.Add(shape.GetDim(i));
  return dims;
}

template <typename Context>
UINT32 Call(UINT32 (*function)(Context *), Launch &launch) {
  Context context(launch);
  return function(&context);
}

Value RunOnTensors(const Implementation &op, const std::string &step, Launch &launch) {
  const UINT32 status = step == "infer_shape"   ? Call(op.infer_shape, launch)
                        : step == "infer_dtype" ? Call(op.infer_dtype, launch)
                        : step == "infer_range" ? Call(op.infer_range, launch)
                                                : Call(op.execute, launch);
  Value outputs = Value::List();
  for (size_t i = 0; i < launch.outputs.tensors.size(); ++i) {
    const gert::Tensor &tensor = launch.outputs.tensors[i];
    const gert::Range<gert::Shape> &range = launch.outputs.bounds[i].shapes;
    Value output =
        Value::Map().Set("shape", Dims(tensor.GetOriginShape())).Set("dtype", tensor.GetDataType());
    if (step == "infer_range")
      output.Set("min", Dims(*range.GetMin())).Set("max", Dims(*range.GetMax()));
    if (step == "execute") output.Set("value", Value::Bytes(tensor.GetAddr(), tensor.GetSize()));
    outputs.Add(output);
  }
  return Value::Map().Set("status", status).Set("outputs", outputs);
}

Value RunSimplifiedKey(const Implementation &op, Launch &launch) {
  char key[kSimplifiedKeyBytes + 1] = {};
  strcpy_s(key, kSimplifiedKeyBytes, launch.request["prefix"].text.c_str());
  gert::TilingContext context(launch);
  const UINT32 status = op.simplified_key(&context, key);
  return Value::Map().Set("status", status).Set("answer", key);
}

Value TilingResult(UINT32 status, const Launch &launch, const std::string &buffer) {
  CallState &call = CurrentCall();
  const size_t size = launch.tiling_data->GetDataSize();
  const size_t capacity = launch.tiling_data->GetCapacity();
  call.Want(size);
  static const std::string untouched(kOverrunBytes, kFiller);
  if (buffer.compare(capacity, kOverrunBytes, untouched) != 0)
    call.Want(buffer.find_last_not_of(kFiller) + 1);
  Value workspaces = Value::List();
  for (size_t i = 0; i < launch.workspace_count; ++i) workspaces.Add(launch.workspace_bytes[i]);
  return Value::Map()
      .Set("status", status)
      .Set("data", Value::Bytes(buffer.data(), std::min(size, capacity)))
      .Set("wanted_bytes", call.wanted_bytes)
      .Set("saved_class", call.saved_class)
      .Set("templated_keys", call.templated_keys)
      .Set("key", launch.tiling_key)
      .Set("block_dim", launch.block_dim)
      .Set("workspace_bytes", workspaces)
      .Set("needs_atomic", launch.needs_atomic)
      .Set("schedule_mode", launch.schedule_mode);
}

// Parses the compile information first, then tiles or makes the simplified key.
Value RunTiling(const Implementation &op, const std::string &step, Launch &launch) {
  std::shared_ptr<void> compile_info;
  if (op.tiling_parse != nullptr && launch.request["caller"].text != "aclnn") {
    compile_info.reset(op.create_compile_info(), op.destroy_compile_info);
    launch.compile_info = compile_info.get();
    const UINT32 status = Call(op.tiling_parse, launch);
    if (status != ge::GRAPH_SUCCESS)
      return Value::Map().Set("status", status).Set("failed_step", "tiling_parse");
  }
  if (step == "tiling_parse") return Value::Map().Set("status", ge::GRAPH_SUCCESS);

  const size_t capacity = launch.request["capacity_bytes"].integer;
  std::string buffer(capacity, '\0');
  buffer.append(kOverrunBytes, kFiller);
  gert::TilingData data(capacity, &buffer[0]);
  launch.tiling_data = &data;
  CurrentCall().tiling_buffer = buffer.data();
  if (step == "simplified_key") return RunSimplifiedKey(op, launch);
  return TilingResult(Call(op.tiling, launch), launch, buffer);
}

Value Run(const Value &request) {
  const std::string &step = request["step"].text;
  if (step == "describe") return Describe();
  Implementation &op = Implementations()[request["type"].text];
  if (op.graph_functions.count(step) || op.check_functions.count(step))
    return RunOnOperator(op, step, request);
  Launch launch(request);
  return request["capacity_bytes"].IsNone() ? RunOnTensors(op, step, launch)
                                            : RunTiling(op, step, launch);
}

}  // namespace
}  // namespace opbuild

extern "C" __attribute__((visibility("default"))) void opbuild_entry(opbuild::Exchange *exchange) {
  const opbuild::Value request = exchange->Request();
  opbuild::TakeLog();
  opbuild::CurrentCall() = opbuild::CallState();
  opbuild::CurrentCall().platform = request["platform"];
  opbuild::Value reply = opbuild::Run(request);
  exchange->Reply(reply.Set("log", opbuild::TakeLog()));
}
