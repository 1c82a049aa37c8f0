// A program's requests to the simulator, which runs in the process that started the program.
#pragma once

#include "opbuild/value.h"

namespace opbuild {

inline Value Request(const char *name) { return Value::Map().Set("call", name); }
inline Value Address(const void *pointer) { return reinterpret_cast<uintptr_t>(pointer); }

template <typename T>
T *PointerIn(const Value &reply) {
  return reinterpret_cast<T *>(reply["result"].integer);
}

// A program is connected before its main starts.
void Connect(int socket);

// A reply has a status, and may have a result. Data in it is copied to `destination`.
Value Ask(Value request, void *destination = nullptr);
inline int StatusOf(const Value &request) { return Ask(request)["status"].integer; }

// Host memory that an asynchronous copy still uses is locked between requests.
void UnlockHostMemory();

}  // namespace opbuild
