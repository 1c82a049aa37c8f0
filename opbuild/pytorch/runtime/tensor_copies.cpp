// The linker sends a binding's copies here, since they may name the memory of tensors.
#include "acl/acl.h"
#include "twins.h"

namespace {

template <typename Call>
aclError OnTensors(void *dst, const void *src, Call call) {
  opbuild::Visit visit;
  void *to = visit.OnDevice(dst, "the destination"), *from = visit.OnDevice(src, "the source");
  visit.Share();
  const aclError status = call(to, from);
  visit.TakeBack();
  return status;
}

}  // namespace

extern "C" {

decltype(aclrtMemcpy) __real_aclrtMemcpy;
decltype(aclrtMemcpyAsync) __real_aclrtMemcpyAsync;
decltype(aclrtMemset) __real_aclrtMemset;
decltype(aclrtMemsetAsync) __real_aclrtMemsetAsync;

aclError __wrap_aclrtMemcpy(void *dst, size_t room, const void *src, size_t bytes,
                            aclrtMemcpyKind kind) {
  return OnTensors(dst, src, [=](void *to, void *from) {
    return __real_aclrtMemcpy(to, room, from, bytes, kind);
  });
}

aclError __wrap_aclrtMemcpyAsync(void *dst, size_t room, const void *src, size_t bytes,
                                 aclrtMemcpyKind kind, aclrtStream stream) {
  return OnTensors(dst, src, [=](void *to, void *from) {
    return __real_aclrtMemcpyAsync(to, room, from, bytes, kind, stream);
  });
}

aclError __wrap_aclrtMemset(void *dst, size_t room, int32_t value, size_t bytes) {
  return OnTensors(dst, nullptr, [=](void *to, void *) {
    return __real_aclrtMemset(to, room, value, bytes);
  });
}

aclError __wrap_aclrtMemsetAsync(void *dst, size_t room, int32_t value, size_t bytes,
                                 aclrtStream stream) {
  return OnTensors(dst, nullptr, [=](void *to, void *) {
    return __real_aclrtMemsetAsync(to, room, value, bytes, stream);
  });
}

}  // extern "C"
