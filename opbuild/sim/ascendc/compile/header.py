"""Prints the table of calls as the C++ that every kernel is compiled against."""

from collections.abc import Iterable, Iterator
from functools import cache

from opbuild.model.dtypes import DTYPES
from opbuild.model.formats import FORMATS
from opbuild.model.releases import NEWEST_RELEASE, Number
from opbuild.sim.ascendc.bridge import table
from opbuild.sim.ascendc.bridge.table import Call, Enumeration, Parameter, Serving, Struct, kind_of
from opbuild.sim.ascendc.bridge.wire import MODES_SHIFT
from opbuild.sim.ascendc.compile.forms import came_later

_TENSORS = """namespace AscendC {
template <typename T> class LocalTensor;
template <typename T> class GlobalTensor;
}"""

_LATER_HEADERS = (
    *("queues", "allocator", "wrappers", "hand_offs"),
    *("library", "library_matrices", "library_norms", "library_layouts"),
)
_PACES = {Serving.DEFERRED: "kDeferred", Serving.REMEMBERED: "kRemembered"}
_C_TYPES = {
    "int4": "int4b_t",
    "complex32": "opbuild::Complex<half>",
    "complex64": "opbuild::Complex<float>",
    "float16": "half",
    "float32": "float",
    "float64": "double",
    "bool": "bool",
}


def c_type(dtype: str) -> str:
    if dtype == "pointer":
        return "::opbuild::GlobalPointer"
    return _C_TYPES.get(dtype, f"{dtype}_t")


def api_header(cann: Number = NEWEST_RELEASE.number) -> str:
    """Without the overloads that the vendor added after this release."""
    return _header_without(tuple(call for call in table.calls() if came_later(call, cann)))


@cache
def _header_without(left_out: tuple[Call, ...]) -> str:
    numbered = [(number, call) for number, call in enumerate(table.calls()) if call not in left_out]
    own = [_function(number, call) for number, call in numbered if call.namespace == "opbuild"]
    public = [_function(number, call) for number, call in numbered if call.namespace != "opbuild"]
    # A struct that holds tensors must follow their class, which needs our own calls.
    plain = [s for s in table.structs.values() if all(f.type != "Local" for f in s.fields)]
    parts = (
        "#include <opbuild/language.h>",
        "#include <opbuild/masks.h>",
        *_tensor_constants(),
        *map(_enumeration, table.enumerations.values()),
        _TENSORS,
        *(_struct(struct) for struct in plain),
        *own,
        "#include <opbuild/tensors.h>",
        *(_struct(struct) for struct in table.structs.values() if struct not in plain),
        *public,
        *(f"#include <opbuild/{name}.h>" for name in _LATER_HEADERS),
    )
    return "\n".join(parts) + "\n"


def _tensor_constants() -> Iterator[str]:
    """ORIG_DTYPE_X and FORMAT_X are compared with these, also by the preprocessor."""
    numbers = {dtype.ge_name: dtype.ge_value for dtype in DTYPES.values()}
    numbers |= {f"FORMAT_{name}": number for number, name in enumerate(FORMATS)}
    for name, number in numbers.items():
        yield f"#define {name} {number}\n#define C_{name} {number}"
    yield "namespace opbuild { template <int> struct TypeOf; }"
    for name, dtype in DTYPES.items():
        if dtype.bits >= 8 and dtype.kind not in ("complex", "opaque"):
            member = f"using type = {c_type(name)};"
            yield f"template <> struct opbuild::TypeOf<{dtype.ge_value}> {{ {member} }};"


def _enumeration(enum: Enumeration) -> str:
    members = ", ".join(enum.members)
    if enum.is_global:
        return f"enum {enum.name} {{ {members} }};"
    aliases = ", LCM = VECCALC" * (enum.name == "TPosition")
    return _within("AscendC", f"enum class {enum.name} : uint8_t {{ {members}{aliases} }};")


def _struct(struct: Struct) -> str:
    lines = ["template <typename T>" * struct.is_template + f" struct {struct.name} {{"]
    lines.append(f"  constexpr {struct.name}() {{}}")
    for arity in struct.arities:
        fields = struct.fields[:arity]
        parameters = ", ".join(kind_of(f).declaration.format(f"{f.name}_") for f in fields)
        copies = " ".join(map(_copy, fields))
        lines.append(f"  constexpr {struct.name}({parameters}) {{ {copies} }}")
    for field in struct.fields:
        member = kind_of(field).declaration.removeprefix("const ").replace("&", "")
        declared = f"{member.format(field.name)} = {field.default or '{}'};"
        if later_name := struct.later_names.get(field.name):
            other = f"\n#if OPBUILD_CANN > 801\n{member.format(later_name)};\n#endif\n"
            declared = f"union {{ {declared}{other}}};"
        lines.append(f"  {declared}")
    return _within("AscendC", "\n".join((*lines, "};")))


def _copy(field: Parameter) -> str:
    if field.length is None:
        return f"{field.name} = {field.name}_;"
    return f"for (int i = 0; i < {field.length}; ++i) {field.name}[i] = {field.name}_[i];"


def _function(number: int, call: Call) -> str:
    is_own = call.namespace == "opbuild"
    template = ", ".join(map(_declaration, call.template))
    parameters = ["const void *caller"] * is_own + list(map(_declaration, call.parameters))
    modes = f"opbuild::wire->core.switched_modes << {MODES_SHIFT}"
    key = [f"{number} | {modes}", "caller" if is_own else "OPBUILD_CALLER"]
    key += [word.format(name) for name, kind in call.kinds.items() for word in kind.key]
    data = [word.format(name) for name, kind in call.kinds.items() for word in kind.data]
    if call.serving is Serving.REMEMBERED:
        key.append("opbuild::wire->core.queue_state")
    pace = _PACES.get(call.serving, "kAwaited")
    record = f"opbuild::Record(opbuild::{pace}, key_, {len(key)}, data_, {len(data)})"
    lines = (
        f"template <{template}>" if template else "inline",
        f"{call.result or 'void'} {call.name}({', '.join(parameters)}) {{",
        f"  const opbuild::Mask mask_ = {call.mask};" if call.mask else "",
        f"  const uint64_t key_[] = {{{_words(key)}}};",
        f"  const uint64_t data_[] = {{{_words(data) or 0}}};",
        f"  opbuild::{call.leaves};" if call.leaves else "",
        f"  return opbuild::BitCast<{call.result}>({record});" if call.result else f"  {record};",
        "}",
    )
    return _within(call.namespace, "\n".join(filter(None, lines)))


@cache
def _declaration(parameter: Parameter) -> str:
    declaration = "typename {0}" if parameter.type is None else kind_of(parameter).declaration
    default = f" = {parameter.default}" if parameter.default else ""
    return declaration.format(parameter.name) + default


def _words(expressions: Iterable[str]) -> str:
    return ", ".join(f"uint64_t({expression})" for expression in expressions)


def _within(namespace: str, text: str) -> str:
    return f"namespace {namespace} {{\n{text}\n}}" if namespace else text
