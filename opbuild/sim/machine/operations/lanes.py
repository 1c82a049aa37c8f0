"""Masks, repeats and strides: the addressing that vector instructions share.

Such an instruction's first four parameters are `mask`, `repeat_times`, `block_strides` and
`repeat_strides`, the last two with an item for each operand. A mask is a count of leading lanes,
a pair of 64-bit words (high, low), or `(COUNTER, total)` for so many elements in all.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opbuild.sim.machine.faults import require
from opbuild.sim.machine.memory.patterns import (
    BLOCK_BYTES,
    REPEAT_BYTES,
    Pattern,
    contiguous,
    indexed,
    strided,
)
from opbuild.sim.machine.numbers.conversion import Array, NumpyDType, numpy_dtype
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.folding import Fold
from opbuild.sim.machine.operations.operation import Operation, Steps
from opbuild.sim.machine.operations.overlap import FEEDS_NEXT, Overlap
from opbuild.sim.machine.operations.table import OperandTypes, check_range

COUNTER = "counter"
Mask = int | tuple[int, int] | tuple[str, int]

REPEATS = range(256)
NARROW_STRIDE = range(256)
WIDE_STRIDE = range(65536)


def lane_parameters(
    block_strides: range = NARROW_STRIDE, repeat_strides: range = NARROW_STRIDE
) -> dict[str, range | None]:
    return {
        "mask": None,
        "repeat_times": REPEATS,
        "block_strides": block_strides,
        "repeat_strides": repeat_strides,
    }


def dtypes_of(types: OperandTypes) -> list[NumpyDType]:
    return [numpy_dtype(dtype) for _, dtype in types]


def lanes_per_repeat(dtypes: Sequence[NumpyDType]) -> int:
    return REPEAT_BYTES // max(dtype.itemsize for dtype in dtypes)


def counted(mask: Mask) -> int | None:
    """The total of a counter, or None for another mask."""
    return mask[1] if isinstance(mask, tuple) and mask[0] == COUNTER else None


def check_mask(mask: Any, width: int) -> None:
    """Items of `mask` that are not known yet are None."""
    if not isinstance(mask, tuple):
        check_range("mask", mask, range(1, width + 1))
    elif mask[0] == COUNTER:
        check_range("mask", mask[1], range(1, 1 << 32))
    else:
        check_range("a mask word", mask, range(-(1 << 63), 1 << 64))
        require(mask != (0, 0), "the mask selects no lane")
        require(width > 64 or not mask[0], f"the high mask word must be 0 for {width} lanes")
        require(width >= 64 or not (mask[1] or 0) >> width, f"the mask passes lane {width - 1}")


def active_lanes(mask: Mask, width: int) -> Array:
    """The numbers of the lanes that a mask, other than a counter, leaves on."""
    if isinstance(mask, int):
        return np.arange(mask)
    words = np.array([int(mask[1]) % (1 << 64), int(mask[0]) % (1 << 64)], "<u8")
    return np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little")[:width])


def active_places(mask: Mask, repeats: int, width: int) -> tuple[Array, Array]:
    """The repeat and the lane of each element that an instruction works on, in order."""
    if (total := counted(mask)) is not None:
        require(total <= 1 << 20, f"{total} elements are more than UB holds", "out-of-bounds")
        return np.divmod(np.arange(total), width)
    lanes = active_lanes(mask, width)
    return np.arange(repeats).repeat(len(lanes)), np.tile(lanes, repeats)


def elements_at(dtype: NumpyDType, numbers: Array) -> Pattern:
    """The elements with these numbers: without an index, if they lie end to end."""
    if np.array_equal(numbers.ravel(), np.arange(numbers.size)):
        return contiguous(dtype, numbers.shape)
    return indexed(dtype, numbers * dtype.itemsize)


def element_numbers(
    dtype: NumpyDType, repeat: Array, lane: Array, block_stride: int, repeat_stride: int
) -> Array:
    width = BLOCK_BYTES // dtype.itemsize
    return np.asarray(
        (repeat * repeat_stride + lane // width * block_stride) * width + lane % width
    )


def padded(values: Array, length: int, filler: float, places: Array | None = None) -> Array:
    """Lengthens the last axis. The values go to its start, or to `places`, which rise."""
    if values.shape[-1] == length:
        return values
    count = values.shape[-1]
    full = np.empty((*values.shape[:-1], length), values.dtype)
    full.fill(filler)
    full[..., slice(count) if places is None or places[-1] == count - 1 else places] = values
    return full


def lane_pattern(
    dtype: NumpyDType, lanes: Array, repeats: int, block_stride: int, repeat_stride: int
) -> Pattern:
    """The shape is (repeats, active lanes)."""
    per_block = BLOCK_BYTES // dtype.itemsize
    count, step = len(lanes), repeat_stride * BLOCK_BYTES if repeats > 1 else 0
    if lanes[-1] == count - 1 and (block_stride == 1 or count <= per_block):
        return strided(dtype, (repeats, count), (step, dtype.itemsize))
    offsets = lanes // per_block * block_stride * BLOCK_BYTES + lanes % per_block * dtype.itemsize
    return indexed(dtype, np.arange(repeats)[:, None] * step + offsets)


def lane_patterns(
    dtypes: Sequence[NumpyDType],
    lanes: Array,
    repeats: int,
    block_strides: Sequence[int],
    repeat_strides: Sequence[int],
) -> list[Pattern]:
    """Patterns of one shape. Whole blocks get an axis of their own where that avoids an index."""
    operands = list(zip(dtypes, block_strides, repeat_strides, strict=True))
    itemsize = dtypes[0].itemsize
    blocks, rest = divmod(len(lanes) * itemsize, BLOCK_BYTES)
    whole_blocks = not rest and lanes[-1] == len(lanes) - 1
    if whole_blocks and set(block_strides) != {1} and all(d.itemsize == itemsize for d in dtypes):
        shape = (repeats, blocks, BLOCK_BYTES // itemsize)
        return [
            strided(dtype, shape, (repeat * BLOCK_BYTES, block * BLOCK_BYTES, itemsize))
            for dtype, block, repeat in operands
        ]
    return [lane_pattern(dtype, lanes, repeats, block, repeat) for dtype, block, repeat in operands]


def over_repeats(
    build: Callable[[Array, int], Computation],
    mask: Mask,
    repeats: int,
    width: int,
    advance_bytes: Sequence[int],
) -> Operation:
    """`build` takes the active lanes and a number of repeats.

    `advance_bytes` is how far each operand moves on from one repeat to the next.
    """

    def shifts(repeat: int) -> list[int]:
        return [repeat * advance for advance in advance_bytes]

    def part(lanes: Array, count: int) -> Computation:
        operation = build(lanes, count)
        operation.lanes_used, operation.lanes_offered = len(lanes) * count, width * count

        def by_repeat() -> Operation:
            single = build(lanes, 1)
            single.overlap = "free"
            steps = Steps([(single, shifts(repeat)) for repeat in range(count)])
            return Fold(operation, single, steps) if Fold.suits(single, advance_bytes) else steps

        operation.by_repeat = by_repeat if count > 1 else None
        return operation

    if (total := counted(mask)) is None:
        return part(active_lanes(mask, width), repeats) if repeats else Operation()
    full, rest = divmod(total, width)
    if not (full and rest):
        return part(np.arange(rest or width), full or 1)
    tail = part(np.arange(rest), 1)
    tail.overlap = "free"
    return Steps([(part(np.arange(width), full), shifts(0)), (tail, shifts(full))])


def elementwise(
    types: OperandTypes,
    mask: Mask,
    repeats: int,
    block_strides: Sequence[int],
    repeat_strides: Sequence[int],
    compute: Callable[..., Array],
    **options: Any,
) -> Operation:
    """An operation on matching lanes of all operands. `options` are those of `Computation`."""
    dtypes = dtypes_of(types)
    width = lanes_per_repeat(dtypes)
    advance = [stride * BLOCK_BYTES for stride in repeat_strides]
    options.setdefault("overlap", "vector")

    def build(lanes: Array, count: int) -> Computation:
        patterns = lane_patterns(dtypes, lanes, count, block_strides, repeat_strides)
        return Computation(patterns, compute, **options)

    operation = over_repeats(build, mask, repeats, width, advance)
    packed = advance == [width * dtype.itemsize for dtype in dtypes] and set(block_strides) == {1}
    if isinstance(operation, Steps) and packed:
        return _PackedRun(dtypes, operation, compute, options)
    return operation


class _PackedRun(Computation):
    """Full repeats and a tail that lie end to end, done in one step unless operands overlap."""

    def __init__(
        self,
        dtypes: Sequence[NumpyDType],
        steps: Steps,
        compute: Callable[..., Array],
        options: dict[str, Any],
    ) -> None:
        shape = (1, steps.lanes_used)
        super().__init__([strided(d, shape, (0, d.itemsize)) for d in dtypes], compute, **options)
        self.lanes_used, self.lanes_offered = steps.lanes_used, steps.lanes_offered
        self._steps = steps
        self._width = lanes_per_repeat(dtypes)

    def apply(self, port: Any, operands: Sequence[Any], scalars: Sequence[Any]) -> None:
        self._steps.identify(self.name, self.pipe)
        # After a single full repeat, no step can see that the tail reads what that one wrote.
        if self.lanes_used < 2 * self._width:
            self._feeds_itself(port, operands)
        self._steps.apply(port, operands, scalars)

    def _overlap(self, number: int, pattern: Pattern, distance: int) -> Overlap:
        lead_bytes = self._width * (self.target.dtype.itemsize - pattern.dtype.itemsize)
        if distance < lead_bytes and self.overlap != "free":
            return Overlap(True, FEEDS_NEXT)
        return Overlap(bool(super()._overlap(number, pattern, distance)))
