#include "hccl/hccl.h"

namespace left_out {
void needs_hccl() {}
}
