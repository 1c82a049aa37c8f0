// PyTorch's device "npu". Its memory is the host's, and PyTorch's own operators run on the CPU.
#include <ATen/EmptyTensor.h>
#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <ATen/native/CPUFallback.h>
#include <ATen/native/Resize.h>
#include <ATen/ops/_to_copy_native.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include "opbuild/torch_npu.h"
#include "twins.h"

namespace {

constexpr auto kNpu = c10::DeviceType::PrivateUse1;

struct Allocator : c10::Allocator {
  c10::DataPtr allocate(size_t bytes) override {
    void *address = opbuild::AllocateTensor(bytes);
    return {address, address, opbuild::FreeTensor, c10::Device(kNpu, 0)};
  }
  void copy_data(void *dst, const void *src, size_t bytes) const override {
    default_copy_data(dst, src, bytes);
    opbuild::NoteWritten(dst);
  }
} allocator;

// Bindings cast a storage to their own copy of torch_npu's class, so this has the same layout.
struct Storage : c10::StorageImpl {
  using StorageImpl::StorageImpl;
  struct {
    c10::SmallVector<int64_t, 5> sizes, strides, stored_sizes;
    int64_t offset = 0;
    char unused = 0;
    aclFormat first_format = ACL_FORMAT_ND, format = ACL_FORMAT_ND;
    caffe2::TypeMeta dtype;
  } description;
};

struct Hooks : at::PrivateUse1HooksInterface {
  bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
  bool isBuilt() const override { return true; }
  bool isAvailable() const override { return true; }
  bool isPinnedPtr(const void *) const override { return false; }
  c10::Allocator *getPinnedMemoryAllocator() const override { return c10::GetCPUAllocator(); }
  void resizePrivateUse1Bytes(const c10::Storage &storage, size_t bytes) const override {
    at::native::resize_bytes_cpu(storage.unsafeGetStorageImpl(), bytes);
  }
};

struct Guard : c10::impl::NoOpDeviceGuardImpl<kNpu> {
  c10::Device getDevice() const override { return {kNpu, 0}; }
  c10::Device exchangeDevice(c10::Device) const override { return getDevice(); }
};

at::Tensor OnNpu(const at::TensorBase &form) {
  const auto storage = c10::make_intrusive<Storage>(
      Storage::use_byte_size_t(), form.storage().nbytes(), &allocator, /*resizable=*/true);
  at::Tensor tensor = at::detail::make_tensor<c10::TensorImpl>(
      c10::Storage(storage), c10::DispatchKeySet(c10::DispatchKey::PrivateUse1), form.dtype());
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(form.sizes(), form.strides());
  return tensor;
}

at::Tensor Empty(at::IntArrayRef sizes, std::optional<at::ScalarType> dtype,
                 std::optional<at::Layout>, std::optional<at::Device>, std::optional<bool>,
                 std::optional<at::MemoryFormat> format) {
  return OnNpu(at::detail::empty_meta(sizes, c10::dtype_or_default(dtype), format));
}

at::Tensor EmptyStrided(at::IntArrayRef sizes, at::IntArrayRef strides,
                        std::optional<at::ScalarType> dtype, std::optional<at::Layout>,
                        std::optional<at::Device>, std::optional<bool>) {
  return OnNpu(at::detail::empty_strided_meta(sizes, strides, c10::dtype_or_default(dtype)));
}

// Unlike the CPU, torch_npu does not keep the strides of a transposed tensor in these two.
at::Tensor EmptyLike(const at::Tensor &like, std::optional<at::ScalarType> dtype,
                     std::optional<at::Layout>, std::optional<at::Device> device,
                     std::optional<bool>, std::optional<at::MemoryFormat>) {
  const auto options = like.options().dtype(dtype.value_or(like.scalar_type()));
  return at::empty(like.sizes(), options.device(device.value_or(like.device())));
}

at::Tensor CopyTo(const at::Tensor &src, std::optional<at::ScalarType> dtype,
                  std::optional<at::Layout> layout, std::optional<at::Device> device,
                  std::optional<bool>, bool, std::optional<at::MemoryFormat> format) {
  const auto usual = src.is_cpu() ? at::MemoryFormat::Preserve : at::MemoryFormat::Contiguous;
  return at::native::_to_copy(src, dtype, layout, device, false, false, format.value_or(usual));
}

void RecordStream(at::Tensor &, at::Stream) {}

at::Tensor SeenFromCpu(const at::Tensor &tensor) {
  if (tensor.is_cpu()) return tensor;
  const auto options = tensor.options().device(at::kCPU);
  return at::from_blob(tensor.data_ptr(), tensor.sizes(), tensor.strides(), options);
}

at::Tensor Copy(const at::Tensor &src, const at::Tensor &dst, bool) {
  if (dst.numel() > 0) SeenFromCpu(dst).copy_(SeenFromCpu(src));
  opbuild::NoteWritten(dst.data_ptr());
  return dst;
}

at::Tensor ResizeAndCopy(const at::Tensor &src, const at::Tensor &dst) {
  return Copy(src, dst.resize_(src.sizes()), false);
}

// PyTorch has a kernel of its own for this one, which only throws.
at::Tensor Convolve(const at::Tensor &input, const at::Tensor &weight,
                    const std::optional<at::Tensor> &bias, at::IntArrayRef stride,
                    at::IntArrayRef padding, at::IntArrayRef dilation, bool is_transposed,
                    at::IntArrayRef output_padding, int64_t groups) {
  const at::Tensor cpu_bias = bias && bias->defined() ? bias->cpu() : at::Tensor();
  const at::Tensor result = at::convolution(input.cpu(), weight.cpu(), cpu_bias, stride, padding,
                                            dilation, is_transposed, output_padding, groups);
  return result.to(input.device());
}

// For operators that only change how a storage is seen, or its size.
void AsOnCpu(const c10::OperatorHandle &op, torch::jit::Stack *stack) {
  op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
}

void ThroughCpu(const c10::OperatorHandle &op, torch::jit::Stack *stack) {
  at::native::cpu_fallback(op, stack, /*error_on_views=*/true);
}

}  // namespace

C10_REGISTER_GUARD_IMPL(PrivateUse1, Guard);

TORCH_LIBRARY_IMPL(aten, PrivateUse1, library) {
  c10::SetAllocator(kNpu, &allocator);
  at::RegisterPrivateUse1HooksInterface(new Hooks);
  library.impl("empty.memory_format", Empty);
  library.impl("empty_strided", EmptyStrided);
  library.impl("empty_like", EmptyLike);
  library.impl("_to_copy", CopyTo);
  library.impl("record_stream", RecordStream);
  library.impl("_copy_from", Copy);
  library.impl("_copy_from_and_resize", ResizeAndCopy);
  library.impl("convolution_overrideable", Convolve);
  for (const char *name : {"as_strided", "view", "_reshape_alias", "unfold", "view_as_real",
                           "view_as_complex", "resize_", "set_.source_Tensor",
                           "set_.source_Storage", "set_.source_Storage_storage_offset"}) {
    library.impl(name, torch::CppFunction::makeFromBoxedFunction<AsOnCpu>());
  }
}

TORCH_LIBRARY_IMPL(_, PrivateUse1, library) {
  library.fallback(torch::CppFunction::makeFromBoxedFunction<ThroughCpu>());
}

void opbuild::ThrowIfFailed() {
  const std::string failure = Ask(Request("failure"))["result"].text;
  TORCH_CHECK(failure.empty(), failure);
}

extern "C" {

void opbuild_connect(int socket) { opbuild::Connect(socket); }

// Each function that the library lacks calls this.
void opbuild_missing(const char *symbol) {
  opbuild::Ask(opbuild::Request("missing").Set("symbol", symbol));
  opbuild::ThrowIfFailed();
}

}  // extern "C"
