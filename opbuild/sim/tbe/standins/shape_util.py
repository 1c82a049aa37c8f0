"""`shape_util`: arithmetic on shapes and axes."""

import math
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import Any

from opbuild.sim.tbe.build_context import Refusal
from opbuild.sim.tbe.dsl import dynamic, shapes
from opbuild.sim.tbe.dsl.expr import const
from opbuild.sim.tbe.dsl.shapes import Shape

_Axes = int | Sequence[int]


def shape_to_list(shape: Shape) -> list[Any]:
    return shapes.plain(shape)


def get_shape_size(shape: Shape) -> Any:
    return math.prod(shape)


def scalar2tensor_one(shape: Any) -> Any:
    return [1] if isinstance(shape, list | tuple) and not shape else shape


def squeeze_shape(shape: Shape) -> list[Any]:
    return [size for size in shape if size > 1] or [1]


def variable_shape(inputs: Sequence[Any], op_mode: str = "elewise") -> list[Any]:
    return dynamic.variable_shape(inputs, op_mode)


def cast(x: Any, dtype: str) -> Any:
    return x.astype(dtype) if hasattr(x, "astype") else const(x, dtype)


def unify_broadcast_shapes(shapes: Sequence[Shape], op_name: str = "") -> tuple[list[Any], ...]:
    """Each shape at the common rank, and then the shape of the result."""
    return _unified(*shapes)


def broadcast_shapes(
    shape1: Shape,
    shape2: Shape,
    op_name: str = "",
    param_name_input1: str = "",
    param_name_input2: str = "",
) -> tuple[list[Any], ...]:
    return _unified(shape1, shape2)


def produce_shapes(shape1: Shape, shape2: Shape) -> tuple[list[Any], ...]:
    return _unified(shape1, shape2)


def _unified(*operands: Shape) -> tuple[list[Any], ...]:
    result = shapes.broadcast(*operands)
    return (*(shapes.padded(shape, len(result)) for shape in operands), result)


def refine_shapes_for_broadcast(shape1: Shape, shape2: Shape) -> tuple[list[Any], list[Any]]:
    """Drops axes of size 1, and merges neighbours that broadcast the same way."""
    rank = max(len(shape1), len(shape2))
    pairs = zip(shapes.padded(shape1, rank), shapes.padded(shape2, rank), strict=True)
    kept = [pair for pair in pairs if pair != (1, 1)] or [(1, 1)]
    runs = _runs(kept, lambda pair: (pair[0] == 1, pair[1] == 1))
    return (
        [math.prod(left for left, _ in run) for run in runs],
        [math.prod(right for _, right in run) for run in runs],
    )


def _runs(items: Sequence[Any], key: Callable[[Any], Any]) -> list[list[Any]]:
    return [list(run) for _, run in groupby(items, key)]


def wrap_axes_to_positive(axes: _Axes, rank: int) -> list[int]:
    return [shapes.axis_index(axis, rank) for axis in shapes.listed(axes)]


def axis_check(shape_len: int, axis: Any) -> Any:
    if not hasattr(axis, "index"):
        return shapes.axis_index(axis, shape_len)
    positive = wrap_axes_to_positive(axis, shape_len)
    if isinstance(axis, list):
        # Kernels that ignore the result count on this.
        axis[:] = positive
    return sorted(set(positive))


def refine_axis(axis: _Axes, shape: Shape) -> list[int]:
    return [index for index in wrap_axes_to_positive(axis, len(shape)) if shape[index] > 1]


def refine_shape_axes(shape: Shape, axes: _Axes) -> tuple[Any, Any]:
    """Drops axes of size 1 and merges neighbours. The axes keep their numbers in `shape`."""
    if len(shape) == 1:
        return shape, axes
    reduced = wrap_axes_to_positive(axes, len(shape))
    runs = _runs([axis for axis, size in enumerate(shape) if size != 1], reduced.__contains__)
    merged = [math.prod(shape[axis] for axis in run) for run in runs]
    return merged or [1], [run[0] for run in runs if run[0] in reduced]


def simplify_axis_shape(shape: Shape, axis: Sequence[int]) -> tuple[list[Any], list[int]]:
    """Merges neighbouring axes that are all reduced or all kept."""
    if not axis:
        return [shape[0]], [0]
    reduced = wrap_axes_to_positive(axis, len(shape))
    runs = _runs(range(len(shape)), reduced.__contains__)
    merged = [math.prod(shape[index] for index in run) for run in runs]
    return merged, [position for position, run in enumerate(runs) if run[0] in reduced]


def check_reduce_need_refine(shape: Shape, reduce_axis: _Axes, keep_dims: bool) -> bool:
    longer_than_one = [shape[axis] != 1 for axis in shapes.listed(reduce_axis)]
    return all(longer_than_one) if keep_dims else any(longer_than_one)


def shape_refine(shape: Shape, reduce_axis: _Axes | None = None, keep_dims: bool = True) -> Any:
    """Drops axes of size 1. Given axes to reduce, it also returns their new numbers."""
    if reduce_axis is None:
        return squeeze_shape(shape)
    if not check_reduce_need_refine(shape, reduce_axis, keep_dims):
        return shape, [reduce_axis] if isinstance(reduce_axis, int) else reduce_axis
    kept = [axis for axis, size in enumerate(shape) if size > 1]
    return squeeze_shape(shape), sorted(map(kept.index, refine_axis(reduce_axis, shape)))


def axis_transform_5d(axis: int, data_format: str) -> int:
    """The axis of NC1HWC0 that stands for an axis of a four-dimensional format."""
    if data_format == "NCHW":
        return axis - 1 if axis < 0 else axis
    if data_format == "NHWC":
        return {-4: -5, -1: -4, 1: 2, 2: 3, 3: 1}.get(axis, axis)
    return axis


axis_transfrom_5d = axis_transform_5d  # as topi spells it


def compare_tensor_dict_key(dict1: Any, dict2: Any, dict_key: str) -> None:
    if not all(isinstance(each, dict) and dict_key in each for each in (dict1, dict2)):
        raise Refusal(f"both tensors must be descriptions with a '{dict_key}'")
    first, second = (_comparable(each[dict_key]) for each in (dict1, dict2))
    if first != second:
        raise Refusal(f"both tensors must have the same {dict_key}, not {first} and {second}")


def _comparable(value: Any) -> Any:
    if isinstance(value, str):
        return value.lower()
    return list(value) if isinstance(value, list | tuple) else type(value)
