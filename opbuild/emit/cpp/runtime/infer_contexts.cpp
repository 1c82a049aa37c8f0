#include <algorithm>

#include "context_reading.h"

namespace opbuild {
namespace rules {
namespace {

void WriteDims(gert::Shape &shape, const Dims &dims) {
  shape.SetDimNum(0);
  for (int64_t dim : dims) shape.AppendDim(dim);
}

// Contexts number output tensors one after another, across dynamic outputs.
size_t OutputCount(const Declaration &declared, const gert::ExtendedKernelContext &context,
                   size_t position) {
  const OutputDeclaration &output = declared.outputs[position];
  if (output.kind != kDynamic) return 1;
  return Required(context.GetIrOutputInstanceInfo(position), output.name).GetInstanceNum();
}

// Gets an output tensor's position in the prototype, and its number in the context.
typedef std::function<void(Scope &, size_t, size_t)> WriteOutput;

ge::graphStatus Infer(const Declaration &declared, const gert::ExtendedKernelContext *context,
                      const ReadInput &read, void (*check)(Scope &), const WriteOutput &write) {
  return Status(Attempt(declared, [&] {
    const Node node = ContextNode(declared, Required(context, "content"), read);
    Scope scope(declared, node);
    check(scope);
    size_t number = 0;
    ForEachOutput(
        scope, [&](size_t position) { return OutputCount(declared, *context, position); },
        [&](size_t position, size_t) {
          // A graph may leave trailing optional outputs out.
          if (number < context->GetComputeNodeOutputNum()) write(scope, position, number++);
        });
  }));
}

void VerifyDtypes(Scope &scope) { MatchingRows(scope); }

Value RangedShape(const char *name, const gert::Range<gert::Shape> &range) {
  const Dims lows = DimsOf(Required(range.GetMin(), name));
  Dims dims = DimsOf(Required(range.GetMax(), name));
  Ranges ranges;
  for (size_t i = 0; i < std::min(lows.size(), dims.size()); ++i) {
    ranges.emplace_back(std::max<int64_t>(lows[i], 0), dims[i]);
    if (lows[i] != dims[i]) dims[i] = -1;
  }
  return ShapeValue(name, dims, ranges);
}

}  // namespace

ge::graphStatus InferShapes(const Declaration &declared, gert::InferShapeContext *context) {
  const auto read = [context](const InputDeclaration &input, size_t position,
                              size_t index) -> TensorValue {
    TensorValue tensor = Described(input.name, context->GetDynamicInputDesc(position, index));
    const gert::Shape &shape = Required(context->GetDynamicInputShape(position, index), input.name);
    tensor.shape = ShapeValue(input.name, DimsOf(shape));
    if (input.read_by == kReadByInference) {
      tensor.value = Elements(tensor, context->GetDynamicInputTensor(position, index)->GetAddr());
    }
    return tensor;
  };
  const auto write = [context](Scope &scope, size_t position, size_t number) {
    WriteDims(Required(context->GetOutputShape(number), "output"),
              MarkedShape(InferShape(scope, position)));
  };
  return Infer(declared, context, read, Verify, write);
}

ge::graphStatus InferRanges(const Declaration &declared, gert::InferShapeRangeContext *context) {
  const auto read = [context](const InputDeclaration &input, size_t position,
                              size_t index) -> TensorValue {
    TensorValue tensor = Described(input.name, context->GetDynamicInputDesc(position, index));
    tensor.shape = RangedShape(
        input.name, Required(context->GetDynamicInputShapeRange(position, index), input.name));
    if (input.read_by == kReadByInference) {
      tensor.value = Elements(
          tensor, context->GetDynamicInputTensorRange(position, index)->GetMax()->GetAddr());
    }
    return tensor;
  };
  const auto write = [context](Scope &scope, size_t position, size_t number) {
    Dims lows;
    Dims highs;
    for (const auto &ends : ShapeRanges(InferShape(scope, position))) {
      lows.push_back(ends.first);
      highs.push_back(ends.second);
    }
    gert::Range<gert::Shape> &range = Required(context->GetOutputShapeRange(number), "output");
    WriteDims(Required(range.GetMin(), "output"), lows);
    WriteDims(Required(range.GetMax(), "output"), highs);
  };
  return Infer(declared, context, read, Verify, write);
}

ge::graphStatus InferDtypes(const Declaration &declared, gert::InferDataTypeContext *context) {
  const auto read = [context](const InputDeclaration &input, size_t position,
                              size_t index) -> TensorValue {
    TensorValue tensor;
    tensor.name = input.name;
    tensor.dtype = DtypeName(context->GetDynamicInputDataType(position, index));
    return tensor;
  };
  const auto write = [context](Scope &scope, size_t position, size_t number) {
    const int dtype = DtypeEnumerator(InferDtype(scope, position));
    context->SetOutputDataType(number, static_cast<ge::DataType>(dtype));
  };
  return Infer(declared, context, read, VerifyDtypes, write);
}

}  // namespace rules
}  // namespace opbuild
