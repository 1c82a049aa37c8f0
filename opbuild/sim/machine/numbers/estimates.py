"""Quick float64 estimates of functions that are slow in NumPy, or that it lacks.

An estimate gives two bounds of the true value. Where both round to the same float32, that is the
result. The few other elements go to the function itself, so no result depends on the estimate.
"""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from opbuild.sim.machine.numbers.arrays import Array

# Takes float32 values, and gives both bounds as float32.
Estimate = Callable[[Array], tuple[Array, Array]]

# Each is many times the largest error of its formula.
_TRIGONOMETRIC_ERROR = 2.0**-44
_INTEGRAL_ERROR = 2.0**-34

_NODES_PER_UNIT = 512
# Beyond this, erf and erfc are constant in float32.
_LAST_NODE = 11


def _around(values: Array, relative_error: float) -> tuple[Array, Array]:
    values *= 1 - relative_error
    inner = values.astype(np.float32)
    values *= 1 + 2 * relative_error
    return inner, values.astype(np.float32)


def _half_angle_tangent(angles: Array) -> Array:
    """NumPy has vector instructions for the float64 tangent, but not for the sine or cosine."""
    halves = angles.astype(np.float64)
    halves *= 0.5
    return np.tan(halves, out=halves)


def sine(angles: Array) -> tuple[Array, Array]:
    tangents = _half_angle_tangent(angles)
    divisors = np.square(tangents)
    divisors += 1
    tangents += tangents
    tangents /= divisors
    return _around(tangents, _TRIGONOMETRIC_ERROR)


def cosine(angles: Array) -> tuple[Array, Array]:
    """This is 2 / (1 + t * t) - 1, so its error does not shrink with the result."""
    values = _half_angle_tangent(angles)
    np.square(values, out=values)
    values += 1
    np.divide(2, values, out=values)
    values -= 1 + _TRIGONOMETRIC_ERROR
    lower = values.astype(np.float32)
    values += 2 * _TRIGONOMETRIC_ERROR
    return lower, values.astype(np.float32)


@cache
def _at_nodes(function: Callable[[float], float]) -> Array:
    last = _LAST_NODE * _NODES_PER_UNIT
    nodes = np.arange(-last, last + 1) / _NODES_PER_UNIT
    # Adding to -0.0 keeps the sign of either zero.
    nodes[last] = -0.0
    return np.array([function(node) for node in nodes.tolist()])


def _from_nearest_node(
    function: Callable[[float], float], slope_at_zero: float, values: Array
) -> tuple[Array, Array]:
    """Integrates exp(-x * x) from a node, by the midpoint rule and its first correction."""
    values = values.clip(-_LAST_NODE, _LAST_NODE)
    numbers = np.rint(values * _NODES_PER_UNIT).astype(np.int32)
    # This difference is exact in float32.
    steps = (values - numbers.astype(np.float32) / _NODES_PER_UNIT).astype(np.float64)
    exponents = -np.square(values - 0.5 * steps)
    corrections = np.square(steps) * (exponents + 0.5)
    steps *= slope_at_zero - corrections * (slope_at_zero / 6)
    steps *= np.exp(exponents, out=exponents)
    steps += _at_nodes(function).take(numbers + _LAST_NODE * _NODES_PER_UNIT, mode="clip")
    return _around(steps, _INTEGRAL_ERROR)


def error_function(values: Array) -> tuple[Array, Array]:
    return _from_nearest_node(math.erf, 2 / math.sqrt(math.pi), values)


def complementary_error_function(values: Array) -> tuple[Array, Array]:
    return _from_nearest_node(math.erfc, -2 / math.sqrt(math.pi), values)
