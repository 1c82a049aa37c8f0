"""Checked int64 and float64 arithmetic, and comparisons."""

import math
import operator
from collections.abc import Callable

from opbuild.expr.values import (
    INT64_MAX,
    INT64_MIN,
    UNKNOWN,
    ExpressionError,
    Span,
    Value,
    between,
    bounds,
    is_known,
    join,
    meet,
)

# So far outside int64 that adding any int64 leaves it outside.
_INFINITY = 2**64


def _checked(result: int) -> int:
    if not INT64_MIN <= result <= INT64_MAX:
        raise ExpressionError("overflow", "the result does not fit int64")
    return result


def _ends(value: Value) -> tuple[int, int]:
    low, high = bounds(value)
    return (-_INFINITY if low == INT64_MIN else low, _INFINITY if high == INT64_MAX else high)


def _corners(function: Callable[[int, int], int], a: Value, b: Value) -> Value:
    """Covers a function that is monotonic in each argument while the other is fixed."""
    results = [function(x, y) for x in _ends(a) for y in _ends(b)]
    return between(min(results), max(results))


def _exact_or_corners(function: Callable[[int, int], int]) -> Callable[[Value, Value], Value]:
    def apply(a: Value, b: Value) -> Value:
        if is_known(a) and is_known(b):
            return _checked(function(a, b))
        return _corners(function, a, b)

    return apply


add = _exact_or_corners(operator.add)
subtract = _exact_or_corners(operator.sub)
multiply = _exact_or_corners(operator.mul)


def negate(a: Value) -> Value:
    return subtract(0, a)


def _require_divisor(b: Value) -> None:
    if b == 0:
        raise ExpressionError("division-by-zero", "division by zero")


def _divide(quotient: Callable[[int, int], int], a: Value, b: Value) -> Value:
    _require_divisor(b)
    if is_known(a) and is_known(b):
        return _checked(quotient(a, b))

    def at_corner(x: int, y: int) -> int:
        if abs(x) == _INFINITY:
            return x if y > 0 else -x
        return quotient(x, y)

    # Division is monotonic only on each side of a zero divisor.
    sides = (meet(b, Span(INT64_MIN, -1)), meet(b, Span(1, INT64_MAX)))
    results = [_corners(at_corner, a, side) for side in sides if side is not None]
    return join(results[0], results[-1])


def floor_div(a: Value, b: Value) -> Value:
    return _divide(operator.floordiv, a, b)


def ceil_div(a: Value, b: Value) -> Value:
    return _divide(lambda x, y: -(-x // y), a, b)


def modulo(a: Value, b: Value) -> Value:
    _require_divisor(b)
    if is_known(a) and is_known(b):
        return a % b
    low, high = _ends(b)
    highest = max(0, high - 1)
    if bounds(a).low >= 0:
        highest = min(highest, bounds(a).high)
    return between(min(0, low + 1), highest)


def align_up(a: Value, b: Value) -> Value:
    return multiply(ceil_div(a, b), b)


def align_down(a: Value, b: Value) -> Value:
    return multiply(floor_div(a, b), b)


def power(base: Value, exponent: Value) -> Value:
    if not (is_known(base) and is_known(exponent)):
        return UNKNOWN
    if exponent < 0:
        raise ExpressionError("bad-value", f"the exponent {exponent} is negative")
    # From 64 on, only the exponent's parity matters: all but -1, 0 and 1 overflow.
    return _checked(base ** min(exponent, 64 + exponent % 2))


def minimum(a: Value, b: Value) -> Value:
    return between(*map(min, bounds(a), bounds(b)))


def maximum(a: Value, b: Value) -> Value:
    return between(*map(max, bounds(a), bounds(b)))


def absolute(a: Value) -> Value:
    return maximum(maximum(a, negate(a)), 0)


def less(a: Value, b: Value) -> Value:
    first, second = bounds(a), bounds(b)
    if first.high < second.low:
        return True
    return False if first.low >= second.high else UNKNOWN


def greater(a: Value, b: Value) -> Value:
    return less(b, a)


def less_equal(a: Value, b: Value) -> Value:
    return invert(less(b, a))


def greater_equal(a: Value, b: Value) -> Value:
    return invert(less(a, b))


def invert(truth: Value) -> Value:
    return UNKNOWN if truth is UNKNOWN else not truth


def equal(a: Value, b: Value) -> Value:
    if a is UNKNOWN or b is UNKNOWN:
        return UNKNOWN
    if isinstance(a, tuple):
        return len(a) == len(b) and all_of(tuple(map(equal, a, b)))
    if is_known(a) and is_known(b):
        return a == b
    return False if meet(a, b) is None else UNKNOWN


def all_of(truths: Value) -> Value:
    if truths is UNKNOWN:
        return UNKNOWN
    return False not in truths and (UNKNOWN if UNKNOWN in truths else True)


def any_of(truths: Value) -> Value:
    if truths is UNKNOWN:
        return UNKNOWN
    return True in truths or (UNKNOWN if UNKNOWN in truths else False)


def bool_to_int(truth: Value) -> Value:
    return Span(0, 1) if truth is UNKNOWN else int(truth)


def when_known(function: Callable[..., Value]) -> Callable[..., Value]:
    """Extends a function of known values: with any other argument, its result is unknown."""

    def apply(*arguments: Value) -> Value:
        return function(*arguments) if all(map(is_known, arguments)) else UNKNOWN

    return apply


@when_known
def float_divide(a: float, b: float) -> float:
    _require_divisor(b)
    return a / b


@when_known
def square_root(a: float) -> float:
    if a < 0:
        raise ExpressionError("bad-value", "the square root of a negative number")
    return math.sqrt(a)


def rounding(direction: Callable[[float], int]) -> Callable[..., Value]:
    def apply(a: float) -> int:
        return _checked(direction(a) if math.isfinite(a) else _INFINITY)

    return when_known(apply)
