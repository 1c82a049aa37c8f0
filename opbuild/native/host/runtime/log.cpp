#include "opbuild/log.h"

#include <execinfo.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "opbuild/value.h"

namespace opbuild {
namespace {

constexpr size_t kMaxEntriesPerLevel = 20;

struct Entries {
  Value list = Value::List();
  size_t count_by_level[kLogWrongAttrType + 1] = {};
};

Entries &Logged() {
  static Entries entries;
  return entries;
}

void Keep(LogLevel level, const char *text, Value entry) {
  if (Logged().count_by_level[level]++ >= kMaxEntriesPerLevel) return;
  Logged().list.Add(entry.Set("level", level).Set("text", Value::Bytes(text, strlen(text))));
}

}  // namespace

void Log(LogLevel level, const char *file, int line, const char *format, ...) {
  if (level < kLogWarning) return;
  char text[1024];
  va_list values;
  va_start(values, format);
  vsnprintf(text, sizeof(text), format, values);
  va_end(values);
  Keep(level, text, Value::Map().Set("file", Value::Bytes(file, strlen(file))).Set("line", line));
}

void LogAtCaller(LogLevel level, const char *text) {
  void *frames[8];
  Value stack = Value::List();
  const int count = backtrace(frames, 8);
  for (int i = 0; i < count; ++i) stack.Add(reinterpret_cast<uintptr_t>(frames[i]));
  Keep(level, text, Value::Map().Set("stack", stack));
}

Value TakeLog() {
  const Value list = Logged().list;
  Logged() = Entries();
  return list;
}

}  // namespace opbuild

// What was logged before a fault, which left no reply.
extern "C" __attribute__((visibility("default"))) void opbuild_reply_with_log(
    opbuild::Exchange *exchange) {
  exchange->Reply(opbuild::Value::Map().Set("log", opbuild::TakeLog()));
}
