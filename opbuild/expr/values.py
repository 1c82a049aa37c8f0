"""What an expression evaluates to, when some of the facts may be missing.

A value is a bool, an int, a float, a str (dtypes and formats too), a tuple or a `TensorValue`.
`UNKNOWN` stands for any value of its type, and a `Span` for any integer between two bounds. Every
primitive is sound: its result covers whatever the values that its arguments stand for could give.
"""

import enum
import math
import struct
from typing import Any, NamedTuple

from opbuild.model.diagnostic import Location
from opbuild.model.record import Record

# Static types are checked before anything is evaluated, so primitives trust their arguments.
Value = Any

INT64_MIN = -(2**63)
INT64_MAX = 2**63 - 1
MAX_STEPS = 250_000
# What a gert::Shape holds.
MAX_RANK = 25


class _Unknown(enum.Enum):
    UNKNOWN = "?"


UNKNOWN = _Unknown.UNKNOWN


class Span(Record, frozen=True):
    """An integer with `low < high`. The ends of int64 stand for no bound."""

    low: int
    high: int


ANY_DIM = Span(0, INT64_MAX)


class TensorValue(Record, frozen=True):
    name: str
    present: bool = True
    shape: Value = UNKNOWN
    storage_shape: Value = UNKNOWN
    dtype: Value = UNKNOWN
    format: Value = UNKNOWN
    origin_format: Value = UNKNOWN
    # The elements in row-major order.
    value: Value = UNKNOWN
    handles: Value = ()


class ExpressionError(Exception):
    """An expression has no value for these inputs. The evaluator adds the location."""

    def __init__(self, code: str, message: str, location: Location | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.location = location


class Bounds(NamedTuple):
    low: int
    high: int


def bounds(value: Value) -> Bounds:
    if value is UNKNOWN:
        return Bounds(INT64_MIN, INT64_MAX)
    if isinstance(value, Span):
        return Bounds(value.low, value.high)
    return Bounds(value, value)


def between(low: int, high: int) -> Value:
    low, high = (max(INT64_MIN, min(end, INT64_MAX)) for end in (low, high))
    if (low, high) == (INT64_MIN, INT64_MAX):
        return UNKNOWN
    return low if low == high else Span(low, high)


def is_known(value: Value) -> bool:
    """For a list, whether its length is."""
    return value is not UNKNOWN and not isinstance(value, Span)


def join(first: Value, second: Value) -> Value:
    """A value that stands for both."""
    if first is UNKNOWN or second is UNKNOWN or isinstance(first, TensorValue):
        return UNKNOWN
    if isinstance(first, tuple):
        return tuple(map(join, first, second)) if len(first) == len(second) else UNKNOWN
    if isinstance(first, bool | float | str):
        return first if first == second else UNKNOWN
    a, b = bounds(first), bounds(second)
    return between(min(a.low, b.low), max(a.high, b.high))


def meet(first: Value, second: Value) -> Value | None:
    """The integers that both stand for, or None if there are none."""
    if type(first) is type(second) is int:
        return first if first == second else None
    a, b = bounds(first), bounds(second)
    low, high = max(a.low, b.low), min(a.high, b.high)
    return between(low, high) if low <= high else None


def describe(value: Value) -> str:
    """An integer, or a list of them, in a message."""
    if isinstance(value, tuple):
        return f"[{', '.join(map(describe, value))}]"
    return str(value) if is_known(value) else "?"


def widen_float32(value: float) -> float:
    """What a float32 holds of `value`, read back as its shortest decimal.

    An attribute of 0.7 is thus 0.7 in an expression, not 0.699999988.
    """
    narrow = _float32(value)
    if not math.isfinite(narrow):
        return narrow
    decimals = (float(f"{narrow:.{digits}g}") for digits in range(1, 10))
    return next(decimal for decimal in decimals if _float32(decimal) == narrow)


def _float32(value: float) -> float:
    try:
        return float(struct.unpack("<f", struct.pack("<f", value))[0])
    except OverflowError:
        return math.copysign(math.inf, value)
