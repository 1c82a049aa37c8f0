#include "graph_operator.h"

#include "operator_attrs.h"
#include "stages.h"

namespace opbuild {
namespace rules {
namespace {

typedef std::vector<std::vector<ge::ShapeAndType>> HandlesByPort;

// ge::DEPEND_SHAPE_RANGE: the kernel decides a shape, within the range that is inferred.
const int64_t kShapeFromKernel = 3;

std::string PortName(const TensorDeclaration &tensor, size_t index) {
  return tensor.cann_name + (tensor.kind == kDynamic ? std::to_string(index) : "");
}

TensorValue ReadTensor(const ge::Operator &op, const InputDeclaration &input,
                       const std::string &port, const ge::TensorDesc &desc) {
  Dims dims = desc.GetOriginShape().GetDims();
  // Until a storage format is chosen, the shape is the origin shape, and only it is sure to be set.
  if (dims.empty() || desc.GetFormat() == desc.GetOriginFormat()) dims = desc.GetShape().GetDims();
  Ranges ranges;
  desc.GetShapeRange(ranges);

  TensorValue tensor;
  tensor.name = input.name;
  // The ranges are the stored shape's.
  tensor.shape =
      ShapeValue(input.name, dims, dims == desc.GetShape().GetDims() ? ranges : Ranges());
  tensor.dtype = DtypeName(desc.GetDataType());
  tensor.format = FormatName(desc.GetFormat());
  tensor.origin_format = FormatName(desc.GetOriginFormat());
  ge::Tensor data;
  if (input.read_by == kReadByInference &&
      op.GetInputConstData(port.c_str(), data) == ge::GRAPH_SUCCESS) {
    tensor.value = Elements(tensor, data.GetData(), data.GetSize());
  }
  return tensor;
}

Values ReadHandles(const char *name, const ge::InferenceContextPtr &context, size_t port) {
  Values handles;
  if (!context || port >= context->GetInputHandleShapesAndTypes().size()) return handles;
  for (const ge::ShapeAndType &behind : context->GetInputHandleShapesAndTypes()[port]) {
    TensorValue handle;
    handle.name = name;
    handle.shape = ShapeValue(name, behind.GetShape().GetDims());
    handle.dtype = DtypeName(behind.GetDataType());
    handles.push_back(TensorOf(handle));
  }
  return handles;
}

Node ReadNode(const Declaration &declared, const ge::Operator &op) {
  const ge::InferenceContextPtr context = op.GetInferenceContext();
  Node node;
  size_t port = 0;
  for (const InputDeclaration &input : declared.inputs) {
    node.inputs.emplace_back();
    const int count = input.kind == kDynamic ? op.GetDynamicInputNum(input.name) : 1;
    for (int index = 0; index < count; ++index, ++port) {
      const std::string name = PortName(input, index);
      const ge::TensorDesc desc = op.GetInputDescByName(name.c_str());
      if (desc.GetDataType() == ge::DT_UNDEFINED) continue;
      Located(input.location, [&] {
        node.inputs.back().push_back(ReadTensor(op, input, name, desc));
        node.inputs.back().back().handles = ReadHandles(input.name, context, port);
      });
    }
  }
  for (const AttrDeclaration &attr : declared.attrs) node.attrs.push_back(ReadAttr(op, attr));
  std::vector<ge::AscendString> marks;
  if (context) context->GetMarks(marks);
  for (const ge::AscendString &mark : marks) node.marks.push_back(AttrValueOf(mark));
  return node;
}

ge::graphStatus RunOn(const Declaration &declared, const ge::Operator &op,
                      const std::function<void(Scope &)> &stage) {
  const bool succeeded = Attempt(declared, [&] {
    const Node node = ReadNode(declared, op);
    Scope scope(declared, node);
    stage(scope);
  });
  return succeeded ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
}

void UpdateOutputs(Scope &scope, ge::Operator &op,
                   const std::function<void(size_t, ge::TensorDesc &)> &update) {
  const std::vector<OutputDeclaration> &outputs = scope.op.outputs;
  const auto count_of = [&](size_t position) {
    return op.GetDynamicOutputNum(outputs[position].cann_name);
  };
  ForEachOutput(scope, count_of, [&](size_t position, size_t index) {
    const std::string port = PortName(outputs[position], index);
    ge::TensorDesc desc = op.GetOutputDescByName(port.c_str());
    update(position, desc);
    if (op.UpdateOutputDesc(port.c_str(), desc) != ge::GRAPH_SUCCESS) {
      Fail("bad-shape", "the graph has no output " + port);
    }
  });
}

ge::DataType GraphDtype(const Value &name) {
  return static_cast<ge::DataType>(DtypeEnumerator(name));
}

std::vector<ge::ShapeAndType> InferHandles(Scope &scope, size_t position) {
  std::vector<ge::ShapeAndType> handles;
  for (const HandleDeclaration &handle : scope.op.outputs[position].handles) {
    const ge::Shape shape(MarkedShape(InferSizes(scope, position, handle.shape)));
    handles.emplace_back(shape, GraphDtype(scope.Known(handle.dtype)));
  }
  return handles;
}

void InferOutputs(Scope &scope, ge::Operator &op) {
  HandlesByPort handles;
  bool has_handles = false;
  UpdateOutputs(scope, op, [&](size_t position, ge::TensorDesc &desc) {
    desc.SetDataType(GraphDtype(InferDtype(scope, position)));
    const Value shape = InferShape(scope, position);
    desc.SetShape(ge::Shape(MarkedShape(shape)));
    desc.SetOriginShape(ge::Shape(MarkedShape(shape)));
    desc.SetShapeRange(IsStatic(shape) ? Ranges() : ShapeRanges(shape));
    // CANN sets this itself only when it calls the functions of IMPL_OP, which this one hides.
    if (scope.op.outputs[position].max_shape) op.SetAttr("_unknown_shape_type", kShapeFromKernel);
    handles.push_back(InferHandles(scope, position));
    has_handles = has_handles || !handles.back().empty();
  });
  const Value marks = scope.op.marks ? scope.Known(scope.op.marks) : Value();
  // An operator outside a graph has no context.
  const ge::InferenceContextPtr context = op.GetInferenceContext();
  if (context && has_handles) context->SetOutputHandleShapesAndTypes(handles);
  if (context && marks.known()) {
    std::vector<ge::AscendString> texts;
    for (const Value &mark : marks.items()) texts.emplace_back(mark.text().c_str());
    context->SetMarks(texts);
  }
}

}  // namespace

ge::graphStatus VerifyOperator(const Declaration &declared, const ge::Operator &op) {
  return RunOn(declared, op, Verify);
}

ge::graphStatus InferOperator(const Declaration &declared, ge::Operator &op) {
  return RunOn(declared, op, [&op](Scope &scope) {
    Verify(scope);
    InferOutputs(scope, op);
  });
}

ge::graphStatus InferOperatorFormat(const Declaration &declared, ge::Operator &op) {
  return RunOn(declared, op, [&op](Scope &scope) {
    UpdateOutputs(scope, op, [&scope](size_t position, ge::TensorDesc &desc) {
      const Value name = InferFormat(scope, position);
      if (!name.known()) return;
      desc.SetFormat(static_cast<ge::Format>(FormatEnumerator(name)));
      desc.SetOriginFormat(desc.GetFormat());
    });
  });
}

}  // namespace rules
}  // namespace opbuild
