"""Arithmetic that NumPy has no ufunc for, shared by the vector unit and the DSL."""

from collections.abc import Callable

import numpy as np

from opbuild.sim.machine.numbers.conversion import Array


def rounded_once(function: Callable[..., Array]) -> Callable[..., Array]:
    """Computes a formula of several steps in a wider float, and gives the first operand's dtype."""

    def compute(*operands: Array) -> Array:
        dtype = operands[0].dtype
        wide = np.float64 if dtype.itemsize > 2 else np.float32
        return np.asarray(function(*(operand.astype(wide) for operand in operands))).astype(dtype)

    return compute


def relu(values: Array) -> Array:
    return np.asarray(np.maximum(values, values.dtype.type(0)))


rsqrt = rounded_once(lambda values: 1 / np.sqrt(values))
