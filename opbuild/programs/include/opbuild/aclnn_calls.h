// What the generated aclnn functions of a project's operators call.
#pragma once

#include <initializer_list>

#include "aclnn/acl_meta.h"

namespace opbuild {

struct AclnnArgument {
  enum Kind { kObject, kInteger, kReal, kText };

  // Every aclnn object starts with its description.
  AclnnArgument(const void *value) : kind(kObject), object(value) {}
  AclnnArgument(int64_t value) : kind(kInteger), integer(value) {}
  AclnnArgument(bool value) : kind(kInteger), integer(value) {}
  AclnnArgument(double value) : kind(kReal), real(value) {}
  AclnnArgument(char *value) : kind(kText), object(value) {}

  Kind kind;
  const void *object = nullptr;
  int64_t integer = 0;
  double real = 0;
};

aclnnStatus PlanAclnn(const char *op_type, std::initializer_list<AclnnArgument> arguments,
                      uint64_t *workspace_bytes, aclOpExecutor **executor);
aclnnStatus RunAclnn(void *workspace, uint64_t bytes, aclOpExecutor *executor, aclrtStream stream);

}  // namespace opbuild
