// Launches, both with <<<...>>> and as in the vendor's CPU debugging.
#include "connection.h"
#include "tikicpulib.h"

namespace opbuild {
namespace {

// Memory of GmAlloc has a twin on the device, which is filled for each launch and read after it.
struct Twin {
  size_t bytes;
  void *device;
};

std::map<char *, Twin> &Twins() {
  static auto *twins = new std::map<char *, Twin>;
  return *twins;
}

uint64_t tiling_key;
// What memory of GmAlloc holds until something writes it.
constexpr int kUnwrittenByte = 0xFF;

void *OnDevice(char *address) {
  const auto after = Twins().upper_bound(address);
  if (after == Twins().begin()) return address;
  const auto &[start, twin] = *std::prev(after);
  const size_t offset = address - start;
  return offset <= twin.bytes ? static_cast<char *>(twin.device) + offset : address;
}

}  // namespace

void *AllocateShared(size_t bytes) {
  char *host = static_cast<char *>(memset(malloc(bytes + 1), kUnwrittenByte, bytes));
  Twin &twin = Twins()[host] = {bytes, nullptr};
  if (bytes > 0) aclrtMalloc(&twin.device, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  return host;
}

void FreeShared(void *address) {
  const auto found = Twins().find(static_cast<char *>(address));
  if (found == Twins().end()) return void(aclrtFree(address));
  if (found->second.bytes > 0) aclrtFree(found->second.device);
  Twins().erase(found);
  free(address);
}

void SetTilingKey(uint64_t key) { tiling_key = key; }

void SendLaunch(uint64_t kernel, uint64_t blocks, void *stream, bool is_on_cpu, char *arguments,
            size_t bytes, std::initializer_list<int64_t> pointer_offsets) {
  Value pointers = Value::List();
  for (int64_t offset : pointer_offsets) {
    char **pointer = reinterpret_cast<char **>(arguments + offset);
    if (offset >= 0 && is_on_cpu) *pointer = static_cast<char *>(OnDevice(*pointer));
    pointers.Add(Address(offset >= 0 ? *pointer : nullptr));
  }
  const auto each_twin = [&](auto act) {
    for (const auto &[host, twin] : Twins()) {
      if (is_on_cpu && twin.bytes > 0) act(host, twin);
    }
  };
  each_twin([](char *host, Twin twin) {
    const Value data = Value::Bytes(host, twin.bytes);
    Ask(Request("share").Set("address", Address(twin.device)).Set("data", data));
  });
  Value request = Request("launch").Set("kernel", kernel).Set("blocks", blocks);
  request.Set("stream", Address(stream)).Set("tiling_key", tiling_key).Set("pointers", pointers);
  Ask(request.Set("arguments", Value::Bytes(arguments, bytes)));
  each_twin([](char *host, Twin twin) {
    Ask(Request("take_back").Set("address", Address(twin.device)), host);
  });
}

}  // namespace opbuild
