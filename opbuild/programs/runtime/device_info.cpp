// The chip's figures, which tiling code gets too.
#include "acl/acl.h"
#include "connection.h"

namespace {

aclError ChipFigure(const char *name, int64_t *value) {
  if (value == nullptr) return ACL_ERROR_INVALID_PARAM;
  const opbuild::Value reply = opbuild::Ask(opbuild::Request("chip_figure").Set("name", name));
  *value = reply["result"].integer;
  return reply["status"].integer;
}

}  // namespace

aclError aclGetDeviceCapability(uint32_t, aclDeviceInfo what, int64_t *value) {
  if (what == ACL_DEVICE_INFO_AI_CORE_NUM) return ChipFigure("ai_cores", value);
  if (what == ACL_DEVICE_INFO_VECTOR_CORE_NUM) return ChipFigure("vector_cores", value);
  return what == ACL_DEVICE_INFO_L2_SIZE ? ChipFigure("l2_bytes", value) : ACL_ERROR_INVALID_PARAM;
}

aclError aclrtGetDeviceInfo(uint32_t, aclrtDevAttr what, int64_t *value) {
  if (what == ACL_DEV_ATTR_VECTOR_CORE_NUM) return ChipFigure("vector_cores", value);
  if (what == ACL_DEV_ATTR_L2_CACHE_SIZE) return ChipFigure("l2_bytes", value);
  if (what == ACL_DEV_ATTR_AICORE_CORE_NUM || what == ACL_DEV_ATTR_CUBE_CORE_NUM) {
    return ChipFigure("ai_cores", value);
  }
  return opbuild::StatusOf(opbuild::Request("unsupported").Set("what", "this aclrtDevAttr"));
}
