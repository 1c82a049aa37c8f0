"""Between CANN's marks for what is unknown (-1, -2, ranges) and the evaluator's values."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from opbuild.expr.tensors import READABLE_FLOATS, READABLE_INTS
from opbuild.expr.values import (
    ANY_DIM,
    INT64_MAX,
    MAX_RANK,
    UNKNOWN,
    ExpressionError,
    TensorValue,
    Value,
    between,
    bounds,
    describe,
    is_known,
    meet,
    widen_float32,
)
from opbuild.model.formats import LayoutError, UnknownLayout
from opbuild.registry.descriptions import (
    UNBOUNDED,
    UNKNOWN_DIM,
    UNKNOWN_RANK,
    ShapeAndType,
    TensorDesc,
)

Ranges = Sequence[tuple[int, int]]


def shape_value(name: str, shape: Sequence[int], ranges: Ranges | None = None) -> Value:
    shape = tuple(shape)
    if shape == UNKNOWN_RANK:
        return UNKNOWN
    if len(shape) > MAX_RANK or not all(UNKNOWN_DIM <= dim <= INT64_MAX for dim in shape):
        raise ExpressionError("bad-shape", f"{name} has the invalid shape {describe(shape)}")
    if not ranges:
        return tuple(ANY_DIM if dim == UNKNOWN_DIM else dim for dim in shape)
    invalid = ExpressionError("bad-shape", f"{name} has an invalid shape range")
    if len(ranges) != len(shape):
        raise invalid
    dims = []
    for dim, (low, high) in zip(shape, ranges, strict=True):
        high = INT64_MAX if high == UNBOUNDED else high
        if dim == UNKNOWN_DIM and not 0 <= low <= high:
            raise invalid
        dims.append(between(low, high) if dim == UNKNOWN_DIM else dim)
    return tuple(dims)


def as_sizes(name: str, shape: Value) -> Value:
    """A computed shape, narrowed to what can be a shape."""
    if shape is UNKNOWN:
        return UNKNOWN
    dims = tuple(meet(dim, ANY_DIM) for dim in shape)
    if None in dims or len(dims) > MAX_RANK:
        raise ExpressionError("bad-shape", f"{name} would have the invalid shape {describe(shape)}")
    return dims


def marked_shape(shape: Value) -> tuple[int, ...]:
    if shape is UNKNOWN:
        return UNKNOWN_RANK
    return tuple(dim if is_known(dim) else UNKNOWN_DIM for dim in shape)


def shape_ranges(shape: Value) -> Ranges | None:
    """None if there is nothing to bound: the shape is all known, or not even its rank is."""
    if shape is UNKNOWN or all(map(is_known, shape)):
        return None
    return [(low, UNBOUNDED if high == INT64_MAX else high) for low, high in map(bounds, shape)]


def tensor_value(
    name: str,
    desc: TensorDesc,
    *,
    with_data: bool = False,
    at_launch: bool = False,
    handles: Iterable[ShapeAndType] = (),
) -> TensorValue:
    shape = shape_value(name, desc.shape, desc.ranges)
    has_data = with_data and desc.value is not None
    return TensorValue(
        name,
        shape=shape,
        storage_shape=_storage_shape(name, desc, shape) if at_launch else UNKNOWN,
        dtype=desc.dtype,
        format=desc.format,
        origin_format=desc.origin_format,
        value=_elements(name, desc, shape) if has_data else UNKNOWN,
        handles=tuple(
            TensorValue(name, shape=shape_value(name, handle.shape), dtype=handle.dtype)
            for handle in handles
        ),
    )


def _is_static(shape: Value) -> bool:
    return shape is not UNKNOWN and all(map(is_known, shape))


def _storage_shape(name: str, desc: TensorDesc, shape: Value) -> Value:
    if not _is_static(shape):
        return UNKNOWN
    try:
        return desc.storage_shape
    except UnknownLayout:
        return UNKNOWN
    except LayoutError as error:
        raise ExpressionError("bad-shape", f"{name}: {error}") from None


def _elements(name: str, desc: TensorDesc, shape: Value) -> Value:
    if not _is_static(shape):
        return UNKNOWN
    elements = _flatten(desc.value)
    if len(elements) != math.prod(shape):
        raise ExpressionError(
            "bad-value", f"{name} has shape {describe(shape)}, but {len(elements)} values"
        )
    if desc.dtype not in READABLE_FLOATS + READABLE_INTS:
        return ()
    number = float if desc.dtype in READABLE_FLOATS else int
    try:
        numbers = tuple(map(number, elements))
    except (TypeError, ValueError, OverflowError):
        raise ExpressionError(
            "bad-value", f"the values of {name} are not all {desc.dtype}"
        ) from None
    return tuple(map(widen_float32, numbers)) if desc.dtype == "float32" else numbers


def _flatten(value: Any) -> list[Any]:
    if hasattr(value, "ravel"):
        return list(value.ravel().tolist())
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [element for item in value for element in _flatten(item)]
    return [value]
