"""What each scalar operator computes.

An integer is Python's and a float is a NumPy scalar. In a batch either may be an array.
"""

import math
import operator
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from opbuild.sim.machine.faults import Fault
from opbuild.sim.machine.numbers.conversion import Array, convert, is_float, numpy_dtype

Function = Callable[..., Any]

COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")


@cache
def is_integer(dtype: str) -> bool:
    return not is_float(numpy_dtype(dtype))


@cache
def limits(dtype: str) -> tuple[int, int]:
    if dtype == "bool":
        return 0, 1
    info = np.iinfo(dtype)
    return int(info.min), int(info.max)


def wrap(value: int, dtype: str) -> int:
    low, high = limits(dtype)
    return (value - low) % (high - low + 1) + low


def cast(value: Any, dtype: str) -> Any:
    """As C does it: integers wrap round, and floats lose their fraction."""
    if isinstance(value, np.ndarray):
        if is_float(value.dtype) and is_integer(dtype):
            return convert(value, dtype, "to-zero")
        if not is_integer(dtype) and value.itemsize == 8:
            value = value.astype(np.float64)
        return value.astype(numpy_dtype(dtype))
    if dtype == "bool":
        return int(bool(value))
    if not is_integer(dtype):
        with np.errstate(over="ignore"):
            return numpy_dtype(dtype).type(float(value))
    if isinstance(value, int | np.integer):
        return wrap(int(value), dtype)
    low, high = limits(dtype)
    number = float(value)
    return 0 if math.isnan(number) else int(min(max(number, low), high))


def _quotient(left: int, right: int) -> int:
    if right > 0 and left >= 0:
        return left // right
    if right == 0:
        raise Fault("bad-argument", "a scalar is divided by zero")
    whole = abs(left) // abs(right)
    return whole if (left < 0) == (right < 0) else -whole


def _remainder(left: int, right: int) -> int:
    return left - _quotient(left, right) * right


def _array_remainder(left: Array, right: Array) -> Array:
    if not np.all(right):
        raise Fault("bad-argument", "a scalar is divided by zero")
    return np.asarray(np.fmod(left, right))


def _shift_count(bits: int) -> int:
    if bits < 0:
        raise Fault("bad-argument", f"a scalar is shifted by {bits} bits")
    return min(bits, 64)


def _shift_counts(bits: Array) -> Array:
    _shift_count(int(bits.min()))
    return bits


_SHARED: dict[str, Function] = {
    **{name: getattr(operator, name) for name in (*COMPARISONS, "add", "sub", "mul", "xor")},
    "and": operator.and_,
    "or": operator.or_,
    "invert": operator.invert,
    "abs": abs,
}
_FLOATS: dict[str, Function] = {
    **_SHARED,
    "div": operator.truediv,
    "mod": np.fmod,
    "min": np.minimum,
    "max": np.maximum,
    "sqrt": lambda value: np.sqrt(abs(value)),
}
_INTEGERS: dict[str, Function] = {
    **_SHARED,
    "div": _quotient,
    "mod": _remainder,
    "min": min,
    "max": max,
    "shl": lambda value, bits: value << _shift_count(bits),
    "shr": lambda value, bits: value >> _shift_count(bits),
    "sqrt": lambda value: math.isqrt(abs(value)),
    "bcnt1": int.bit_count,
    "bcnt0": lambda value: 64 - value.bit_count(),
    "clz": lambda value: 64 - value.bit_length(),
}
_INTEGER_ARRAYS: dict[str, Function] = {
    **_SHARED,
    "div": lambda left, right: (left - _array_remainder(left, right)) // right,
    "mod": _array_remainder,
    "min": np.minimum,
    "max": np.maximum,
    "shl": lambda value, bits: value << _shift_counts(bits),
    "shr": lambda value, bits: value >> _shift_counts(bits),
}


def has_operator(op: str, dtype: str) -> bool:
    return op in (_INTEGERS if is_integer(dtype) else _FLOATS)


def _reinterpret(value: Any, source: str, target: str) -> Any:
    bits = np.asarray(value, numpy_dtype(source))
    width = numpy_dtype(target).itemsize
    return bits.view(f"u{bits.itemsize}").astype(f"u{width}").view(numpy_dtype(target))


def _unboxed(value: Array, dtype: str) -> Any:
    if value.ndim:
        return value
    return value.item() if is_integer(dtype) else value[()]


@cache
def function(op: str, dtype: str, operand_dtype: str, arrays: bool = False) -> Function | None:
    """None if the operator has no form for arrays. An integer result may still need `wrap`.

    The operator "convert:MODE" is a cast with that rounding.
    """
    if op == "cast":
        return lambda value: cast(value, dtype)
    if op == "reinterpret":
        return lambda value: _unboxed(_reinterpret(value, operand_dtype, dtype), dtype)
    if op.startswith("convert:"):
        rounding: Any = op.removeprefix("convert:")
        source = numpy_dtype(operand_dtype)
        return lambda value: _unboxed(convert(np.asarray(value, source), dtype, rounding), dtype)
    if not is_integer(operand_dtype):
        return _FLOATS[op]
    if arrays and operand_dtype == "bool" and op not in (*COMPARISONS, "and", "or", "xor"):
        return None
    return (_INTEGER_ARRAYS if arrays else _INTEGERS).get(op)
