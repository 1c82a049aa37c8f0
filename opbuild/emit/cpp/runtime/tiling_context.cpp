#include <algorithm>
#include <cctype>

#include "chips.h"
#include "context_reading.h"
#include "platform/platform_infos_def.h"

namespace opbuild {
namespace rules {
namespace {

const size_t kKeyCapacityBytes = 256;

std::string Setting(fe::PlatFormInfos &platform, const char *section, const char *key) {
  std::string text;
  platform.GetPlatformResWithLock(section, key, text);
  return text;
}

Value NumberSetting(fe::PlatFormInfos &platform, const char *section, const char *key) {
  const std::string text = Setting(platform, section, key);
  return text.empty() ? Value() : Int(std::stoll(text));
}

// The same keys of the chip's platform_config file from which opbuild's own table comes.
Soc ReadSoc(fe::PlatFormInfos &platform) {
  std::string name = Setting(platform, "version", "Short_SoC_version");
  std::transform(name.begin(), name.end(), name.begin(),
                 [](unsigned char c) { return std::tolower(c); });
  const bool split =
      std::any_of(std::begin(kChips), std::end(kChips),
                  [&name](const ChipRow &chip) { return chip.split && name == chip.family; });
  Soc soc;
  soc.name = Text(name);
  soc.ub_bytes = NumberSetting(platform, "AICoreSpec", "ub_size");
  // A caller's limit on cores changes the counts of each kind, but not ai_core_cnt.
  soc.cube_cores = NumberSetting(platform, "SoCInfo", split ? "cube_core_cnt" : "ai_core_cnt");
  soc.cores = split ? NumberSetting(platform, "SoCInfo", "vector_core_cnt") : soc.cube_cores;
  return soc;
}

TensorValue Shaped(TensorValue tensor, const gert::StorageShape *shapes) {
  tensor.shape = ShapeValue(tensor.name, DimsOf(Required(shapes, tensor.name).GetOriginShape()));
  if (IsStatic(tensor.shape))
    tensor.storage_shape = ShapeValue(tensor.name, DimsOf(shapes->GetStorageShape()));
  return tensor;
}

// The context's entry for an output of the prototype; null if it has none, or if that is unknown.
// A static compile leaves absent outputs out, and does not say which they were.
const gert::AnchorInstanceInfo *OutputEntry(const Declaration &declared,
                                            const gert::TilingContext &context, size_t position) {
  size_t entries = 0;
  while (entries < declared.outputs.size() && context.GetIrOutputInstanceInfo(entries)) ++entries;
  const size_t absent = declared.outputs.size() - entries;
  size_t optional_before = 0;
  size_t optional_after = 0;
  for (size_t other = 0; other < declared.outputs.size(); ++other) {
    if (declared.outputs[other].kind != kOptional || other == position) continue;
    ++(other < position ? optional_before : optional_after);
  }
  if (absent > 0 && declared.outputs[position].kind == kOptional) return nullptr;
  const size_t most_before = std::min(absent, optional_before);
  const size_t least_before = absent - std::min(absent, optional_after);
  return most_before == least_before ? context.GetIrOutputInstanceInfo(position - most_before)
                                     : nullptr;
}

// What the rules say of an output that the context lacks. It has no storage format.
std::vector<TensorValue> OutputByRules(const Declaration &declared, const Node &node,
                                       size_t position) {
  const OutputDeclaration &output = declared.outputs[position];
  TensorValue tensor;
  tensor.name = output.name;
  try {
    Scope scope(declared, node);
    Verify(scope);
    tensor.dtype = InferDtype(scope, position);
    tensor.shape = output.max_shape ? InferSizes(scope, position, output.max_shape)
                                    : InferShape(scope, position);
  } catch (const Fault &) {
    return {};  // only tiling that reads it must fail
  }
  return {tensor};
}

std::vector<std::vector<TensorValue>> ReadOutputs(const Declaration &declared,
                                                  const gert::TilingContext &context,
                                                  const Node &node) {
  std::vector<std::vector<TensorValue>> outputs(declared.outputs.size());
  for (size_t position = 0; position < outputs.size(); ++position) {
    const OutputDeclaration &output = declared.outputs[position];
    const gert::AnchorInstanceInfo *entry = OutputEntry(declared, context, position);
    for (size_t index = 0; entry && index < entry->GetInstanceNum(); ++index) {
      const size_t number = entry->GetInstanceStart() + index;
      const TensorValue tensor = Described(output.name, context.GetOutputDesc(number));
      outputs[position].push_back(Shaped(tensor, context.GetOutputShape(number)));
    }
    if (output.kind != kDynamic && outputs[position].empty()) {
      outputs[position] = OutputByRules(declared, node, position);
    } else if (entry == nullptr) {
      Fail("absent", std::string(output.name) + " cannot be told from the optional outputs");
    }
  }
  return outputs;
}

Node LaunchNode(const Declaration &declared, const gert::TilingContext &context) {
  const auto read = [&context](const InputDeclaration &input, size_t position,
                               size_t index) -> TensorValue {
    TensorValue tensor = Shaped(Described(input.name, context.GetDynamicInputDesc(position, index)),
                                context.GetDynamicInputShape(position, index));
    if (input.read_by != kNeverRead) {
      tensor.value = Elements(tensor, context.GetDynamicInputTensor(position, index)->GetAddr());
    }
    return tensor;
  };
  Node node = ContextNode(declared, context, read, /*is_tiling=*/true);
  if (declared.needs_soc)
    node.soc = ReadSoc(Required(context.GetPlatformInfo(), "platform information"));
  node.outputs = ReadOutputs(declared, context, node);
  return node;
}

bool ReadsCompileInfo(const Declaration &declared) {
  return std::any_of(declared.kernels.begin(), declared.kernels.end(),
                     [](const KernelDeclaration &kernel) { return !kernel.compile_info.empty(); });
}

// The graph engine and aclnn would hand the chosen kernel's data to the first kernel.
void RequireOneKernel(const Declaration &declared, const Node &node) {
  for (const std::string &soc : declared.selector_socs) {
    if (declared.needs_soc && soc != node.soc.name.text()) continue;
    Fail("unsupported-soc", declared.type + (" runs on " + soc + " only through its selector"));
  }
}

void WriteLaunch(const Launch &launch, gert::TilingContext &context) {
  gert::TilingData &data = Required(context.GetRawTilingData(), "tiling buffer");
  if (launch.data.size() > data.GetCapacity()) {
    const std::string takes = "the tiling data takes " + std::to_string(launch.data.size());
    Fail("tiling-too-large",
         takes + " bytes, but the kernel has room for " + std::to_string(data.GetCapacity()));
  }
  std::copy(launch.data.begin(), launch.data.end(), static_cast<uint8_t *>(data.GetData()));
  data.SetDataSize(launch.data.size());
  context.SetBlockDim(launch.block_dim);
  context.SetTilingKey(launch.key);
  context.SetScheduleMode(launch.kernel->schedule_mode);
  const std::vector<size_t> &sizes = launch.workspace_bytes;
  if (!sizes.empty()) {
    std::copy(sizes.begin(), sizes.end(),
              &Required(context.GetWorkspaceSizes(sizes.size()), "workspace list"));
  }
}

}  // namespace

ge::graphStatus ParseTiling(const Declaration &declared, gert::TilingParseContext *context) {
  return Status(Attempt(declared, [&] {
    if (!ReadsCompileInfo(declared)) return;
    CompileInfo &info =
        Required(Required(context, "content").GetCompiledInfo<CompileInfo>(), "compile info");
    info.reported = ParseCompileInfo(context->GetCompiledJson());
  }));
}

ge::graphStatus RunTiling(const Declaration &declared, gert::TilingContext *context) {
  return Status(Attempt(declared, [&] {
    const Node node = LaunchNode(declared, Required(context, "content"));
    RequireOneKernel(declared, node);
    Scope scope(declared, node);
    static const CompileInfo kNothingReported = CompileInfo();
    const CompileInfo *info =
        ReadsCompileInfo(declared) ? context->GetCompileInfo<CompileInfo>() : nullptr;
    WriteLaunch(Tile(scope, (info ? info : &kNothingReported)->reported), *context);
  }));
}

ge::graphStatus AppendKey(const Declaration &declared, gert::TilingContext *context, char *key) {
  return Status(Attempt(declared, [&] {
    const Node node = LaunchNode(declared, Required(context, "content"));
    Scope scope(declared, node);
    Verify(scope);
    const Value suffix = scope.Known(declared.simplified_key);
    const std::string whole = &Required(key, "key buffer") + suffix.text();
    if (whole.size() >= kKeyCapacityBytes) {
      Fail("bad-value", "the simplified key does not fit 256 bytes",
           declared.simplified_key.location);
    }
    std::memcpy(key, whole.c_str(), whole.size() + 1);
  }));
}

}  // namespace rules
}  // namespace opbuild
