"""Primitives that read a tensor, or name a dtype or a format."""

from collections.abc import Callable

from opbuild.expr import sequences
from opbuild.expr.arithmetic import when_known
from opbuild.expr.values import (
    INT64_MAX,
    MAX_RANK,
    UNKNOWN,
    ExpressionError,
    TensorValue,
    Value,
    is_known,
)
from opbuild.model.dtypes import DTYPES
from opbuild.model.formats import FORMATS

READABLE_FLOATS = ("float16", "bfloat16", "float32", "float64")
READABLE_INTS = ("bool", *(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)))


def _require_present(tensor: TensorValue) -> None:
    if not tensor.present:
        raise ExpressionError("absent", f"{tensor.name} is absent")


def reading(field: str) -> Callable[..., Value]:
    def read(tensor: TensorValue) -> Value:
        _require_present(tensor)
        return getattr(tensor, field)

    return when_known(read)


def _elements(tensor: TensorValue, readable: tuple[str, ...]) -> Value:
    _require_present(tensor)
    if tensor.value is UNKNOWN:
        # Without its data, a short tensor still tells the rank of the shape that it holds.
        size = sequences.product(tensor.shape)
        return (UNKNOWN,) * size if is_known(size) and size <= 2 * MAX_RANK else UNKNOWN
    if tensor.dtype not in readable:
        raise ExpressionError(
            "bad-value", f"cannot read the {tensor.dtype} values of {tensor.name}"
        )
    return tensor.value


@when_known
def int_values(tensor: TensorValue) -> Value:
    elements = _elements(tensor, READABLE_INTS)
    if tensor.value is not UNKNOWN and max(elements, default=0) > INT64_MAX:
        raise ExpressionError("overflow", f"a value of {tensor.name} does not fit int64")
    return elements


@when_known
def float_values(tensor: TensorValue) -> Value:
    elements = _elements(tensor, READABLE_FLOATS + READABLE_INTS)
    return elements if tensor.value is UNKNOWN else tuple(map(float, elements))


@when_known
def itemsize(dtype: str) -> int:
    return DTYPES[dtype].itemsize


@when_known
def as_dtype(text: str) -> str:
    if text not in DTYPES:
        raise ExpressionError("bad-value", f"'{text}' is not a dtype")
    return text


@when_known
def as_format(text: str) -> str:
    if text not in FORMATS:
        raise ExpressionError("bad-value", f"'{text}' is not a format")
    return text
