#pragma once

#include <functional>
#include <string>

#include "graph/types.h"

namespace ge {

class AscendString {
 public:
  AscendString() = default;
  AscendString(const char *text);
  AscendString(const char *text, size_t length);

  const char *GetString() const { return text_.c_str(); }
  size_t GetLength() const { return text_.size(); }
  size_t Find(const AscendString &other) const { return text_.find(other.text_); }
  size_t Hash() const { return std::hash<std::string>()(text_); }

  bool operator<(const AscendString &other) const { return text_ < other.text_; }
  bool operator>(const AscendString &other) const { return other < *this; }
  bool operator<=(const AscendString &other) const { return !(other < *this); }
  bool operator>=(const AscendString &other) const { return !(*this < other); }
  bool operator==(const AscendString &other) const { return text_ == other.text_; }
  bool operator!=(const AscendString &other) const { return !(*this == other); }

 private:
  std::string text_;
};

}  // namespace ge

namespace std {
template <>
struct hash<ge::AscendString> {
  size_t operator()(const ge::AscendString &text) const { return text.Hash(); }
};
}  // namespace std
