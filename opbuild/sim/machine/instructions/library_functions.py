"""Functions that the Ascend C library builds from many vector instructions. Here each is one.

The library approximates them with polynomials. These results are exact, and rounded once.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.instructions.arithmetic import declare_elementwise, one_of
from opbuild.sim.machine.numbers.conversion import Array, convert, round_to_integral
from opbuild.sim.machine.numbers.functions import relu, rounded_once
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


def _gelu(values: Array) -> Array:
    return values * _sigmoid(math.sqrt(8 / math.pi) * (values + 0.044715 * values**3))


def _log_gamma(value: float) -> float:
    return math.inf if value <= 0 and float(value).is_integer() else math.lgamma(value)


def _power(base: Array, exponent: Array) -> Array:
    if base.dtype.kind != "i":
        return rounded_once(np.power)(base, exponent)
    return convert(np.power(base.astype(np.float64), exponent), base.dtype, "to-zero")


UNARY: dict[str, Callable[[Array], Array]] = {
    "Sin": np.sin,
    "Cos": np.cos,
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
    "Erf": _each(math.erf),
    "Erfc": _each(math.erfc),
    "Lgamma": _each(_log_gamma),
    "Sigmoid": _sigmoid,
    "Silu": lambda x: x * _sigmoid(x),
    "Gelu": _gelu,
    "FasterGelu": lambda x: x * _sigmoid(1.702 * x),
    "Frac": lambda x: x - np.trunc(x),
    "Floor": partial(round_to_integral, rounding="floor"),
    "Ceil": partial(round_to_integral, rounding="ceil"),
    "Round": partial(round_to_integral, rounding="round"),
    "Trunc": partial(round_to_integral, rounding="to-zero"),
}
for _name, _function in UNARY.items():
    declare_elementwise(_name, rounded_once(_function), 1, dtypes=one_of(*FLOATS))

declare_elementwise("Fmod", np.fmod, 2, dtypes=one_of(*FLOATS))
declare_elementwise("Xor", np.bitwise_xor, 2, dtypes=one_of("int16", "uint16"))
declare_elementwise(
    "Swish",
    rounded_once(lambda x, beta: x * _sigmoid(beta * x)),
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
        return convert(relu(combine(first, second)), target)

    declare_elementwise(name, compute, 2, dtypes=rule)


_declare_narrowing("vaddreluconv", np.add)
_declare_narrowing("vsubreluconv", np.subtract)
