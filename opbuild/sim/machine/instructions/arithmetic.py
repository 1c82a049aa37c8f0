"""Elementwise arithmetic on the vector unit."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.memory.taint import as_bytes, combined, per_byte
from opbuild.sim.machine.numbers.arrays import LONG_ELEMENTS, TakesOut, bits_of, blend
from opbuild.sim.machine.numbers.conversion import Array, convert, is_float, numpy_dtype
from opbuild.sim.machine.numbers.extremes import maximum, minimum
from opbuild.sim.machine.numbers.functions import relu, rsqrt
from opbuild.sim.machine.numbers.reciprocals import reciprocal_estimate, rsqrt_estimate
from opbuild.sim.machine.numbers.saturation import Saturating
from opbuild.sim.machine.numbers.ufuncs import calculate
from opbuild.sim.machine.operations.computation import TaintRule, lane_by_lane
from opbuild.sim.machine.operations.lanes import (
    NARROW_STRIDE,
    WIDE_STRIDE,
    Mask,
    check_mask,
    dtypes_of,
    elementwise,
    lane_parameters,
    lanes_per_repeat,
)
from opbuild.sim.machine.operations.operation import Operation, Port
from opbuild.sim.machine.operations.overlap import OverlapRule
from opbuild.sim.machine.operations.table import (
    Instruction,
    OperandTypes,
    common_dtype,
    declare,
    require_intrinsic,
    require_listed,
    require_space,
    short_dtype,
)

DTypeRule = Callable[[Chip, OperandTypes], None]


def _unchanged(values: Array) -> Array:
    return values


_BOUNDED = (_unchanged, maximum, minimum, np.absolute, np.sqrt, relu)
# The reference lets these accumulate through their second source. TIK's checks add the last two.
_FOLDING = ("vadd", "vsub", "vmul", "vmax", "vmin", "vaddrelu", "vsubrelu", "vand", "vor")


def declare_elementwise(
    name: str,
    compute: Callable[..., Array],
    sources: int,
    *,
    scalar: bool = False,
    dtypes: DTypeRule | None = None,
    taint: TaintRule = lane_by_lane,
    accumulates: bool = False,
    scalar_dtype: str | None = None,
) -> None:
    """By default all operands share a dtype, which the chip lists under `name`."""

    def accepts(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
        require_space(types)
        check_mask(parameters["mask"], lanes_per_repeat(dtypes_of(types)))
        if dtypes is None:
            require_intrinsic(chip, name, common_dtype(types))
        else:
            dtypes(chip, types)

    def overlap_for(types: OperandTypes) -> OverlapRule:
        if accumulates and types[0] != types[1]:
            return "disjoint"
        return "folding" if name.split()[0] in _FOLDING else "vector"

    def plan(
        chip: Chip, types: OperandTypes, mask: Mask, repeats: int, *strides: Sequence[int]
    ) -> Operation:
        can_overflow = compute not in _BOUNDED and is_float(numpy_dtype(types[0][1]))
        return elementwise(
            types,
            mask,
            repeats,
            strides[0],
            strides[1],
            Saturating(compute) if can_overflow and chip.abilities.saturates else compute,
            taint=taint,
            accumulates=accumulates,
            overlap=overlap_for(types),
            scalar_dtype=numpy_dtype(scalar_dtype or types[-1][1]),
        )

    operands = ("dst", *(("src0", "src1") if sources == 2 else ("src",)[:sources]))
    parameters = lane_parameters(NARROW_STRIDE if sources == 2 else WIDE_STRIDE)
    declare(Instruction(name, "V", operands, parameters, accepts, plan, ("scalar",) * scalar))


CLEARS_BY_ZERO = "multiplies garbage by zero, which clears it only if it is not NaN or infinite"


def zero_absorbs(
    port: Port, result: Array, values: Sequence[Array], taints: Sequence[Array]
) -> Array:
    """Kernels clear memory by multiplying it by zero."""
    taint = combined(taints)
    is_zero = ((values[0] == 0) & (taints[0] == 0)) | ((values[1] == 0) & (taints[1] == 0))
    cleared = is_zero & (taint != 0)
    if is_float(result.dtype) and cleared.any():
        port.report("uninitialized", "warning", "zero", CLEARS_BY_ZERO)
        np.copyto(result, 0, where=cleared & np.isnan(result))
    return np.where(cleared, np.uint8(0), taint)


def _bitwise(deciding_bit: int) -> TaintRule:
    """A bit is garbage unless the other operand's bit decides it: 0 for and, 1 for or."""

    def rule(port: Port, result: Array, values: Sequence[Array], taints: Sequence[Array]) -> Array:
        marks = [as_bytes(taint) for taint in taints]
        garbage = [port.origins.garbage_bits[mark] for mark in marks]
        undecided = [as_bytes(~value if deciding_bit else value) for value in values]
        bits = garbage[0] & (garbage[1] | undecided[1]) | garbage[1] & undecided[0]
        either = np.broadcast_to(np.maximum(*marks), bits.shape)
        return port.origins.restrict(either, bits).view(taints[0].dtype)[..., 0]

    return rule


def _shifted(shift: np.ufunc) -> TaintRule:
    """Kernels shift words of compare bits, of which only some are garbage."""

    def rule(port: Port, result: Array, values: Sequence[Array], taints: Sequence[Array]) -> Array:
        if taints[1].any():
            return combined(taints)
        garbage = port.origins.garbage_bits[as_bytes(taints[0])].view(result.dtype)[..., 0]
        bits = as_bytes(shift(garbage, values[1]))
        marks = np.broadcast_to(combined(taints[:1])[..., None], bits.shape)
        return port.origins.restrict(marks, bits).view(taints[0].dtype)[..., 0]

    return rule


def _same_bytes(
    port: Port, result: Array, values: Sequence[Array], taints: Sequence[Array]
) -> Array:
    return per_byte(taints[0], numpy_dtype(f"u{result.itemsize}"))


@TakesOut
def _multiply_add(total: Array, first: Array, second: Array, out: Array | None = None) -> Array:
    if first.dtype != total.dtype:
        is_long = first.size >= LONG_ELEMENTS
        first = convert(first, total.dtype) if is_long else first.astype(total.dtype)
        second = convert(second, total.dtype) if is_long else second.astype(total.dtype)
    return calculate(np.add, calculate(np.multiply, first, second), total, out)


@TakesOut
def _scale_add(old: Array, factor: Array, term: Array, out: Array | None = None) -> Array:
    return calculate(np.add, calculate(np.multiply, factor, old), term, out)


@TakesOut
def _inverted(values: Array, out: Array | None = None) -> Array:
    """Some chips take floats too."""
    bits = np.invert(bits_of(values), None if out is None else bits_of(out))
    return np.asarray(bits).view(values.dtype)


def _then_relu(compute: Callable[..., Array]) -> TakesOut:
    return TakesOut(lambda *operands, out=None: relu(compute(*operands), out))


@TakesOut
def leaky_relu(values: Array, slope: Array, out: Array | None = None) -> Array:
    """The sign bit decides, so -0 is multiplied too."""
    is_negative = values.view(f"i{values.itemsize}") < 0
    return blend(is_negative, calculate(np.multiply, values, slope), values, out)


def _within_width(shift: Callable[..., Array]) -> TakesOut:
    def compute(values: Array, bits: Array, out: Array | None = None) -> Array:
        width = 8 * values.itemsize
        for count in (bits.min(), bits.max()):
            require(0 <= count <= width, f"a shift must be by 0 to {width} bits, not {count}")
        return shift(values, bits, out)

    return TakesOut(compute)


def _shift_right_rounding(values: Array, bits: Array, out: Array | None) -> Array:
    if values.dtype.kind == "u":
        return np.asarray(np.right_shift(values, bits, out))
    return np.asarray(np.add(values >> bits, np.where(bits > 0, values >> (bits - 1) & 1, 0), out))


def _signature(intrinsic: str, sources: int = 2) -> DTypeRule:
    """For instructions that the chip lists by destination and sources, as in f32f16f16."""

    def rule(chip: Chip, types: OperandTypes) -> None:
        target, source = types[0][1], common_dtype(types[1:])
        signature = short_dtype(target) + short_dtype(source) * sources
        require_intrinsic(chip, intrinsic, signature, f"{source} to {target}")

    return rule


def _as_for(intrinsic: str) -> DTypeRule:
    return lambda chip, types: require_intrinsic(chip, intrinsic, common_dtype(types))


def _fillable(chip: Chip, types: OperandTypes) -> None:
    offered = ["int16", "uint16", "float16", "int32", "uint32", "float32"]
    if "bf162f32" in chip.intrinsics.get("vconv", ()):
        offered.append("bfloat16")
    if chip.abilities.vector_dup_8_bit:
        offered += ["int8", "uint8"]
    require_listed(chip, offered, types[0][1])


def one_of(*offered: str) -> DTypeRule:
    return lambda chip, types: require_listed(chip, offered, common_dtype(types))


declare_elementwise("vadd", np.add, 2)
declare_elementwise("vsub", np.subtract, 2)
declare_elementwise("vmul", np.multiply, 2, taint=zero_absorbs)
declare_elementwise("vdiv", np.divide, 2)
declare_elementwise("vmax", maximum, 2)
declare_elementwise("vmin", minimum, 2)
declare_elementwise("vand", np.bitwise_and, 2, taint=_bitwise(0))
declare_elementwise("vor", np.bitwise_or, 2, taint=_bitwise(1))
declare_elementwise("vaddrelu", _then_relu(partial(calculate, np.add)), 2)
declare_elementwise(
    "vsubrelu", _then_relu(partial(calculate, np.subtract)), 2, dtypes=_as_for("vaddrelu")
)
declare_elementwise("vmla", _multiply_add, 2, dtypes=_signature("vmla"), accumulates=True)
declare_elementwise("vmadd", _scale_add, 2, accumulates=True)
declare_elementwise("vmaddrelu", _then_relu(_scale_add), 2, accumulates=True)

declare_elementwise("vabs", np.absolute, 1)
declare_elementwise("vrelu", relu, 1)
declare_elementwise("vexp", np.exp, 1)
declare_elementwise("vln", np.log, 1)
declare_elementwise("vrec", reciprocal_estimate, 1)
declare_elementwise("vsqrt", np.sqrt, 1)
declare_elementwise("vrsqrt", rsqrt_estimate, 1)
declare_elementwise("vnot", _inverted, 1, taint=_same_bytes)
declare_elementwise("vcopy", _unchanged, 1, taint=_same_bytes)

declare_elementwise("vadds", np.add, 1, scalar=True)
declare_elementwise("vmuls", np.multiply, 1, scalar=True, taint=zero_absorbs)
declare_elementwise("vmaxs", maximum, 1, scalar=True)
declare_elementwise("vmins", minimum, 1, scalar=True)
declare_elementwise("vlrelu", leaky_relu, 1, scalar=True)
# The reference says that a left shift keeps the sign bit. The vendor's own kernels need it not to.
for _name, _shift in (("vshl", np.left_shift), ("vshr", np.right_shift)):
    declare_elementwise(_name, _within_width(_shift), 1, scalar=True, taint=_shifted(_shift))
declare_elementwise(
    "vshr_round", _within_width(_shift_right_rounding), 1, scalar=True, dtypes=_as_for("vshr")
)
declare_elementwise(
    "vaxpy", _multiply_add, 1, scalar=True, dtypes=_signature("vaxpy"), accumulates=True
)
declare_elementwise("vector_dup", _unchanged, 0, scalar=True, dtypes=_fillable)

# The vendor refines an estimate with Newton steps. Here the result is exact.
declare_elementwise("vrec_high_preci", np.reciprocal, 1, dtypes=one_of("float16", "float32"))
declare_elementwise("vrsqrt_high_preci", rsqrt, 1, dtypes=one_of("float16", "float32"))
declare_elementwise("vln_high_preci", np.log, 1, dtypes=_as_for("vln"))
declare_elementwise("vexpm1_high_preci", np.expm1, 1, dtypes=one_of("float16"))


def _accepts_multiply_convert(chip: Chip, types: OperandTypes, named: Mapping[str, Any]) -> None:
    require_space(types)
    _signature("vmulconv")(chip, types)
    check_mask(named["mask"], lanes_per_repeat(dtypes_of(types)))


def _plan_multiply_convert(chip: Chip, types: OperandTypes, *addressing: Any) -> Operation:
    mask, repeats, blocks, strides = addressing

    def compute(first: Array, second: Array) -> Array:
        return convert(calculate(np.multiply, first, second), types[0][1])

    return elementwise(types, mask, repeats, blocks, strides, compute)


declare(
    Instruction(
        "vmulconv",
        "V",
        ("dst", "src0", "src1"),
        lane_parameters(),
        _accepts_multiply_convert,
        _plan_multiply_convert,
    )
)
