"""One sum, maximum or minimum of many repeats, which the vendor builds from several instructions.

`reduce_*` are those of TIK. `whole_*` are those of Ascend C, whose calls see to the work tensor.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.instructions.reductions import (
    IDENTITY,
    Kind,
    accepting,
    extreme,
    grouped,
    result_count,
    tree_sum_on,
)
from opbuild.sim.machine.instructions.scratch import Scratch
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, contiguous
from opbuild.sim.machine.memory.taint import per_element
from opbuild.sim.machine.numbers.conversion import Array, NumpyDType
from opbuild.sim.machine.numbers.saturation import finite, then_finite
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.lanes import (
    WIDE_STRIDE,
    Mask,
    active_lanes,
    counted,
    dtypes_of,
    lane_pattern,
    lanes_per_repeat,
    padded,
)
from opbuild.sim.machine.operations.operation import AnyOperand, Operation, Pipe, Port
from opbuild.sim.machine.operations.table import Instruction, OperandTypes, declare

# Adds up the sums of the repeats, which lie along the last axis.
Total = Callable[[Array], Array]

_MOST_IN_ORDER = 255
_MOST_REPEATS = 1 << 15


def _reduction(
    kind: Kind,
    chip: Chip,
    dtype: NumpyDType,
    mask: Mask,
    repeats: int,
    repeat_stride: int,
    layout: str,
    total: Total,
    is_finite: bool = False,
) -> Computation:
    """A counter mask takes adjacent elements. An index is a distance from the source's start."""
    width = lanes_per_repeat([dtype])
    if (count := counted(mask)) is not None:
        repeats, source = -(-count // width), contiguous(dtype, (1, count))
        places = distances = np.arange(count)
    else:
        lanes, numbers = active_lanes(mask, width), np.arange(repeats)[:, None]
        source = lane_pattern(dtype, lanes, repeats, 1, repeat_stride)
        places = (numbers * width + lanes).ravel()
        distances = (numbers * repeat_stride * (BLOCK_BYTES // dtype.itemsize) + lanes).ravel()
    tree_sum = tree_sum_on(chip, is_finite)

    def compute(values: Array) -> Array:
        flat = values.reshape(*values.shape[:-2], 1, -1)
        if kind != "add" and is_finite:
            # The first round already makes the result of each repeat finite.
            rows = grouped(padded(flat, repeats * width, IDENTITY[kind], places), width)
            return extreme(
                kind, finite(extreme(kind, rows, places, layout))[..., 0], places, layout
            )
        if kind != "add":
            return extreme(kind, flat, distances, layout)
        sums = tree_sum(grouped(padded(flat, repeats * width, 0, places), width))
        return sums if repeats == 1 else total(sums)[..., None]

    def taint(port: Port, _: Array, __: Sequence[Array], taints: Sequence[Array]) -> Array:
        return np.asarray(per_element(taints[0]).max(axis=(-2, -1), keepdims=True))

    target = contiguous(dtype, (1, result_count(layout, dtype)), dtype.itemsize)
    operation = Computation([target, source], compute, taint)
    operation.lanes_used, operation.lanes_offered = len(places), repeats * width
    return operation


def _in_order(sums: Array) -> Array:
    return np.add.accumulate(sums, axis=-1)[..., -1]


def _finite_in_order(sums: Array) -> Array:
    return np.asarray(reduce(then_finite(np.add), np.moveaxis(sums, -1, 0)))


def _in_order_by_parts(tree_sum: Total, sums: Array) -> Array:
    length = -(-sums.shape[-1] // _MOST_IN_ORDER) * _MOST_IN_ORDER
    return tree_sum(_in_order(grouped(padded(sums, length, 0), _MOST_IN_ORDER)))


def _tree_then_tail(tree_sum: Total, sums: Array) -> Array:
    body = tree_sum(sums[..., :-1])
    return tree_sum(np.stack([body, sums[..., -1]], axis=-1))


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


def _plan_for_tik(
    kind: Kind,
    chip: Chip,
    types: OperandTypes,
    mask: Mask,
    repeats: int,
    repeat_stride: int,
    layout: str = "value",
) -> Operation:
    dtype, total = dtypes_of(types)[0], tree_sum_on(chip)
    if (count := counted(mask)) is not None:
        repeats = -(-count // lanes_per_repeat([dtype]))
    if not repeats:
        return Operation()
    partial_sums = repeats
    if chip.abilities.sums_repeats_in_order:
        total, partial_sums = partial(_in_order_by_parts, total), -(-repeats // _MOST_IN_ORDER)
    operation = _reduction(kind, chip, dtype, mask, repeats, repeat_stride, layout, total)
    if repeats == 1:
        return operation
    return _WithScratch(operation, dtype, partial_sums if kind == "add" else 2 * repeats)


def _plan_for_ascendc(
    kind: Kind,
    is_finite: bool,
    chip: Chip,
    types: OperandTypes,
    mask: Mask,
    repeats: int,
    repeat_stride: int,
    layout: str,
    accumulates: bool,
) -> Operation:
    """Unless it `accumulates`, the whole repeats are added as a tree, and then a partial one."""
    dtype, total = dtypes_of(types)[0], tree_sum_on(chip, is_finite)
    require(repeats <= _MOST_REPEATS, f"{repeats} repeats are not modelled", "unsupported")
    message = "an index is not modelled in the saturation mode"
    require(layout == "value" or not is_finite, message, "unsupported")
    if accumulates:
        total = _finite_in_order if is_finite else _in_order
    elif (counted(mask) or 0) % lanes_per_repeat([dtype]):
        total = partial(_tree_then_tail, total)
    return _reduction(kind, chip, dtype, mask, repeats, repeat_stride, layout, total, is_finite)


def _declare(kind: Kind) -> None:
    accepts = accepting(f"vc{kind}")
    shared = {"mask": None, "repeat_times": range(4096), "src_rep_stride": WIDE_STRIDE}
    of_tik = shared if kind == "add" else shared | {"layout": None}
    plan = partial(_plan_for_tik, kind)
    declare(Instruction(f"reduce_{kind}", "V", ("dst", "src", "work"), of_tik, accepts, plan))
    of_ascendc = shared | {"repeat_times": range(1, 1 << 31), "layout": None, "accumulates": None}
    for name, is_finite in ((f"whole_{kind}", False), (f"whole_{kind} saturating", True)):
        plan = partial(_plan_for_ascendc, kind, is_finite)
        declare(Instruction(name, "V", ("dst", "src"), of_ascendc, accepts, plan))


_declare("add")
_declare("max")
_declare("min")
