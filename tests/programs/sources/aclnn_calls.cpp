// Right and wrong calls of the operators in project/. A comment at the end of a line marks it.
#include <numeric>
#include <vector>

#include "aclnn_affine.h"
#include "aclnn_twice.h"
#include "aclnn_update.h"
#include "scenarios.h"

using Dims = std::vector<int64_t>;
using Floats = std::vector<float>;

constexpr size_t kCount = 16, kBytes = kCount * sizeof(float);
constexpr auto kPolicy = ACL_MEM_MALLOC_HUGE_FIRST;

// The first holds 0, 1, 2 and so on.
void *numbers, *result, *spare;
aclrtStream stream;

aclTensor *View(void *address, Dims shape, Dims strides = {}, int64_t offset = 0,
                aclDataType dtype = ACL_FLOAT, aclFormat format = ACL_FORMAT_ND) {
  const int64_t stored = kCount;
  return aclCreateTensor(shape.data(), shape.size(), dtype,
                         strides.empty() ? nullptr : strides.data(), offset, format, &stored, 1,
                         address);
}

struct Affine {
  aclTensor *x = View(numbers, {4}), *y = View(result, {4}), *bias = nullptr;
  int64_t shift = 0;
  bool is_staged = false;
  std::string mode = "plain";
  Dims terms = {0};
  uint64_t needed = 1;
  aclOpExecutor *executor = nullptr;

  aclnnStatus Plan() {
    const aclIntArray *list = aclCreateIntArray(terms.data(), terms.size());
    const auto get_size = aclnnAffineGetWorkspaceSize;
    return get_size(x, bias, 0.5, shift, is_staged, &mode[0], list, y, &needed, &executor);  // plan
  }
  aclnnStatus Launch(void *workspace = nullptr, uint64_t bytes = 0) {
    return aclnnAffine(workspace, bytes, executor, stream);  // launch
  }
  void Run() {
    SUCCEEDS(Plan());
    SUCCEEDS(Launch());
  }
};

Floats Fetch(void *from, size_t count) {
  Floats values(count);
  const size_t bytes = count * sizeof(float);
  SUCCEEDS(aclrtMemcpy(values.data(), bytes, from, bytes, ACL_MEMCPY_DEVICE_TO_HOST));  // fetch
  return values;
}

void Expect(void *address, Floats values) {
  SUCCEEDS(aclrtSynchronizeStream(stream));
  EXPECT(Fetch(address, values.size()) == values);
}

SCENARIO(no_optional_input_and_no_workspace) {
  Affine call;
  call.Run();
  EXPECT(call.needed == 0);
  Expect(result, {0, 0.5, 1, 1.5});
}

SCENARIO(attributes_and_optional_input) {
  Affine call;
  call.bias = View(numbers, {4}, {1}, 8);
  call.shift = 100, call.mode = "raised", call.terms = {30, -10};
  call.Run();
  Expect(result, {1128, 1129.5, 1131, 1132.5});
}

SCENARIO(workspace) {
  Affine call;
  call.is_staged = true;
  SUCCEEDS(call.Plan());
  EXPECT(call.needed == 17 << 20);
  void *workspace;
  SUCCEEDS(aclrtMalloc(&workspace, call.needed, kPolicy));
  SUCCEEDS(call.Launch(workspace, call.needed));
  Expect(result, {0, 0.5, 1, 1.5});
}

SCENARIO(transposed_and_broadcast_inputs) {
  Affine call;
  call.x = View(numbers, {2, 3}, {1, 4}, 2);
  call.bias = View(numbers, {2, 3}, {10, 0});
  call.y = View(result, {2, 3}, {3, 1});
  call.Run();
  Expect(result, {1, 3, 5, 11.5, 13.5, 15.5});
}

SCENARIO(output_at_an_offset) {
  SUCCEEDS(aclrtMemset(result, kBytes, 0, kBytes));
  Affine call;
  call.x = View(numbers, {1, 2}, {2, 1}, 2);
  call.y = View(result, {1, 2}, {99, 1}, 1);
  call.Run();
  Expect(result, {0, 1, 1.5, 0});
}

SCENARIO(scalar_and_empty_tensors) {
  Affine call;
  call.x = View(numbers, {}, {}, 6), call.y = View(result, {});
  call.Run();
  Expect(result, {3});
  call.x = call.y = View(nullptr, {0, 3}, {1, 7});
  call.Run();
}

SCENARIO(one_call_feeds_the_next) {
  Affine early, late;
  early.y = late.x = View(spare, {4});
  SUCCEEDS(early.Plan());
  SUCCEEDS(late.Plan());
  SUCCEEDS(early.Launch());
  SUCCEEDS(late.Launch());
  Expect(result, {0, 0.25, 0.5, 0.75});
}

SCENARIO(strided_output_that_aliases_its_input) {
  uint64_t needed;
  aclOpExecutor *executor;
  SUCCEEDS(aclnnTwiceGetWorkspaceSize(View(numbers, {3}, {2}, 1), &needed, &executor));
  SUCCEEDS(aclnnTwice(nullptr, needed, executor, stream));
  // The elements between those of the view are not in use.
  EXPECT(Fetch(static_cast<float *>(numbers) + 2, 1) == Floats{2});
  Expect(numbers, {0, 2, 2, 6, 4, 10, 6, 7});
}

SCENARIO(strided_output) {
  Affine call;
  call.y = View(result, {4}, {2});
  EXPECT(call.Plan() == 161002);
}

SCENARIO(strided_input_that_is_changed) {
  uint64_t needed;
  aclOpExecutor *executor;
  EXPECT(aclnnUpdateGetWorkspaceSize(View(numbers, {3}, {2}), &needed, &executor) != OK);  // update
}

SCENARIO(small_workspace) {
  Affine call;
  call.is_staged = true;
  SUCCEEDS(call.Plan());
  EXPECT(call.Launch(spare, kBytes) == 161002);
}

SCENARIO(workspace_smaller_than_stated) {
  Affine call;
  call.is_staged = true;
  SUCCEEDS(call.Plan());
  EXPECT(call.Launch(spare, call.needed) != ACL_SUCCESS);
}

SCENARIO(null_input) {
  Affine call;
  call.x = nullptr;
  EXPECT(call.Plan() == 161001);
}

SCENARIO(executor_used_twice) {
  Affine call;
  call.Run();
  EXPECT(call.Launch() == 161002);
}

SCENARIO(refused_attribute) {
  Affine call;
  call.shift = -1;
  EXPECT(call.Plan() == 161002);
}

SCENARIO(view_past_its_memory) {
  Affine call;
  call.x = View(numbers, {4}, {6});
  SUCCEEDS(call.Plan());
  EXPECT(call.Launch() != ACL_SUCCESS);
}

SCENARIO(output_freed_after_planning) {
  Affine call;
  SUCCEEDS(call.Plan());
  aclrtFree(result);  // free
  EXPECT(call.Launch() != ACL_SUCCESS);
}

SCENARIO(copy_before_sync) { Affine().Run(), Fetch(result, 4); }

SCENARIO(input_never_written) {
  Affine call;
  call.x = View(spare, {4});
  call.Run();
  SUCCEEDS(aclrtSynchronizeStream(stream));
  const float first = Fetch(result, 4)[0];
  EXPECT(first != first);
}

SCENARIO(fault_in_the_kernel) {
  Affine call;
  call.shift = 13;
  call.Run();
}

SCENARIO(blocked_format) {
  Affine call;
  call.x = View(numbers, {4}, {}, 0, ACL_FLOAT, ACL_FORMAT_FRACTAL_NZ);
  call.Plan();
}

void SetUp() {
  SUCCEEDS(aclrtCreateStream(&stream));
  SUCCEEDS(aclrtMalloc(&numbers, kBytes, kPolicy));
  SUCCEEDS(aclrtMalloc(&result, kBytes, kPolicy));
  SUCCEEDS(aclrtMalloc(&spare, kBytes, kPolicy));
  Floats values(kCount);
  std::iota(values.begin(), values.end(), 0);
  SUCCEEDS(aclrtMemcpy(numbers, kBytes, values.data(), kBytes, ACL_MEMCPY_HOST_TO_DEVICE));
}
