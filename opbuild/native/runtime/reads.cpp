// The linker sends an author's reads of variables and files here. reads.py collects them.
#include <fcntl.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

extern "C" {

struct OpbuildRead {
  OpbuildRead *next;
  char *name;
  // v: a variable. r, w: a file to read or to write. l: a library. p: a program.
  char kind;
};

// A list, since static initializers run before anyone could be told.
__attribute__((visibility("default"))) OpbuildRead *opbuild_reads = nullptr;

void opbuild_note_read(char kind, const char *name) {
  if (name == nullptr) return;
  OpbuildRead *first = __atomic_load_n(&opbuild_reads, __ATOMIC_ACQUIRE);
  for (OpbuildRead *read = first; read != nullptr; read = read->next) {
    if (read->kind == kind && strcmp(read->name, name) == 0) return;
  }
  auto *read = static_cast<OpbuildRead *>(malloc(sizeof(OpbuildRead)));
  *read = {first, strdup(name), kind};
  while (!__atomic_compare_exchange_n(&opbuild_reads, &read->next, read, false, __ATOMIC_RELEASE,
                                      __ATOMIC_RELAXED)) {
  }
}

// Weak, because an older C library has dlopen in a library of its own.
#define OPBUILD_WRAP(Result, function, kind, parameters, arguments) \
  __attribute__((weak, visibility("default"))) Result __real_##function parameters; \
  Result __wrap_##function parameters {                             \
    opbuild_note_read(kind, name);                                  \
    return __real_##function arguments;                             \
  }

OPBUILD_WRAP(char *, getenv, 'v', (const char *name), (name))
OPBUILD_WRAP(char *, secure_getenv, 'v', (const char *name), (name))
OPBUILD_WRAP(FILE *, fopen, *how == 'r' ? 'r' : 'w', (const char *name, const char *how), (name, how))
OPBUILD_WRAP(int, access, 'r', (const char *name, int how), (name, how))
OPBUILD_WRAP(void *, dlopen, 'l', (const char *name, int how), (name, how))
OPBUILD_WRAP(FILE *, popen, 'p', (const char *name, const char *how), (name, how))
OPBUILD_WRAP(int, system, 'p', (const char *name), (name))

int __wrap_open(const char *name, int flags, ...) {
  opbuild_note_read(flags & (O_WRONLY | O_TRUNC | O_EXCL) ? 'w' : 'r', name);
  va_list rest;
  va_start(rest, flags);
  const mode_t mode = flags & O_CREAT ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return openat(AT_FDCWD, name, flags, mode);
}

}  // extern "C"
