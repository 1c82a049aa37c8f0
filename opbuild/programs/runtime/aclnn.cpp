// The objects that aclnn functions take, each of which only describes itself to the simulator.
#include <algorithm>
#include <memory>
#include <mutex>

#include "opbuild/aclnn_calls.h"
#include "twins.h"

namespace {

template <typename Object>
Object *Described(const opbuild::Value &description) {
  return reinterpret_cast<Object *>(new opbuild::Value(description));
}

opbuild::Value DescriptionOf(const void *object) {
  return object == nullptr ? opbuild::Value() : *static_cast<const opbuild::Value *>(object);
}

template <typename Stored, typename T>
opbuild::Value ListOf(const T *values, uint64_t count) {
  opbuild::Value list = opbuild::Value::List();
  for (uint64_t i = 0; i < count; ++i) list.Add(Stored(values[i]));
  return list;
}

opbuild::Value OnDevice(opbuild::Value described, opbuild::Visit &visit, const std::string &name) {
  if (described.kind == described.kList) {
    for (opbuild::Value &item : described.items) item = OnDevice(item, visit, name);
  } else if (described.kind == described.kMap && !described["address"].IsNone()) {
    const void *address = reinterpret_cast<void *>(described["address"].integer);
    described.Set("address", opbuild::Address(visit.OnDevice(address, name)));
  }
  return described;
}

// By executor: the tensors that are on the device from the first step of a call to the second.
auto &visits = *new std::map<aclOpExecutor *, std::unique_ptr<opbuild::Visit>>;
std::mutex visits_mutex;

aclnnStatus Destroy(const void *object) {
  delete static_cast<const opbuild::Value *>(object);
  return OK;
}

}  // namespace

aclTensor *aclCreateTensor(const int64_t *dims, uint64_t rank, aclDataType dtype,
                           const int64_t *strides, int64_t offset, aclFormat format,
                           const int64_t *, uint64_t, void *address) {
  if (dims == nullptr && rank > 0) return nullptr;
  opbuild::Value tensor = opbuild::Value::Map();
  tensor.Set("shape", ListOf<int64_t>(dims, rank)).Set("dtype", int(dtype));
  tensor.Set("offset", offset).Set("format", int(format)).Set("address", opbuild::Address(address));
  if (strides != nullptr) tensor.Set("strides", ListOf<int64_t>(strides, rank));
  return Described<aclTensor>(tensor);
}

aclTensorList *aclCreateTensorList(const aclTensor *const *tensors, uint64_t count) {
  opbuild::Value list = opbuild::Value::List();
  for (uint64_t i = 0; i < count; ++i) list.Add(DescriptionOf(tensors[i]));
  return Described<aclTensorList>(list);
}

aclScalar *aclCreateScalar(void *value, aclDataType dtype) {
  if (value == nullptr) return nullptr;
  const opbuild::Value data = opbuild::Value::Bytes(value, aclDataTypeSize(dtype));
  return Described<aclScalar>(opbuild::Value::Map().Set("dtype", int(dtype)).Set("data", data));
}

// The kernel gets one tensor with all the numbers.
aclScalarList *aclCreateScalarList(const aclScalar *const *scalars, uint64_t count) {
  if (count == 0 || std::count(scalars, scalars + count, nullptr) > 0) return nullptr;
  opbuild::Value all = DescriptionOf(scalars[0]);
  std::string data;
  for (uint64_t i = 0; i < count; ++i) {
    const opbuild::Value scalar = DescriptionOf(scalars[i]);
    if (scalar["dtype"].integer != all["dtype"].integer) {
      opbuild::Unsupported("an aclScalarList with several dtypes");
    }
    data += scalar["data"].text;
  }
  return Described<aclScalarList>(all.Set("data", opbuild::Value::Bytes(data.data(), data.size())));
}

aclIntArray *aclCreateIntArray(const int64_t *values, uint64_t count) {
  return Described<aclIntArray>(ListOf<int64_t>(values, count));
}
aclFloatArray *aclCreateFloatArray(const float *values, uint64_t count) {
  return Described<aclFloatArray>(ListOf<double>(values, count));
}
aclBoolArray *aclCreateBoolArray(const bool *values, uint64_t count) {
  return Described<aclBoolArray>(ListOf<bool>(values, count));
}

aclnnStatus aclDestroyTensor(const aclTensor *tensor) { return Destroy(tensor); }
aclnnStatus aclDestroyTensorList(const aclTensorList *list) { return Destroy(list); }
aclnnStatus aclDestroyScalar(const aclScalar *scalar) { return Destroy(scalar); }
aclnnStatus aclDestroyScalarList(const aclScalarList *list) { return Destroy(list); }
aclnnStatus aclDestroyIntArray(const aclIntArray *array) { return Destroy(array); }
aclnnStatus aclDestroyFloatArray(const aclFloatArray *array) { return Destroy(array); }
aclnnStatus aclDestroyBoolArray(const aclBoolArray *array) { return Destroy(array); }

aclnnStatus aclnnInit(const char *) { return OK; }
aclnnStatus aclnnFinalize() { return OK; }

aclnnStatus opbuild::PlanAclnn(const char *op_type, std::initializer_list<AclnnArgument> arguments,
                               uint64_t *workspace_bytes, aclOpExecutor **executor) {
  auto visit = std::make_unique<Visit>();
  Value values = Value::List();
  for (const AclnnArgument &each : arguments) {
    const std::string name = "argument " + std::to_string(values.items.size() + 1);
    if (each.kind == each.kInteger) values.Add(each.integer);
    if (each.kind == each.kReal) values.Add(each.real);
    if (each.kind == each.kObject) values.Add(OnDevice(DescriptionOf(each.object), *visit, name));
    if (each.kind == each.kText) {
      values.Add(each.object == nullptr ? Value() : Value(static_cast<const char *>(each.object)));
    }
  }
  visit->Share();
  const Value reply = Ask(Request("plan_aclnn").Set("op_type", op_type).Set("arguments", values));
  if (!reply["result"].IsNone()) {
    *workspace_bytes = reply["result"].items[0].integer;
    *executor = reinterpret_cast<aclOpExecutor *>(reply["result"].items[1].integer);
    const std::lock_guard lock(visits_mutex);
    visits[*executor] = std::move(visit);
  }
  return reply["status"].integer;
}

aclnnStatus opbuild::RunAclnn(void *workspace, uint64_t bytes, aclOpExecutor *executor,
                              aclrtStream stream) {
  const std::lock_guard lock(visits_mutex);
  const auto planned = visits.extract(executor);
  Visit for_workspace;
  Value request = Request("run_aclnn").Set("executor", Address(executor)).Set("size", bytes);
  request.Set("workspace", Address(for_workspace.OnDevice(workspace, "the workspace")));
  const int status = StatusOf(request.Set("stream", Address(stream)));
  if (planned) planned.mapped()->TakeBack();
  return status;
}
