"""The DSL calls that move elements about."""

from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from opbuild.sim.source import unsupported
from opbuild.sim.tbe.build_context import BadArgument, current_build
from opbuild.sim.tbe.dsl import shapes
from opbuild.sim.tbe.dsl.expr import Expr, Select, const
from opbuild.sim.tbe.dsl.loops import compute
from opbuild.sim.tbe.dsl.operands import require, require_support, require_tensors
from opbuild.sim.tbe.dsl.tensor import Operand, Tensor, node, scalar


def _same(values: Any) -> Any:
    return values


def broadcast(var_: Any, shape: Any, output_dtype: str | None = None) -> Tensor:
    if not isinstance(shape, list | tuple):
        raise BadArgument(f"broadcast needs a shape, not {shape!r}")
    if isinstance(var_, Tensor):
        return _broadcast_tensor(var_, shapes.checked(shape))
    if not isinstance(var_, Expr):
        var_ = const(var_, "float16" if isinstance(var_, float | np.floating) else "int32")
    require_support("broadcast", var_.dtype)
    value = scalar(var_, output_dtype or var_.dtype)
    return node("broadcast", _same, [value], shape, value.dtype)


def _broadcast_tensor(tensor: Tensor, shape: list[Any]) -> Tensor:
    require_support("broadcast", tensor.dtype)
    pairs = list(zip(shapes.padded(tensor.sizes, len(shape)), shape, strict=False))
    fits = all(size == 1 or shapes.may_equal([size], [target]) for size, target in pairs)
    if tensor.ndim > len(shape) or not fits:
        raise BadArgument(f"the shape {tensor.sizes} does not broadcast to {shape}")
    is_same = tensor.ndim == len(shape) and all(size == target for size, target in pairs)
    if is_same and not current_build.get().state.get("always_broadcast"):
        return tensor
    return node("broadcast_for_tensor", _same, [tensor], shape, tensor.dtype)


def transpose(tensor: Tensor, axes: Sequence[int]) -> Tensor:
    require("transpose", tensor)
    order = shapes.plain(axes)
    if sorted(order) != list(range(tensor.ndim)):
        raise BadArgument(f"{order} is not an order of {tensor.ndim} axes")
    shape = [tensor.sizes[axis] for axis in order]
    return node("transpose", lambda values: values.transpose(order), [tensor], shape, tensor.dtype)


def concat(raw_tensors: Sequence[Tensor], axis: int) -> Tensor:
    require("concat", *raw_tensors)
    first = raw_tensors[0]
    index = shapes.axis_index(axis, first.ndim)
    length = sum(tensor.sizes[index] for tensor in raw_tensors if tensor.ndim == first.ndim)
    if not all(
        shapes.may_equal(_resized(first, index, 0), _resized(tensor, index, 0))
        for tensor in raw_tensors
    ):
        raise BadArgument(f"the shapes of concat may differ only along axis {axis}")
    shape = _resized(first, index, length)
    return node("concat", lambda *x: np.concatenate(x, index), raw_tensors, shape, first.dtype)


def split(data: Tensor, split_dim: int, size_splits: Sequence[Any]) -> list[Tensor]:
    require_tensors("split", data)
    axis = shapes.axis_index(split_dim, data.ndim)
    lengths = shapes.plain(size_splits)
    if not shapes.may_equal([sum(lengths)], [data.sizes[axis]]):
        raise BadArgument(f"the parts {lengths} do not add up to {data.sizes[axis]}")

    def part(values: Any, start: Any, stop: Any) -> Any:
        return values[(slice(None),) * axis + (slice(int(start), int(stop)),)]

    return [
        node(
            "split",
            part,
            [data, scalar(start, "int64"), scalar(stop, "int64")],
            _resized(data, axis, stop - start),
            data.dtype,
        )
        for start, stop in pairwise(accumulate(lengths, initial=0))
    ]


def _resized(tensor: Tensor, axis: int, size: Any) -> list[Any]:
    return [*tensor.sizes[:axis], size, *tensor.sizes[axis + 1 :]]


def set_value(tensor: Tensor, condition: Callable[..., Any], value: Any) -> Any:
    require_tensors("set_value", tensor)

    def element(*indices: Expr) -> Expr:
        replacement = scalar(value(*indices) if callable(value) else value, tensor.dtype)
        return Select(condition(*indices), replacement, tensor(*indices))

    return compute(tensor.sizes, element, "set_value", "set_value")


def dilation(
    tensor_x: Tensor, dilations: Sequence[int], pads: Any = None, padding_value: Any = 0.0
) -> Tensor:
    """Spreads out the elements of [N * C1, H, W, C0], and pads top, bottom, left and right."""
    require_tensors("dilation", tensor_x)
    steps, sizes = shapes.plain(dilations), tensor_x.sizes
    if not all(isinstance(each, int) for each in (*steps, *sizes)):
        raise unsupported("dilation with sizes that are unknown")
    if tensor_x.dtype not in ("int8", "float16", "float32", "bfloat16"):
        raise BadArgument(f"dilation does not take {tensor_x.dtype}")
    if len(steps) != 4 or len(sizes) != 4 or min(steps) < 1:
        raise BadArgument(f"dilation needs 4 axes and 4 positive steps, not {sizes} and {steps}")
    if not isinstance(pads, list | tuple) or len(pads) != 4:
        raise BadArgument(f"dilation needs 4 pads, not {pads!r}")
    if min(pads) < 0:
        raise unsupported("dilation with negative pads")
    spread = [(size - 1) * step + 1 for size, step in zip(sizes, steps, strict=True)]
    margins = [(0, 0), tuple(pads[:2]), tuple(pads[2:]), (0, 0)]

    def dilate(values: Any, filler: Any) -> Any:
        result = np.full(spread, filler, values.dtype)
        result[tuple(slice(None, None, step) for step in steps)] = values
        return np.pad(result, margins, constant_values=filler)

    shape = [size + sum(margin) for size, margin in zip(spread, margins, strict=True)]
    operands: list[Operand] = [tensor_x, scalar(padding_value, tensor_x.dtype)]
    return node("dilation", dilate, operands, shape, tensor_x.dtype)
