"""Chooses the instruction for the saturation modes that SetSaturationFlag has switched."""

from enum import IntFlag

from opbuild.sim.machine.faults import require
from opbuild.sim.machine.operations.table import OperandTypes, instructions


class Switched(IntFlag):
    """The modes that are not as a kernel finds them, in the order of SaturationMode."""

    FLOAT = 1
    FLOAT8 = 2
    INT = 4
    CAST = 8

    def saturates(self, dtype: str) -> bool:
        return bool(self & _SATURATED_BY.get(dtype, 0))


_SATURATED_BY = {
    **dict.fromkeys(("float16", "bfloat16"), Switched.FLOAT),
    **dict.fromkeys(("int16", "int32"), Switched.INT),
}
NOT_MODELLED = "is not modelled in the mode that SetSaturationFlag has set"
_CASTS = ("vconv", "vmulconv", "vaddreluconv", "vsubreluconv")
# Instructions whose names start so give bits that no mode changes.
_UNCHANGED = (
    *("vector_dup", "vsel", "vcmp", "move", "vand", "vor", "vnot", "vshr", "vcopy", "copy"),
    *("vgather", "vscatter", "vreduce", "vbrcb", "vnchwconv", "vtranspose", "data_move", "spoil"),
)


def instruction_for(switched: Switched, name: str, types: OperandTypes) -> str:
    dtype = types[0][1]
    if "int" in dtype and name in _CASTS:
        variant = f"{name} wrapping" if Switched.CAST in switched else name
    elif name.startswith(_UNCHANGED) or instructions()[name].pipe_for(types) != "V":
        variant = name
    else:
        variant = f"{name} saturating" if switched.saturates(dtype) else name
    require(variant in instructions(), f"this call on {dtype} {NOT_MODELLED}", "unsupported")
    return variant


def require_modelled(switched: Switched, family: str) -> None:
    """The vendor builds the library's calls from instructions of several dtypes."""
    is_basic = not family.startswith(("Library", "Matmul"))
    require(is_basic or not switched, f"this call {NOT_MODELLED}", "unsupported")
