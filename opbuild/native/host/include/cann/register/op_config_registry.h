#pragma once

#include "register/op_def.h"

namespace ops {
using OpAICoreConfigFunc = OpAICoreConfig (*)();
}

namespace opbuild {
int AddCoreConfig(const char *type, const char *soc, ops::OpAICoreConfigFunc create);
}

#define REGISTER_OP_AICORE_CONFIG(type, soc, ...) \
  static int OPBUILD_UNIQUE(opbuild_config_) VAR_UNUSED = \
      ::opbuild::AddCoreConfig(#type, #soc, (__VA_ARGS__))
