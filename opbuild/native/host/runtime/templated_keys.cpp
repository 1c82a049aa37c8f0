// GET_TPL_TILING_KEY: each argument takes its declared bits, the first argument the lowest ones.
#include "host_runtime.h"
#include "tiling/template_argument.h"

namespace opbuild {
namespace {

constexpr uint64_t kInvalidKey = UINT64_MAX;

size_t PositionOf(uint64_t value, const TemplateParam &param) {
  size_t position = 0;
  while (position < param.values.size() && param.values[position] != value) ++position;
  return position;
}

bool Allows(const TemplateParams &selection, const Value &arguments) {
  for (const TemplateParam &param : selection.params) {
    if (PositionOf(arguments[param.name].integer, param) == param.values.size()) return false;
  }
  return true;
}

}  // namespace

TemplateParam::TemplateParam(const char *name, Kind kind, unsigned bits,
                             std::initializer_list<uint64_t> listed)
    : name(name), kind(kind), bits(bits) {
  const uint64_t *next = listed.begin();
  if (kind == kUint && listed.size() > 1 && *next++ != ASCENDC_TPL_UI_LIST) {
    // A count of ranges, then the first and last value of each. Single values may follow.
    for (uint64_t ranges = *next++; ranges > 0 && listed.end() - next >= 2; --ranges, next += 2) {
      for (uint64_t value = next[0]; value <= next[1]; ++value) values.push_back(value);
    }
    if (*listed.begin() == ASCENDC_TPL_UI_RANGE) return;
  }
  while (next != listed.end()) values.push_back(*next++);
}

TemplateParams::TemplateParams(std::initializer_list<TemplateParam> list) {
  for (const TemplateParam &param : list) {
    if (param.kind != TemplateParam::kIgnored) params.push_back(param);
  }
}

TemplateParams::~TemplateParams() = default;

uint64_t EncodeTilingKey(const TemplateParams &declared,
                         std::initializer_list<TemplateParams> selections,
                         std::initializer_list<TemplateArgument> arguments, const char *file,
                         int line) {
  if (arguments.size() != declared.params.size()) {
    Log(kLogError, file, line, "the tiling key takes %zu arguments, not %zu",
        declared.params.size(), arguments.size());
    return kInvalidKey;
  }
  Value by_name = Value::Map();
  std::string listing;
  uint64_t key = 0;
  unsigned shift = 0;
  bool fits = true;
  const TemplateArgument *argument = arguments.begin();
  for (const TemplateParam &param : declared.params) {
    const uint64_t value = (argument++)->value;
    const uint64_t code = param.kind == TemplateParam::kUint ? PositionOf(value, param) : value;
    fits = fits && shift + param.bits <= 64 && (param.bits == 64 || code >> param.bits == 0);
    if (fits) key |= code << shift;
    shift += param.bits;
    by_name.Set(param.name, value);
    listing += std::string(" ") + param.name + "=" + std::to_string(value);
  }
  for (const TemplateParams &selection : selections) {
    if (fits && Allows(selection, by_name)) {
      CurrentCall().templated_keys.Add(Value::List().Add(key).Add(by_name));
      return key;
    }
  }
  Log(kLogError, file, line, "no ASCENDC_TPL_ARGS_SEL within the declared bits allows%s",
      listing.c_str());
  return kInvalidKey;
}

}  // namespace opbuild
