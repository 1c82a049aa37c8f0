"""Comparisons, which pack a bit for each lane, lowest first, and selection by such bits.

The mask register is a 16-byte buffer in REG that the front end keeps. The operand that holds the
bits has no strides: `block_strides` and `repeat_strides` leave it out.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, BYTE, contiguous, strided
from opbuild.sim.machine.memory.taint import combined, per_element
from opbuild.sim.machine.numbers.arrays import TakesOut, blend
from opbuild.sim.machine.numbers.conversion import Array, is_float, numpy_dtype
from opbuild.sim.machine.numbers.ufuncs import calculate
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.lanes import (
    Mask,
    check_mask,
    dtypes_of,
    lane_parameters,
    lane_pattern,
    lanes_per_repeat,
    over_repeats,
    padded,
)
from opbuild.sim.machine.operations.operation import Operation, Port
from opbuild.sim.machine.operations.table import (
    Instruction,
    OperandTypes,
    common_dtype,
    declare,
    require_intrinsic,
    require_space,
)

MASK_REGISTER_BYTES = 16
_FEW_REPEATS = 32

COMPARISONS = {
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
    "eq": np.equal,
    "ne": np.not_equal,
}


def comparer(chip: Chip, relation: str, dtype: str) -> Callable[[Array, Array], Array]:
    if relation == "ne" and chip.abilities.not_equal_skips_nan and is_float(numpy_dtype(dtype)):
        return _less_or_greater
    return partial(calculate, COMPARISONS[relation])


def _less_or_greater(left: Array, right: Array) -> Array:
    return np.asarray(calculate(np.less, left, right) | calculate(np.greater, left, right))


def _pack(bits: Array) -> Array:
    """The last axis fills whole bytes. Many repeats are packed in less time as one."""
    if bits.size <= _FEW_REPEATS * bits.shape[-1]:
        return np.packbits(bits, axis=-1, bitorder="little")
    return np.packbits(bits, bitorder="little").reshape(*bits.shape[:-1], -1)


def _declare_comparison(name: str, intrinsic: str, relation: str, sources: int) -> None:
    def accepts(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
        require_space(types[1:])
        require(types[0][0] in ("UB", "REG"), f"operands must be in UB, not {types[0][0]}")
        require_intrinsic(chip, intrinsic, common_dtype(types[1:]))
        check_mask(parameters["mask"], lanes_per_repeat(dtypes_of(types[1:])))

    def plan(
        chip: Chip,
        types: OperandTypes,
        mask: Mask,
        repeats: int,
        block_strides: Sequence[int],
        repeat_strides: Sequence[int],
    ) -> Operation:
        dtype = dtypes_of(types)[1]
        width = lanes_per_repeat([dtype])
        bits = 8 * MASK_REGISTER_BYTES if types[0][0] == "REG" else width
        compare = comparer(chip, relation, types[1][1])

        def build(lanes: Array, count: int) -> Computation:
            def taint(port: Port, _: Array, __: Sequence[Array], taints: Sequence[Array]) -> Array:
                marks = padded(combined(taints), bits, 0, lanes)
                by_byte = marks.reshape(*marks.shape[:-1], -1, 8).max(axis=-1)
                return port.origins.restrict(by_byte, _pack(marks != 0))

            def compute(left: Array, right: Array) -> Array:
                return _pack(padded(compare(left, right), bits, 0, lanes))

            patterns = [
                lane_pattern(dtype, lanes, count, *strides)
                for strides in zip(block_strides, repeat_strides, strict=True)
            ]
            # A later step of one instruction starts wherever the last one ended.
            alignment = BLOCK_BYTES if count == repeats else 1
            return Computation(
                [contiguous(BYTE, (count, bits // 8), alignment), *patterns],
                compute,
                taint,
                scalar_dtype=dtype,
            )

        advance = [bits // 8, *(stride * BLOCK_BYTES for stride in repeat_strides)]
        return over_repeats(build, mask, repeats, width, advance)

    operands = ("dst", "src0", "src1")[: sources + 1]
    scalars = ("scalar",) * (2 - sources)
    declare(Instruction(name, "V", operands, lane_parameters(), accepts, plan, scalars))


for _relation in COMPARISONS:
    _declare_comparison(f"vcmp_{_relation}", "vcmp", _relation, 2)
    _declare_comparison(f"vcmpv_{_relation}", f"vcmpv_{_relation}", _relation, 2)
    _declare_comparison(f"vcmpvs_{_relation}", f"vcmpvs_{_relation}", _relation, 1)


def _accepts_selection(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    values = (types[0], *types[2:])
    require_space(values)
    require(types[1][0] in ("UB", "REG"), f"sel must be in UB, not {types[1][0]}")
    require_intrinsic(chip, "vsel", common_dtype(values))
    check_mask(parameters["mask"], lanes_per_repeat(dtypes_of(values)))
    if parameters["fresh_bits"] and not chip.abilities.select_modes_1_and_2:
        raise Fault("unsupported-on-soc", f"{chip.name} has only mode 0")


def _plan_selection(
    chip: Chip,
    types: OperandTypes,
    mask: Mask,
    repeats: int,
    block_strides: Sequence[int],
    repeat_strides: Sequence[int],
    fresh_bits: bool,
) -> Operation:
    """With `fresh_bits` each repeat takes the next bits; without, all use the first ones."""
    dtype = dtypes_of(types)[0]
    width = lanes_per_repeat([dtype])
    step = width // 8 if fresh_bits else 0

    def build(lanes: Array, count: int) -> Computation:
        active = slice(len(lanes)) if lanes[-1] == len(lanes) - 1 else lanes

        def unpack(bits: Array) -> Array:
            every_lane = np.unpackbits(bits, bitorder="little").reshape(*bits.shape[:-1], -1)
            return every_lane.view(np.bool_)[..., active]

        @TakesOut
        def select(bits: Array, first: Array, second: Array, out: Array | None = None) -> Array:
            return blend(unpack(bits), first, second, out)

        def taint(port: Port, _: Array, values: Sequence[Array], taints: Sequence[Array]) -> Array:
            chosen = np.where(unpack(values[0]), per_element(taints[1]), per_element(taints[2]))
            doubtful = unpack(port.origins.garbage_bits[taints[0]])
            return np.asarray(np.maximum(chosen, taints[0][..., lanes // 8] * doubtful))

        target, *sources = (
            lane_pattern(dtype, lanes, count, *strides)
            for strides in zip(block_strides, repeat_strides, strict=True)
        )
        alignment = BLOCK_BYTES if count == repeats else 1
        bits = strided(BYTE, (count, int(lanes[-1]) // 8 + 1), (step, 1), alignment)
        return Computation(
            [target, bits, *sources],
            select,
            taint,
            scalar_dtype=dtype,
            overlap="vector",
        )

    advance = [stride * BLOCK_BYTES for stride in repeat_strides]
    return over_repeats(build, mask, repeats, width, [advance[0], step, *advance[1:]])


_SELECTION = {**lane_parameters(), "fresh_bits": None}
declare(
    Instruction(
        "vsel", "V", ("dst", "sel", "src0", "src1"), _SELECTION, _accepts_selection, _plan_selection
    )
)
declare(
    Instruction(
        "vsel_scalar",
        "V",
        ("dst", "sel", "src0"),
        _SELECTION,
        _accepts_selection,
        _plan_selection,
        ("src1",),
    )
)


def _accepts_register_move(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    require({space for space, _ in types} == {"UB", "REG"}, "the tensor must be in UB")


def _plan_register_move(chip: Chip, types: OperandTypes) -> Operation:
    pattern = contiguous(BYTE, (1, MASK_REGISTER_BYTES), MASK_REGISTER_BYTES)
    return Computation([pattern, pattern], lambda bits: bits, taint=None)


declare(
    Instruction(
        "move_cmpmask", "V", ("dst", "src"), {}, _accepts_register_move, _plan_register_move
    )
)
