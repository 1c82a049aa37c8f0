// What C++ bindings use of torch_npu. Each of its headers leads here.
#pragma once

#include <unistd.h>

#include <functional>

#include <ATen/ATen.h>
#include <torch/library.h>

#include "acl/acl.h"

// These have no definition, so a call of one is reported as not modelled.
extern "C" {
typedef void (*aclrtHostFunc)(void *);
aclError aclrtLaunchHostFunc(aclrtStream stream, aclrtHostFunc function, void *argument);
aclError aclrtMemcpy2dAsync(void *dst, size_t dst_pitch, const void *src, size_t src_pitch,
                            size_t width, size_t height, aclrtMemcpyKind kind, aclrtStream stream);
}

namespace opbuild {

// Ends the operator's call if the simulator has found an error since the last time.
void ThrowIfFailed();

}  // namespace opbuild

namespace c10_npu {

// All work goes into the default stream.
class NPUStream {
 public:
  aclrtStream stream(bool = true) const { return nullptr; }
  operator aclrtStream() const { return stream(); }
  c10::Stream unwrap() const { return c10::Stream(c10::Stream::DEFAULT, {c10::kPrivateUse1, 0}); }
  operator c10::Stream() const { return unwrap(); }
  c10::DeviceIndex device_index() const { return 0; }
  void synchronize() const { aclrtSynchronizeStream(stream()); }
};

inline NPUStream getCurrentNPUStream(c10::DeviceIndex = -1) { return {}; }
inline NPUStream getDefaultNPUStream(c10::DeviceIndex = -1) { return {}; }
inline aclError GetDevice(int32_t *device) { return aclrtGetDevice(device); }
inline c10::DeviceIndex current_device() { return 0; }
inline c10::DeviceIndex device_count() { return 1; }
inline void set_device(c10::DeviceIndex device) { aclrtSetDevice(device); }

// There is one device, so there is nothing to restore.
struct NPUGuard {
  NPUGuard() = default;
  template <typename Device>
  explicit NPUGuard(const Device &) {}
};
using OptionalNPUGuard = NPUGuard;

}  // namespace c10_npu

namespace at_npu::key {
constexpr c10::DeviceType NativeDeviceType = c10::DeviceType::PrivateUse1;
}

namespace torch_npu::utils {
inline c10::DeviceType get_npu_device_type() { return at_npu::key::NativeDeviceType; }
inline bool is_npu(const at::Tensor &tensor) { return tensor.is_privateuseone(); }
}  // namespace torch_npu::utils

namespace at_npu::native {

class OpCommand {
 public:
  using Handler = std::function<int()>;

  OpCommand &Name(const std::string &name) { return name_ = name, *this; }
  OpCommand &SetCustomHandler(Handler handler) { return handler_ = handler, *this; }
  void Run() { RunOpApi(name_, handler_); }

  static void RunOpApi(const std::string &name, Handler handler, bool = false) {
    const int status = handler();
    opbuild::ThrowIfFailed();
    TORCH_CHECK(status == 0, name, " returned ", status);
  }

 private:
  std::string name_;
  Handler handler_;
};

// It has no definition: private formats are not modelled.
at::Tensor empty_with_format(at::IntArrayRef sizes, const at::TensorOptions &options,
                             int64_t format, bool keep_format = false);

}  // namespace at_npu::native
