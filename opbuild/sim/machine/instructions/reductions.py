"""Sums, maxima and minima: of each repeat, block or pair, and of many repeats together."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from math import prod
from typing import Any, Literal

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.instructions.scratch import Scratch
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, contiguous, indexed, strided
from opbuild.sim.machine.memory.taint import per_element
from opbuild.sim.machine.numbers.arrays import LONG_ELEMENTS
from opbuild.sim.machine.numbers.conversion import Array, NumpyDType
from opbuild.sim.machine.numbers.halves import HALF, ranks
from opbuild.sim.machine.numbers.ufuncs import calculate
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.lanes import (
    REPEATS,
    WIDE_STRIDE,
    Mask,
    active_lanes,
    check_mask,
    counted,
    dtypes_of,
    lane_pattern,
    lanes_per_repeat,
    over_repeats,
    padded,
)
from opbuild.sim.machine.operations.operation import AnyOperand, Operation, Pipe, Port
from opbuild.sim.machine.operations.table import (
    Accepts,
    Instruction,
    OperandTypes,
    declare,
    listed_as,
)

Kind = Literal["add", "max", "min"]
Group = Literal["repeat", "block", "pair"]

# What a maximum or minimum writes. An index is a lane number, as raw integer bits.
LAYOUTS = {
    "value": ("value",),
    "index": ("index",),
    "value_index": ("value", "index"),
    "index_value": ("index", "value"),
}
_IDENTITY = {"add": 0.0, "max": -np.inf, "min": np.inf}
_LARGEST_HALF = np.finfo(np.float16).max
_SUMS_IN_ORDER = 255
_LEFT, _RIGHT = slice(0, None, 2), slice(1, None, 2)


def tree_sum(values: Array) -> Array:
    """Adds neighbours along the last axis until one is left. float16 partial sums clamp."""
    if values.dtype != HALF:
        return _pairwise(values, np.add)
    is_long = values.size >= 2 * LONG_ELEMENTS
    total = _pairwise(values, partial(calculate, np.add) if is_long else np.add)
    return total if np.isfinite(total).all() else _pairwise(values, _clamped_add)


def _pairwise(values: Array, combine: Callable[[Array, Array], Array]) -> Array:
    levels = (values.shape[-1] - 1).bit_length()
    # No pair spans two rows of such a length, and NumPy is quickest along one axis.
    terms = padded(values, 1 << levels, 0).ravel()
    for _ in range(levels):
        terms = combine(terms[_LEFT], terms[_RIGHT])
    return terms.reshape(values.shape[:-1])


def _clamped_add(left: Array, right: Array) -> Array:
    total = left + right
    finite = np.isfinite(left) & np.isfinite(right)
    return np.where(finite, total.clip(-_LARGEST_HALF, _LARGEST_HALF), total)


def _grouped(values: Array, size: int) -> Array:
    return values.reshape(*values.shape[:-1], -1, size)


def _block_extremes(kind: Kind, blocks: Array) -> Array:
    """NumPy starts a loop for each block, which costs far more than the block's few elements."""
    ufunc = np.maximum if kind == "max" else np.minimum
    if blocks.size < LONG_ELEMENTS:
        return np.asarray(ufunc.reduce(blocks, axis=-1))
    extremes = _pairwise(blocks, partial(calculate, ufunc))
    # Which zero or which NaN wins depends on the order of the comparisons.
    depends_on_order = (extremes == 0) | np.isnan(extremes)
    if depends_on_order.any():
        extremes[depends_on_order] = ufunc.reduce(blocks[depends_on_order], axis=-1)
    return extremes


@lru_cache(maxsize=64)
def _row_starts(shape: tuple[int, ...]) -> Array:
    return np.arange(0, prod(shape), shape[-1]).reshape(*shape[:-1], 1)


def _extreme(kind: Kind, values: Array, numbers: Array, layout: str) -> Array:
    """Along the last axis. The first of equal values wins, and `numbers` gives its index."""
    keys = values = np.ascontiguousarray(values)
    if values.size >= LONG_ELEMENTS and values.dtype == HALF:
        keys = values if (ranked := ranks(values)) is None else ranked
    place = (keys.argmax if kind == "max" else keys.argmin)(axis=-1, keepdims=True)
    value: Array = values.take(_row_starts(values.shape) + place)
    if layout == "value":
        return value
    index = numbers[place].astype(f"u{values.itemsize}").view(values.dtype)
    parts = {"value": value, "index": index}
    return np.concatenate([parts[part] for part in LAYOUTS[layout]], axis=-1)


def _accepting(intrinsic: str) -> Accepts:
    def accepts(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
        listed_as(intrinsic)(chip, types, parameters)
        check_mask(parameters["mask"], lanes_per_repeat(dtypes_of(types)))
        layout = parameters.get("layout", "value")
        require(layout in LAYOUTS, f"there is no result layout {layout!r}")

    return accepts


def _plan_groups(
    kind: Kind,
    group: Group,
    chip: Chip,
    types: OperandTypes,
    mask: Mask,
    repeats: int,
    target_stride: int,
    block_stride: int,
    repeat_stride: int,
    layout: str | None = None,
) -> Operation:
    """`target_stride` counts the results of one repeat. A group with no active lane has none."""
    dtype = dtypes_of(types)[0]
    width = lanes_per_repeat([dtype])
    size = {"repeat": width, "block": BLOCK_BYTES // dtype.itemsize, "pair": 2}[group]
    results = len(LAYOUTS[layout]) if layout else width // size
    step = target_stride * results * dtype.itemsize
    alignment = BLOCK_BYTES if group == "pair" else dtype.itemsize

    def build(lanes: Array, count: int) -> Computation:
        places = np.arange(results) if layout else np.unique(lanes // size)

        def compute(values: Array) -> Array:
            if layout:
                return _extreme(kind, values, lanes, layout)
            groups = _grouped(padded(values, width, _IDENTITY[kind], lanes), size)
            reduced = tree_sum(groups) if kind == "add" else _block_extremes(kind, groups)
            return reduced if len(places) == results else reduced[..., places]

        def taint(port: Port, _: Array, __: Sequence[Array], taints: Sequence[Array]) -> Array:
            marks = _grouped(padded(per_element(taints[0]), width, 0, lanes), size).max(axis=-1)
            return np.asarray(marks if layout else marks[..., places])

        if places[-1] == len(places) - 1:
            target = strided(dtype, (count, len(places)), (step, dtype.itemsize), alignment)
        else:
            offsets = np.arange(count)[:, None] * step + places * dtype.itemsize
            target = indexed(dtype, offsets, alignment)
        source = lane_pattern(dtype, lanes, count, block_stride, repeat_stride)
        return Computation([target, source], compute, taint)

    return over_repeats(build, mask, repeats, width, (step, repeat_stride * BLOCK_BYTES))


def _declare_groups(name: str, kind: Kind, group: Group, **extra: None) -> None:
    parameters = {
        "mask": None,
        "repeat_times": REPEATS,
        "dst_rep_stride": WIDE_STRIDE,
        "src_blk_stride": WIDE_STRIDE,
        "src_rep_stride": WIDE_STRIDE,
        **extra,
    }
    plan = partial(_plan_groups, kind, group)
    declare(Instruction(name, "V", ("dst", "src"), parameters, _accepting(name), plan))


_declare_groups("vcadd", "add", "repeat")
_declare_groups("vcmax", "max", "repeat", layout=None)
_declare_groups("vcmin", "min", "repeat", layout=None)
_declare_groups("vcgadd", "add", "block")
_declare_groups("vcgmax", "max", "block")
_declare_groups("vcgmin", "min", "block")
_declare_groups("vcpadd", "add", "pair")


class _WithScratch(Operation):
    """The last operand is working space: it must fit, and is garbage afterwards."""

    def __init__(self, computation: Computation, dtype: NumpyDType, elements: int) -> None:
        self._computation = computation
        self._scratch = Scratch(dtype, elements, dtype.itemsize)
        self.lanes_used, self.lanes_offered = computation.lanes_used, computation.lanes_offered

    def identify(self, name: str, pipe: Pipe) -> None:
        super().identify(name, pipe)
        self._computation.identify(name, pipe)

    def apply(self, port: Port, operands: Sequence[AnyOperand], scalars: Sequence[Any]) -> None:
        target, source, scratch = operands
        port.perform(self._computation, (target, source), scalars)
        if port.distance(target, self._computation.target, scratch, self._scratch.pattern) is None:
            self._scratch.apply(port, (scratch,), ())


def _sum_of_repeats(chip: Chip, sums: Array) -> Array:
    if chip.abilities.sums_repeats_in_order:
        if sums.shape[-1] <= _SUMS_IN_ORDER:
            return np.add.accumulate(sums, axis=-1)[..., -1]
        length = -(-sums.shape[-1] // _SUMS_IN_ORDER) * _SUMS_IN_ORDER
        sums = _grouped(padded(sums, length, 0), _SUMS_IN_ORDER).cumsum(axis=-1)[..., -1]
    return tree_sum(sums)


def _plan_whole(
    kind: Kind,
    chip: Chip,
    types: OperandTypes,
    mask: Mask,
    repeats: int,
    repeat_stride: int,
    layout: str = "value",
) -> Operation:
    """A counter mask takes adjacent elements, whatever the repeats and the stride."""
    dtype = dtypes_of(types)[0]
    width = lanes_per_repeat([dtype])
    if (total := counted(mask)) is not None:
        repeats, numbers = -(-total // width), np.arange(total)
        source, places = contiguous(dtype, (1, total)), None
    elif repeats:
        lanes = active_lanes(mask, width)
        numbers = (np.arange(repeats)[:, None] * width + lanes).ravel()
        source, places = lane_pattern(dtype, lanes, repeats, 1, repeat_stride), numbers
    else:
        return Operation()
    is_in_order = chip.abilities.sums_repeats_in_order
    # In float16, the sums of the repeats are clamped before they are added.
    is_one_tree = dtype != HALF and (repeats <= 2 or not is_in_order)

    def compute(values: Array) -> Array:
        flat = values.reshape(*values.shape[:-2], 1, -1)
        if kind != "add":
            return _extreme(kind, flat, numbers, layout)
        terms = padded(flat, repeats * width, 0, places)
        if is_one_tree:
            return _pairwise(terms, np.add)[..., None]
        return _sum_of_repeats(chip, tree_sum(_grouped(terms, width)))[..., None]

    def taint(port: Port, _: Array, __: Sequence[Array], taints: Sequence[Array]) -> Array:
        return np.asarray(per_element(taints[0]).max(axis=(-2, -1), keepdims=True))

    target = contiguous(dtype, (1, len(LAYOUTS[layout])), dtype.itemsize)
    operation = Computation([target, source], compute, taint)
    operation.lanes_used, operation.lanes_offered = len(numbers), repeats * width
    if repeats == 1:
        return operation
    partial_sums = -(-repeats // _SUMS_IN_ORDER) if is_in_order else repeats
    return _WithScratch(operation, dtype, partial_sums if kind == "add" else 2 * repeats)


def _declare_whole(kind: Kind, **extra: None) -> None:
    parameters = {"mask": None, "repeat_times": range(4096), "src_rep_stride": WIDE_STRIDE, **extra}
    accepts, plan = _accepting(f"vc{kind}"), partial(_plan_whole, kind)
    declare(Instruction(f"reduce_{kind}", "V", ("dst", "src", "work"), parameters, accepts, plan))


_declare_whole("add")
_declare_whole("max", layout=None)
_declare_whole("min", layout=None)
