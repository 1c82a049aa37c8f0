#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <vector>

#include "graph/ge_error_codes.h"
#include "opbuild/formats.h"

// Name, value and size. A size above 1000 counts bits from there, and -1 means none.
#define OPBUILD_DATA_TYPES(X) \
  X(FLOAT, 0, 4) X(FLOAT16, 1, 2) X(INT8, 2, 1) X(INT32, 3, 4) X(UINT8, 4, 1) X(INT16, 6, 2) \
  X(UINT16, 7, 2) X(UINT32, 8, 4) X(INT64, 9, 8) X(UINT64, 10, 8) X(DOUBLE, 11, 8) X(BOOL, 12, 1) \
  X(STRING, 13, -1) X(DUAL_SUB_INT8, 14, 1) X(DUAL_SUB_UINT8, 15, 1) X(COMPLEX64, 16, 8) \
  X(COMPLEX128, 17, 16) X(QINT8, 18, 1) X(QINT16, 19, 2) X(QINT32, 20, 4) X(QUINT8, 21, 1) \
  X(QUINT16, 22, 2) X(RESOURCE, 23, 8) X(STRING_REF, 24, -1) X(DUAL, 25, 5) X(VARIANT, 26, 8) \
  X(BF16, 27, 2) X(UNDEFINED, 28, -1) X(INT4, 29, 1004) X(UINT1, 30, 1001) X(INT2, 31, 1002) \
  X(UINT2, 32, 1002) X(COMPLEX32, 33, 4) X(HIFLOAT8, 34, 1) X(FLOAT8_E5M2, 35, 1) \
  X(FLOAT8_E4M3FN, 36, 1) X(FLOAT8_E8M0, 37, 1) X(FLOAT6_E3M2, 38, 1006) X(FLOAT6_E2M3, 39, 1006) \
  X(FLOAT4_E2M1, 40, 1004) X(FLOAT4_E1M2, 41, 1004) X(HIFLOAT4, 42, 1004)
#define OPBUILD_DATA_TYPE_ENUMERATOR(name, value, size) DT_##name = value,

namespace ge {

using char_t = char;
using float32_t = float;
using float64_t = double;

const int64_t SHAPE_RANGE_LOWER_LIMIT = 0;
const int64_t UNKNOWN_DIM = -1;
const int64_t UNKNOWN_DIM_NUM = -2;
extern const std::vector<int64_t> UNKNOWN_SHAPE;
extern const std::vector<int64_t> UNKNOWN_RANK;
constexpr int32_t kDataTypeSizeBitOffset = 1000;
constexpr uint32_t kBitNumOfOneByte = 8;

enum DataType { OPBUILD_DATA_TYPES(OPBUILD_DATA_TYPE_ENUMERATOR) DT_MAX };
enum Format { OPBUILD_FORMATS(OPBUILD_FORMAT_ENUMERATOR) FORMAT_END, FORMAT_MAX = 0xff };
enum UnknowShapeOpType { DEPEND_IN_SHAPE = 1, DEPEND_CONST_VALUE, DEPEND_SHAPE_RANGE, DEPEND_COMPUTE };
enum Placement { kPlacementHost, kPlacementDevice, kPlacementEnd };

int GetSizeByDataType(DataType type);
int64_t GetSizeInBytes(int64_t element_count, DataType type);
const char *GetFormatName(Format format);

// A format's low byte is the primary format, and the next two are its sub-format.
inline int32_t GetPrimaryFormat(int32_t format) { return format & 0xff; }
inline int32_t GetSubFormat(int32_t format) { return (format >> 8) & 0xffff; }
inline bool HasSubFormat(int32_t format) { return GetSubFormat(format) > 0; }
inline int32_t GetFormatFromSub(int32_t primary, int32_t sub) {
  return (primary & 0xff) | ((sub & 0xffff) << 8);
}

// As in CANN, nothing checks a tensor against its TensorType.
struct TensorType {
  explicit TensorType(DataType) {}
  TensorType(const std::initializer_list<DataType> &) {}
};

struct ListTensorType {
  explicit ListTensorType(const TensorType &) {}
};

}  // namespace ge
