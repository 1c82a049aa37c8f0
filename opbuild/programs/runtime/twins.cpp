#include "twins.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "tikicpulib.h"

namespace opbuild {
namespace {

// What the memory holds until something writes it.
constexpr int kUnwrittenByte = 0xFF;
// The first byte differs, since data may well be -1 throughout. As a float it is still NaN.
constexpr char kUnwrittenStart = char(0xA5);
// PyTorch's own alignment.
constexpr size_t kAlignment = 64;

struct Twin {
  size_t bytes;
  // A program has thousands of tensors, so each is on the device only while calls use it.
  bool is_tensor;
  void *device = nullptr;
  int visits = 0;
  bool is_written = false;
};

struct Twins : std::map<char *, Twin> {
  std::recursive_mutex mutex;
  std::vector<void *> freed_tensors;

  iterator Holding(const void *pointer) {
    char *address = static_cast<char *>(const_cast<void *>(pointer));
    const auto after = upper_bound(address);
    if (after == begin()) return end();
    const auto found = std::prev(after);
    return size_t(address - found->first) <= found->second.bytes ? found : end();
  }
};

Twins &AllTwins() {
  static auto *twins = new Twins;
  return *twins;
}

char *AllocateTwin(const Twin &twin) {
  auto *host = static_cast<char *>(::operator new(twin.bytes + 1, std::align_val_t(kAlignment)));
  const std::lock_guard lock(AllTwins().mutex);
  AllTwins()[host] = twin;
  memset(host, kUnwrittenByte, twin.bytes);
  host[0] = kUnwrittenStart;
  return host;
}

void Release(void *address) {
  const auto found = AllTwins().find(static_cast<char *>(address));
  if (found == AllTwins().end()) return;
  // An aclnn call is between its two steps.
  if (found->second.visits > 0) return AllTwins().freed_tensors.push_back(address);
  AllTwins().erase(found);
  ::operator delete(address, std::align_val_t(kAlignment));
}

bool IsUnwritten(const char *host, const Twin &twin) {
  const auto is_filler = [](char byte) { return byte == char(kUnwrittenByte); };
  return !twin.is_written && host[0] == kUnwrittenStart &&
         std::all_of(host + 1, host + twin.bytes, is_filler);
}

}  // namespace

// As with torch_npu's cache, a freed tensor is good until the next allocation. Bindings free their
// workspace before the launch.
void *AllocateTensor(size_t bytes) {
  if (bytes == 0) return nullptr;
  const std::lock_guard lock(AllTwins().mutex);
  for (void *address : std::exchange(AllTwins().freed_tensors, {})) Release(address);
  return AllocateTwin({bytes, true});
}

void FreeTensor(void *address) {
  const std::lock_guard lock(AllTwins().mutex);
  AllTwins().freed_tensors.push_back(address);
}

void NoteWritten(void *address) {
  const std::lock_guard lock(AllTwins().mutex);
  const auto found = AllTwins().Holding(address);
  if (found != AllTwins().end()) found->second.is_written = true;
}

void *AllocateShared(size_t bytes) {
  Twin twin = {bytes, false};
  if (bytes > 0) aclrtMalloc(&twin.device, bytes, ACL_MEM_MALLOC_HUGE_FIRST);
  return AllocateTwin(twin);
}

void FreeShared(void *address) {
  const std::lock_guard lock(AllTwins().mutex);
  const auto found = AllTwins().find(static_cast<char *>(address));
  if (found == AllTwins().end()) return void(aclrtFree(address));
  if (found->second.bytes > 0) aclrtFree(found->second.device);
  Release(address);
}

void *Visit::OnDevice(const void *address, const std::string &name) {
  const std::lock_guard lock(AllTwins().mutex);
  const auto found = AllTwins().Holding(address);
  if (found == AllTwins().end() || !(is_on_cpu_ || found->second.is_tensor)) {
    return const_cast<void *>(address);
  }
  auto &[start, twin] = *found;
  if (twin.bytes > 0 && starts_.insert(start).second && twin.visits++ == 0 && twin.is_tensor) {
    const Value request = Request("allocate").Set("size", twin.bytes).Set("name", name);
    twin.device = PointerIn<void>(Ask(request));
  }
  return static_cast<char *>(twin.device) + (static_cast<const char *>(address) - start);
}

void Visit::Share() {
  const std::lock_guard lock(AllTwins().mutex);
  for (char *host : starts_) {
    const auto found = AllTwins().find(host);
    if (found == AllTwins().end() || IsUnwritten(host, found->second)) continue;
    const Value data = Value::Bytes(host, found->second.bytes);
    Ask(Request("share").Set("address", Address(found->second.device)).Set("data", data));
  }
}

void Visit::TakeBack() {
  const std::lock_guard lock(AllTwins().mutex);
  for (char *host : starts_) {
    const auto found = AllTwins().find(host);
    if (found == AllTwins().end()) continue;
    const Value request = Request("take_back").Set("address", Address(found->second.device));
    found->second.is_written |= !Ask(request, host)["data"].text.empty();
  }
}

Visit::~Visit() {
  const std::lock_guard lock(AllTwins().mutex);
  for (char *host : starts_) {
    const auto found = AllTwins().find(host);
    if (found == AllTwins().end()) continue;
    if (--found->second.visits == 0 && found->second.is_tensor) aclrtFree(found->second.device);
  }
}

}  // namespace opbuild
