"""The DSL's reductions."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opbuild.sim.kernel import Array
from opbuild.sim.tbe.build_context import BadArgument, current_build
from opbuild.sim.tbe.dsl import numerics, shapes
from opbuild.sim.tbe.dsl.casts import auto_cast
from opbuild.sim.tbe.dsl.operands import require_support, require_tensors
from opbuild.sim.tbe.dsl.tensor import Tensor, node

_Reducer = Callable[..., Any]


def axes_of(tensor: Tensor, axis: Any) -> tuple[int, ...]:
    return tuple(sorted({shapes.axis_index(each, tensor.ndim) for each in shapes.listed(axis)}))


def _reduce(call: str, function: _Reducer, tensor: Tensor, axis: Any, keepdims: bool) -> Tensor:
    require_tensors(call, tensor)
    axes = axes_of(tensor, axis)
    # Away from the last axis, the compiler reduces with element-wise instructions.
    takes_int32 = tensor.dtype == "int32" and tensor.ndim - 1 not in axes
    if current_build.get().dynamic_source and not takes_int32:
        require_support(call, tensor.dtype)
    kept = [1 if index in axes else size for index, size in enumerate(tensor.sizes)]
    shape = kept if keepdims else [size for index, size in enumerate(kept) if index not in axes]
    return node(
        call,
        lambda values: function(values, axes, keepdims=bool(keepdims)),
        [tensor],
        shape or [1],
        tensor.dtype,
    )


def _extreme(function: _Reducer, start: str) -> _Reducer:
    def reduce(values: Array, axes: tuple[int, ...], keepdims: bool) -> Any:
        if values.size:
            return function(values, axes, keepdims=keepdims)
        limits = numerics.limits(values.dtype)
        return function(values, axes, keepdims=keepdims, initial=getattr(limits, start))

    return reduce


def _mean(values: Array, axes: tuple[int, ...], keepdims: bool) -> Any:
    total = numerics.total(values, axes, keepdims).astype(values.dtype)
    return total / np.float32(math.prod(values.shape[axis] for axis in axes))


def reduce_sum(raw_tensor: Tensor, axis: Any, keepdims: bool = False) -> Tensor:
    return _reduce("reduce_sum", numerics.total, raw_tensor, axis, keepdims)


def reduce_mean(raw_tensor: Tensor, axis: Any, keepdims: bool = False) -> Tensor:
    return _reduce("reduce_mean", _mean, raw_tensor, axis, keepdims)


def reduce_prod(raw_tensor: Tensor, axis: Any, keepdims: bool = False) -> Tensor:
    return _reduce("reduce_prod", np.prod, raw_tensor, axis, keepdims)


def reduce_max(
    raw_tensor: Tensor, axis: Any, keepdims: bool = False, impl_mode: str = "high_performance"
) -> Tensor:
    return _reduce("reduce_max", _extreme(np.max, "min"), raw_tensor, axis, keepdims)


def reduce_min(
    raw_tensor: Tensor, axis: Any, keepdims: bool = False, impl_mode: str = "high_performance"
) -> Tensor:
    return _reduce("reduce_min", _extreme(np.min, "max"), raw_tensor, axis, keepdims)


def reduce_all(raw_tensor: Tensor, axis: Any, keepdims: bool = False) -> Tensor:
    return _reduce("reduce_all", np.all, raw_tensor, axis, keepdims)


def reduce_any(raw_tensor: Tensor, axis: Any, keepdims: bool = False) -> Tensor:
    return _reduce("reduce_any", np.any, raw_tensor, axis, keepdims)


def tuple_sum(input_tensors: Sequence[Tensor], axis: Any, keepdims: bool = False) -> list[Tensor]:
    if not isinstance(input_tensors, list | tuple) or len(input_tensors) != 2:
        raise BadArgument("tuple_sum needs a list of two tensors")
    first, second = input_tensors
    require_tensors("tuple_sum", first, second)
    if not shapes.may_equal(first.sizes, second.sizes):
        raise BadArgument(f"tuple_sum needs one shape, not {first.sizes} and {second.sizes}")
    dtypes = ["float16", "float32"] + ["int32"] * (first.ndim - 1 not in axes_of(first, axis))
    terms = (auto_cast([tensor], dtypes.__contains__)[0] for tensor in input_tensors)
    return [_reduce("tuple_sum", numerics.total, tensor, axis, keepdims) for tensor in terms]
