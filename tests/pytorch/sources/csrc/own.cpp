#include <dlfcn.h>

#include "aclrtlaunch_shift_int32_t.h"
#include "torch_npu/csrc/core/npu/NPUStream.h"
#include "torch_npu/csrc/framework/OpCommand.h"

void launch_fill(void *stream, void *y, int32_t value);
namespace left_out {
void needs_hccl();
}

at::Tensor shift(const at::Tensor &x, int64_t count, double by) {
  at::Tensor y = at::empty_like(x);
  at_npu::native::OpCommand::RunOpApi("shift", [&] {
    const aclrtStream stream = c10_npu::getCurrentNPUStream();
    return ACLRT_LAUNCH_KERNEL(shift_int32_t)(1, stream, x.data_ptr(), y.data_ptr(), count, by);
  });
  return y;
}

void fill(at::Tensor y, int64_t value) { launch_fill(nullptr, y.data_ptr(), value); }

void upload(at::Tensor y, int64_t bytes) {
  const int32_t values[] = {7, 8, 9, 10};
  aclrtMemcpy(y.data_ptr(), bytes, values, bytes, ACL_MEMCPY_HOST_TO_DEVICE);
}

bool finds(std::string name) { return dlsym(dlopen("libopapi.so", RTLD_LAZY), name.c_str()); }

void built_in() {
  reinterpret_cast<void (*)()>(dlsym(dlopen("libopapi.so", RTLD_LAZY), "aclnnMatmul"))();
}

TORCH_LIBRARY_FRAGMENT(npu, library) {
  library.def("shift", shift);
  library.def("fill", fill);
  library.def("upload", upload);
  library.def("finds", finds);
  library.def("built_in", built_in);
  library.def("needs_hccl", left_out::needs_hccl);
}
