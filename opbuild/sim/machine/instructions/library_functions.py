"""Functions that the Ascend C library builds from many vector instructions. Here each is one.

The library approximates them with polynomials. These results are exact, and rounded once.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.instructions.arithmetic import declare_elementwise, one_of
from opbuild.sim.machine.numbers import estimates
from opbuild.sim.machine.numbers.conversion import Array, convert
from opbuild.sim.machine.numbers.functions import cosine, relu, rounded_once, sine, to_whole_numbers
from opbuild.sim.machine.numbers.ufuncs import calculate
from opbuild.sim.machine.operations.table import OperandTypes, common_dtype, require_listed

FLOATS = ("float16", "float32")


def _each(function: Callable[[float], float]) -> Callable[[Array], Array]:
    """For what NumPy lacks."""

    def compute(values: Array) -> Array:
        results = np.fromiter(map(function, values.ravel().tolist()), np.float64, values.size)
        return results.reshape(values.shape)

    return compute


def _sigmoid(values: Array) -> Array:
    return np.asarray(1 / (1 + np.exp(-values)))


def _gated(values: Array, gate: Array) -> Array:
    """With `*`, NumPy swaps long operands to use a temporary again, and then keeps another NaN."""
    return np.asarray(np.multiply(values, _sigmoid(gate)))


def _gelu(values: Array) -> Array:
    # The square of a widened value is exact, so the cube is rounded once, as a power would be.
    cubes = np.square(values) * values
    return _gated(values, math.sqrt(8 / math.pi) * (values + 0.044715 * cubes))


def _log_gamma(value: float) -> float:
    return math.inf if value <= 0 and float(value).is_integer() else math.lgamma(value)


_float_power = rounded_once(np.power)


def _power(base: Array, exponent: Array) -> Array:
    if base.dtype.kind != "i":
        return _float_power(base, exponent)
    return convert(np.power(base.astype(np.float64), exponent), base.dtype, "to-zero")


_FORMULAS: dict[str, Callable[[Array], Array]] = {
    "Tan": np.tan,
    "Sinh": np.sinh,
    "Cosh": np.cosh,
    "Asin": np.arcsin,
    "Acos": np.arccos,
    "Atan": np.arctan,
    "Tanh": np.tanh,
    "Asinh": np.arcsinh,
    "Acosh": np.arccosh,
    "Atanh": np.arctanh,
    "Log": np.log,
    "Log2": np.log2,
    "Log10": np.log10,
    "Sign": np.sign,
    "Lgamma": _each(_log_gamma),
    "Sigmoid": _sigmoid,
    "Silu": lambda x: _gated(x, x),
    "Gelu": _gelu,
    "FasterGelu": lambda x: _gated(x, 1.702 * x),
    "Frac": lambda x: x - np.trunc(x),
}
UNARY: dict[str, Callable[[Array], Array]] = {
    **{name: rounded_once(formula) for name, formula in _FORMULAS.items()},
    "Sin": sine,
    "Cos": cosine,
    "Erf": rounded_once(_each(math.erf), estimates.error_function),
    "Erfc": rounded_once(_each(math.erfc), estimates.complementary_error_function),
    "Floor": to_whole_numbers("floor"),
    "Ceil": to_whole_numbers("ceil"),
    "Round": to_whole_numbers("round"),
    "Trunc": to_whole_numbers("to-zero"),
}
for _name, _function in UNARY.items():
    declare_elementwise(_name, _function, 1, dtypes=one_of(*FLOATS))

declare_elementwise("Fmod", np.fmod, 2, dtypes=one_of(*FLOATS))
declare_elementwise("Xor", np.bitwise_xor, 2, dtypes=one_of("int16", "uint16"))
declare_elementwise(
    "Swish",
    rounded_once(lambda x, beta: _gated(x, beta * x)),
    1,
    scalar=True,
    dtypes=one_of(*FLOATS),
)

_POWERS = one_of(*FLOATS, "int32")
declare_elementwise("Power", _power, 2, dtypes=_POWERS)
declare_elementwise("Power with a scalar exponent", _power, 1, scalar=True, dtypes=_POWERS)
declare_elementwise(
    "Power with a scalar base", lambda x, base: _power(base, x), 1, scalar=True, dtypes=_POWERS
)


def _declare_narrowing(name: str, combine: np.ufunc) -> None:
    """float32 becomes float16, and what has 16 bits becomes int8."""

    def rule(chip: Chip, types: OperandTypes) -> None:
        pair = f"{common_dtype(types[1:])} to {types[0][1]}"
        require_listed(chip, ("float32 to float16", "float16 to int8", "int16 to int8"), pair)

    def compute(first: Array, second: Array) -> Any:
        target = "float16" if first.itemsize == 4 else "int8"
        return convert(relu(calculate(combine, first, second)), target)

    declare_elementwise(name, compute, 2, dtypes=rule)


_declare_narrowing("vaddreluconv", np.add)
_declare_narrowing("vsubreluconv", np.subtract)
