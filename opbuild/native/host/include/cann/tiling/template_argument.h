// Templated tiling keys, as the host sees them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "graph/c_types.h"
#include "opbuild/template_constants.h"

// Tiling code names this namespace with no other header.
namespace AscendC {}

// These stand for whatever dtype or format a tensor has.
#define ASCENDC_TPL_INPUT(index) (100000000 + (index))
#define ASCENDC_TPL_OUTPUT(index) (900000000 + (index))

namespace opbuild {

struct TemplateParam {
  // A UINT's values start with how they are listed, and a key holds the position of its value.
  enum Kind { kIgnored, kPlain, kUint };

  TemplateParam() = default;
  TemplateParam(const char *name, Kind kind, unsigned bits, std::initializer_list<uint64_t> listed);

  const char *name = "";
  Kind kind = kIgnored;
  unsigned bits = 0;
  std::vector<uint64_t> values;
};

struct TemplateParams {
  TemplateParams(std::initializer_list<TemplateParam> list);
  ~TemplateParams();
  std::vector<TemplateParam> params;
};

struct TemplateArgument {
  template <typename T>
  TemplateArgument(T number) : value(static_cast<uint64_t>(number)) {}
  uint64_t value;
};

// All ones, and an error in the log, for arguments that no selection allows.
uint64_t EncodeTilingKey(const TemplateParams &declared,
                         std::initializer_list<TemplateParams> selections,
                         std::initializer_list<TemplateArgument> arguments, const char *file,
                         int line);

}  // namespace opbuild

#define OPBUILD_TPL(name, kind, bits, ...) \
  ::opbuild::TemplateParam(name, ::opbuild::TemplateParam::kind, bits, {__VA_ARGS__})

#define ASCENDC_TPL_UINT_DECL(name, bits, ...) OPBUILD_TPL(#name, kUint, bits, __VA_ARGS__)
#define ASCENDC_TPL_UINT_SEL(name, ...) OPBUILD_TPL(#name, kUint, 0, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_DECL(name, ...) OPBUILD_TPL(#name, kPlain, 1, __VA_ARGS__)
#define ASCENDC_TPL_BOOL_SEL(name, ...) OPBUILD_TPL(#name, kPlain, 0, __VA_ARGS__)
#define ASCENDC_TPL_DTYPE_DECL(name, ...) OPBUILD_TPL(#name, kPlain, 8, __VA_ARGS__)
#define ASCENDC_TPL_DTYPE_SEL(name, ...) OPBUILD_TPL(#name, kPlain, 0, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) OPBUILD_TPL(#name, kPlain, 8, __VA_ARGS__)
#define ASCENDC_TPL_DATATYPE_SEL(name, ...) OPBUILD_TPL(#name, kPlain, 0, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_DECL(name, ...) OPBUILD_TPL(#name, kPlain, 8, __VA_ARGS__)
#define ASCENDC_TPL_FORMAT_SEL(name, ...) OPBUILD_TPL(#name, kPlain, 0, __VA_ARGS__)
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) OPBUILD_TPL(#name, kPlain, 8, __VA_ARGS__)
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(name, ...) OPBUILD_TPL(#name, kPlain, 0, __VA_ARGS__)
// These say how a kernel is compiled, and are no part of its key.
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) ::opbuild::TemplateParam()
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) ::opbuild::TemplateParam()
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) ::opbuild::TemplateParam()

#define ASCENDC_TPL_ARGS_DECL(op, ...) \
  static const ::opbuild::TemplateParams g_tilingDeclareParams { __VA_ARGS__ }
#define ASCENDC_TPL_ARGS_SEL(...) \
  ::opbuild::TemplateParams { __VA_ARGS__ }
#define ASCENDC_TPL_SEL(...) \
  static const std::initializer_list<::opbuild::TemplateParams> g_tilingSelectParams { __VA_ARGS__ }

#define GET_TPL_TILING_KEY(...) \
  ::opbuild::EncodeTilingKey(g_tilingDeclareParams, g_tilingSelectParams, {__VA_ARGS__}, __FILE__, \
                             __LINE__)
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))
