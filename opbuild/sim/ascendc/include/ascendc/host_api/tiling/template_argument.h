// Templated tiling keys, as the kernel sees them. Like the vendor's tools, template_arguments.py
// reads the two lists as text, after the preprocessor has put numbers in place of macros.
#pragma once

#include <opbuild/template_constants.h>

#define ASCENDC_TPL_AICORE 8
#define ASCENDC_TPL_VECTORCORE 9
#define ASCENDC_TPL_MIX_AICORE 10
#define ASCENDC_TPL_MIX_VECTOR_CORE 11

// These say which tensor an argument describes, and are none of its values.
#define ASCENDC_TPL_INPUT(index)
#define ASCENDC_TPL_OUTPUT(index)

// Each becomes [kind, name, bits, values...].
#define ASCENDC_TPL_UINT_DECL(name, bits, ...) ["uint", #name, bits, __VA_ARGS__]
#define ASCENDC_TPL_BOOL_DECL(name, ...) ["plain", #name, 1, __VA_ARGS__]
#define ASCENDC_TPL_DTYPE_DECL(name, ...) ["plain", #name, 8, __VA_ARGS__]
#define ASCENDC_TPL_FORMAT_DECL(name, ...) ["plain", #name, 8, __VA_ARGS__]
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) ["typename", #name, 8, __VA_ARGS__]
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) ["task type", #name, 8, __VA_ARGS__]

#define ASCENDC_TPL_UINT_SEL(name, ...) ["uint", #name, 0, __VA_ARGS__]
#define ASCENDC_TPL_BOOL_SEL(name, ...) ["plain", #name, 0, __VA_ARGS__]
#define ASCENDC_TPL_DTYPE_SEL(name, ...) ["plain", #name, 0, __VA_ARGS__]
#define ASCENDC_TPL_FORMAT_SEL(name, ...) ["plain", #name, 0, __VA_ARGS__]
#define ASCENDC_TPL_DATATYPE_SEL(name, ...) ["plain", #name, 0, __VA_ARGS__]
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL(name, ...) ["plain", #name, 0, __VA_ARGS__]
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) ["task type", "", 0, __VA_ARGS__]
#define ASCENDC_TPL_DETERMINISTIC_SEL(...)
#define ASCENDC_TPL_TILING_STRUCT_SEL(...)
#define ASCENDC_TPL_ARGS_SEL(...) __VA_ARGS__;

// A header without a guard may have a list twice, so each fact gets a name of its own.
#define OPBUILD_NUMBERED_TEXT(number, kind, ...) \
  static const ::opbuild::Fact opbuild_text_##number(::opbuild::kind, 0, 0, #__VA_ARGS__);
#define OPBUILD_TEXT(number, kind, ...) OPBUILD_NUMBERED_TEXT(number, kind, __VA_ARGS__)

#define ASCENDC_TPL_ARGS_DECL(op, ...) OPBUILD_TEXT(__COUNTER__, kDeclaresArguments, __VA_ARGS__)
#define ASCENDC_TPL_SEL(...) OPBUILD_TEXT(__COUNTER__, kSelectsArguments, __VA_ARGS__)
