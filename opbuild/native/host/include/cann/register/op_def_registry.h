#pragma once

#include "register/op_def.h"

namespace opbuild {

// The OpDef is constructed later, when every config of the library has been registered.
int AddOpDef(const char *type, ops::OpDef (*create)(), const char *file, int line);

}  // namespace opbuild

// One build serves for all three of CANN's: op_build, OP_PROTO_LIB and OP_TILING_LIB.
#define OP_ADD(type, ...) \
  static int g_##type##_added VAR_UNUSED = \
      ::opbuild::AddOpDef(#type, []() -> ::ops::OpDef { return type(#type); }, __FILE__, __LINE__)
