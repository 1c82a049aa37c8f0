"""What a spec can say but CANN's host interfaces cannot hold."""

from collections.abc import Iterator

from opbuild.expr.rules import Rules
from opbuild.model.cpp_names import is_reserved
from opbuild.model.diagnostic import Diagnostic
from opbuild.model.operator import Operator
from opbuild.model.prototype import Attr, Tensor
from opbuild.model.tiling import Tiling

# OpImplRegisterV2 keeps its lists of positions as 64-bit masks.
MASK_BITS = 64

_PRIVATE_DEFAULT_TYPES = ("int", "list_int", "string", "float", "bool", "list_float")
# TILING_DATA_FIELD_DEF adds a member `<name>_`, which would hide one of TilingDef's own.
_TILING_DEF_MEMBERS = ("data_size", "data_ptr", "field_info", "class_name", "struct_size")
# Its setter has a parameter of the field's name, which would hide what the setter itself uses.
_SETTER_NAMES = ("data_ptr_",)
_ARRAY_SETTER_NAMES = (*_SETTER_NAMES, "data_size_", "offset", "err_t", "memcpy_s", "GeLogError")
# All the members that it adds for one field.
_FIELD_MEMBERS = ("{}_", "{}_offset_", "{}_reserve_buf_", "set_{}", "get_{}")
# REG_OP and OpDef make the type a class, which would hide these from their own code.
_NAMES_IN_CANN_MACROS = frozenset(
    {
        *("Operator", "OpReg", "OpCreator", "OperatorCreatorRegister", "AscendString"),
        *("TensorDesc", "TensorType", "Graph", "SubgraphBuilder", "graphStatus"),
        *("OpDef", "OpDefFactory", "OpAICoreConfig", "DependScope", "Input", "Output", "Attr"),
        *("AICore", "REQUIRED", "OPTIONAL", "DYNAMIC", "ge", "gert", "op", "ops", "std", "name"),
    }
)


def check_host_limits(operator: Operator, rules: Rules) -> list[Diagnostic]:
    found = [
        *_check_type_name(operator),
        *(problem for attr in rules.prototype.attrs for problem in _check_attr(attr)),
        *_check_masks(rules),
        *_check_launch_checks(operator, rules),
        *_check_ascendc_structs(operator),
    ]
    return list(dict.fromkeys(found))


def _check_type_name(operator: Operator) -> Iterator[Diagnostic]:
    if is_reserved(operator.type) or operator.type in _NAMES_IN_CANN_MACROS:
        message = f"the type names a C++ class, and C++ or CANN already uses '{operator.type}'"
        hint = f"rename it, say to {operator.type.strip('_').title()}Custom"
        yield Diagnostic("bad-name", operator.location, message, hint)


def _check_attr(attr: Attr) -> Iterator[Diagnostic]:
    if attr.private and not attr.required and attr.type not in _PRIVATE_DEFAULT_TYPES:
        message = f"a private attribute of type {attr.type} cannot be optional"
        hint = f"PrivateAttr takes defaults of the types {', '.join(_PRIVATE_DEFAULT_TYPES)}"
        yield Diagnostic("host-limit", attr.location, message, hint)
    if "string" in attr.type and "\0" in "".join(attr.default or ""):
        message = f"the default of '{attr.name}' holds a NUL character"
        yield Diagnostic("host-limit", attr.location, message, "CANN ends a string there")


def _check_masks(rules: Rules) -> Iterator[Diagnostic]:
    inputs, outputs = rules.prototype.inputs[MASK_BITS:], rules.prototype.outputs[MASK_BITS:]
    marked: list[Tensor] = [output for output in outputs if output.max_shape]
    if inputs:
        read = rules.value_dependencies()
        marked += [each for each in inputs if each.on_host or each.name in read.infer + read.tiling]
    for tensor in marked:
        message = f"CANN can mark only the first {MASK_BITS} inputs and outputs"
        hint = f"move '{tensor.name}' forward, since the host depends on its data"
        yield Diagnostic("host-limit", tensor.location, message, hint)


def _check_launch_checks(operator: Operator, rules: Rules) -> Iterator[Diagnostic]:
    """Only a tiling function or a selector learns the chip and the storage shapes."""
    for check in rules.checks:
        if not check.term.reads & {"soc", "storage_shape"}:
            continue
        kernels = (kernel for config in operator.socs for kernel in config.kernels)
        if not all(k.tiling or k.when or k.mode == "ascendc" for k in kernels):
            message = "tests run this check, but CANN does not for a kernel without tiling"
            hint = "repeat it in the kernel's entry function or its check_supported"
            yield Diagnostic("not-enforced", check.term.location, message, hint, "warning")


def _check_ascendc_structs(operator: Operator) -> Iterator[Diagnostic]:
    if "tiling" in operator.host.provides:
        return
    kernels = (kernel for config in operator.socs for kernel in config.kernels)
    tilings = [k.tiling for k in kernels if k.mode == "ascendc" and k.tiling and k.tiling.fields]
    for tiling in tilings:
        if _struct(tiling) != _struct(tilings[0]):
            message = f"this tiling has other fields than the one at {tilings[0].location}"
            hint = "CANN registers one Ascend C tiling struct for an operator; give both its fields"
            yield Diagnostic("tiling-conflict", tiling.location, message, hint)
        yield from _check_field_names(tiling)
        yield from _check_field_members(tiling)


def _check_field_names(tiling: Tiling) -> Iterator[Diagnostic]:
    for field in tiling.fields:
        taken = _TILING_DEF_MEMBERS + (_ARRAY_SETTER_NAMES if field.count else _SETTER_NAMES)
        if is_reserved(field.name) or field.name in taken:
            message = f"a field of an Ascend C tiling struct cannot be named '{field.name}'"
            hint = "C++ or CANN's TilingDef uses that name; rename the field"
            yield Diagnostic("bad-name", field.location, message, hint)


def _check_field_members(tiling: Tiling) -> Iterator[Diagnostic]:
    owners: dict[str, str] = {}
    for field in tiling.fields:
        members = [pattern.format(field.name) for pattern in _FIELD_MEMBERS]
        if member := next((each for each in members if each in owners), None):
            message = f"CANN derives '{member}' from both '{owners[member]}' and '{field.name}'"
            yield Diagnostic("name-clash", field.location, message, "rename one of the fields")
        owners |= dict.fromkeys(members, field.name)


def _struct(tiling: Tiling) -> list[tuple[str, str, int | None]]:
    return [(field.name, field.dtype, field.count) for field in tiling.fields]
