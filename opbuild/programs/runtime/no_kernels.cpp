// The program's own process has the kernels' code too, and never runs it.
#include "opbuild/log.h"
#include "opbuild/wire.h"
#include "reads.cpp"
#include "short_floats.cpp"

#include <cstdlib>

int64_t block_idx, block_num;

namespace opbuild {
namespace {

[[noreturn]] void Refuse() {
  Unsupported("a call of Ascend C outside a launch");
  abort();
}

Wire unused_wire;

}  // namespace

Wire *wire = &unused_wire;

int64_t Record(Pace, const uint64_t *, int, const uint64_t *, int) { Refuse(); }
Mask Counted(bool, uint64_t) { Refuse(); }
Mask Masked(bool, uint64_t) { Refuse(); }
Mask Masked(bool, const uint64_t *) { Refuse(); }
void *Reach(Region *, uint64_t, uint64_t, bool, bool) { Refuse(); }
Region *RegionAt(const void *) { Refuse(); }
void Expose(Region *, bool) { Refuse(); }
const Exposed *ExposedRegions() { Refuse(); }

}  // namespace opbuild

// The compiler's check for a division by zero calls this.
extern "C" void __ubsan_handle_divrem_overflow(void *, void *, void *) { __builtin_trap(); }
