"""The DSL calls that pick elements by index."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opbuild.sim.kernel import Array
from opbuild.sim.source import unsupported
from opbuild.sim.tbe.build_context import BadArgument
from opbuild.sim.tbe.dsl import shapes
from opbuild.sim.tbe.dsl.expr import EvaluationError, Expr
from opbuild.sim.tbe.dsl.loops import compute
from opbuild.sim.tbe.dsl.operands import require, require_tensors
from opbuild.sim.tbe.dsl.tensor import Tensor, node


def _require_indices(call: str, params: Tensor, indices: Tensor) -> None:
    require(call, params)
    require_tensors(call, indices)
    if indices.dtype not in ("int32", "int64"):
        raise BadArgument(f"the indices of {call} must be int32 or int64, not {indices.dtype}")


def _pick(values: Array, points: Array, batch_dims: int, wraps: bool, zero_outside: bool) -> Array:
    """values[batch..., *point] for each point, whose coordinates run along the last axis."""
    sizes = np.array(values.shape[batch_dims:][: points.shape[-1]], np.int64)
    points = points % np.maximum(sizes, 1) if wraps else points
    outside = ((points < 0) | (points >= sizes)).any(axis=-1)
    if outside.any() and not zero_outside:
        raise EvaluationError(
            "out-of-bounds", f"the index {points[outside][0]} lies outside the sizes {sizes}"
        )
    batches = np.indices(points.shape[:-1], sparse=True)[:batch_dims]
    coordinates = np.moveaxis(points.clip(0, sizes - 1), -1, 0)
    picked = np.array(values[(*batches, *coordinates)])
    picked[outside] = 0
    return picked


def gather(
    params: Tensor,
    indices: Tensor,
    axis: Any = None,
    batch_dims: int = 0,
    negative_index_support: bool = False,
    support_out_of_bound_index: bool = True,
) -> Tensor:
    _require_indices("gather", params, indices)
    index = shapes.axis_index(batch_dims if axis is None else axis, params.ndim)
    if not 0 <= batch_dims <= min(index, indices.ndim):
        raise BadArgument(
            f"batch_dims must lie in [0, {min(index, indices.ndim)}], not {batch_dims}"
        )
    index_axes = range(indices.ndim - batch_dims)

    def rows(values: Array, numbers: Array) -> Array:
        picked = _pick(
            np.moveaxis(values, index, batch_dims),
            numbers[..., None],
            batch_dims,
            negative_index_support,
            support_out_of_bound_index,
        )
        return np.moveaxis(
            picked,
            [batch_dims + each for each in index_axes],
            [index + each for each in index_axes],
        )

    shape = [*params.sizes[:index], *indices.sizes[batch_dims:], *params.sizes[index + 1 :]]
    return node("gather", rows, [params, indices], shape, params.dtype)


def gather_nd(
    params: Tensor,
    indices: Tensor,
    batch_dims: int = 0,
    negative_index_support: bool = False,
    support_out_of_bound_index: bool = True,
) -> Tensor:
    _require_indices("gather_nd", params, indices)
    depth = indices.sizes[-1]
    if isinstance(depth, Expr) or depth == 0:
        raise unsupported("gather_nd with indices whose last size is unknown or zero")
    if batch_dims + depth > params.ndim:
        raise BadArgument(f"indices of {depth} coordinates do not fit the shape {params.sizes}")

    def rows(values: Array, points: Array) -> Array:
        return _pick(values, points, batch_dims, negative_index_support, support_out_of_bound_index)

    shape = [*indices.sizes[:-1], *params.sizes[batch_dims + depth :]]
    return node("gather_nd", rows, [params, indices], shape, params.dtype)


def slice(tensor: Tensor, begin: Sequence[Any], end: Sequence[Any], stride: Any = None) -> Any:
    require("slice", tensor)
    if stride is not None or not len(begin) == len(end) == tensor.ndim:
        raise BadArgument(f"slice needs {tensor.ndim} beginnings and ends, and no stride")
    bounds = list(zip(shapes.plain(begin), shapes.plain(end), tensor.sizes, strict=True))
    for start, stop, size in bounds:
        known = [each for each in (0, start, stop, size) if not isinstance(each, Expr)]
        if known != sorted(known):
            raise BadArgument(f"{start}:{stop} is not a part of a dimension of {size}")

    def element(*indices: Expr) -> Expr:
        return tensor(*(index + start for index, start in zip(indices, begin, strict=True)))

    return compute([stop - start for start, stop, _ in bounds], element, "slice", "slice")
