"""Non-maximum suppression, 16 proposals at a time.

A matrix has a row for each proposal of `src0`, which moves on with the repeats, and a column for
each of the 16 in `src1`. Comparing two such matrices gives a 16-bit word for each row, with a bit
for each column that the row would suppress. A suppression vector is 0 for a proposal that stays.
The front end keeps the 16 bits of the intermediate result as a buffer in REG.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.instructions.sorting import PROPOSALS_PER_REPEAT as GROUP
from opbuild.sim.machine.instructions.sorting import proposals
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, contiguous, strided
from opbuild.sim.machine.memory.taint import as_bytes, per_element
from opbuild.sim.machine.numbers.conversion import Array, NumpyDType
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.lanes import REPEATS, WIDE_STRIDE, dtypes_of
from opbuild.sim.machine.operations.operation import Operation, Port
from opbuild.sim.machine.operations.table import (
    Instruction,
    OperandTypes,
    declare,
    listed_as,
    require_space,
)

_CORNERS = 4
_WORD = np.dtype(np.uint16)
_REGISTER = contiguous(_WORD, (1,), 1)


def _area(boxes: Array, offset: Array) -> Array:
    sides = boxes[..., 2:] - boxes[..., :2] + offset[..., None]
    return np.asarray(sides[..., 0] * sides[..., 1])


def _intersection(rows: Array, columns: Array, offset: Array) -> Array:
    first, second = rows[..., :, None, :], columns[..., None, :, :]
    low = np.maximum(first[..., :2], second[..., :2])
    high = np.minimum(first[..., 2:], second[..., 2:])
    sides = np.maximum(high - low + offset[..., None], 0)
    return np.asarray(sides[..., 0] * sides[..., 1])


def _area_taint(
    port: Port, result: Array, values: Sequence[Array], taints: Sequence[Array]
) -> Array:
    return np.asarray(np.maximum(per_element(taints[0]).max(-1), per_element(taints[1])))


def _intersection_taint(
    port: Port, result: Array, values: Sequence[Array], taints: Sequence[Array]
) -> Array:
    rows, columns, offset = map(per_element, taints)
    either = np.maximum(rows.max(-1)[..., :, None], columns.max(-1)[..., None, :])
    return np.asarray(np.maximum(either, offset))


def _areas(dtype: NumpyDType, repeats: int) -> Operation:
    patterns = [contiguous(dtype, (repeats, GROUP)), proposals(dtype, repeats, _CORNERS)]
    return Computation(patterns, _area, _area_taint, scalar_dtype=dtype)


def _intersections(dtype: NumpyDType, repeats: int) -> Operation:
    sources = [proposals(dtype, count, _CORNERS) for count in (repeats, 1)]
    patterns = [contiguous(dtype, (repeats, GROUP, GROUP)), *sources]
    return Computation(patterns, _intersection, _intersection_taint, scalar_dtype=dtype)


def _area_sums(dtype: NumpyDType, repeats: int) -> Operation:
    shapes = (repeats, GROUP, GROUP), (repeats, GROUP, 1), (1, 1, GROUP)
    return Computation([contiguous(dtype, shape) for shape in shapes], np.add)


def _declare_geometry(
    name: str, build: Callable[[NumpyDType, int], Operation], sources: int, *scalars: str
) -> None:
    def plan(chip: Chip, types: OperandTypes, repeats: int) -> Operation:
        return build(dtypes_of(types)[0], repeats) if repeats else Operation()

    operands = ("dst", "src0", "src1")[: 1 + sources]
    parameters = {"repeat_times": REPEATS}
    declare(Instruction(name, "V", operands, parameters, listed_as(name), plan, scalars))


def _suppressed_by(result: Array, rows: Array, suppressed: Array) -> Array:
    return np.asarray(result | np.bitwise_or.reduce(rows[suppressed == 0]))


def _garbage_bits(port: Port, taint: Array) -> Array:
    return np.asarray(port.origins.garbage_bits[as_bytes(taint)].view(_WORD)[..., 0])


def _suppressed_by_taint(
    port: Port, result: Array, values: Sequence[Array], taints: Sequence[Array]
) -> Array:
    """A bit is garbage if it might be set, unless something that is not garbage sets it."""
    old, rows, suppressed = values
    old_bits, row_bits, unknown = (_garbage_bits(port, taint) for taint in taints)
    sure = _suppressed_by(old & ~old_bits, rows & ~row_bits, suppressed | unknown)
    possible = _suppressed_by(old | old_bits, rows | row_bits, suppressed & ~unknown)
    mark = max(per_element(taint).max() for taint in taints)
    marks = np.full((1, _WORD.itemsize), mark)
    return port.origins.restrict(marks, as_bytes(possible & ~sure)).view(_WORD)[..., 0]


def _accepts_words(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    require("rpn_cor" in chip.intrinsics, f"{chip.name} does not have it", "unsupported-on-soc")
    tensors = tuple(kind for kind in types if kind[0] != "REG")
    require_space(tensors)
    require(all(dtype == "uint16" for _, dtype in tensors), "operands must be uint16")


def _plan_earlier(
    chip: Chip, types: OperandTypes, repeats: int, strides: Sequence[int]
) -> Operation:
    if not repeats:
        return Operation()
    sources = [strided(_WORD, (repeats, GROUP), (n * BLOCK_BYTES, 2)) for n in strides]
    return Computation(
        [_REGISTER, *sources],
        _suppressed_by,
        _suppressed_by_taint,
        accumulates=True,
        batchable=False,
    )


def _settle(rows: Array, earlier: Array, row_garbage: Array, garbage: Array) -> tuple[int, int]:
    """Each proposal that stays suppresses later ones. Gives the sure and the possible bits."""
    sure, possible = int(earlier[0] & ~garbage[0]), int(earlier[0] | garbage[0])
    for number, (row, doubt) in enumerate(zip(rows.tolist(), row_garbage.tolist(), strict=True)):
        later = -2 << number
        if not possible >> number & 1:
            sure |= row & ~doubt & later
        if not sure >> number & 1:
            possible |= (row | doubt) & later
    return sure, possible


def _bits_of(word: int) -> Array:
    return np.asarray(word >> np.arange(GROUP) & 1, _WORD)


def _plan_diagonal(chip: Chip, types: OperandTypes) -> Operation:
    def compute(rows: Array, earlier: Array) -> Array:
        return _bits_of(_settle(rows, earlier, np.zeros_like(rows), np.zeros_like(earlier))[0])

    def taint(port: Port, result: Array, values: Sequence[Array], taints: Sequence[Array]) -> Array:
        sure, possible = _settle(*values, *(_garbage_bits(port, marks) for marks in taints))
        mark = max(per_element(marks).max() for marks in taints)
        return np.where(_bits_of(possible & ~sure), mark, np.uint8(0))

    vector = contiguous(_WORD, (GROUP,))
    return Computation([vector, vector, _REGISTER], compute, taint, batchable=False)


# The offset is added to each width and height.
_declare_geometry("vrpac", _areas, 1, "offset")
_declare_geometry("viou", _intersections, 2, "offset")
_declare_geometry("vaadd", _area_sums, 2)
declare(
    Instruction(
        "rpn_cor",
        "V",
        ("register", "matrix", "suppressed"),
        {"repeat_times": REPEATS, "repeat_strides": WIDE_STRIDE},
        _accepts_words,
        _plan_earlier,
    )
)
declare(
    Instruction(
        "rpn_cor_diag", "V", ("dst", "matrix", "register"), {}, _accepts_words, _plan_diagonal
    )
)
