#pragma once

#include "exe_graph/runtime/continuous_vector.h"
#include "exe_graph/runtime/tensor.h"
#include "opbuild/attr_reads.h"

namespace gert {

// Attributes are read by position, and ints are int64. CANN does not check the type of a read.
class RuntimeAttrs {
 public:
  RuntimeAttrs(const void *const *values, const std::string *types, size_t count)
      : values_(values), types_(types), count_(count) {}
  RuntimeAttrs(const RuntimeAttrs &) = delete;

  size_t GetAttrNum() const { return count_; }
  template <typename T>
  const T *GetAttrPointer(size_t index) const {
    if (index >= count_) return nullptr;
    const T *value = static_cast<const T *>(values_[index]);
    CheckRead(index, opbuild::KindOfRead(value));
    return value;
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
  void CheckRead(size_t index, opbuild::ReadAs kind) const;

  const void *const *values_;
  const std::string *types_;
  size_t count_;
};

}  // namespace gert
