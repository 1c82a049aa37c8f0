// One call of an operator: checks the arguments, allocates the outputs, and queues the aclnn call.
#pragma once

#include <ATen/core/stack.h>
#include <c10/core/DeviceGuard.h>
#include <torch/library.h>

#include "aclnn_arguments.h"
#include "torch_npu/csrc/core/npu/NPUStream.h"
#include "torch_npu/csrc/framework/OpCommand.h"

namespace opbuild::binding {

// Where an output comes from.
enum Origin { kAllocated, kPassed, kInPlace };

class Call {
 public:
  // The stack has the inputs, the outputs that are passed, and the public attributes.
  Call(const Declaration &op, std::vector<Origin> origins, torch::jit::Stack &stack)
      : op_(op), origins_(origins), outputs(op.outputs.size()) {
    const size_t public_count = op.attrs.size() - op.private_attr_count;
    const size_t passed_count = std::count(origins.begin(), origins.end(), kPassed);
    const auto arguments = torch::jit::pop(stack, op.inputs.size() + passed_count + public_count);
    auto next = arguments.begin();
    for (const InputDeclaration &input : op.inputs) {
      node_.inputs.emplace_back();
      for (const at::Tensor &tensor : inputs.emplace_back(TensorsIn(*next++))) {
        node_.inputs.back().push_back(Described(input, tensor));
      }
    }
    for (size_t i = 0; i < origins.size(); ++i) {
      if (origins[i] == kPassed) outputs[i] = TensorsIn(*next++);
    }
    for (const AttrDeclaration &attr : op.attrs) {
      const Value given = attr.index < public_count ? AttrOf(next[attr.index], attr.type) : Value();
      node_.attrs.push_back(given);
      attrs.push_back(given.known() ? given : attr.default_value);
    }
    FindDevice();
    AllocateOutputs();
  }

  bool IsForShapesOnly() const { return device_->is_meta(); }

  // Kernels take contiguous tensors.
  std::vector<at::Tensor> Packed(const std::vector<at::Tensor> &tensors, bool is_changed) {
    std::vector<at::Tensor> packed;
    for (const at::Tensor &tensor : tensors) {
      copies_.push_back({tensor, packed.emplace_back(tensor.contiguous()), is_changed});
    }
    return packed;
  }

  template <typename Plan, typename Launch>
  void Run(const char *name, Plan plan, Launch launch) {
    const c10::DeviceGuard guard(*device_);
    const auto arguments = std::make_shared<AclnnArguments>();
    uint64_t bytes = 0;
    aclOpExecutor *executor = nullptr;
    TORCH_CHECK(plan(*arguments, &bytes, &executor) == 0, name, " failed: ", RecentError());
    // The allocator gives the memory only to later work in the same stream.
    void *address = at::empty({int64_t(bytes)}, at::device(*device_).dtype(at::kByte)).data_ptr();
    const aclrtStream stream = c10_npu::getCurrentNPUStream().stream(false);
    at_npu::native::OpCommand command;
    command.Name(name);
    command.SetCustomHandler([launch, address, bytes, executor, stream, arguments]() -> int {
      return launch(address, bytes, executor, stream);
    });
    command.Run();
    for (const Copy &copy : copies_) {
      if (copy.is_changed && !copy.packed.is_same(copy.given)) copy.given.copy_(copy.packed);
    }
  }

  void PushResults(torch::jit::Stack &stack) const {
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (origins_[i] != kAllocated) continue;
      const bool is_list = op_.outputs[i].kind == kDynamic;
      stack.push_back(is_list ? c10::IValue(outputs[i]) : c10::IValue(outputs[i][0]));
    }
  }

 private:
  struct Copy {
    at::Tensor given, packed;
    bool is_changed;
  };

  static const char *RecentError() {
    const char *message = aclGetRecentErrMsg();
    return message ? message : "";
  }

  void FindDevice() {
    for (const auto *side : {&inputs, &outputs}) {
      for (const auto &tensors : *side) {
        for (const at::Tensor &tensor : tensors) {
          if (!device_) device_ = tensor.device();
          TORCH_CHECK(tensor.device() == *device_, op_.type, " gets tensors on two devices: ",
                      *device_, " and ", tensor.device());
        }
      }
    }
  }

  void AllocateOutputs() {
    Scope scope(op_, node_);
    Verify(scope);
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (origins_[i] != kAllocated) continue;
      const int64_t count = op_.outputs[i].count ? scope.Known(op_.outputs[i].count).low : 1;
      for (int64_t index = 0; index < count; ++index) {
        scope.index = Int(index);
        const Value shape = InferShape(scope, i);
        TORCH_CHECK(IsStatic(shape), op_.type, " needs data to know the shape of its output");
        const auto options = at::device(*device_).dtype(ScalarTypeOf(InferDtype(scope, i)));
        outputs[i].push_back(at::empty(MarkedShape(shape), options));
      }
    }
  }

  const Declaration &op_;
  const std::vector<Origin> origins_;
  Node node_;
  std::optional<at::Device> device_;
  std::vector<Copy> copies_;

 public:
  // In the order of the declaration.
  std::vector<std::vector<at::Tensor>> inputs, outputs;
  Values attrs;
};

template <void (*kCall)(torch::jit::Stack &)>
void Kernel(const c10::OperatorHandle &, torch::jit::Stack *stack) {
  try {
    kCall(*stack);
  } catch (const Fault &fault) {
    TORCH_CHECK(false, fault.location ? fault.location : "", ": error[", fault.code, "]: ", fault.message);
  }
}

}  // namespace opbuild::binding
