// What the parts of the host runtime share.
#pragma once

#include <cmath>
#include <deque>
#include <set>
#include <sstream>

#include "graph/utils/type_utils.h"
#include "opbuild/log.h"
#include "register/op_config_registry.h"
#include "tiling/platform/platform_ascendc.h"

namespace opbuild {

// The state behind a ge::Operator.
struct Node {
  struct Slot {
    // A dynamic port's tensors are called x0, x1 and so on.
    std::string name;
    std::string port;
    ge::TensorDesc desc;
    Value value;
  };

  std::string name;
  std::string type;
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  // From a name to a map of its type and value.
  Value attrs = Value::Map();
  ge::InferenceContextPtr context;
  // What REG_OP declares.
  Value declared_ports = Value::List();
  Value declared_attrs = Value::List();
};

// Everything that is registered for one operator.
struct Implementation {
  using Registry = gert::OpImplRegisterV2;

  std::string type;
  // Each part that is registered, with its file and line.
  Value parts = Value::Map();
  // Index lists, private attributes and limits.
  Value settings = Value::Map();

  ge::OpCreatorV2 creator;
  std::map<std::string, ge::InferShapeFunc> graph_functions;
  std::map<std::string, optiling::OP_CHECK_FUNC> check_functions;
  Registry::InferShapeKernelFunc infer_shape = nullptr;
  Registry::InferShapeRangeKernelFunc infer_range = nullptr;
  Registry::InferDataTypeKernelFunc infer_dtype = nullptr;
  Registry::TilingKernelFunc tiling = nullptr;
  Registry::TilingParseFunc tiling_parse = nullptr;
  Registry::CompileInfoCreatorFunc create_compile_info = nullptr;
  Registry::CompileInfoDeleterFunc destroy_compile_info = nullptr;
  Registry::GenSimplifiedKeyKernelFunc simplified_key = nullptr;
  Registry::OpExecFunc execute = nullptr;

  ops::OpDef (*create_def)() = nullptr;
  std::map<std::string, ops::OpAICoreConfigFunc> overlays;

  // Where the parts that are noted next come from.
  Value place;
  void Note(const char *part) { parts.Set(part, place); }
};

std::map<std::string, Implementation> &Implementations();
Implementation &ImplementationAt(const char *type, const char *file, int line);

// Registers a function as a part of the operator, unless it is null.
template <typename Function>
void Take(Function &slot, Function function, Implementation &op, const char *part) {
  if (function == nullptr) return;
  slot = function;
  op.Note(part);
}

// The state behind the gert contexts, for one call.
struct Launch {
  struct Bounds {
    gert::Tensor min;
    gert::Tensor max;
    gert::TensorRange tensors{&min, &max};
    gert::Range<gert::Shape> shapes{&min.MutableOriginShape(), &max.MutableOriginShape()};
  };
  struct Side {
    std::vector<gert::AnchorInstanceInfo> ports;
    std::deque<gert::Tensor> tensors;
    std::deque<Bounds> bounds;
    // Under aclnn an absent tensor keeps its place, and its shape there is null.
    std::set<size_t> empty_places;

    gert::Tensor *At(size_t index) {
      return index < tensors.size() && !empty_places.count(index) ? &tensors[index] : nullptr;
    }
  };
  static constexpr size_t kMaxWorkspaces = 16;

  explicit Launch(const Value &request);
  // Zeroed memory that lasts as long as the launch.
  void *Allocate(size_t bytes);

  const Value &request;
  gert::ComputeNodeInfo info{*this};
  Side inputs;
  Side outputs;
  std::vector<const void *> attr_values;
  std::vector<std::string> attr_types;
  std::unique_ptr<gert::RuntimeAttrs> attrs;
  std::deque<std::string> memory;

  fe::PlatFormInfos platform;
  void *compile_info = nullptr;
  gert::TilingData *tiling_data = nullptr;
  uint64_t tiling_key = 0;
  uint32_t block_dim = 0;
  bool needs_atomic = false;
  uint32_t schedule_mode = 0;
  int32_t tiling_condition = 0;
  uint32_t local_memory_bytes = 0;
  size_t workspace_count = 0;
  size_t workspace_bytes[kMaxWorkspaces] = {};
};

// What code with no context needs to reach during a call.
struct CallState {
  Value platform;
  const void *tiling_buffer = nullptr;
  // The class that was saved to the start of that buffer.
  Value saved_class;
  // The most that tiling tried to put in the buffer.
  size_t wanted_bytes = 0;
  // From a key that GET_TPL_TILING_KEY made to its template arguments.
  Value templated_keys = Value::List();

  void Want(size_t bytes) { wanted_bytes = std::max(wanted_bytes, bytes); }
};

CallState &CurrentCall();
ge::TensorDesc ToTensorDesc(const Value &tensor);
Value FromTensorDesc(const ge::TensorDesc &desc);
Value DescribeTilingClasses();

}  // namespace opbuild
