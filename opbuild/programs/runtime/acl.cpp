// Passes each AscendCL call on to the simulator, which checks it.
#include "acl/acl.h"

#include <sys/mman.h>

#include "connection.h"
#include "opbuild/numbers.h"

using opbuild::Address;
using opbuild::Ask;
using opbuild::Request;
using opbuild::StatusOf;
using opbuild::Value;

namespace {

constexpr int kHalfFractionBits = 10;
char only_context;

aclError Create(const Value &request, void **result) {
  if (result == nullptr) return ACL_ERROR_INVALID_PARAM;
  const Value reply = Ask(request);
  *result = opbuild::PointerIn<void>(reply);
  return reply["status"].integer;
}

aclError OnStream(const char *call, aclrtStream stream) {
  return StatusOf(Request(call).Set("stream", Address(stream)));
}

aclError OnEvent(const char *call, aclrtEvent event, aclrtStream stream = nullptr) {
  return StatusOf(Request(call).Set("event", Address(event)).Set("stream", Address(stream)));
}

Value Target(const char *call, void *dst, size_t room, size_t bytes) {
  return Request(call).Set("dst", Address(dst)).Set("room", room).Set("count", bytes);
}

// The simulator asks for the host's bytes only once it has checked the addresses.
aclError Copy(Value request, void *dst, const void *src, size_t bytes, aclrtMemcpyKind kind) {
  request.Set("src", Address(src)).Set("kind", int(kind));
  const Value reply = Ask(request, dst);
  if (reply["result"].IsNone()) return reply["status"].integer;
  opbuild::UnlockHostMemory();
  return Ask(request.Set("data", Value::Bytes(src, bytes)), dst)["status"].integer;
}

const char *TextOf(const char *call, std::string &kept) {
  kept = Ask(Request(call))["result"].text;
  return kept.empty() ? nullptr : kept.c_str();
}

}  // namespace

aclError aclInit(const char *) { return ACL_SUCCESS; }
aclError aclFinalize() { return ACL_SUCCESS; }

const char *aclGetRecentErrMsg() {
  static std::string message;
  return TextOf("recent_error", message);
}

const char *aclrtGetSocName() {
  static std::string name;
  return name.empty() ? TextOf("soc_name", name) : name.c_str();
}

size_t aclDataTypeSize(aclDataType dtype) {
  const int size = ge::GetSizeByDataType(static_cast<ge::DataType>(dtype));
  return size > 0 && size <= 16 ? size : 0;
}

float aclFloat16ToFloat(aclFloat16 value) { return opbuild::Widen(value, kHalfFractionBits); }
aclFloat16 aclFloatToFloat16(float value) { return opbuild::Narrow(value, kHalfFractionBits); }

aclError aclrtGetRunMode(aclrtRunMode *mode) { return *mode = ACL_HOST, ACL_SUCCESS; }
aclError aclrtGetDeviceCount(uint32_t *count) { return *count = 1, ACL_SUCCESS; }
aclError aclrtGetDevice(int32_t *device) { return *device = 0, ACL_SUCCESS; }
aclError aclrtSetDevice(int32_t device) {
  return StatusOf(Request("set_device").Set("device", device));
}
aclError aclrtResetDevice(int32_t) { return aclrtSynchronizeDevice(); }
aclError aclrtSynchronizeDevice() { return StatusOf(Request("synchronize_device")); }

aclError aclrtCreateContext(aclrtContext *context, int32_t device) {
  *context = &only_context;
  return aclrtSetDevice(device);
}
aclError aclrtGetCurrentContext(aclrtContext *context) {
  return *context = &only_context, ACL_SUCCESS;
}
aclError aclrtSetCurrentContext(aclrtContext context) {
  return context == &only_context ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM;
}
aclError aclrtDestroyContext(aclrtContext context) { return aclrtSetCurrentContext(context); }

aclError aclrtCreateStream(aclrtStream *stream) { return Create(Request("create_stream"), stream); }
aclError aclrtCreateStreamWithConfig(aclrtStream *stream, uint32_t, uint32_t) {
  return aclrtCreateStream(stream);
}
aclError aclrtSynchronizeStream(aclrtStream stream) {
  return OnStream("synchronize_stream", stream);
}
aclError aclrtSynchronizeStreamWithTimeout(aclrtStream stream, int32_t) {
  return aclrtSynchronizeStream(stream);
}
aclError aclrtDestroyStream(aclrtStream stream) { return OnStream("destroy_stream", stream); }

aclError aclrtCreateEvent(aclrtEvent *event) { return Create(Request("create_event"), event); }
aclError aclrtCreateEventWithFlag(aclrtEvent *event, uint32_t) { return aclrtCreateEvent(event); }
aclError aclrtCreateEventExWithFlag(aclrtEvent *event, uint32_t) { return aclrtCreateEvent(event); }
aclError aclrtRecordEvent(aclrtEvent event, aclrtStream stream) {
  return OnEvent("record_event", event, stream);
}
aclError aclrtResetEvent(aclrtEvent event, aclrtStream stream) {
  return OnEvent("reset_event", event, stream);
}
aclError aclrtStreamWaitEvent(aclrtStream stream, aclrtEvent event) {
  return OnEvent("wait_for_event", event, stream);
}
aclError aclrtSynchronizeEvent(aclrtEvent event) { return OnEvent("synchronize_event", event); }
aclError aclrtDestroyEvent(aclrtEvent event) { return OnEvent("destroy_event", event); }
aclError aclrtEventElapsedTime(float *milliseconds, aclrtEvent, aclrtEvent end) {
  *milliseconds = __builtin_nanf("");
  return OnEvent("elapsed_time", end);
}

aclError aclrtMalloc(void **address, size_t bytes, aclrtMemMallocPolicy) {
  return Create(Request("allocate").Set("size", bytes), address);
}
aclError aclrtMallocAlign32(void **address, size_t bytes, aclrtMemMallocPolicy policy) {
  return aclrtMalloc(address, bytes, policy);
}
aclError aclrtFree(void *address) {
  return StatusOf(Request("free").Set("address", Address(address)));
}

// Each has whole pages of its own, so that they can be locked.
aclError aclrtMallocHost(void **address, size_t bytes) {
  if (address == nullptr || bytes == 0) return ACL_ERROR_INVALID_PARAM;
  *address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (*address == MAP_FAILED) return ACL_ERROR_BAD_ALLOC;
  return StatusOf(Request("pin").Set("address", Address(*address)).Set("size", bytes));
}
aclError aclrtFreeHost(void *address) {
  const Value reply = Ask(Request("unpin").Set("address", Address(address)));
  if (!reply["result"].IsNone()) munmap(address, reply["result"].integer);
  return reply["status"].integer;
}

aclError aclrtMemcpy(void *dst, size_t room, const void *src, size_t bytes, aclrtMemcpyKind kind) {
  return Copy(Target("copy", dst, room, bytes), dst, src, bytes, kind);
}
aclError aclrtMemcpyAsync(void *dst, size_t room, const void *src, size_t bytes,
                          aclrtMemcpyKind kind, aclrtStream stream) {
  const Value request = Target("copy", dst, room, bytes).Set("stream", Address(stream));
  return Copy(request, dst, src, bytes, kind);
}
aclError aclrtMemset(void *dst, size_t room, int32_t value, size_t bytes) {
  return Ask(Target("fill", dst, room, bytes).Set("value", value), dst)["status"].integer;
}
aclError aclrtMemsetAsync(void *dst, size_t room, int32_t value, size_t bytes, aclrtStream stream) {
  Value request = Target("fill", dst, room, bytes).Set("value", value);
  return Ask(request.Set("stream", Address(stream)), dst)["status"].integer;
}
