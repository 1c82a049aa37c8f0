"""Conversion between dtypes on the vector unit."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.instructions.arithmetic import declare_elementwise
from opbuild.sim.machine.numbers.arrays import TakesOut, zero
from opbuild.sim.machine.numbers.conversion import Array, Rounding, convert, is_float, numpy_dtype
from opbuild.sim.machine.numbers.functions import relu, to_whole_numbers
from opbuild.sim.machine.numbers.halves import HALF
from opbuild.sim.machine.numbers.saturation import then_finite
from opbuild.sim.machine.numbers.ufuncs import calculate
from opbuild.sim.machine.operations.lanes import (
    WIDE_STRIDE,
    Mask,
    check_mask,
    dtypes_of,
    elementwise,
    lane_parameters,
    lanes_per_repeat,
)
from opbuild.sim.machine.operations.operation import Operation
from opbuild.sim.machine.operations.overlap import OverlapRule
from opbuild.sim.machine.operations.table import (
    Instruction,
    OperandTypes,
    common_dtype,
    declare,
    require_intrinsic,
    require_space,
    short_dtype,
)

# How the chip tables spell each mode. "none" rounds to even where rounding is needed.
ROUNDING_SUFFIXES = {
    "none": "",
    "round": "r",
    "floor": "f",
    "ceil": "c",
    "away-zero": "a",
    "to-zero": "z",
    "odd": "o",
}
DEQUANTIZING = {("int32", "float16"), ("int16", "int8"), ("int16", "uint8")}


def conversion_signature(source: str, target: str, rounding: str) -> str:
    require(rounding in ROUNDING_SUFFIXES, f"there is no rounding mode {rounding!r}")
    return f"{short_dtype(source)}2{short_dtype(target)}{ROUNDING_SUFFIXES[rounding]}"


def converter(chip: Chip, source: str, target: str, mode: Any) -> Callable[[Array], Array]:
    """Within one float dtype, a conversion rounds to whole numbers."""
    rounding: Rounding = "round" if mode == "none" else mode
    if source == target:
        whole = to_whole_numbers(rounding)
        return _with_plus_zero(whole) if chip.abilities.rounding_drops_sign_of_zero else whole
    saturate = chip.abilities.saturates or not is_float(numpy_dtype(target))
    return TakesOut(convert, dtype=target, rounding=rounding, saturate=saturate)


def _with_plus_zero(compute: TakesOut) -> TakesOut:
    return TakesOut(lambda values, out=None: np.add(compute(values, out), zero(values.dtype), out))


def dequantizer(chip: Chip) -> Callable[[Array, Array], Array]:
    """From int32 to float16, with a scale."""
    saturate = chip.abilities.saturates
    return lambda values, scale: convert(values * np.float64(scale), "float16", saturate=saturate)


def _check_operands(types: OperandTypes, parameters: Mapping[str, Any]) -> tuple[str, str]:
    require_space(types)
    check_mask(parameters["mask"], lanes_per_repeat(dtypes_of(types)))
    return types[1][1], types[0][1]


def _accepts(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    source, target = _check_operands(types, parameters)
    rounding = parameters["rounding"]
    signature = conversion_signature(source, target, rounding)
    require_intrinsic(chip, "vconv", signature, f"{source} to {target} with rounding {rounding}")
    needs_scale = rounding == "none" and (source, target) in DEQUANTIZING
    require(not needs_scale, f"{source} to {target} needs a deqscale")


def _plan(
    chip: Chip,
    types: OperandTypes,
    mask: Mask,
    repeats: int,
    block_strides: Sequence[int],
    repeat_strides: Sequence[int],
    mode: Any,
    overlap: OverlapRule = "vector",
) -> Operation:
    compute = converter(chip, types[1][1], types[0][1], mode)
    return elementwise(
        types, mask, repeats, block_strides, repeat_strides, compute, overlap=overlap
    )


def _accepts_scaled(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    source, target = _check_operands(types, parameters)
    signature = conversion_signature(source, target, "none")
    require_intrinsic(chip, "vconv", signature, f"{source} to {target}")
    if (source, target) != ("int32", "float16"):
        raise Fault("unsupported", f"a deqscale from {source} to {target} is not modelled")


def _added_dequantizer(chip: Chip) -> Callable[..., Array]:
    dequantize = dequantizer(chip)
    return lambda first, second, scale: relu(dequantize(first + second, scale))


def _accepts_narrowing(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    source, target = _check_operands(types, parameters)
    signature = conversion_signature(source, target, "none")
    require_intrinsic(chip, "vcbd", signature, f"{source} to {target}")


def _accepts_added(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    _check_operands(types, parameters)
    require_intrinsic(chip, "vadddeqrelu", "".join(short_dtype(dtype) for _, dtype in types))


def _planning(compute_on: Callable[[Chip], Callable[..., Array]]) -> Callable[..., Operation]:
    def plan(chip: Chip, types: OperandTypes, *addressing: Any) -> Operation:
        mask, repeats, blocks, strides = addressing
        compute = compute_on(chip)
        return elementwise(types, mask, repeats, blocks, strides, compute, scalar_dtype=HALF)

    return plan


def _plan_narrowing(chip: Chip, types: OperandTypes, *addressing: Any) -> Operation:
    return _plan(chip, types, addressing[0], addressing[1], addressing[2], addressing[3], "none")


def _plan_int4(chip: Chip, types: OperandTypes, *addressing: Any) -> Operation:
    """Between a byte with two int4, the first in its low bits, and 32 bits with two float16."""
    mask, repeats, blocks, strides, mode = addressing

    def narrow(pairs: Array) -> Array:
        halves = np.ascontiguousarray(pairs).view(HALF)
        whole = convert(halves, "int8", "round" if mode == "none" else mode)
        nibbles = np.clip(whole, -8, 7).view(np.uint8) & 15
        return np.asarray(nibbles[..., 0::2] | nibbles[..., 1::2] << 4)

    def widen(packed: Array) -> Array:
        nibbles = np.stack([packed << 4, packed], axis=-1).view(np.int8) >> 4
        return np.asarray(nibbles.astype(HALF).view(np.uint32)[..., 0])

    compute = narrow if types[0][1] == "uint8" else widen
    return elementwise(types, mask, repeats, blocks, strides, compute)


def _accepts_int4(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    _check_operands(types, parameters)
    modes = ("none",) if types[1][1] == "uint8" else ROUNDING_SUFFIXES.keys() - {"odd"}
    require(parameters["rounding"] in modes, "int4 does not have this rounding mode")


_UNARY = ("dst", "src")
_ADDRESSING = lane_parameters(WIDE_STRIDE)

_ROUNDED = {**_ADDRESSING, "rounding": None}

declare(Instruction("vconv", "V", _UNARY, _ROUNDED, _accepts, _plan))
declare(
    Instruction(
        "vconv behind its source", "V", _UNARY, _ROUNDED, _accepts, partial(_plan, overlap="free")
    )
)
declare(Instruction("vconv_int4", "V", _UNARY, _ROUNDED, _accepts_int4, _plan_int4))
declare(Instruction("vcbd", "V", _UNARY, _ADDRESSING, _accepts_narrowing, _plan_narrowing))
for _name, _plan_scaled in (
    ("vconv_deq", _planning(dequantizer)),
    ("vconv_deq saturating", _planning(lambda chip: then_finite(dequantizer(chip)))),
):
    declare(Instruction(_name, "V", _UNARY, _ADDRESSING, _accepts_scaled, _plan_scaled, ("scale",)))
declare(
    Instruction(
        "vadddeqrelu",
        "V",
        ("dst", "src0", "src1"),
        lane_parameters(),
        _accepts_added,
        _planning(_added_dequantizer),
        ("scale",),
    )
)


def _declare_rectified(name: str, combine: np.ufunc) -> None:
    """float32 becomes float16, and what has 16 bits becomes int8. On every chip it saturates."""

    def rule(chip: Chip, types: OperandTypes) -> None:
        source, target = common_dtype(types[1:]), types[0][1]
        signature = conversion_signature(source, target, "none")
        require_intrinsic(chip, name, signature, f"{source} to {target}")

    def compute(first: Array, second: Array) -> Array:
        if first.dtype.kind == "i":
            return convert(relu(combine(first, second, dtype=np.int32)), "int8")
        positive = relu(calculate(combine, first, second))
        if first.dtype == HALF:
            return convert(positive, "int8")
        return convert(np.fmax(positive, zero(positive.dtype)), HALF)

    declare_elementwise(name, compute, 2, dtypes=rule)


_declare_rectified("vaddreluconv", np.add)
_declare_rectified("vsubreluconv", np.subtract)
