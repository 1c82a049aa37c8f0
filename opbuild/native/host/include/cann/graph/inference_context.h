#pragma once

#include "graph/tensor.h"

namespace ge {

class ShapeAndType {
 public:
  ShapeAndType() = default;
  ShapeAndType(const Shape &shape, DataType type) : shape_(shape), type_(type) {}

  void SetShape(const Shape &shape) { shape_ = shape; }
  void SetType(DataType type) { type_ = type; }
  Shape GetShape() const { return shape_; }
  DataType GetDataType() const { return type_; }

 private:
  Shape shape_;
  DataType type_ = DT_UNDEFINED;
};

class InferenceContext {
  using Handles = std::vector<std::vector<ShapeAndType>>;

 public:
  InferenceContext(const InferenceContext &) = delete;
  ~InferenceContext();
  static std::unique_ptr<InferenceContext> Create(void *resource_context_manager = nullptr);

  void SetInputHandleShapesAndTypes(Handles &&handles);
  const Handles &GetInputHandleShapesAndTypes() const { return inputs_; }
  void SetOutputHandleShapesAndTypes(const Handles &handles);
  const Handles &GetOutputHandleShapesAndTypes() const { return outputs_; }
  void SetMarks(const std::vector<std::string> &marks);
  void SetMarks(const std::vector<AscendString> &marks);
  const std::vector<std::string> &GetMarks() const { return marks_; }
  // Appends.
  void GetMarks(std::vector<AscendString> &marks) const;

 private:
  InferenceContext();

  Handles inputs_;
  Handles outputs_;
  std::vector<std::string> marks_;
};

using InferenceContextPtr = std::shared_ptr<InferenceContext>;

}  // namespace ge
