// What op.yaml declares, as each operator's generated rules.cpp fills it in.
#ifndef OPBUILD_RUNTIME_DECLARATION_H
#define OPBUILD_RUNTIME_DECLARATION_H

#include <cstring>
#include <utility>

#include "primitives.h"

namespace opbuild {
namespace rules {

class Scope;

// One expression, and its place in the spec. All null where the spec has none.
struct Term {
  const char *location;
  const char *text;
  Value (*evaluate)(Scope &);

  explicit operator bool() const { return evaluate != nullptr; }
};

struct Binding {
  const char *name;
  Term term;
};

enum TensorKind { kRequired, kOptional, kDynamic };
// The first stage that reads an input's data.
enum ReadBy { kNeverRead, kReadByTiling, kReadByInference };

// A name, "..." or, with a null name, a size.
struct PatternDim {
  const char *name;
  int64_t size;
};

struct TensorDeclaration {
  const char *name;
  // In the graph, an in-place output has its input's name.
  const char *cann_name;
  TensorKind kind;
  const char *location;
  // The `type` attribute that gives the dtype.
  const char *dtype_attr;
};

struct InputDeclaration : TensorDeclaration {
  ReadBy read_by;
  const char *pattern_location;
  std::vector<PatternDim> pattern;
  Term equal_shape;
};

struct HandleDeclaration {
  Term shape;
  Term dtype;
};

struct OutputDeclaration : TensorDeclaration {
  Term count;
  Term dtype;
  Term shape;
  Term max_shape;
  Term format;
  std::vector<HandleDeclaration> handles;
};

enum AttrType {
  kIntAttr,
  kFloatAttr,
  kBoolAttr,
  kStringAttr,
  kTypeAttr,
  kTensorAttr,
  kListIntAttr,
  kListFloatAttr,
  kListBoolAttr,
  kListStringAttr,
  kListTypeAttr,
  kListTensorAttr,
  kListListIntAttr
};

struct AttrDeclaration {
  const char *name;
  AttrType type;
  const char *location;
  bool required;
  // Its position in a runtime context, where private attributes come last.
  size_t index;
  // Unknown if there is none.
  Value default_value;
  // A list of the values allowed, for a list of its elements; unknown allows all.
  Value allowed;
  const char *allowed_text;
  // The type that it has in the graph, where dtypes may be integers.
  AttrType held_type;
};

struct Check {
  Term condition;
  const char *message;
};

struct FieldDeclaration {
  const char *name;
  const char *dtype;
  size_t offset_bytes;
  // -1 for a field that is not an array.
  int64_t count;
  Term value;
};

struct CompileInfoDeclaration {
  const char *name;
  AttrType type;
  const char *type_name;
  const char *location;
};

struct KernelDeclaration {
  // Its name for AscendCL.
  const char *id;
  const char *location;
  size_t tiling_bytes;
  std::vector<CompileInfoDeclaration> compile_info;
  std::vector<Binding> lets;
  Term when;
  std::vector<FieldDeclaration> fields;
  Term block_dim;
  Term key;
  std::vector<Term> workspace_bytes;
  uint32_t schedule_mode;
};

struct Declaration {
  // Each adds a zeroed entry and returns it.
  InputDeclaration &AddInput(const char *name, TensorKind kind, const char *location);
  OutputDeclaration &AddOutput(const char *name, TensorKind kind, const char *location);
  AttrDeclaration &AddAttr(const char *name, AttrType type, size_t index, const char *location);
  KernelDeclaration &AddKernel(const char *id, size_t tiling_bytes, const char *location);
  // The kernels that a SoC tries in turn, by their positions in `kernels`.
  void AddSoc(const char *name, std::initializer_list<size_t> positions);
  // A supported combination: a dtype, or null for any, for each input and then each output.
  void AddDtypes(std::initializer_list<const char *> row);

  Declaration(const char *op_type, const char *op_location, void (*fill)(Declaration &));
  ~Declaration();

  const char *type;
  const char *location;
  std::vector<InputDeclaration> inputs;
  std::vector<OutputDeclaration> outputs;
  std::vector<AttrDeclaration> attrs;
  size_t private_attr_count = 0;
  std::vector<std::vector<const char *>> dtype_rows;
  std::vector<Binding> lets;
  std::vector<Check> checks;
  Term marks;
  Term simplified_key;
  std::vector<KernelDeclaration> kernels;
  std::vector<std::pair<const char *, std::vector<size_t>>> socs;
  // Those of them on which only the operator selector can launch a kernel.
  std::vector<std::string> selector_socs;
  // False if tiling is the same on every chip.
  bool needs_soc;
};

struct Soc {
  Value name;
  Value ub_bytes;
  Value cores;
  Value cube_cores;
};

// What CANN says of one operator in a graph.
struct Node {
  // The tensors of each input and output; none for an absent one. Only tiling has outputs.
  std::vector<std::vector<TensorValue>> inputs;
  std::vector<std::vector<TensorValue>> outputs;
  // In the order of the declaration. Unknown if not set.
  Values attrs;
  Values marks;
  Soc soc;
};

// A few values by name.
class Names {
 public:
  const Value *Find(const char *name) const;
  void Set(const char *name, const Value &value);

 private:
  std::vector<std::pair<const char *, Value>> entries_;
};

// The names that expressions read.
class Scope {
 public:
  // Fails if a required input or attribute is missing, or an attribute is not allowed.
  Scope(const Declaration &declared, const Node &given);

  Value Input(const char *name) const;
  Value Output(const char *name) const;
  Value Attr(const char *name) const;
  Value HasAttr(const char *name) const;
  Value Dim(const char *name) const;
  Value CompileInfo(const char *name) const;
  Value Let(const char *name);
  Value Marks() const;

  Value Evaluate(const Term &term);
  // The value of a term that must be decided by now.
  Value Known(const Term &term);
  // Brings a kernel's `let` names into scope, in place of another's.
  void Enter(const KernelDeclaration &kernel);

  const Declaration &op;
  const Node &node;
  const Soc &soc;
  // The position in a dynamic output.
  Value index;
  bool verified = false;
  Names attrs;
  Names dims;
  Names compile_info;

 private:
  Names inputs_;
  Names outputs_;
  Names let_values_;
  std::vector<std::pair<const Term *, Fault>> let_faults_;
  const KernelDeclaration *kernel_;
};

}  // namespace rules
}  // namespace opbuild

#endif
