"""A tiling's fields as C++ structs, for the host and for an Ascend C kernel."""

from typing import NamedTuple

from opbuild.emit.cpp.host_operator import HostOperator
from opbuild.emit.cpp.rendering import render
from opbuild.model.cpp_names import is_reserved
from opbuild.model.operator import KernelMode
from opbuild.model.tiling import Tiling
from opbuild.model.tiling_layout import lay_out

# The host has no 16-bit float, so CANN's struct holds its bits, and so does the kernel's.
_FIELD_TYPES = {
    "bool": "bool",
    "float16": "uint16_t",
    "bfloat16": "uint16_t",
    "float32": "float",
    "float64": "double",
}


class _Member(NamedTuple):
    type: str
    name: str
    length: int | None


class _Struct(NamedTuple):
    name: str
    members: tuple[_Member, ...]
    size_bytes: int


def tiling_struct_name(op_type: str) -> str:
    return f"{op_type}TilingData"


def kernel_tiling_struct(op_type: str, tiling: Tiling) -> str:
    """The definition of the struct, named by `tiling_struct_name`, behind GET_TILING_DATA."""
    return render("kernel_struct.h", struct=_struct(tiling_struct_name(op_type), tiling, "ascendc"))


def tiling_header(op: HostOperator) -> str | None:
    """None if no kernel needs a struct."""
    registered = registered_struct(op)
    packed: dict[tuple[_Member, ...], _Struct] = {}
    for position, rules in enumerate(op.kernels):
        if rules.fields and rules.kernel.mode != "ascendc":
            name = f"{op.type}Flowtable{position if len(op.kernels) > 1 else ''}"
            struct = _struct(name, rules.tiling, rules.kernel.mode)
            packed.setdefault(struct.members, struct)
    if not (registered or packed):
        return None
    return render("tiling_data.h", op=op, registered=registered, packed=list(packed.values()))


def registered_struct(op: HostOperator) -> _Struct | None:
    """Even with no data: without a struct, CANN's compiler discards all that tiling decides."""
    tilings = [rules.tiling for rules in op.kernels if rules.kernel.mode == "ascendc"]
    name = tiling_struct_name(op.type)
    for tiling in tilings:
        if tiling.fields:
            return _struct(name, tiling, "ascendc")
    return _Struct(name, (_Member("uint64_t", "unused", None),), 8) if tilings else None


def _struct(name: str, tiling: Tiling, mode: KernelMode) -> _Struct:
    members = tuple(
        _Member(
            _FIELD_TYPES.get(field.dtype, f"{field.dtype}_t"),
            _member_name(field.name, tiling),
            field.count,
        )
        for field in tiling.fields
    )
    return _Struct(name, members, lay_out(tiling, mode).size_bytes)


def _member_name(name: str, tiling: Tiling) -> str:
    """Only a flowtable's field can have a reserved name, since its kernel never spells it."""
    if not is_reserved(name):
        return name
    while any(name == field.name for field in tiling.fields):
        name = f"field_{name}"
    return name
