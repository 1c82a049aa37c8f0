"""Conversion between dtypes, of tensors and of scalars."""

import numpy as np

from opbuild.sim.ascendc.api.lanes import SETS_MASK, UNARY, Lanes, declare_forms, lanewise, packed
from opbuild.sim.ascendc.api.operands import address_of
from opbuild.sim.ascendc.bridge.arguments import INT4, Local, Value
from opbuild.sim.ascendc.bridge.table import Action, Serving, immediate, planned
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import step
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.instructions.conversions import DEQUANTIZING
from opbuild.sim.machine.memory.taint import as_bytes
from opbuild.sim.machine.numbers.conversion import Rounding, convert
from opbuild.sim.machine.operations.lanes import COUNTER, counted

FAMILY = "Conversion"

_ROUNDINGS = {
    "CAST_NONE": "none",
    "CAST_RINT": "round",
    "CAST_FLOOR": "floor",
    "CAST_CEIL": "ceil",
    "CAST_ROUND": "away-zero",
    "CAST_TRUNC": "to-zero",
    "CAST_ODD": "odd",
}
_SCALAR_MODES = {
    "float16": ("CAST_ODD",),
    "int32": ("CAST_RINT", "CAST_FLOOR", "CAST_CEIL", "CAST_ROUND"),
}


@lanewise(
    FAMILY,
    "<T, U, bool set_mask = true> Cast(Local<T> dst, Local<U> src, RoundMode mode",
    UNARY,
    "uint32_t",
    bits="Bits",
)
def _cast(session: Session, lanes: Lanes, dst: Local, src: Local, mode: str) -> Action:
    chip, rounding = session.machine.chip, _ROUNDINGS[mode]
    if INT4 in (src.dtype, dst.dtype):
        return _cast_in_pairs(session, lanes, dst, src, rounding)
    if (src.dtype, dst.dtype) == ("int32", "float16"):
        if not ascendc_abilities(chip).register_instructions:
            return _scaled(session, lanes, dst, src)
        rounding = "round" if rounding == "none" else rounding
    elif (src.dtype, dst.dtype) in DEQUANTIZING:
        message = f"Cast: {chip.name} does not have it for {src.dtype} to {dst.dtype}"
        raise Fault("unsupported-on-soc", message)
    if not _stays_behind(lanes, dst, src):
        return step(session, "vconv", (dst, src), (*lanes, rounding))
    message = (
        f"Cast widens in place, in {dst.buffer.name}; it overwrites only what it has read, but "
        "the reference does not promise the result"
    )
    session.machine.report("overlap", "warning", dst.buffer.name, message)
    return step(session, "vconv behind its source", (dst, src), (*lanes, rounding))


def _stays_behind(lanes: Lanes, dst: Local, src: Local) -> bool:
    """Whether it widens in place from the upper part, and so overwrites only what it has read."""
    count = counted(lanes.mask)
    if count is None or dst.itemsize <= src.itemsize or lanes != packed(lanes.mask, (dst, src)):
        return False
    lead_bytes = address_of(src) - address_of(dst)
    return count * (dst.itemsize - src.itemsize) <= lead_bytes < count * dst.itemsize


def _cast_in_pairs(session: Session, lanes: Lanes, dst: Local, src: Local, rounding: str) -> Action:
    """Each lane of the machine's instruction has a byte of two int4, and two halves."""
    chip, count = session.machine.chip, counted(lanes.mask) or lanes.mask
    require(chip.split, f"Cast of int4b_t on {chip.name} is not modelled", "unsupported")
    message = f"Cast: {chip.name} does not have it for {src.dtype} to {dst.dtype}"
    require("float16" in (src.dtype, dst.dtype), message, "unsupported-on-soc")
    if not isinstance(count, int):
        raise Fault("unsupported", "Cast of int4b_t with a mask array is not modelled")
    require(count % 2 == 0, f"Cast of int4b_t needs an even number of elements, not {count}")
    tensors = [each.viewed("uint8" if each.dtype == INT4 else "uint32") for each in (dst, src)]
    if counted(lanes.mask) and lanes == packed(lanes.mask, (dst, src)):
        lanes = packed(lanes.mask, tensors)
    pairs = lanes._replace(mask=(COUNTER, count // 2) if counted(lanes.mask) else count // 2)
    return step(session, "vconv_int4", tensors, (*pairs, rounding))


def _dequantize(session: Session, lanes: Lanes, dst: Local, src: Local, **_: bool) -> Action:
    chip = session.machine.chip
    _require_scale(session, "CastDequant")
    require(src.dtype != "int16", "CastDequant from int16 is not modelled", "unsupported")
    is_offered = (src.dtype, dst.dtype) == ("int32", "float16")
    is_offered &= ascendc_abilities(chip).dequantizes_int32
    message = f"CastDequant: {chip.name} does not have it for {src.dtype} to {dst.dtype}"
    require(is_offered, message, "unsupported-on-soc")
    return _scaled(session, lanes, dst, src)


for _call in ("CastDeq", "CastDequant"):
    _head = f"""<T, U{SETS_MASK}, bool by_lane = true, bool upper_half = true>
    {_call}(Local<T> dst, Local<U> src"""
    declare_forms(FAMILY, _head, UNARY, _dequantize, "uint32_t", bits="Bits")


def _scaled(session: Session, lanes: Lanes, dst: Local, src: Local) -> Action:
    _require_scale(session, "Cast from int32 to half")
    scale = [None]
    with_scale = step(session, "vconv_deq", (dst, src), tuple(lanes), [Value(scale, 0, False)])

    def dequantize() -> None:
        scale[0] = session.core.dequantizing_scale
        require(scale[0] is not None, "Cast from int32 to half needs a scale from SetDeqScale")
        with_scale()

    return dequantize


def _require_scale(session: Session, call: str) -> None:
    chip = session.machine.chip
    message = f"{chip.name} does not have {call}"
    require("set_deqscale" in chip.intrinsics, message, "unsupported-on-soc")


@planned(FAMILY, "SetDeqScale(half scale)")
def _set_scale(session: Session, scale: Value) -> Action:
    _require_scale(session, "SetDeqScale")

    def set_scale() -> None:
        session.core.dequantizing_scale = scale.get()

    return set_scale


@immediate(
    FAMILY,
    "<T, type target> opbuild::Convert(T value, RoundMode mode, Out<uint64_t> result)",
    serving=Serving.TOGETHER,
)
def _convert_scalar(session: Session, target: str, value: Value, mode: str, result: Value) -> None:
    chip = session.machine.chip
    message = f"{chip.name} has no ScalarCast"
    require(ascendc_abilities(chip).scalar_cast, message, "unsupported-on-soc")
    message = f"ScalarCast has no {mode} to {target}, and the chip then gives 0"
    require(mode in _SCALAR_MODES.get(target, ()), message)
    rounding: Rounding = _ROUNDINGS[mode]  # type: ignore[assignment]

    def give() -> None:
        together = session.together
        values = np.array([value.get()]) if together is None else together.column(value)
        session.give_back(result, as_bytes(convert(values, target, rounding)))

    session.on_values(give)
