"""The arithmetic of the Ascend C library's elementwise functions.

Where the library's way to compute a function shows in the result, that way is followed, with each
step rounded as the vector unit rounds it. The other functions are exact, and rounded once.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from opbuild.sim.machine.numbers import estimates
from opbuild.sim.machine.numbers.arrays import (
    LONG_ELEMENTS,
    Array,
    TakesOut,
    blend,
    copied_to,
    in_pieces,
)
from opbuild.sim.machine.numbers.conversion import Rounding
from opbuild.sim.machine.numbers.functions import cosine, rounded_once, sine, to_whole_numbers
from opbuild.sim.machine.numbers.halves import HALF, looked_up, narrowed, widened
from opbuild.sim.machine.numbers.reciprocals import reciprocal_estimate

Formula = Callable[..., Array]

# Sin, Cos and Tan are documented up to this angle.
LARGEST_ANGLE = 65504
LARGEST_WHOLE = 2**31
# They first take away whole multiples of these leading bits of pi.
_SHORT_PI = 3.140625
_ARCSINE_SERIES = [math.comb(2 * k, k) / (4**k * (2 * k + 1)) for k in range(8)]


def _in_own_dtype(formula: Formula) -> TakesOut:
    def plainly(*operands: Array, out: Array | None = None) -> Array:
        return copied_to(formula(*operands), out)

    def compute(*operands: Array, out: Array | None = None) -> Array:
        first = operands[0]
        if len(operands) == 1 and first.dtype == HALF and first.size >= LONG_ELEMENTS:
            return looked_up(plainly, first, out)
        return in_pieces(plainly, *operands, out=out)

    return TakesOut(compute)


def _in_float32(formula: Formula) -> TakesOut:
    def compute(*operands: Array) -> Array:
        if operands[0].dtype != HALF:
            return formula(*operands)
        arrays = map(np.asarray, operands)
        return narrowed(formula(*(widened(a) if a.dtype == HALF else a for a in arrays)))

    return _in_own_dtype(compute)


def _each(function: Callable[[float], float]) -> Formula:
    """For what NumPy lacks."""

    def compute(values: Array) -> Array:
        results = np.fromiter(map(function, values.ravel().tolist()), np.float64, values.size)
        return results.reshape(values.shape)

    return compute


# The formulas name their ufuncs where both operands may be NaN. With `*`, NumPy swaps long
# operands to use a temporary again, and then keeps the other NaN.


def _tanh(x: Array) -> Array:
    powers = np.exp(2 * x.clip(-8.8, 8.8))
    return np.asarray((powers - 1) / (powers + 1))


def _sinh(x: Array) -> Array:
    return np.asarray(np.exp(x - math.log(2)) - np.exp(-x - math.log(2)))


def _asinh(x: Array) -> Array:
    sizes = np.log(np.add(np.sqrt(x * x + 1), np.abs(x)))
    return np.where(np.isinf(sizes), np.nan, np.copysign(sizes, x))


def _acosh(x: Array) -> Array:
    results = np.log(np.add(np.sqrt(x * x - 1), x))
    return np.where(np.isinf(results), np.nan, results)


def _asin(x: Array) -> Array:
    """Eight terms of the series, which err by up to 6e-5 near the root of one half."""
    squares = x * x
    is_small = squares < 0.5
    squares = np.where(is_small, squares, 1 - squares)
    series = np.full_like(x, _ARCSINE_SERIES[-1])
    for coefficient in reversed(_ARCSINE_SERIES[:-1]):
        series *= squares
        series += coefficient
    series *= np.sqrt(squares)
    return np.copysign(np.where(is_small, series, math.pi / 2 - series), x)


def _log_gamma(value: float) -> float:
    return math.inf if value <= 0 and float(value).is_integer() else math.lgamma(value)


def _periodic(near: Formula, exact: np.ufunc) -> TakesOut:
    """A large angle loses what float32 drops from its multiple of pi."""

    def compute(values: Array, out: Array | None = None) -> Array:
        if values.dtype == HALF or -LARGEST_ANGLE <= values.min() <= values.max() <= LARGEST_ANGLE:
            return near(values, out=out)
        is_far = np.abs(values) > LARGEST_ANGLE
        angles = values[is_far]
        turns = np.rint(angles / math.pi)
        lost = turns * _SHORT_PI - turns.astype(np.float64) * _SHORT_PI
        result = near(values, out=out)
        result[is_far] = exact(angles - lost)
        return result

    return TakesOut(compute)


def _quotient(is_fast: bool, dividend: Array, divisor: Array) -> Array:
    if is_fast:
        return np.asarray(np.multiply(dividend, reciprocal_estimate(divisor)))
    return np.asarray(np.divide(dividend, divisor))


def _one_plus_exp(saturates: bool, x: Array) -> Array:
    powers = np.exp(x)
    return np.asarray((np.minimum(powers, np.finfo(x.dtype).max) if saturates else powers) + 1)


def _sigmoid(saturates: bool, x: Array) -> Array:
    return np.asarray(1 / _one_plus_exp(saturates, -x))


def _swish(saturates: bool, x: Array, beta: Array | float = 1) -> Array:
    return np.asarray(np.divide(x, _one_plus_exp(saturates, x * -beta)))


def _gelu(is_fast: bool, x: Array) -> Array:
    gates = np.add(np.multiply(x * x, x) * 0.044715, x) * math.sqrt(8 / math.pi)
    # No power is above 1, so none overflows.
    shares = _quotient(is_fast, x, np.exp(-np.abs(gates)) + 1)
    return np.asarray(np.multiply(shares, np.exp(np.minimum(gates, 0))))


def _faster_gelu(saturates: bool, is_fast: bool, x: Array) -> Array:
    return _quotient(is_fast, x, _one_plus_exp(saturates, x * -1.702))


def _faster_gelu_v2(is_fast: bool, x: Array) -> Array:
    """In float16 the small term is 0, so that an input of 0 gives NaN."""
    distances = np.minimum(np.abs(x * 0.7071), 1.769) - 1.769
    moved = x + 1e-12
    signs = _quotient(is_fast, moved, np.abs(moved))
    return np.asarray(
        np.multiply(x, np.multiply(distances * distances * -0.1444 + 0.5, signs) + 0.5)
    )


def _series_exp(x: Array, terms: Array) -> Array:
    """The whole part goes to Exp, and the fraction to so many terms of the series."""
    wholes = np.floor(x)
    term = fractions = x - wholes
    total = fractions + 1
    for order in range(2, int(terms) + 1):
        term = np.multiply(term, fractions) * (1 / order)
        total += term
    return np.asarray(np.multiply(total, np.exp(wholes)))


_float_power = rounded_once(np.power)


def power(base: Array, exponent: Array) -> Array:
    """Integers wrap, and a negative exponent leaves only 1 and -1."""
    if base.dtype.kind != "i":
        return _float_power(base, exponent)
    powers = np.power(base, np.abs(exponent.astype(np.int64))).astype(base.dtype)
    return np.where((exponent < 0) & (np.abs(powers) != 1), base.dtype.type(0), powers)


def _through_int32(rounding: Rounding) -> Formula:
    return lambda x: to_whole_numbers(rounding)(x).clip(-LARGEST_WHOLE, LARGEST_WHOLE)


_ROUNDINGS: dict[str, Rounding] = {
    "Floor": "floor",
    "Ceil": "ceil",
    "Round": "round",
    "Trunc": "to-zero",
}
_GELUS: dict[str, Formula] = {
    "Gelu": _gelu,
    "FasterGelu": partial(_faster_gelu, False),
    "FasterGelu saturating": partial(_faster_gelu, True),
    "FasterGeluV2": _faster_gelu_v2,
}

# A name is that of the call, followed by the words for its variant.
UNARY: dict[str, Formula] = {
    "Sin": _periodic(sine, np.sin),
    "Cos": _periodic(cosine, np.cos),
    "Tan": _periodic(rounded_once(np.tan), np.tan),
    "Asin": _in_float32(_asin),
    "Acos": _in_float32(lambda x: math.pi / 2 - _asin(x)),
    "Atan": rounded_once(lambda x: np.arctan(x.clip(-10000, 10000))),
    "Sinh": _in_float32(_sinh),
    "Cosh": rounded_once(np.cosh),
    "Tanh": _in_float32(_tanh),
    "Asinh": _in_float32(_asinh),
    "Acosh": _in_float32(_acosh),
    "Atanh": _in_float32(lambda x: np.log((1 + x) / (1 - x)) / 2),
    "Erf": rounded_once(_each(math.erf), estimates.error_function),
    "Erfc": rounded_once(_each(math.erfc), estimates.complementary_error_function),
    "Lgamma": rounded_once(_each(_log_gamma)),
    "Log": _in_own_dtype(np.log),
    "Log2": _in_float32(lambda x: np.log(x) * (1 / math.log(2))),
    "Log10": _in_own_dtype(lambda x: np.log(x) * (1 / math.log(10))),
    "Sign": _in_own_dtype(lambda x: np.subtract(x > 0, x < 0, dtype=x.dtype)),
    "Frac": _in_float32(lambda x: x - np.trunc(x)),
    "Frac through int32": _in_float32(lambda x: x - _through_int32("to-zero")(x)),
}
for _name, _rounding in _ROUNDINGS.items():
    UNARY[_name] = to_whole_numbers(_rounding)
    UNARY[f"{_name} through int32"] = _in_float32(_through_int32(_rounding))
for _name, _formula in _GELUS.items():
    for _variant, _is_fast in (("", False), (" fast", True)):
        UNARY[f"{_name}{_variant}"] = _in_own_dtype(partial(_formula, _is_fast))
        UNARY[f"{_name} precise{_variant}"] = _in_float32(partial(_formula, _is_fast))

WITH_SCALAR: dict[str, Formula] = {
    "Exp": _in_float32(_series_exp),
    # A comparison chooses, so NaN becomes the bound.
    "ClampMax": lambda x, bound: blend(x < bound, x, bound),
    "ClampMin": lambda x, bound: blend(x > bound, x, bound),
}
for _variant, _saturates in (("", False), (" saturating", True)):
    UNARY[f"Sigmoid{_variant}"] = _in_own_dtype(partial(_sigmoid, _saturates))
    UNARY[f"Silu{_variant}"] = _in_own_dtype(partial(_swish, _saturates))
    WITH_SCALAR[f"Swish{_variant}"] = _in_own_dtype(partial(_swish, _saturates))


def _gelu_gate(x: Array) -> Array:
    powers = np.exp(np.multiply(x * x + 1 / 0.044715, x) * (-0.044715 * math.sqrt(8 / math.pi)))
    return np.asarray(np.divide(x, powers + 1))


def _rectified_gate(x: Array, gate: Array) -> Array:
    """Only this one takes bfloat16."""
    wide = np.multiply(x.astype(np.float32), np.maximum(gate.astype(np.float32), 0))
    return np.asarray(wide.astype(x.dtype))


GATED: dict[str, Formula] = {
    "GeGLU": _in_float32(lambda x, gate: np.multiply(x, _gelu_gate(gate))),
    "ReGlu": _rectified_gate,
    "SwiGLU": _in_float32(lambda x, gate, beta: np.multiply(x, _swish(False, gate, beta))),
}
remainder = _in_float32(lambda x, y: x - np.multiply(np.trunc(x / y), y))
scaled_sum = _in_float32(lambda old, x, factor: np.add(x * factor, old))
