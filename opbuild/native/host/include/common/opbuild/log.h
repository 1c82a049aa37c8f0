// Where every stand-in logging macro ends up.
#pragma once

namespace opbuild {

struct Value;

enum LogLevel {
  kLogDebug, kLogInfo, kLogWarning, kLogError, kLogNote, kLogUnsupported, kLogWrongAttrType
};

// Warnings and errors are kept with their line. Lower levels are dropped, as CANN does by default.
void Log(LogLevel level, const char *file, int line, const char *format, ...);
// Marks the running call as one whose result cannot be trusted. Its line is the author's call.
void LogAtCaller(LogLevel level, const char *text);
inline void Unsupported(const char *what) { LogAtCaller(kLogUnsupported, what); }
// Hands over the entries since the last call.
Value TakeLog();

}  // namespace opbuild

#define OPBUILD_LOG(level, ...) ::opbuild::Log(::opbuild::level, __FILE__, __LINE__, __VA_ARGS__)
