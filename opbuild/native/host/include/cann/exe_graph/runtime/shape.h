#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>

#include "utils/extern_math_util.h"

namespace gert {

// Unlike ge::Shape, it gives -1 and -2 no meaning, and checks no index against the rank.
struct Shape {
  static constexpr size_t kMaxDimNum = 25;
  static constexpr int64_t kInvalidDimValue = INT64_MIN;

  Shape() = default;
  // Too many dims give a scalar.
  Shape(const std::initializer_list<int64_t> &dims);

  bool operator==(const Shape &other) const;
  bool operator!=(const Shape &other) const { return !(*this == other); }
  // 1 for a scalar, and kInvalidDimValue on overflow.
  int64_t GetShapeSize() const;
  bool IsScalar() const { return rank_ == 0; }
  void SetScalar() { rank_ = 0; }
  size_t GetDimNum() const { return rank_; }
  void SetDimNum(size_t rank) { rank_ = rank; }
  int64_t GetDim(size_t index) const { return index < kMaxDimNum ? dims_[index] : INT64_MIN; }
  const int64_t &operator[](size_t index) const { return dims_[index]; }
  int64_t &operator[](size_t index) { return dims_[index]; }
  // As in CANN, the rank grows to `index`, which is one short of holding the new dim.
  void SetDim(size_t index, int64_t value);
  // Drops dims past kMaxDimNum.
  Shape &AppendDim(int64_t value);

 private:
  size_t rank_ = 0;
  int64_t dims_[kMaxDimNum] = {};
};

}  // namespace gert
