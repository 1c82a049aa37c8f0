#include "connection.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <mutex>

#include "opbuild/log.h"

namespace opbuild {
namespace {

constexpr int kMostFrames = 24;

struct Connection {
  // Negative where the simulator has loaded this code for its kernels.
  int socket = -1;
  std::recursive_mutex mutex;
  Value locked = Value::List();
};

Connection &Shared() {
  static Connection *connection = new Connection;
  return *connection;
}

template <typename Move, typename Byte>
void Transfer(Move move, Byte *data, size_t bytes) {
  while (bytes > 0) {
    const ssize_t moved = move(Shared().socket, data, bytes);
    if (moved < 0 && errno == EINTR) continue;
    // The simulator has ended, and has said why.
    if (moved <= 0) _exit(1);
    data += moved, bytes -= moved;
  }
}

// The calls that are in the program itself, as offsets into its file.
Value Stack() {
  void *frames[kMostFrames];
  const int count = backtrace(frames, kMostFrames);
  Dl_info own, other;
  dladdr(reinterpret_cast<void *>(Stack), &own);
  Value offsets = Value::List();
  for (int i = 0; i < count; ++i) {
    if (dladdr(frames[i], &other) && other.dli_fbase == own.dli_fbase) {
      offsets.Add(static_cast<char *>(frames[i]) - static_cast<char *>(own.dli_fbase) - 1);
    }
  }
  return offsets;
}

// Each range has its start, its size, and the access that the program keeps.
void ProtectHostMemory(bool is_locked) {
  for (const Value &range : Shared().locked.items) {
    const int access = is_locked ? range.items[2].integer : PROT_READ | PROT_WRITE;
    mprotect(reinterpret_cast<void *>(range.items[0].integer), range.items[1].integer, access);
  }
}

void ReportCrash(int number, siginfo_t *details, void *) {
  Ask(Request("crash").Set("signal", number).Set("address", Address(details->si_addr)));
  raise(number);
}

__attribute__((constructor(101))) void ConnectProgram() {
  const char *socket = getenv("OPBUILD_SOCKET");
  if (socket == nullptr) return;
  Connect(atoi(socket));
  unsetenv("OPBUILD_SOCKET");

  static char handler_stack[1 << 18];
  const stack_t stack = {handler_stack, 0, sizeof(handler_stack)};
  sigaltstack(&stack, nullptr);
  struct sigaction action = {};
  action.sa_sigaction = ReportCrash;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
  for (int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT}) {
    sigaction(number, &action, nullptr);
  }
}

}  // namespace

void Connect(int socket) {
  Shared().socket = socket;
  // Otherwise a command that the program starts would keep the simulator waiting.
  fcntl(socket, F_SETFD, FD_CLOEXEC);
  CurrentCall().platform = Ask(Request("platform"))["result"];
}

CallState &CurrentCall() {
  static CallState *state = new CallState;
  return *state;
}

void Log(LogLevel, const char *, int, const char *, ...) {}

void LogAtCaller(LogLevel, const char *text) { Ask(Request("unsupported").Set("what", text)); }

void UnlockHostMemory() {
  const std::lock_guard<std::recursive_mutex> lock(Shared().mutex);
  ProtectHostMemory(false);
}

Value Ask(Value request, void *destination) {
  Connection &connection = Shared();
  if (connection.socket < 0) return Value::Map();
  const std::lock_guard<std::recursive_mutex> lock(connection.mutex);
  // What the simulator prints must follow what the program has printed.
  fflush(stdout);
  Exchange exchange;
  exchange.Reply(request.Set("stack", Stack()));
  uint64_t bytes = exchange.reply_bytes;
  Transfer(write, reinterpret_cast<const char *>(&bytes), sizeof(bytes));
  Transfer(write, exchange.reply, bytes);

  Transfer(read, reinterpret_cast<char *>(&bytes), sizeof(bytes));
  std::string packed(bytes, '\0');
  Transfer(read, packed.data(), bytes);
  exchange.request = packed.data();
  const Value reply = exchange.Request();
  UnlockHostMemory();
  const std::string &data = reply["data"].text;
  if (!data.empty()) memcpy(destination, data.data(), data.size());
  connection.locked = reply["locked"];
  ProtectHostMemory(true);
  return reply;
}

}  // namespace opbuild
