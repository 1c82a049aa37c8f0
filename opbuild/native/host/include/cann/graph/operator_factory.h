#pragma once

#include "graph/operator.h"

namespace ge {

using OpCreatorV2 = std::function<Operator(const AscendString &)>;
using InferShapeFunc = std::function<graphStatus(Operator &)>;
using InferFormatFunc = std::function<graphStatus(Operator &)>;
using VerifyFunc = std::function<graphStatus(Operator &)>;

class OperatorFactory {
 public:
  static Operator CreateOperator(opbuild::Name name, opbuild::Name type);
  static graphStatus GetOpsTypeList(std::vector<std::string> &types);
  static graphStatus GetOpsTypeList(std::vector<AscendString> &types);
  static bool IsExistOp(opbuild::Name type);
};

// Of two registrations for one type, the first wins.
struct OperatorCreatorRegister {
  OperatorCreatorRegister(opbuild::Name type, const OpCreatorV2 &creator,
                          const char *file = __builtin_FILE(), int line = __builtin_LINE());
};

struct InferShapeFuncRegister {
  InferShapeFuncRegister(opbuild::Name type, const InferShapeFunc &function,
                         const char *file = __builtin_FILE(), int line = __builtin_LINE());
};

struct InferFormatFuncRegister {
  InferFormatFuncRegister(opbuild::Name type, const InferFormatFunc &function,
                          const char *file = __builtin_FILE(), int line = __builtin_LINE());
};

struct VerifyFuncRegister {
  VerifyFuncRegister(opbuild::Name type, const VerifyFunc &function,
                     const char *file = __builtin_FILE(), int line = __builtin_LINE());
};

}  // namespace ge
