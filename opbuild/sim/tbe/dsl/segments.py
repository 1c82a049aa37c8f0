"""The DSL calls that combine rows by a list of row numbers."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opbuild.sim.kernel import Array
from opbuild.sim.source import unsupported
from opbuild.sim.tbe.build_context import BadArgument
from opbuild.sim.tbe.dsl import numerics, shapes
from opbuild.sim.tbe.dsl.expr import EvaluationError
from opbuild.sim.tbe.dsl.operands import require, require_tensors
from opbuild.sim.tbe.dsl.tensor import Tensor, node, scalar

_COMBINERS: dict[str, np.ufunc] = {
    "sum": np.add,
    "mean": np.add,
    "prod": np.multiply,
    "max": np.maximum,
    "min": np.minimum,
}

_UPDATERS: dict[str, Callable[..., Any]] = {
    "update": operator.setitem,
    "add": np.add.at,
    "sub": np.subtract.at,
    "mul": np.multiply.at,
    "max": np.maximum.at,
    "min": np.minimum.at,
    "div": np.divide.at,
}


def _combined(kind: str, rows: Array, ids: Array, count: int, empty: Array) -> Array:
    """Row i combines the rows whose id is i, and is `empty` if there are none."""
    rows = rows.reshape(ids.size, *rows.shape[ids.ndim :])
    ids = ids.reshape(-1)
    inside = np.flatnonzero((ids >= 0) & (ids < count))
    order = inside[np.argsort(ids[inside], kind="stable")]
    present, starts, lengths = np.unique(ids[order], return_index=True, return_counts=True)
    result = np.full((count, *rows.shape[1:]), empty, rows.dtype)
    if present.size:
        combined = _COMBINERS[kind].reduceat(rows[order], starts)
        if kind == "mean":
            combined = combined / lengths.reshape(-1, *[1] * (rows.ndim - 1))
        result[present] = combined
    return result


def unsorted_segment(
    kind: str, tensor: Tensor, segment_ids: Any, num_segments: int, init_value: Any = 0
) -> Tensor:
    call = f"unsorted_segment_{kind}"
    require(call, tensor)
    if isinstance(segment_ids, Tensor):
        return _segment(kind, tensor, segment_ids, num_segments, init_value, skips_outside=True)
    ids = np.array(shapes.plain(segment_ids), np.int64)
    if len(ids) != tensor.sizes[0]:
        raise BadArgument(f"{call} needs an id for each of {tensor.sizes[0]} rows, not {len(ids)}")
    count = max(num_segments, int(ids.max()) + 1)
    return node(
        f"segment_{kind}",
        lambda rows, empty: _combined(kind, rows, ids, count, empty),
        [tensor, scalar(init_value, tensor.dtype)],
        [count, *tensor.sizes[1:]],
        tensor.dtype,
    )


def segment(
    tensor: Tensor,
    segment_ids: Tensor,
    num_segments: Any,
    init_value: Any,
    segment_op: str = "segmentensor_sum",
    support_out_of_bound_index: bool = True,
) -> Tensor:
    require("segment", tensor)
    require_tensors("segment", segment_ids)
    kind = segment_op.removeprefix("segmentensor_")
    if kind not in _COMBINERS:
        raise unsupported(f"segment with {segment_op!r}")
    return _segment(kind, tensor, segment_ids, num_segments, init_value, support_out_of_bound_index)


def _segment(
    kind: str, tensor: Tensor, ids: Tensor, count: Any, init_value: Any, skips_outside: bool
) -> Tensor:
    def compute(rows: Array, numbers: Array, length: Array, empty: Array) -> Array:
        if not skips_outside and ((numbers < 0) | (numbers >= length)).any():
            raise EvaluationError("out-of-bounds", f"a segment id lies outside [0, {length})")
        return _combined(kind, rows, numbers, int(length), empty)

    operands = (tensor, ids, scalar(count, "int64"), scalar(init_value, tensor.dtype))
    shape = [count, *tensor.sizes[ids.ndim :]]
    return node(f"segmentensor_{kind}", compute, operands, shape, tensor.dtype)


def _scatter(
    call: str, var: Tensor, indices: Tensor, update: Tensor, reduction: str, skips_outside: bool
) -> Tensor:
    require(call, var, update)
    require_tensors(call, indices)
    if reduction not in _UPDATERS or (reduction == "div" and not numerics.is_floating(var.dtype)):
        raise unsupported(f"{call} of {var.dtype} with the reduction {reduction!r}")

    def compute(values: Array, points: Array, updates: Array) -> Array:
        points = points.reshape(-1, 1 if call == "scatter" else points.shape[-1])
        depth = points.shape[1]
        if updates.size != len(points) * math.prod(values.shape[depth:]):
            message = f"updates of shape {list(updates.shape)} do not fit {len(points)} indices"
            raise EvaluationError("out-of-bounds", message)
        inside = ((points >= 0) & (points < values.shape[:depth])).all(axis=1)
        if not (skips_outside or inside.all()):
            raise EvaluationError(
                "out-of-bounds", f"the index {points[~inside][0]} lies outside {var.name}"
            )
        result = values.copy()
        rows = updates.reshape(len(points), *values.shape[depth:])[inside]
        _UPDATERS[reduction](result, tuple(points[inside].T), rows)
        return result

    return node(call, compute, [var, indices, update], var.sizes, var.dtype)


def _scatter_call(call: str) -> Callable[..., Tensor]:
    def scatter(
        var: Tensor,
        indices: Tensor,
        update: Tensor,
        reduction: str,
        scatter_axis: int = 0,
        is_ref: bool = True,
        support_out_of_bound_index: bool = True,
    ) -> Tensor:
        if scatter_axis != 0 or not is_ref:
            raise BadArgument(f"{call} works only in place, and along axis 0")
        return _scatter(call, var, indices, update, reduction, support_out_of_bound_index)

    return scatter


scatter, scatter_nd = _scatter_call("scatter"), _scatter_call("scatter_nd")


def _inplace(call: str, lhs: Tensor, inplace_ids: Sequence[int], rhs: Tensor) -> Tensor:
    require(call, lhs, rhs)
    ids = shapes.listed(inplace_ids)
    if not all(0 <= row < lhs.sizes[0] for row in ids):
        raise BadArgument(f"{call} needs row numbers in [0, {lhs.sizes[0]}), not {ids}")
    if rhs.sizes not in ([len(ids), *lhs.sizes[1:]], lhs.sizes[1:]):
        raise BadArgument(f"{call} needs one row for each of {len(ids)} ids, not {rhs.sizes}")

    def compute(rows: Array, updates: Array) -> Array:
        result = rows.copy()
        _UPDATERS[call.removeprefix("inplace_")](result, ids, updates)
        return result

    return node(call, compute, [lhs, rhs], lhs.sizes, lhs.dtype)


def inplace_add(lhs: Tensor, inplace_ids: Sequence[int], rhs: Tensor) -> Tensor:
    return _inplace("inplace_add", lhs, inplace_ids, rhs)


def inplace_sub(lhs: Tensor, inplace_ids: Sequence[int], rhs: Tensor) -> Tensor:
    return _inplace("inplace_sub", lhs, inplace_ids, rhs)


def inplace_update(lhs: Tensor, inplace_ids: Sequence[int], rhs: Tensor) -> Tensor:
    return _inplace("inplace_update", lhs, inplace_ids, rhs)
