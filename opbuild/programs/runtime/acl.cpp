// Passes each AscendCL call on to the simulator, which checks it.
#include "acl/acl.h"

#include <sys/mman.h>

#include <utility>

#include "connection.h"
#include "opbuild/numbers.h"

using opbuild::Address;
using opbuild::Ask;
using opbuild::Request;
using opbuild::Value;

namespace {

constexpr int kHalfFractionBits = 10;
char only_context;
thread_local int32_t current_device;
thread_local aclError last_error;

aclError Failure(aclError status) { return last_error = status; }

aclError StatusIn(const Value &reply) {
  const aclError status = reply["status"].integer;
  return status == ACL_SUCCESS ? status : Failure(status);
}

aclError Create(const Value &request, void **result) {
  if (result == nullptr) return Failure(ACL_ERROR_INVALID_PARAM);
  const Value reply = Ask(request);
  *result = opbuild::PointerIn<void>(reply);
  return StatusIn(reply);
}

aclError OnStream(const char *call, aclrtStream stream) {
  return StatusIn(Ask(Request(call).Set("stream", Address(stream))));
}

aclError OnEvent(const char *call, aclrtEvent event, aclrtStream stream = nullptr) {
  return StatusIn(Ask(Request(call).Set("event", Address(event)).Set("stream", Address(stream))));
}

Value Target(const char *call, void *dst, size_t room, size_t bytes) {
  return Request(call).Set("dst", Address(dst)).Set("room", room).Set("count", bytes);
}

// The simulator asks for the host's bytes only once it has checked the addresses.
aclError Copy(Value request, void *dst, const void *src, size_t bytes, aclrtMemcpyKind kind) {
  request.Set("src", Address(src)).Set("kind", int(kind));
  const Value reply = Ask(request, dst);
  if (reply["result"].IsNone()) return StatusIn(reply);
  opbuild::UnlockHostMemory();
  return StatusIn(Ask(request.Set("data", Value::Bytes(src, bytes)), dst));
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

aclError aclrtPeekAtLastError(aclrtLastErrLevel) { return last_error; }
aclError aclrtGetLastError(aclrtLastErrLevel) { return std::exchange(last_error, ACL_SUCCESS); }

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
aclError aclrtGetDevice(int32_t *device) { return *device = current_device, ACL_SUCCESS; }
aclError aclrtSetDevice(int32_t device) {
  const aclError status = StatusIn(Ask(Request("set_device").Set("device", device)));
  if (status == ACL_SUCCESS) current_device = device;
  return status;
}
aclError aclrtResetDevice(int32_t) { return aclrtSynchronizeDevice(); }
aclError aclrtSynchronizeDevice() { return StatusIn(Ask(Request("synchronize_device"))); }
aclError aclrtResetDeviceForce(int32_t) { return aclrtSynchronizeDevice(); }
aclError aclrtSynchronizeDeviceWithTimeout(int32_t) { return aclrtSynchronizeDevice(); }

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
// A query waits, so a program that polls always finds the work done.
aclError aclrtStreamQuery(aclrtStream stream, aclrtStreamStatus *status) {
  *status = ACL_STREAM_STATUS_COMPLETE;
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
aclError aclrtSynchronizeEventWithTimeout(aclrtEvent event, int32_t) {
  return aclrtSynchronizeEvent(event);
}
aclError aclrtQueryEventStatus(aclrtEvent event, aclrtEventRecordedStatus *status) {
  *status = ACL_EVENT_RECORDED_STATUS_COMPLETE;
  return aclrtSynchronizeEvent(event);
}
aclError aclrtDestroyEvent(aclrtEvent event) { return OnEvent("destroy_event", event); }
aclError aclrtEventElapsedTime(float *milliseconds, aclrtEvent start, aclrtEvent end) {
  *milliseconds = __builtin_nanf("");
  const aclError status = OnEvent("elapsed_time", start);
  return status == ACL_SUCCESS ? OnEvent("elapsed_time", end) : status;
}

aclError aclrtMalloc(void **address, size_t bytes, aclrtMemMallocPolicy) {
  return Create(Request("allocate").Set("size", bytes), address);
}
aclError aclrtMallocAlign32(void **address, size_t bytes, aclrtMemMallocPolicy policy) {
  return aclrtMalloc(address, (bytes + 31) / 32 * 32, policy);
}
aclError aclrtFree(void *address) {
  return StatusIn(Ask(Request("free").Set("address", Address(address))));
}

// Each has whole pages of its own, so that they can be locked.
aclError aclrtMallocHost(void **address, size_t bytes) {
  if (address == nullptr || bytes == 0) return Failure(ACL_ERROR_INVALID_PARAM);
  *address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (*address == MAP_FAILED) return Failure(ACL_ERROR_BAD_ALLOC);
  return StatusIn(Ask(Request("pin").Set("address", Address(*address)).Set("size", bytes)));
}
aclError aclrtFreeHost(void *address) {
  const Value reply = Ask(Request("unpin").Set("address", Address(address)));
  if (!reply["result"].IsNone()) munmap(address, reply["result"].integer);
  return StatusIn(reply);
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
  return StatusIn(Ask(Target("fill", dst, room, bytes).Set("value", value), dst));
}
aclError aclrtMemsetAsync(void *dst, size_t room, int32_t value, size_t bytes, aclrtStream stream) {
  Value request = Target("fill", dst, room, bytes).Set("value", value);
  return StatusIn(Ask(request.Set("stream", Address(stream)), dst));
}
