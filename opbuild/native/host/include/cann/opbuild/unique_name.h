#pragma once

#define OPBUILD_JOIN_NOW(left, right) left##right
#define OPBUILD_JOIN(left, right) OPBUILD_JOIN_NOW(left, right)
#define OPBUILD_UNIQUE(prefix) OPBUILD_JOIN(prefix, __COUNTER__)
