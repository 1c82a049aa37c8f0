#pragma once

#include "exe_graph/runtime/shape.h"
#include "graph/types.h"

namespace gert {

struct StorageShape {
  StorageShape() = default;
  StorageShape(const std::initializer_list<int64_t> &origin,
               const std::initializer_list<int64_t> &storage)
      : origin_(origin), storage_(storage) {}

  const Shape &GetOriginShape() const { return origin_; }
  const Shape &GetStorageShape() const { return storage_; }
  // Later releases have these shorter names.
  const Shape &GetShape() const { return storage_; }
  Shape &MutableShape() { return storage_; }
  Shape &MutableOriginShape() { return origin_; }
  Shape &MutableStorageShape() { return storage_; }
  bool operator==(const StorageShape &other) const {
    return origin_ == other.origin_ && storage_ == other.storage_;
  }
  bool operator!=(const StorageShape &other) const { return !(*this == other); }

 private:
  Shape origin_;
  Shape storage_;
};

struct StorageFormat {
  ge::Format GetOriginFormat() const { return origin_; }
  ge::Format GetStorageFormat() const { return storage_; }
  void SetOriginFormat(ge::Format format) { origin_ = format; }
  void SetStorageFormat(ge::Format format) { storage_ = format; }
  bool operator==(const StorageFormat &other) const {
    return origin_ == other.origin_ && storage_ == other.storage_;
  }
  bool operator!=(const StorageFormat &other) const { return !(*this == other); }

 private:
  ge::Format origin_ = ge::FORMAT_ND;
  ge::Format storage_ = ge::FORMAT_ND;
};

class CompileTimeTensorDesc {
 public:
  ge::DataType GetDataType() const { return type_; }
  void SetDataType(ge::DataType type) { type_ = type; }
  const StorageFormat &GetFormat() const { return format_; }
  StorageFormat &MutableFormat() { return format_; }
  ge::Format GetOriginFormat() const { return format_.GetOriginFormat(); }
  ge::Format GetStorageFormat() const { return format_.GetStorageFormat(); }
  void SetOriginFormat(ge::Format format) { format_.SetOriginFormat(format); }
  void SetStorageFormat(ge::Format format) { format_.SetStorageFormat(format); }

 private:
  ge::DataType type_ = ge::DT_UNDEFINED;
  StorageFormat format_;
};

enum TensorPlacement : int32_t {
  kOnDeviceHbm,
  kOnHost,
  kFollowing,
  kOnDeviceP2p,
  kTensorPlacementEnd
};

// The shape comes first, since authors cast between Tensor, StorageShape and Shape.
class Tensor {
 public:
  const StorageShape &GetShape() const { return shape_; }
  StorageShape &GetShape() { return shape_; }
  const Shape &GetOriginShape() const { return shape_.GetOriginShape(); }
  const Shape &GetStorageShape() const { return shape_.GetStorageShape(); }
  Shape &MutableOriginShape() { return shape_.MutableOriginShape(); }
  Shape &MutableStorageShape() { return shape_.MutableStorageShape(); }
  int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }

  ge::DataType GetDataType() const { return desc_.GetDataType(); }
  void SetDataType(ge::DataType type) { desc_.SetDataType(type); }
  const StorageFormat &GetFormat() const { return desc_.GetFormat(); }
  StorageFormat &MutableFormat() { return desc_.MutableFormat(); }
  ge::Format GetOriginFormat() const { return desc_.GetOriginFormat(); }
  ge::Format GetStorageFormat() const { return desc_.GetStorageFormat(); }
  void SetOriginFormat(ge::Format format) { desc_.SetOriginFormat(format); }
  void SetStorageFormat(ge::Format format) { desc_.SetStorageFormat(format); }

  // Null unless the operator declares that it depends on this input's value, and there is one.
  template <typename T>
  const T *GetData() const {
    return static_cast<const T *>(data_);
  }
  template <typename T>
  T *GetData() {
    return static_cast<T *>(data_);
  }
  const void *GetAddr() const { return data_; }
  void *GetAddr() { return data_; }
  size_t GetSize() const { return size_bytes_; }
  void SetSize(size_t bytes) { size_bytes_ = bytes; }
  TensorPlacement GetPlacement() const { return data_ != nullptr ? kOnHost : kOnDeviceHbm; }

  const CompileTimeTensorDesc &OpbuildDesc() const { return desc_; }
  void OpbuildSetData(void *data) { data_ = data; }

 private:
  StorageShape shape_;
  CompileTimeTensorDesc desc_;
  void *data_ = nullptr;
  size_t size_bytes_ = 0;
};

}  // namespace gert
