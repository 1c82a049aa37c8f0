// Verification, inference and tiling, in terms of no CANN interface in particular.
#ifndef OPBUILD_RUNTIME_STAGES_H
#define OPBUILD_RUNTIME_STAGES_H

#include <functional>
#include <map>

#include "declaration.h"
#include "tensors.h"

namespace opbuild {
namespace rules {

// Runs `body`. If it fails, says why on stderr and returns false.
bool Attempt(const Declaration &op, const std::function<void()> &body);

typedef std::vector<const std::vector<const char *> *> DtypeRows;

// The supported combinations that fit the inputs and the `type` attributes. Fails if none does.
DtypeRows MatchingRows(const Scope &scope);
// Checks dtypes, shape patterns and conditions.
void Verify(Scope &scope);

// Calls `each` with the position and index of every output tensor. `count_of` says how many
// tensors the graph gives a dynamic output.
void ForEachOutput(Scope &scope, const std::function<size_t(size_t)> &count_of,
                   const std::function<void(size_t, size_t)> &each);
Value InferDtype(Scope &scope, size_t position);
Value InferSizes(Scope &scope, size_t position, const Term &term);
Value InferShape(Scope &scope, size_t position);
// The origin format; unknown if nothing says more than ND.
Value InferFormat(Scope &scope, size_t position);

struct Launch {
  const KernelDeclaration *kernel;
  std::vector<uint8_t> data;
  uint32_t block_dim;
  uint64_t key;
  std::vector<size_t> workspace_bytes;
};

// The kernel's compile info by name. What no field could hold is unknown.
typedef std::map<std::string, Value> Reported;

// Whatever the locale. Unknown if `text` is no number.
Value ParseDecimal(const std::string &text);
Reported ParseCompileInfo(const char *json);
// The objects in `{"key": [{...}, ...]}`.
std::vector<Reported> ParseRecords(const char *json);
Launch Tile(Scope &scope, const Reported &reported);

}  // namespace rules
}  // namespace opbuild

#endif
