"""Elementwise arithmetic, filling and conversion. Signatures follow from the machine's table."""

from functools import partial
from typing import Any

import numpy as np

from opbuild.sim.ascendc.api.lanes import (
    BINARY,
    SINGLE,
    UNARY,
    Lanes,
    counter,
    declare_forms,
    lanewise,
    packed,
)
from opbuild.sim.ascendc.bridge.arguments import Local, Value
from opbuild.sim.ascendc.bridge.table import Action, Serving, declare, immediate
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import nothing, step
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.memory.taint import as_bytes
from opbuild.sim.machine.numbers.conversion import Rounding, convert
from opbuild.sim.machine.numbers.reciprocals import ESTIMATE, estimate_note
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
    "LeakyRelu": "vlrelu",
    "ShiftLeft": "vshl",
    "Adds": "vadds",
    "Muls": "vmuls",
    "Maxs": "vmaxs",
    "Mins": "vmins",
    "Duplicate": "vector_dup",
}
# Their sources may have another dtype than their destination.
_MIXED = {
    "Axpy": "vaxpy",
    "MulAddDst": "vmla",
    "MulCast": "vmulconv",
    "AddReluCast": "vaddreluconv",
    "SubReluCast": "vsubreluconv",
}
_ESTIMATES = {
    "vrec": estimate_note("Reciprocal", "use Div, or refine it with Newton steps"),
    "vrsqrt": estimate_note("Rsqrt", "use Sqrt and Div, or refine it with Newton steps"),
}
ROUNDINGS = {
    "CAST_NONE": "none",
    "CAST_RINT": "round",
    "CAST_FLOOR": "floor",
    "CAST_CEIL": "ceil",
    "CAST_ROUND": "away-zero",
    "CAST_TRUNC": "to-zero",
    "CAST_ODD": "odd",
}


def forward(name: str, session: Session, lanes: Lanes, **given: Any) -> Action:
    instruction = instructions()[name]
    tensors = [given[operand] for operand in instruction.operands]
    scalars = [given[scalar] for scalar in instruction.scalars]
    if name in _ESTIMATES:
        session.machine.report(ESTIMATE, "note", name, _ESTIMATES[name])
    if name in ("vand", "vor") and tensors[0].dtype in ("int32", "uint32"):
        message = "And and Or take 32-bit integers as 16-bit ones, so a count covers half as many"
        session.machine.report("bad-argument", "warning", "dtype", message)
        tensors = [tensor.viewed("int16") for tensor in tensors]
    return step(session, name, tensors, tuple(lanes), scalars)


def over_count(name: str, session: Session, count: int, **given: Any) -> Action:
    tensors = [given[operand] for operand in instructions()[name].operands]
    mask = counter(count, tensors)
    return nothing if mask is None else forward(name, session, packed(mask, tensors), **given)


def _declare(call: str, name: str, source: str) -> None:
    instruction = instructions()[name]
    sources = instruction.operands[1:]
    parameters = [
        "Local<T> dst",
        *(f"Local<{source}> {operand}" for operand in sources),
        *(f"{source} {scalar}" for scalar in instruction.scalars),
    ]
    types = "T" if source == "T" else "T, U"
    head = f"<{types}, bool set_mask = true> {call}({', '.join(parameters)}"
    declare_forms(FAMILY, head, (SINGLE, UNARY, BINARY)[len(sources)], partial(forward, name))


for _call, _name in _INSTRUCTIONS.items():
    _declare(_call, _name, "T")
for _call, _name in _MIXED.items():
    _declare(_call, _name, "U")
for _call in ("Add", "Sub", "Mul", "Div", "And", "Or"):
    declare(
        f"<T> opbuild::Whole{_call}(Local<T> dst, Local<T> src0, Local<T> src1, uint32_t count)",
        partial(over_count, _INSTRUCTIONS[_call]),
        FAMILY,
    )


@lanewise(
    FAMILY,
    "<T, bool set_mask = true> ShiftRight(Local<T> dst, Local<T> src, T scalar",
    UNARY,
    tail=", bool rounds = false",
)
def _shift_right(session: Session, lanes: Lanes, rounds: bool = False, **given: Any) -> Action:
    return forward("vshr_round" if rounds else "vshr", session, lanes, **given)


@lanewise(
    "Conversion",
    "<T, U, bool set_mask = true> Cast(Local<T> dst, Local<U> src, RoundMode mode",
    UNARY,
    "uint32_t",
)
def _cast(session: Session, lanes: Lanes, dst: Local, src: Local, mode: str) -> Action:
    if (src.dtype, dst.dtype) != ("int32", "float16"):
        return step(session, "vconv", (dst, src), (*lanes, ROUNDINGS[mode]))
    scale = [None]
    with_scale = step(session, "vconv_deq", (dst, src), tuple(lanes), [Value(scale, 0, False)])

    def dequantize() -> None:
        scale[0] = session.core.dequantizing_scale
        require(scale[0] is not None, "Cast from int32 to half needs a scale from SetDeqScale")
        with_scale()

    return dequantize


@immediate("Conversion", "SetDeqScale(half scale)")
def _set_scale(session: Session, scale: Value) -> None:
    session.core.dequantizing_scale = scale.get()


@immediate(
    "Conversion",
    "<T, type target> opbuild::Convert(T value, RoundMode mode, Out<uint64_t> result)",
    serving=Serving.TOGETHER,
)
def _convert_scalar(session: Session, target: str, value: Value, mode: str, result: Value) -> None:
    rounding: Rounding = "round" if mode == "CAST_NONE" else ROUNDINGS[mode]  # type: ignore[assignment]

    def give() -> None:
        together = session.together
        values = np.array([value.get()]) if together is None else together.column(value)
        session.give_back(result, as_bytes(convert(values, target, rounding)))

    session.on_values(give)
