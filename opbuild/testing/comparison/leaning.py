"""Runs golden so that each rounded value falls to one side of the step that acts on it."""

from collections import deque
from collections.abc import Sequence
from typing import Any

import numpy as np

from opbuild.sim.kernel import Array
from opbuild.sim.machine.numbers.conversion import numpy_dtype
from opbuild.testing.comparison.floats import TOLERANCES
from opbuild.testing.comparison.traced import Arithmetic, has_floats

COMPARISONS = {"greater", "greater_equal", "less", "less_equal", "equal", "not_equal"}
_ROUNDINGS = {"floor", "ceil", "rint", "trunc"}
_DIVISIONS = {"floor_divide", "remainder", "fmod"}
STEPS = COMPARISONS | _ROUNDINGS | _DIVISIONS

_ARITHMETIC = {"add", "subtract", "multiply", "divide", "clip"}
# A step usually follows closely on the arithmetic that it acts on.
_REMEMBERED_RESULTS = 4


class Leaning(Arithmetic):
    """Moves what `dtype` cannot hold exactly to one side, just before a step acts on it."""

    def __init__(self, dtype: str, side: int) -> None:
        self._dtype = numpy_dtype(dtype)
        self._reach = side * TOLERANCES[dtype] / 2
        # Each with the size of what was rounded on the way to it, which its value does not show.
        self._results: deque[tuple[Array, Array]] = deque(maxlen=_REMEMBERED_RESULTS)

    def apply(self, ufunc: np.ufunc, method: str, operands: Sequence[Any], **options: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else None
        if name in _ROUNDINGS:
            operands = [self.before_rounding(operands[0])]
        elif name in COMPARISONS:
            operands = self._before_comparing(*operands)
        elif name == "sign":
            operands = self._before_comparing(operands[0], 0)[:1]
        elif name in _DIVISIONS:
            dividend, divisor = operands
            is_rounded = self._is_rounded(np.divide(dividend, divisor))
            operands = [dividend * (1 + self._reach * is_rounded), divisor]
        elif name in _ARITHMETIC and "out" not in options:
            result = ufunc(*operands, **options)
            self._results.appendleft((result, self._inherited_size(name, operands, result)))
            return result
        return getattr(ufunc, method)(*operands, **options)

    def convert(self, values: Array, dtype: np.dtype[Any]) -> Array:
        if dtype.kind in "iu":
            return self.before_rounding(values).astype(dtype)
        is_narrower = dtype.kind != "b" and dtype.itemsize < self._dtype.itemsize
        return (self._leaned(values, 1) if is_narrower else values).astype(dtype)

    def before_rounding(self, values: Array) -> Array:
        if not has_floats(values):
            return values
        size = self._rounded_size(values)
        return np.where(size > 0, values + self._reach * np.maximum(size, 1), values)

    def _inherited_size(self, name: str, operands: Sequence[Any], result: Array) -> Array:
        if name == "clip":
            return np.where(result == operands[0], self._rounded_size(operands[0]), 0)
        size = np.maximum(*(self._rounded_size(np.asarray(each)) for each in operands))
        if name in ("add", "subtract"):
            return np.asarray(size)
        is_rounded = size > 0
        if name == "divide" and np.ndim(operands[1]) and result.dtype.kind == "f":
            # A kernel may multiply by the reciprocal, unless it must get a whole quotient right.
            has_rounded_factor = self._is_rounded(1 / np.asarray(operands[1]))
            is_rounded = is_rounded | (has_rounded_factor & (result % 1 != 0))
        return np.where(is_rounded, np.abs(result), 0)

    def _before_comparing(self, left: Any, right: Any) -> list[Array]:
        """Equal values of two tensors round alike, so such a tie stays a tie."""
        is_tie = np.equal(left, right) & (type(left) is type(right) is np.ndarray)
        return [
            np.where(is_tie, 0, self._leaned(operand, side))
            for operand, side in ((left, 1), (right, -1))
        ]

    def _leaned(self, operand: Any, side: int) -> Any:
        if isinstance(operand, float):
            # A kernel holds a constant or an attribute as the nearest value.
            return np.asarray(self._dtype.type(operand), np.float64)
        if not has_floats(operand):
            return operand
        return operand + side * self._reach * self._rounded_size(operand)

    def _rounded_size(self, values: Any) -> Array:
        """Zero where no rounding was needed."""
        if not has_floats(values):
            return np.zeros(())
        size = np.where(self._is_rounded(values), np.abs(values), 0)
        for result, inherited in self._results:
            is_same = values.shape == result.shape and values.strides == result.strides
            if is_same and values.base is result:
                size = np.maximum(size, inherited)
        return np.where(size < np.inf, size, 0)

    def _is_rounded(self, values: Array) -> Array:
        return np.asarray(values.astype(self._dtype).astype(values.dtype) != values)
