// The gert shapes and contexts.
#include "host_runtime.h"

namespace opbuild {
namespace {

constexpr size_t kAbsent = SIZE_MAX / 2;

template <typename Container>
auto ItemAt(Container &items, size_t index) -> decltype(&items[0]) {
  return index < items.size() ? &items[index] : nullptr;
}

size_t InstanceIndex(const gert::AnchorInstanceInfo *port, size_t relative_index) {
  const bool exists = port != nullptr && relative_index < port->GetInstanceNum();
  return exists ? port->GetInstanceStart() + relative_index : kAbsent;
}

gert::Shape ToShape(const Value &dims) {
  gert::Shape shape;
  for (const Value &dim : dims.items) shape.AppendDim(dim.integer);
  return shape;
}

void *Copied(Launch &launch, const void *data, size_t bytes) {
  return memcpy(launch.Allocate(bytes + 1), data, bytes);
}

gert::Tensor ToTensor(Launch &launch, const Value &from) {
  gert::Tensor tensor;
  tensor.MutableOriginShape() = ToShape(from["shape"]);
  tensor.MutableStorageShape() = ToShape(from["storage_shape"]);
  tensor.SetDataType(ge::DataType(from["dtype"].integer));
  tensor.SetOriginFormat(ge::Format(from["origin_format"].integer));
  tensor.SetStorageFormat(ge::Format(from["format"].integer));
  tensor.SetSize(
      std::max<int64_t>(0, ge::GetSizeInBytes(tensor.GetShapeSize(), tensor.GetDataType())));
  const Value &value = from["value"];
  if (value.IsNone()) return tensor;
  tensor.OpbuildSetData(Copied(launch, value.text.data(), value.text.size()));
  tensor.SetSize(value.text.size());
  return tensor;
}

void AddBounds(Launch::Side &side, const Value &range) {
  side.bounds.emplace_back();
  Launch::Bounds &bounds = side.bounds.back();
  bounds.min = bounds.max = side.tensors.back();
  for (size_t i = 0; i < range.items.size(); ++i) {
    bounds.shapes.GetMin()->SetDim(i, range.items[i].items[0].integer);
    bounds.shapes.GetMax()->SetDim(i, range.items[i].items[1].integer);
  }
  bounds.min.MutableStorageShape() = bounds.min.GetOriginShape();
  bounds.max.MutableStorageShape() = bounds.max.GetOriginShape();
}

void Fill(Launch &launch, Launch::Side &side, const Value &ports) {
  for (const Value &port : ports.items) {
    side.ports.push_back({side.tensors.size(), port["tensors"].items.size()});
    for (const Value &tensor : port["tensors"].items) {
      side.tensors.push_back(ToTensor(launch, tensor));
      AddBounds(side, tensor["range"]);
    }
    if (port["keeps_place"].integer) {
      side.empty_places.insert(side.tensors.size());
      side.tensors.emplace_back();
      AddBounds(side, Value());
    }
  }
}

// Writes one attribute, or one item of a list, and gives the size that it takes there.
size_t Store(Launch &launch, const std::string &type, const Value &value, char *destination) {
  const auto put = [destination](const void *data, size_t bytes) {
    memcpy(destination, data, bytes);
    return bytes;
  };
  const float real = value.real;
  if (type == "int") return put(&value.integer, sizeof(int64_t));
  if (type == "type") return put(&value.integer, sizeof(ge::DataType));
  if (type == "bool") return put(&value.integer, sizeof(bool));
  if (type == "float") return put(&real, sizeof(real));
  if (type == "string") return put(value.text.c_str(), value.text.size() + 1);
  if (type == "tensor") {
    const gert::Tensor tensor = ToTensor(launch, value);
    return put(&tensor, sizeof(tensor));
  }
  const std::string item_type = type.substr(strlen("list_"));
  size_t room = 0;
  for (const Value &item : value.items) {
    room += item_type == "tensor" ? sizeof(gert::Tensor)
                                  : sizeof(gert::ContinuousVector) + item.text.size();
  }
  char *next = static_cast<char *>(launch.Allocate(room));
  const gert::ContinuousVector list(value.items.size(), next);
  for (const Value &item : value.items) next += Store(launch, item_type, item, next);
  return put(&list, sizeof(list));
}

}  // namespace

Launch::Launch(const Value &request) : request(request) {
  Fill(*this, inputs, request["inputs"]);
  Fill(*this, outputs, request["outputs"]);
  for (const Value &attr : request["attrs"].items) {
    void *room = Allocate(sizeof(gert::Tensor) + attr["value"].text.size());
    Store(*this, attr["type"].text, attr["value"], static_cast<char *>(room));
    attr_values.push_back(room);
    attr_types.push_back(attr["type"].text);
  }
  attrs.reset(new gert::RuntimeAttrs(attr_values.data(), attr_types.data(), attr_values.size()));
}

void *Launch::Allocate(size_t bytes) {
  // Long enough to be on the heap, and so aligned for any type.
  memory.emplace_back(bytes + sizeof(std::string), '\0');
  return &memory.back()[0];
}

}  // namespace opbuild

namespace gert {

using opbuild::ItemAt;

// C++11 code that binds a reference to one of these needs a definition from here.
const void *shape_constants[] = {&Shape::kMaxDimNum, &Shape::kInvalidDimValue};

Shape::Shape(const std::initializer_list<int64_t> &dims) {
  if (dims.size() > kMaxDimNum) return;
  for (int64_t dim : dims) AppendDim(dim);
}

bool Shape::operator==(const Shape &other) const {
  return rank_ == other.rank_ && memcmp(dims_, other.dims_, rank_ * sizeof(int64_t)) == 0;
}

int64_t Shape::GetShapeSize() const {
  int64_t size = 1;
  for (size_t i = 0; i < rank_; ++i) {
    if (ge::MulOverflow(size, dims_[i], size)) return kInvalidDimValue;
  }
  return size;
}

void Shape::SetDim(size_t index, int64_t value) {
  if (index >= kMaxDimNum) return;
  dims_[index] = value;
  rank_ = std::max(rank_, index);
}

Shape &Shape::AppendDim(int64_t value) {
  if (rank_ < kMaxDimNum) dims_[rank_++] = value;
  return *this;
}

void *TilingData::Expand(size_t size) {
  if (size_ > capacity_ || size > capacity_ - size_) {
    opbuild::CurrentCall().Want(size_ + size);
    return nullptr;
  }
  size_ += size;
  return static_cast<char *>(data_) + size_ - size;
}

ge::graphStatus TilingData::AppendBytes(const void *values, size_t item_bytes, size_t count) {
  size_t bytes;
  if (ge::MulOverflow(item_bytes, count, bytes)) return ge::GRAPH_MUL_OVERFLOW;
  void *destination = Expand(bytes);
  if (destination == nullptr) return ge::GRAPH_ADD_OVERFLOW;
  memcpy(destination, values, bytes);
  return ge::GRAPH_SUCCESS;
}

const char *ComputeNodeInfo::GetNodeType() const { return launch_.request["type"].text.c_str(); }
const char *ComputeNodeInfo::GetNodeName() const { return launch_.request["name"].text.c_str(); }
size_t ComputeNodeInfo::GetIrInputsNum() const { return launch_.inputs.ports.size(); }
size_t ComputeNodeInfo::GetIrOutputsNum() const { return launch_.outputs.ports.size(); }
size_t ComputeNodeInfo::GetInputsNum() const { return launch_.inputs.tensors.size(); }
size_t ComputeNodeInfo::GetOutputsNum() const { return launch_.outputs.tensors.size(); }
const RuntimeAttrs *ComputeNodeInfo::GetAttrs() const { return launch_.attrs.get(); }

const AnchorInstanceInfo *ComputeNodeInfo::GetInputInstanceInfo(size_t ir_index) const {
  return ItemAt(launch_.inputs.ports, ir_index);
}

const AnchorInstanceInfo *ComputeNodeInfo::GetOutputInstanceInfo(size_t ir_index) const {
  return ItemAt(launch_.outputs.ports, ir_index);
}

const CompileTimeTensorDesc *ComputeNodeInfo::GetInputTdInfo(size_t index) const {
  return index < GetInputsNum() ? &launch_.inputs.tensors[index].OpbuildDesc() : nullptr;
}

const CompileTimeTensorDesc *ComputeNodeInfo::GetOutputTdInfo(size_t index) const {
  return index < GetOutputsNum() ? &launch_.outputs.tensors[index].OpbuildDesc() : nullptr;
}

const ComputeNodeInfo *ExtendedKernelContext::GetComputeNodeInfo() const { return &launch_->info; }
Tensor *ExtendedKernelContext::Input(size_t index) const { return launch_->inputs.At(index); }
Tensor *ExtendedKernelContext::Output(size_t index) const { return launch_->outputs.At(index); }

size_t ExtendedKernelContext::InputIndex(size_t ir_index, size_t relative_index) const {
  return opbuild::InstanceIndex(GetIrInputInstanceInfo(ir_index), relative_index);
}

size_t ExtendedKernelContext::OutputIndex(size_t ir_index, size_t relative_index) const {
  return opbuild::InstanceIndex(GetIrOutputInstanceInfo(ir_index), relative_index);
}

const Shape *InferShapeContext::GetInputShape(size_t index) const {
  return Input(index) ? &Input(index)->GetOriginShape() : nullptr;
}

Shape *InferShapeContext::GetOutputShape(size_t index) {
  return Output(index) ? &Output(index)->MutableOriginShape() : nullptr;
}

const Range<Shape> *InferShapeRangeContext::GetInputShapeRange(size_t index) const {
  return Input(index) ? &launch_->inputs.bounds[index].shapes : nullptr;
}

const TensorRange *InferShapeRangeContext::GetInputTensorRange(size_t index) const {
  return Input(index) ? &launch_->inputs.bounds[index].tensors : nullptr;
}

Range<Shape> *InferShapeRangeContext::GetOutputShapeRange(size_t index) {
  return Output(index) ? &launch_->outputs.bounds[index].shapes : nullptr;
}

ge::DataType InferDataTypeContext::GetInputDataType(size_t index) const {
  return Input(index) ? Input(index)->GetDataType() : ge::DT_UNDEFINED;
}

ge::DataType InferDataTypeContext::GetOutputDataType(size_t index) const {
  return Output(index) ? Output(index)->GetDataType() : ge::DT_UNDEFINED;
}

ge::graphStatus InferDataTypeContext::SetOutputDataType(size_t index, ge::DataType type) {
  if (Output(index) == nullptr) return ge::GRAPH_FAILED;
  Output(index)->SetDataType(type);
  return ge::GRAPH_SUCCESS;
}

const StorageShape *TilingContext::GetInputShape(size_t index) const {
  return Input(index) ? &Input(index)->GetShape() : nullptr;
}

// In CANN the outputs follow the inputs in one array, and this index is not checked.
const Tensor *TilingContext::GetInputTensor(size_t index) const {
  return Input(index) ? Input(index) : Output(index - GetComputeNodeInputNum());
}

const StorageShape *TilingContext::GetOutputShape(size_t index) const {
  return Output(index) ? &Output(index)->GetShape() : nullptr;
}

const void *TilingContext::GetCompileInfo() const { return launch_->compile_info; }
fe::PlatFormInfos *TilingContext::GetPlatformInfo() const { return &launch_->platform; }
int32_t TilingContext::GetDeterministic() const {
  return launch_->request["deterministic"].integer;
}
TilingData *TilingContext::GetRawTilingData() { return launch_->tiling_data; }
size_t TilingContext::GetWorkspaceNum() const { return launch_->workspace_count; }

void *TilingContext::ClaimTilingData(size_t bytes) {
  opbuild::CurrentCall().Want(bytes);
  TilingData &data = *GetRawTilingData();
  if (bytes > data.GetCapacity()) return nullptr;
  data.SetDataSize(bytes);
  return data.GetData();
}

size_t *TilingContext::GetWorkspaceSizes(size_t count) {
  if (count > opbuild::Launch::kMaxWorkspaces) return nullptr;
  launch_->workspace_count = count;
  return launch_->workspace_bytes;
}

#define OPBUILD_TILING_OUTPUT(Type, setter, getter, member) \
  Type TilingContext::getter() const { return launch_->member; } \
  ge::graphStatus TilingContext::setter(Type value) { \
    launch_->member = value; \
    return ge::GRAPH_SUCCESS; \
  }
OPBUILD_TILING_OUTPUT(uint64_t, SetTilingKey, GetTilingKey, tiling_key)
OPBUILD_TILING_OUTPUT(uint32_t, SetBlockDim, GetBlockDim, block_dim)
OPBUILD_TILING_OUTPUT(bool, SetNeedAtomic, NeedAtomic, needs_atomic)
OPBUILD_TILING_OUTPUT(uint32_t, SetScheduleMode, GetScheduleMode, schedule_mode)
OPBUILD_TILING_OUTPUT(int32_t, SetTilingCond, GetTilingCond, tiling_condition)
OPBUILD_TILING_OUTPUT(uint32_t, SetLocalMemorySize, GetLocalMemorySize, local_memory_bytes)

const char *TilingParseContext::GetCompiledJson() const {
  return launch_->request["compile_info"].text.c_str();
}
void *TilingParseContext::CompileInfo() const { return launch_->compile_info; }
fe::PlatFormInfos *TilingParseContext::GetPlatformInfo() const { return &launch_->platform; }

void *OpExecuteContext::MallocWorkspace(size_t bytes) { return launch_->Allocate(bytes); }

rtStream OpExecuteContext::GetStream() const {
  opbuild::Unsupported("a device stream");
  return nullptr;
}

}  // namespace gert
