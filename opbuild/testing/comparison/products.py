"""What zeros and the ends of a dtype do to a product."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opbuild.sim.kernel import Array
from opbuild.testing.comparison.traced import has_floats


def zero_factors(ufunc: np.ufunc, method: str, operands: Sequence[Any]) -> Any:
    """Marks where a product or a quotient is zero for any ordinary value of the other operand."""
    if method == "__call__" and ufunc is np.multiply:
        return np.equal(operands[0], 0) | np.equal(operands[1], 0)
    if method == "__call__" and ufunc is np.divide:
        return np.equal(operands[0], 0) & np.not_equal(operands[1], 0)
    return False


def is_running_product(ufunc: np.ufunc, method: str, operands: Sequence[Any]) -> bool:
    return method == "at" and ufunc in (np.multiply, np.divide) and has_floats(operands[0])


class RunningProduct:
    """The steps of `np.multiply.at` or `np.divide.at`. A kernel stores the result of each one."""

    def __init__(self, ufunc: np.ufunc, target: Array, indices: Any, factors: Any) -> None:
        positions = np.arange(target.size).reshape(target.shape)[indices]
        self._shape = target.shape
        self._touched, counts = np.unique(positions, return_counts=True)
        self._starts = np.cumsum(counts) - counts
        self._ends = self._starts + counts - 1
        # In logarithms, because a long product leaves float64 too.
        steps = np.log(np.abs(np.broadcast_to(factors, np.shape(positions))).astype(np.float64))
        steps = np.where(np.isfinite(steps), steps if ufunc is np.multiply else -steps, 0)
        self._levels = np.cumsum(steps.reshape(-1)[np.argsort(positions, None, "stable")])

    def carried_error(self) -> Array:
        """What an error of 1 at each step adds up to at the end. 0 for an element without steps."""
        weights = np.logaddexp.reduceat(-self._levels, self._starts)
        return self._ratios(self._levels[self._ends] + weights)

    def fall(self) -> Array:
        """How many times each element ends smaller than after its highest step."""
        highest = np.maximum.reduceat(self._levels, self._starts)
        return self._ratios(highest - self._levels[self._ends])

    def _ratios(self, logarithms: Array) -> Array:
        ratios = np.zeros(self._shape)
        ratios.flat[self._touched] = np.exp(logarithms)
        return np.where(ratios < np.inf, ratios, 0)
