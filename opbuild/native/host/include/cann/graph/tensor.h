#pragma once

#include <string>
#include <utility>
#include <vector>

#include "graph/ascend_string.h"

namespace ge {

// Copies share their dims, as they do in CANN.
class Shape {
 public:
  Shape();
  explicit Shape(const std::vector<int64_t> &dims);

  // 0 for an unknown rank.
  size_t GetDimNum() const;
  // 0 past the rank.
  int64_t GetDim(size_t index) const;
  graphStatus SetDim(size_t index, int64_t value);
  std::vector<int64_t> GetDims() const;
  // 0 for a scalar, and -1 if a dim is unknown.
  int64_t GetShapeSize() const;

 private:
  std::shared_ptr<std::vector<int64_t>> dims_;
};

class TensorDesc {
 public:
  TensorDesc();
  explicit TensorDesc(Shape shape, Format format = FORMAT_ND, DataType type = DT_FLOAT);
  TensorDesc(const TensorDesc &other);
  TensorDesc &operator=(const TensorDesc &other);
  ~TensorDesc();

  void Update(const Shape &shape, Format format = FORMAT_ND, DataType type = DT_FLOAT);
  Shape GetShape() const { return shape_; }
  void SetShape(const Shape &shape) { shape_ = shape; }
  Shape GetOriginShape() const { return origin_shape_; }
  void SetOriginShape(const Shape &shape) { origin_shape_ = shape; }
  graphStatus SetUnknownDimNumShape();
  graphStatus SetShapeRange(const std::vector<std::pair<int64_t, int64_t>> &range);
  graphStatus GetShapeRange(std::vector<std::pair<int64_t, int64_t>> &range) const;
  Format GetFormat() const { return format_; }
  void SetFormat(Format format) { format_ = format; }
  Format GetOriginFormat() const { return origin_format_; }
  void SetOriginFormat(Format format) { origin_format_ = format; }
  DataType GetDataType() const { return type_; }
  void SetDataType(DataType type) { type_ = type; }
  std::string GetName() const { return name_; }
  graphStatus GetName(AscendString &name) const;
  void SetName(const std::string &name) { name_ = name; }
  int64_t GetSize() const { return size_; }
  void SetSize(int64_t size) { size_ = size; }
  int64_t GetRealDimCnt() const { return real_dim_count_; }
  void SetRealDimCnt(int64_t count) { real_dim_count_ = count; }
  Placement GetPlacement() const { return placement_; }
  void SetPlacement(Placement placement) { placement_ = placement; }

 private:
  Shape shape_;
  Shape origin_shape_;
  std::vector<std::pair<int64_t, int64_t>> range_;
  Format format_ = FORMAT_ND;
  Format origin_format_ = FORMAT_ND;
  DataType type_ = DT_FLOAT;
  std::string name_;
  int64_t size_ = 0;
  int64_t real_dim_count_ = 0;
  Placement placement_ = kPlacementHost;
};

class Tensor {
 public:
  Tensor();
  explicit Tensor(const TensorDesc &desc);
  Tensor(const TensorDesc &desc, const std::vector<uint8_t> &data);
  Tensor(const TensorDesc &desc, const uint8_t *data, size_t size);

  TensorDesc GetTensorDesc() const;
  graphStatus SetTensorDesc(const TensorDesc &desc);
  const uint8_t *GetData() const;
  uint8_t *GetData();
  size_t GetSize() const;
  graphStatus SetData(const std::vector<uint8_t> &data);
  graphStatus SetData(const uint8_t *data, size_t size);
  DataType GetDataType() const { return GetTensorDesc().GetDataType(); }
  Format GetFormat() const { return GetTensorDesc().GetFormat(); }
  Format GetOriginFormat() const { return GetTensorDesc().GetOriginFormat(); }
  size_t GetShapeDimNum() const { return GetTensorDesc().GetShape().GetDimNum(); }
  int64_t GetShapeDim(size_t index) const { return GetTensorDesc().GetShape().GetDim(index); }
  Tensor Clone() const { return Tensor(GetTensorDesc(), GetData(), GetSize()); }

 private:
  struct Content;
  std::shared_ptr<Content> content_;
};

}  // namespace ge
