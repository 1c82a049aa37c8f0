// Host memory that stands for device memory: that of GmAlloc, and that of PyTorch's tensors.
#pragma once

#include <set>

#include "connection.h"

namespace opbuild {

void *AllocateTensor(size_t bytes);
void FreeTensor(void *address);
void NoteWritten(void *address);

// Such memory has a twin on the device, which is filled before a call and read after it.
class Visit {
 public:
  explicit Visit(bool is_on_cpu = false) : is_on_cpu_(is_on_cpu) {}
  Visit(const Visit &) = delete;
  ~Visit();

  // Any other address stays as it is. Findings call a tensor by `name`.
  void *OnDevice(const void *address, const std::string &name = "");
  void Share();
  void TakeBack();

 private:
  bool is_on_cpu_;
  std::set<char *> starts_;
};

}  // namespace opbuild
