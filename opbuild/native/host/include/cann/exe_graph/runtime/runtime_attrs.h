#pragma once

#include "exe_graph/runtime/continuous_vector.h"
#include "exe_graph/runtime/tensor.h"

namespace gert {

// Attributes are read by position and, as in CANN, with no check of their type. Ints are int64.
class RuntimeAttrs {
 public:
  RuntimeAttrs(const void *const *values, size_t count) : values_(values), count_(count) {}
  RuntimeAttrs(const RuntimeAttrs &) = delete;

  size_t GetAttrNum() const { return count_; }
  template <typename T>
  const T *GetAttrPointer(size_t index) const {
    return static_cast<const T *>(index < count_ ? values_[index] : nullptr);
  }
  const int64_t *GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
  const float *GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
  const bool *GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
  const char *GetStr(size_t index) const { return GetAttrPointer<char>(index); }
  const Tensor *GetTensor(size_t index) const { return GetAttrPointer<Tensor>(index); }
  const TypedContinuousVector<int64_t> *GetListInt(size_t index) const {
    return GetAttrPointer<TypedContinuousVector<int64_t>>(index);
  }
  const TypedContinuousVector<float> *GetListFloat(size_t index) const {
    return GetAttrPointer<TypedContinuousVector<float>>(index);
  }
  const ContinuousVectorVector *GetListListInt(size_t index) const {
    return GetAttrPointer<ContinuousVectorVector>(index);
  }
  const ContinuousVectorVector *GetListListFloat(size_t index) const {
    return GetListListInt(index);
  }

 private:
  const void *const *values_;
  size_t count_;
};

}  // namespace gert
