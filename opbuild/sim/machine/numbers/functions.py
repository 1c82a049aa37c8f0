"""Arithmetic that NumPy has no ufunc for, shared by the vector unit and the DSL."""

from collections.abc import Callable
from functools import cache

import numpy as np

from opbuild.sim.machine.numbers import estimates
from opbuild.sim.machine.numbers.arrays import (
    LONG_ELEMENTS,
    Array,
    TakesOut,
    copied_to,
    in_pieces,
    zero,
)
from opbuild.sim.machine.numbers.conversion import Rounding, round_to_integral
from opbuild.sim.machine.numbers.extremes import maximum
from opbuild.sim.machine.numbers.halves import HALF, looked_up, narrowed, widened


def rounded_once(
    function: Callable[..., Array], estimate: estimates.Estimate | None = None
) -> TakesOut:
    """Computes an elementwise formula in a wider float, and gives the first operand's dtype."""

    def plainly(*operands: Array, out: Array | None = None) -> Array:
        dtype = operands[0].dtype
        wide = np.float64 if dtype.itemsize > 2 else np.float32
        result = function(*[operand.astype(wide) for operand in operands])
        return np.asarray(result).astype(dtype) if out is None else copied_to(result, out)

    def of_halves(*operands: Array, out: Array | None) -> Array:
        return copied_to(narrowed(function(*map(widened, operands))), out)

    def estimated(values: Array, out: Array | None) -> Array:
        assert estimate is not None
        result, other_bound = estimate(values)
        doubtful = np.flatnonzero(result != other_bound)
        if doubtful.size:
            result.put(doubtful, plainly(values.flat[doubtful]))
        return copied_to(result, out)

    def compute(*operands: Array, out: Array | None = None) -> Array:
        first = operands[0]
        if first.size < LONG_ELEMENTS:
            return plainly(*operands, out=out)
        if first.dtype == HALF and len(operands) == 1:
            return looked_up(plainly, first, out)
        if all(operand.dtype == HALF for operand in operands):
            return in_pieces(of_halves, *operands, out=out)
        can_estimate = estimate is not None and first.dtype == np.float32
        return in_pieces(estimated if can_estimate else plainly, *operands, out=out)

    return TakesOut(compute)


@cache
def to_whole_numbers(rounding: Rounding) -> TakesOut:
    """Every step is exact, so float32 needs no wider float."""

    def in_own_dtype(values: Array) -> Array:
        return round_to_integral(values, rounding).astype(values.dtype)

    def compute(values: Array, out: Array | None = None) -> Array:
        if values.size >= LONG_ELEMENTS and values.dtype == HALF:
            return looked_up(in_own_dtype, values, out)
        if out is None:
            return in_own_dtype(values)
        return round_to_integral(values, rounding, out)

    return TakesOut(compute)


@TakesOut
def relu(values: Array, out: Array | None = None) -> Array:
    return maximum(values, zero(values.dtype), out)


rsqrt = rounded_once(lambda values: 1 / np.sqrt(values))
sine = rounded_once(np.sin, estimates.sine)
cosine = rounded_once(np.cos, estimates.cosine)
