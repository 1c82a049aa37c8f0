#pragma once

#include <cstring>
#include <type_traits>

#include "exe_graph/runtime/runtime_attrs.h"
#include "securec.h"

namespace gert {

class TilingData {
 public:
  TilingData(size_t capacity, void *data) : capacity_(capacity), data_(data) {}
  TilingData(const TilingData &) = delete;

  size_t GetCapacity() const { return capacity_; }
  size_t GetDataSize() const { return size_; }
  void SetDataSize(size_t size) { size_ = size; }
  void *GetData() { return data_; }
  const void *GetData() const { return data_; }
  // Null past the capacity.
  void *Expand(size_t size);

  // Adds no padding.
  template <typename T>
  ge::graphStatus Append(const T &value) {
    return Append(&value, 1) == ge::GRAPH_SUCCESS ? ge::GRAPH_SUCCESS : ge::GRAPH_FAILED;
  }
  template <typename T>
  ge::graphStatus Append(const T *values, size_t count) {
    static_assert(std::is_standard_layout<T>::value, "tiling data must have a standard layout");
    return AppendBytes(values, sizeof(T), count);
  }

 private:
  ge::graphStatus AppendBytes(const void *values, size_t item_bytes, size_t count);

  size_t capacity_;
  size_t size_ = 0;
  void *data_;
};

template <typename T>
TilingData &operator<<(TilingData &out, const T &value) {
  out.Append(value);
  return out;
}

}  // namespace gert
