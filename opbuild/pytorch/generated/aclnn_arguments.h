// The objects that one aclnn call takes. They live until the queue has made the call.
#pragma once

#include <list>

#include "aclnn/acl_meta.h"
#include "torch_values.h"

namespace opbuild::binding {

class AclnnArguments {
 public:
  aclTensor *Tensor(const std::vector<at::Tensor> &tensors) {
    return tensors.empty() ? nullptr : Owned(Create(tensors[0]), aclDestroyTensor);
  }

  // The list owns its tensors.
  aclTensorList *TensorList(const std::vector<at::Tensor> &tensors) {
    std::vector<const aclTensor *> items;
    for (const at::Tensor &tensor : tensors) items.push_back(Create(tensor));
    return Owned(aclCreateTensorList(items.data(), items.size()), aclDestroyTensorList);
  }

  int64_t Int(const Value &value) { return value.low; }
  int64_t Type(const Value &value) { return value.known() ? DtypeEnumerator(value) : kUndefinedDtype; }
  double Float(const Value &value) { return value.real; }
  bool Bool(const Value &value) { return value.is(true); }
  char *String(const Value &value) { return texts_.emplace_back(value.known() ? value.text() : "").data(); }

  aclIntArray *ListInt(const Value &list) {
    return Array<int64_t>(list, aclCreateIntArray, aclDestroyIntArray);
  }
  aclFloatArray *ListFloat(const Value &list) {
    return Array<float>(list, aclCreateFloatArray, aclDestroyFloatArray);
  }
  aclBoolArray *ListBool(const Value &list) {
    return Array<bool>(list, aclCreateBoolArray, aclDestroyBoolArray);
  }

 private:
  // For a contiguous tensor.
  static aclTensor *Create(const at::Tensor &tensor) {
    const auto dtype = static_cast<aclDataType>(DtypeEnumerator(DtypeOf(tensor.scalar_type())));
    const int64_t *dims = tensor.sizes().data();
    return aclCreateTensor(dims, tensor.dim(), dtype, tensor.strides().data(), 0, ACL_FORMAT_ND,
                           dims, tensor.dim(), tensor.data_ptr());
  }

  template <typename Item, typename Object, typename Destroy>
  Object *Array(const Value &list, Object *(*create)(const Item *, uint64_t), Destroy destroy) {
    if (!list.known()) return nullptr;
    c10::SmallVector<Item, 8> items;
    for (const Value &item : list.items()) {
      items.push_back(item.kind == Value::kFloat ? Item(item.real) : Item(item.low));
    }
    return Owned(create(items.data(), items.size()), destroy);
  }

  template <typename Object, typename Destroy>
  Object *Owned(Object *object, Destroy destroy) {
    objects_.push_back(std::shared_ptr<Object>(object, destroy));
    return object;
  }

  std::vector<std::shared_ptr<void>> objects_;
  std::list<std::string> texts_;
};

}  // namespace opbuild::binding
