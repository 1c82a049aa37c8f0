// The linker sends an author's exit, abort and failed assert here, so they cost only the call.
#include "exits.h"

#include <cstdio>

#include "reads.cpp"

extern "C" {

// The guard sets this once the library is loaded.
__attribute__((visibility("default"))) opbuild::StopFunction opbuild_stop = nullptr;

[[noreturn]] void __real_abort();

[[noreturn]] static void StopCall(const char *reason) {
  if (opbuild_stop != nullptr) opbuild_stop(reason);
  __real_abort();
}

[[noreturn]] void __wrap_abort() { StopCall("abort() was called"); }

[[noreturn]] void __wrap_exit(int status) {
  char reason[40];
  snprintf(reason, sizeof(reason), "exit(%d) was called", status);
  StopCall(reason);
}

[[noreturn]] void __wrap___assert_fail(const char *condition, const char *, unsigned,
                                       const char *) {
  char reason[400];
  snprintf(reason, sizeof(reason), "assertion failed: %s", condition);
  StopCall(reason);
}

// The compiler's own check calls this, so no sanitizer library is needed.
void __ubsan_handle_divrem_overflow(void *, void *, void *) {
  StopCall("integer division by zero or overflow");
}

}  // extern "C"
