// Launches: with <<<...>>>, with ACLRT_LAUNCH_KERNEL, and as in the vendor's CPU debugging.
#include "opbuild/named_launches.h"
#include "tikicpulib.h"
#include "twins.h"

namespace opbuild {
namespace {

uint64_t tiling_key;

std::string ArgumentName(const Value &earlier) {
  return "argument " + std::to_string(earlier.items.size() + 1);
}

int LaunchIn(Visit &visit, Value request, uint64_t blocks, void *stream) {
  visit.Share();
  request.Set("blocks", blocks).Set("stream", Address(stream)).Set("tiling_key", tiling_key);
  const int status = StatusOf(request);
  visit.TakeBack();
  return status;
}

}  // namespace

void SetTilingKey(uint64_t key) { tiling_key = key; }

void SendLaunch(uint64_t kernel, uint64_t blocks, void *stream, bool is_on_cpu, char *arguments,
                size_t bytes, std::initializer_list<int64_t> pointer_offsets) {
  Visit visit(is_on_cpu);
  Value pointers = Value::List();
  for (int64_t offset : pointer_offsets) {
    void **pointer = reinterpret_cast<void **>(arguments + offset);
    if (offset >= 0) *pointer = visit.OnDevice(*pointer, ArgumentName(pointers));
    pointers.Add(Address(offset >= 0 ? *pointer : nullptr));
  }
  Value request = Request("launch").Set("kernel", kernel).Set("pointers", pointers);
  LaunchIn(visit, request.Set("arguments", Value::Bytes(arguments, bytes)), blocks, stream);
}

uint32_t LaunchNamed(const char *name, uint32_t blocks, aclrtStream stream,
                     std::initializer_list<NamedArgument> arguments) {
  Visit visit;
  Value values = Value::List();
  for (const NamedArgument &each : arguments) {
    Value value = each.kind == each.kReal ? Value(each.real) : Value(each.integer);
    if (each.kind == each.kPointer) {
      value = Value::List().Add(Address(visit.OnDevice(each.pointer, ArgumentName(values))));
    }
    values.Add(value);
  }
  const Value request = Request("launch_named").Set("name", name).Set("arguments", values);
  return LaunchIn(visit, request, blocks, stream);
}

}  // namespace opbuild
