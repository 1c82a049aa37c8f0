#pragma once

#include <cstddef>

namespace gert {

class ContinuousVector {
 public:
  ContinuousVector(size_t size, void *data) : size_(size), data_(data) {}

  size_t GetSize() const { return size_; }
  size_t GetCapacity() const { return size_; }
  const void *GetData() const { return data_; }
  void *MutableData() { return data_; }

 private:
  size_t size_;
  void *data_;
};

template <typename T>
class TypedContinuousVector : private ContinuousVector {
 public:
  using ContinuousVector::GetCapacity;
  using ContinuousVector::GetSize;
  const T *GetData() const { return static_cast<const T *>(ContinuousVector::GetData()); }
  T *MutableData() { return static_cast<T *>(ContinuousVector::MutableData()); }
};

class ContinuousVectorVector : private ContinuousVector {
 public:
  using ContinuousVector::GetSize;
  const ContinuousVector *Get(size_t index) const {
    return static_cast<const ContinuousVector *>(GetData()) + index;
  }
};

}  // namespace gert
