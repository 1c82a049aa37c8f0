"""Sums, maxima and minima: of each repeat, block or pair."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from math import prod
from typing import Any, Literal

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, indexed, strided
from opbuild.sim.machine.memory.taint import per_element
from opbuild.sim.machine.numbers.arrays import LONG_ELEMENTS
from opbuild.sim.machine.numbers.conversion import Array, NumpyDType
from opbuild.sim.machine.numbers.halves import HALF, ranks
from opbuild.sim.machine.numbers.saturation import finite, then_finite
from opbuild.sim.machine.numbers.ufuncs import calculate
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.lanes import (
    REPEATS,
    WIDE_STRIDE,
    Mask,
    check_mask,
    dtypes_of,
    lane_pattern,
    lanes_per_repeat,
    over_repeats,
    padded,
)
from opbuild.sim.machine.operations.operation import Operation, Port
from opbuild.sim.machine.operations.table import (
    Accepts,
    Instruction,
    OperandTypes,
    declare,
    listed_as,
)

Kind = Literal["add", "max", "min"]
Group = Literal["repeat", "block", "pair"]

# What a maximum or minimum writes. An index is a lane number, as raw integer bits: those of an
# element beside a value, and 32 bits alone.
LAYOUTS = {
    "value": ("value",),
    "index": ("index",),
    "value_index": ("value", "index"),
    "index_value": ("index", "value"),
}
IDENTITY = {"add": 0.0, "max": -np.inf, "min": np.inf}
_LARGEST_HALF = np.finfo(np.float16).max
_LONE_INDEX = np.dtype(np.uint32)
_LEFT, _RIGHT = slice(0, None, 2), slice(1, None, 2)


def tree_sum(values: Array, saturates: bool = True) -> Array:
    """Adds neighbours along the last axis until one is left. Only float16 sums can saturate."""
    if values.dtype != HALF:
        return _pairwise(values, np.add)
    is_long = values.size >= 2 * LONG_ELEMENTS
    total = _pairwise(values, partial(calculate, np.add) if is_long else np.add)
    return _pairwise(values, _clamped_add) if saturates and not np.isfinite(total).all() else total


def tree_sum_on(chip: Chip, is_finite: bool = False) -> Callable[[Array], Array]:
    """`is_finite` says that the kernel has switched to the saturation mode."""
    if is_finite:
        return partial(_pairwise, combine=then_finite(np.add))
    return partial(tree_sum, saturates=chip.abilities.saturates)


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


def grouped(values: Array, size: int) -> Array:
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


def extreme(kind: Kind, values: Array, numbers: Array, layout: str) -> Array:
    """Along the last axis. The first of equal values wins, and `numbers` gives its index."""
    keys = values = np.ascontiguousarray(values)
    if values.size >= LONG_ELEMENTS and values.dtype == HALF:
        keys = values if (ranked := ranks(values)) is None else ranked
    place = (keys.argmax if kind == "max" else keys.argmin)(axis=-1, keepdims=True)
    value: Array = values.take(_row_starts(values.shape) + place)
    if layout == "value":
        return value
    if layout == "index":
        return np.asarray(numbers[place].astype(_LONE_INDEX).view(values.dtype))
    index = numbers[place].astype(f"u{values.itemsize}").view(values.dtype)
    parts = {"value": value, "index": index}
    return np.concatenate([parts[part] for part in LAYOUTS[layout]], axis=-1)


def result_count(layout: str, dtype: NumpyDType) -> int:
    """How many elements of `dtype` a maximum or minimum fills."""
    return _LONE_INDEX.itemsize // dtype.itemsize if layout == "index" else len(LAYOUTS[layout])


def accepting(intrinsic: str) -> Accepts:
    def accepts(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
        listed_as(intrinsic)(chip, types, parameters)
        check_mask(parameters["mask"], lanes_per_repeat(dtypes_of(types)))
        layout = parameters.get("layout", "value")
        require(layout in LAYOUTS, f"there is no result layout {layout!r}")

    return accepts


def _plan_groups(
    kind: Kind,
    group: Group,
    fills: bool,
    is_finite: bool,
    chip: Chip,
    types: OperandTypes,
    mask: Mask,
    repeats: int,
    target_stride: int,
    block_stride: int,
    repeat_stride: int,
    layout: str | None = None,
) -> Operation:
    """`target_stride` counts the results of one repeat.

    A group with no active lane has no result, unless the instruction `fills` it.
    """
    dtype = dtypes_of(types)[0]
    width = lanes_per_repeat([dtype])
    size = {"repeat": width, "block": BLOCK_BYTES // dtype.itemsize, "pair": 2}[group]
    results = result_count(layout, dtype) if layout else width // size
    step = target_stride * results * dtype.itemsize
    alignment = BLOCK_BYTES if group == "pair" else dtype.itemsize

    add_up = tree_sum_on(chip, is_finite)

    def build(lanes: Array, count: int) -> Computation:
        used = np.unique(lanes // size)
        places = np.arange(results) if layout or fills else used
        is_empty = ~np.isin(places, used)

        def compute(values: Array) -> Array:
            if layout:
                result = extreme(kind, values, lanes, layout)
                # The bits of a lane number are those of a finite value.
                return finite(result) if is_finite else result
            groups = grouped(padded(values, width, IDENTITY[kind], lanes), size)
            reduced = add_up(groups) if kind == "add" else _block_extremes(kind, groups)
            if is_finite:
                reduced = finite(reduced)
            if fills and dtype == HALF:
                reduced[..., is_empty] = np.clip(IDENTITY[kind], -_LARGEST_HALF, _LARGEST_HALF)
            return reduced if len(places) == results else reduced[..., places]

        def taint(port: Port, _: Array, __: Sequence[Array], taints: Sequence[Array]) -> Array:
            marks = grouped(padded(per_element(taints[0]), width, 0, lanes), size).max(axis=-1)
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
    for ending in ("", " saturating") + ("_filling",) * (group != "repeat"):
        plan = partial(_plan_groups, kind, group, ending == "_filling", ending == " saturating")
        declare(Instruction(name + ending, "V", ("dst", "src"), parameters, accepting(name), plan))


_declare_groups("vcadd", "add", "repeat")
_declare_groups("vcmax", "max", "repeat", layout=None)
_declare_groups("vcmin", "min", "repeat", layout=None)
_declare_groups("vcgadd", "add", "block")
_declare_groups("vcgmax", "max", "block")
_declare_groups("vcgmin", "min", "block")
_declare_groups("vcpadd", "add", "pair")
