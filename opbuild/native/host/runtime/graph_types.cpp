// The value types of the graph API.
#include "host_runtime.h"

namespace ge {

const std::vector<int64_t> UNKNOWN_SHAPE = {UNKNOWN_DIM};
const std::vector<int64_t> UNKNOWN_RANK = {UNKNOWN_DIM_NUM};

namespace {

#define OPBUILD_DATA_TYPE_ROW(name, value, size) {DT_##name, "DT_" #name, size},
#define OPBUILD_FORMAT_NAME(name) #name,
const struct {
  DataType type;
  const char *name;
  int size;
} kDataTypes[] = {OPBUILD_DATA_TYPES(OPBUILD_DATA_TYPE_ROW)};
const char *const kFormatNames[] = {OPBUILD_FORMATS(OPBUILD_FORMAT_NAME)};

}  // namespace

int GetSizeByDataType(DataType type) {
  for (const auto &row : kDataTypes) {
    if (row.type == type) return row.size;
  }
  return -1;
}

int64_t GetSizeInBytes(int64_t element_count, DataType type) {
  const int size = GetSizeByDataType(type);
  if (size < 0 || element_count < 0) return -1;
  const bool counts_bits = size > kDataTypeSizeBitOffset;
  int64_t total;
  if (MulOverflow(element_count, size % kDataTypeSizeBitOffset, total)) return -1;
  return counts_bits ? total / 8 + (total % 8 != 0) : total;
}

const char *GetFormatName(Format format) {
  const int primary = GetPrimaryFormat(format);
  return primary < FORMAT_END ? kFormatNames[primary] : "UNKNOWN";
}

std::string TypeUtils::DataTypeToSerialString(DataType type) {
  if (type == DT_BF16) return "DT_BFLOAT16";
  for (const auto &row : kDataTypes) {
    if (row.type == type) return row.name;
  }
  return "UNDEFINED";
}

DataType TypeUtils::SerialStringToDataType(const std::string &name) {
  for (const auto &row : kDataTypes) {
    if (name == DataTypeToSerialString(row.type)) return row.type;
  }
  return DT_UNDEFINED;
}

Format TypeUtils::SerialStringToFormat(const std::string &name) {
  for (int format = 0; format < FORMAT_END; ++format) {
    if (name == kFormatNames[format]) return static_cast<Format>(format);
  }
  return FORMAT_RESERVED;
}

Format TypeUtils::DataFormatToFormat(const std::string &name) {
  const Format format = SerialStringToFormat(name);
  for (Format known : {FORMAT_NCHW, FORMAT_NHWC, FORMAT_NDHWC, FORMAT_NCDHW, FORMAT_ND}) {
    if (format == known) return format;
  }
  return FORMAT_RESERVED;
}

std::string TypeUtils::FormatToSerialString(Format format) { return GetFormatName(format); }
AscendString TypeUtils::FormatToAscendString(const Format &format) { return GetFormatName(format); }

AscendString TypeUtils::DataTypeToAscendString(const DataType &type) {
  return DataTypeToSerialString(type).c_str();
}

DataType TypeUtils::AscendStringToDataType(const AscendString &name) {
  return SerialStringToDataType(name.GetString());
}

Format TypeUtils::AscendStringToFormat(const AscendString &name) {
  return SerialStringToFormat(name.GetString());
}

Format TypeUtils::DataFormatToFormat(const AscendString &name) {
  return DataFormatToFormat(std::string(name.GetString()));
}

bool TypeUtils::GetDataTypeLength(DataType type, uint32_t &length) {
  const int size = GetSizeByDataType(type);
  if (size > 0) length = size;
  return size > 0;
}

AscendString::AscendString(const char *text) : text_(text == nullptr ? "" : text) {}
AscendString::AscendString(const char *text, size_t length) : text_(text, length) {}

Shape::Shape() : Shape(std::vector<int64_t>()) {}
Shape::Shape(const std::vector<int64_t> &dims) : dims_(new std::vector<int64_t>(dims)) {}
std::vector<int64_t> Shape::GetDims() const { return *dims_; }
int64_t Shape::GetDim(size_t index) const { return index < dims_->size() ? (*dims_)[index] : 0; }

size_t Shape::GetDimNum() const {
  for (int64_t dim : *dims_) {
    if (dim == UNKNOWN_DIM_NUM) return 0;
  }
  return dims_->size();
}

graphStatus Shape::SetDim(size_t index, int64_t value) {
  if (index >= dims_->size()) return GRAPH_FAILED;
  (*dims_)[index] = value;
  return GRAPH_SUCCESS;
}

int64_t Shape::GetShapeSize() const {
  int64_t size = dims_->empty() ? 0 : 1;
  for (int64_t dim : *dims_) {
    if (dim == UNKNOWN_DIM || dim == UNKNOWN_DIM_NUM) return UNKNOWN_DIM;
    if (MulOverflow(size, dim, size)) return 0;
  }
  return size;
}

TensorDesc::TensorDesc() = default;
TensorDesc::TensorDesc(Shape shape, Format format, DataType type) { Update(shape, format, type); }
TensorDesc::TensorDesc(const TensorDesc &) = default;
TensorDesc &TensorDesc::operator=(const TensorDesc &) = default;
TensorDesc::~TensorDesc() = default;

void TensorDesc::Update(const Shape &shape, Format format, DataType type) {
  shape_ = shape;
  format_ = format;
  type_ = type;
}

graphStatus TensorDesc::SetUnknownDimNumShape() {
  shape_ = Shape(UNKNOWN_RANK);
  return GRAPH_SUCCESS;
}

graphStatus TensorDesc::SetShapeRange(const std::vector<std::pair<int64_t, int64_t>> &range) {
  range_ = range;
  return GRAPH_SUCCESS;
}

graphStatus TensorDesc::GetShapeRange(std::vector<std::pair<int64_t, int64_t>> &range) const {
  range = range_;
  return GRAPH_SUCCESS;
}

graphStatus TensorDesc::GetName(AscendString &name) const {
  name = name_.c_str();
  return GRAPH_SUCCESS;
}

struct Tensor::Content {
  TensorDesc desc;
  std::string data;
};

Tensor::Tensor() : content_(new Content()) {}
Tensor::Tensor(const TensorDesc &desc) : Tensor() { SetTensorDesc(desc); }
Tensor::Tensor(const TensorDesc &desc, const std::vector<uint8_t> &data) : Tensor(desc) {
  SetData(data);
}
Tensor::Tensor(const TensorDesc &desc, const uint8_t *data, size_t size) : Tensor(desc) {
  SetData(data, size);
}
TensorDesc Tensor::GetTensorDesc() const { return content_->desc; }
const uint8_t *Tensor::GetData() const { return reinterpret_cast<uint8_t *>(&content_->data[0]); }
uint8_t *Tensor::GetData() { return reinterpret_cast<uint8_t *>(&content_->data[0]); }
size_t Tensor::GetSize() const { return content_->data.size(); }
graphStatus Tensor::SetData(const std::vector<uint8_t> &data) {
  return SetData(data.data(), data.size());
}

graphStatus Tensor::SetTensorDesc(const TensorDesc &desc) {
  content_->desc = desc;
  return GRAPH_SUCCESS;
}

graphStatus Tensor::SetData(const uint8_t *data, size_t size) {
  content_->data.assign(reinterpret_cast<const char *>(data), size);
  return GRAPH_SUCCESS;
}

InferenceContext::InferenceContext() = default;
InferenceContext::~InferenceContext() = default;

std::unique_ptr<InferenceContext> InferenceContext::Create(void *) {
  return std::unique_ptr<InferenceContext>(new InferenceContext());
}

void InferenceContext::SetInputHandleShapesAndTypes(Handles &&handles) { inputs_.swap(handles); }
void InferenceContext::SetOutputHandleShapesAndTypes(const Handles &handles) {
  Handles(handles).swap(outputs_);
}
void InferenceContext::SetMarks(const std::vector<std::string> &marks) { marks_ = marks; }

void InferenceContext::SetMarks(const std::vector<AscendString> &marks) {
  marks_.clear();
  for (const AscendString &mark : marks) marks_.push_back(mark.GetString());
}

void InferenceContext::GetMarks(std::vector<AscendString> &marks) const {
  for (const std::string &mark : marks_) marks.push_back(mark.c_str());
}

}  // namespace ge

namespace opbuild {

ge::TensorDesc ToTensorDesc(const Value &tensor) {
  ge::TensorDesc desc(ge::Shape(tensor["storage_shape"].Ints()),
                      ge::Format(tensor["format"].integer), ge::DataType(tensor["dtype"].integer));
  desc.SetOriginShape(ge::Shape(tensor["shape"].Ints()));
  desc.SetOriginFormat(ge::Format(tensor["origin_format"].integer));
  std::vector<std::pair<int64_t, int64_t>> range;
  for (const Value &bounds : tensor["range"].items) {
    range.push_back({bounds.items[0].integer, bounds.items[1].integer});
  }
  desc.SetShapeRange(range);
  return desc;
}

Value FromTensorDesc(const ge::TensorDesc &desc) {
  std::vector<std::pair<int64_t, int64_t>> pairs;
  desc.GetShapeRange(pairs);
  Value range = Value::List();
  for (const auto &bounds : pairs) range.Add(Value::List().Add(bounds.first).Add(bounds.second));
  return Value::Map()
      .Set("dtype", desc.GetDataType())
      .Set("format", desc.GetFormat())
      .Set("origin_format", desc.GetOriginFormat())
      .Set("storage_shape", desc.GetShape().GetDims())
      .Set("shape", desc.GetOriginShape().GetDims())
      .Set("range", range);
}

}  // namespace opbuild
