"""Elementwise arithmetic and filling. Signatures follow from the machine's table."""

from functools import partial
from typing import Any

from opbuild.sim.ascendc.api.lanes import (
    BINARY,
    SETS_MASK,
    SINGLE,
    UNARY,
    Lanes,
    counter,
    declare_forms,
    packed,
)
from opbuild.sim.ascendc.bridge.arguments import Local, Value
from opbuild.sim.ascendc.bridge.table import Action, Planner, declare
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import nothing, step
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.numbers.reciprocals import ESTIMATE, estimate_note
from opbuild.sim.machine.operations.lanes import counted
from opbuild.sim.machine.operations.table import instructions

FAMILY = "Arithmetic"

_INSTRUCTIONS = {
    "Add": "vadd",
    "Sub": "vsub",
    "Mul": "vmul",
    "Div": "vdiv",
    "Max": "vmax",
    "Min": "vmin",
    "And": "vand",
    "Or": "vor",
    "Not": "vnot",
    "AddRelu": "vaddrelu",
    "SubRelu": "vsubrelu",
    "FusedMulAdd": "vmadd",
    "FusedMulAddRelu": "vmaddrelu",
    "MulAddRelu": "vmaddrelu",
    "Abs": "vabs",
    "Relu": "vrelu",
    "Exp": "vexp",
    "Ln": "vln",
    "Sqrt": "vsqrt",
    "Reciprocal": "vrec",
    "Rsqrt": "vrsqrt",
    "Duplicate": "vector_dup",
}
_WITH_SCALAR = {
    "Adds": "vadds",
    "Muls": "vmuls",
    "Maxs": "vmaxs",
    "Mins": "vmins",
    "LeakyRelu": "vlrelu",
    "ShiftLeft": "vshl",
}
# Their sources may have another dtype than their destination.
_MIXED = {"Axpy": "vaxpy", "MulAddDst": "vmla"}
_CASTING = {"MulCast": "vmulconv", "AddReluCast": "vaddreluconv", "SubReluCast": "vsubreluconv"}
# Our own headers call these, for the C API and the library.
_OF_HEADERS = "Add Sub Mul Div Max Min Abs Exp Ln Relu Sqrt Adds Muls Duplicate"
_ESTIMATES = {
    "vrec": estimate_note("Reciprocal", "use Div, or refine it with Newton steps"),
    "vrsqrt": estimate_note("Rsqrt", "use Sqrt and Div, or refine it with Newton steps"),
}


def forward(name: str, session: Session, lanes: Lanes, **given: Any) -> Action:
    instruction = instructions()[name]
    tensors = [given[operand] for operand in instruction.operands]
    scalars = [given[scalar] for scalar in instruction.scalars]
    if name in _ESTIMATES:
        session.machine.report(ESTIMATE, "note", name, _ESTIMATES[name])
    return step(session, name, tensors, tuple(lanes), scalars)


def over_count(name: str, session: Session, count: int, **given: Any) -> Action:
    tensors = [given[operand] for operand in instructions()[name].operands]
    mask = counter(count, tensors)
    return nothing if mask is None else forward(name, session, packed(mask, tensors), **given)


def _declare(call: str, name: str, source: str, count: str = "const int32_t &") -> None:
    instruction = instructions()[name]
    sources = instruction.operands[1:]
    parameters = [
        "Local<T> dst",
        *(f"Local<{source}> {operand}" for operand in sources),
        *(f"{source} {scalar}" for scalar in instruction.scalars),
    ]
    types = "T" if source == "T" else "T, U"
    head = f"<{types}{SETS_MASK}> {call}({', '.join(parameters)}"
    strides = (SINGLE, UNARY, BINARY)[len(sources)]
    plan = partial(_SPECIAL.get(name, forward), name)
    bits = "Bits" if call == "MulAddDst" else "MutableBits"
    declare_forms(FAMILY, head, strides, plan, count, bits=bits)


def _declare_with_scalar(call: str, plan: Planner, tail: str = "") -> None:
    """Only these may name the scalar's type, and take the mask register with a count."""
    for types, scalar in (("T", "T"), ("T, U", "SameAsT<U>")):
        head = f"<{types}{SETS_MASK}> {call}(Local<T> dst, Local<T> src, {scalar} scalar"
        declare_forms(FAMILY, head, UNARY, plan, tail=tail, count_drops="")


def _duplicate(name: str, session: Session, lanes: Lanes, dst: Local, scalar: Value) -> Action:
    chip = session.machine.chip
    if ascendc_abilities(chip).register_instructions:
        is_offered = dst.itemsize > 1 and dst.dtype != "bfloat16"
        message = f"Duplicate: {chip.name} does not have it for {dst.dtype}"
        require(is_offered, message, "unsupported-on-soc")
    return forward(name, session, lanes, dst=dst, scalar=scalar)


def _shift_right(session: Session, lanes: Lanes, rounds: bool = False, **given: Any) -> Action:
    chip = session.machine.chip
    is_offered = not (rounds and ascendc_abilities(chip).register_instructions)
    require(is_offered, f"ShiftRight: {chip.name} cannot round", "unsupported-on-soc")
    return forward("vshr_round" if rounds else "vshr", session, lanes, **given)


def _as_16_bits(session: Session, tensors: dict[str, Local]) -> dict[str, Local]:
    """And and Or take 32-bit integers on some chips, and then read each as two."""
    is_wide = tensors["dst"].dtype in ("int32", "uint32")
    if not (is_wide and ascendc_abilities(session.machine.chip).bitwise_32_bit):
        return tensors
    return {operand: tensor.viewed("int16") for operand, tensor in tensors.items()}


def _bitwise(name: str, session: Session, lanes: Lanes, **tensors: Local) -> Action:
    if counted(lanes.mask) and (narrow := _as_16_bits(session, tensors)) is not tensors:
        message = "And and Or take 32-bit integers as 16-bit ones, so a count covers half as many"
        session.machine.report("bad-argument", "warning", "dtype", message)
        tensors = narrow
    return forward(name, session, lanes, **tensors)


def _whole_bitwise(name: str, session: Session, count: int, **tensors: Local) -> Action:
    narrow = _as_16_bits(session, tensors)
    count *= tensors["dst"].itemsize // narrow["dst"].itemsize
    return over_count(name, session, count, **narrow)


_SPECIAL: dict[str, Planner] = {"vand": _bitwise, "vor": _bitwise, "vector_dup": _duplicate}

for _call, _name in _INSTRUCTIONS.items():
    _declare(_call, _name, "T")
for _call, _name in _MIXED.items():
    _declare(_call, _name, "U")
for _call, _name in _CASTING.items():
    _declare(_call, _name, "U", "uint32_t")
for _call, _name in _WITH_SCALAR.items():
    _declare_with_scalar(_call, partial(forward, _name))
_declare_with_scalar("ShiftRight", _shift_right, ", bool rounds = false")
for _call in ("Add", "Sub", "Mul", "Div", "And", "Or"):
    declare(
        f"<T> opbuild::Whole{_call}(Local<T> dst, Local<T> src0, Local<T> src1, uint32_t count)",
        partial(_whole_bitwise if _call in ("And", "Or") else over_count, _INSTRUCTIONS[_call]),
        FAMILY,
    )
for _call in _OF_HEADERS.split():
    _declare(f"opbuild::Vector{_call}", (_INSTRUCTIONS | _WITH_SCALAR)[_call], "T")
