#pragma once

#include <string>

#include "graph/ascend_string.h"

namespace ge {

class TypeUtils {
 public:
  static std::string DataTypeToSerialString(DataType type);
  static DataType SerialStringToDataType(const std::string &name);
  static std::string FormatToSerialString(Format format);
  static Format SerialStringToFormat(const std::string &name);
  static Format DataFormatToFormat(const std::string &name);
  static AscendString DataTypeToAscendString(const DataType &type);
  static DataType AscendStringToDataType(const AscendString &name);
  static AscendString FormatToAscendString(const Format &format);
  static Format AscendStringToFormat(const AscendString &name);
  static Format DataFormatToFormat(const AscendString &name);
  static bool GetDataTypeLength(DataType type, uint32_t &length);
};

}  // namespace ge
