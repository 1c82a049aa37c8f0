"""Finds what rounding can do to each element of golden's results, by running golden again.

Rounding acts in two ways. It moves a result a little, in proportion to the terms that the result
is made of. And it can carry a computed value across a step, such as a comparison or `floor`.
A value that needs no rounding, such as an input, never crosses a step.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opbuild.model.tolerance import is_inexact
from opbuild.sim.kernel import Array
from opbuild.sim.machine.conversion import float_limits, numpy_dtype
from opbuild.testing.comparison.floats import TOLERANCES
from opbuild.testing.comparison.traced import Traced, has_floats, traced

# Runs golden on inputs that the given function has prepared. Empty if golden cannot take them.
Rerun = Callable[[Callable[[Any], Any]], dict[str, list[Array]]]

_TRIALS = 16
# Too small to reach a step, and large enough for float64 to show.
_NUDGE = 2.0**-30
# A few roundings in float32. A sum that adds its terms one by one drifts by its root as often.
_DRIFT = 2.0**-22
# Any result below this may have passed through the subnormals of float32.
_NEGLIGIBLE = 2.0**-90

_COMPARISONS = {"greater", "greater_equal", "less", "less_equal", "equal", "not_equal"}
_ROUNDINGS = {"floor", "ceil", "rint", "trunc"}
_DIVISIONS = {"floor_divide", "remainder", "fmod"}
_EXACT = {"absolute", "fabs", "negative", "positive", "sign", "copysign", "conjugate", "heaviside"}
_EXACT |= {"maximum", "minimum", "fmax", "fmin", "clip"} | _COMPARISONS | _ROUNDINGS | _DIVISIONS
# Kernels make any other function from a polynomial, or from terms near 1 as in log(1 + x).
_INSTRUCTIONS = {"add", "subtract", "multiply", "divide", "reciprocal", "square", "matmul"}
_INSTRUCTIONS |= {"sqrt", "cbrt", "hypot", "exp", "exp2", "power", "float_power", "ldexp"}


class Rounding:
    """For one case. `unit` is 1, or the size of the inputs if they were chosen to be smaller."""

    def __init__(self, rerun: Rerun, unit: float) -> None:
        self._rerun = rerun
        self._unit = unit
        self._estimates: dict[str, _Estimate] = {}
        self._leanings: dict[tuple[str, int], dict[str, list[Array]]] = {}

    def estimate(self, dtype: str) -> "_Estimate":
        if dtype not in self._estimates:
            self._estimates[dtype] = _Estimate(self._rerun, dtype, self._unit)
        return self._estimates[dtype]

    def leaning(self, dtype: str, side: int) -> dict[str, list[Array]]:
        if (dtype, side) not in self._leanings:
            self._leanings[dtype, side] = self._rerun(_Leaning(dtype, side).prepared)
        return self._leanings[dtype, side]


@dataclass(frozen=True)
class RoundingOf:
    """The `Reference` for one of golden's results."""

    rounding: Rounding
    name: str
    index: int

    def term_sizes(self, dtype: str) -> Iterator[Array | None]:
        estimate, key = self.rounding.estimate(dtype), (self.name, self.index)
        if not estimate.trials:
            estimate.refine()
        if estimate.is_blind or key not in estimate.sizes:
            yield None
        while key in estimate.sizes:
            yield estimate.sizes[key]
            if estimate.trials == _TRIALS:
                return
            estimate.refine()

    def across_steps(self, dtype: str) -> Iterator[Array]:
        # Integers are computed from floats in float32, and rounding them is itself a step.
        precision = dtype if is_inexact(dtype) else "float32"
        for side in (-1, 1):
            arrays = self.rounding.leaning(precision, side).get(self.name, [])
            for array in map(np.asarray, arrays[self.index : self.index + 1]):
                is_rounded = has_floats(array) and not is_inexact(dtype)
                yield _Leaning(precision, side).before_rounding(array) if is_rounded else array


class _Estimate:
    def __init__(self, rerun: Rerun, dtype: str, unit: float) -> None:
        self._rerun = rerun
        self._dtype = dtype
        self._unit = unit
        self.trials = 0
        self.is_blind = False
        self.sizes: dict[tuple[str, int], Array] = {}

    def refine(self) -> None:
        """Both runs lean the same way at a tie, so a jump there drops out of their difference."""
        noises = [_Noise(self._dtype, self._unit, self.trials, n * _NUDGE) for n in (1, 2)]
        near, far = (self._rerun(noise.prepared) for noise in noises)
        self.trials += 1
        is_traced = any(isinstance(array, Traced) for arrays in near.values() for array in arrays)
        self.is_blind = not (is_traced or noises[0].has_computed)
        for name in near.keys() & far.keys():
            for index, pair in enumerate(zip(near[name], far[name], strict=False)):
                first, second = map(np.asarray, pair)
                known = self.sizes.get((name, index), np.zeros(first.shape))
                if first.shape == second.shape == known.shape and has_floats(first):
                    with np.errstate(all="ignore"):
                        # The largest of many trials is about twice a typical one.
                        size = np.abs(second - first).astype(np.float64) / (2 * _NUDGE)
                    self.sizes[name, index] = np.fmax(known, np.where(size < np.inf, size, 0))


class _Noise:
    """Moves the inputs and each rounded result at random, by up to `amount` times their size."""

    def __init__(self, dtype: str, unit: float, seed: int, amount: float) -> None:
        self._tolerance = TOLERANCES[dtype]
        # Below this, rounding errors no longer shrink.
        self._smallest = max(float(float_limits(numpy_dtype(dtype)).smallest_normal), _NEGLIGIBLE)
        self._unit = unit
        self._random = np.random.default_rng(seed)
        self._amount = amount
        self.has_computed = False
        self._has_function = False

    def prepared(self, values: Array | float) -> Any:
        if isinstance(values, float):
            # An attribute reaches the kernel as float32.
            is_rounded = float(np.float32(values)) != values
            return float(self._moved(np.float64(values), is_rounded * _DRIFT / self._tolerance))
        return traced(self._moved(values), self)

    def apply(self, ufunc: np.ufunc, method: str, operands: Sequence[Any], **options: Any) -> Any:
        name, growth = ufunc.__name__, 1.0
        self.has_computed = True
        if name == "add" and method in ("reduce", "accumulate"):
            terms = _terms_in_sum(operands[0], options.get("axis", 0))
            # Each term is rounded once on each level of a tree of additions.
            operands = [self._moved(operands[0], math.sqrt(math.log2(terms)))]
            growth = max(1.0, math.sqrt(terms) * _DRIFT / self._tolerance)
        result = getattr(ufunc, method)(*operands, **options)
        if name in _EXACT:
            return result
        if self._is_function(name, operands, result):
            return self._moved(result, least=self._unit)
        if name == "multiply" and method in ("reduce", "accumulate"):
            # A long product may pass through the subnormals and grow again.
            return self._moved(result, least=math.sqrt(self._smallest))
        return self._moved(result, growth, self._smallest)

    def _is_function(self, name: str, operands: Sequence[Any], result: Any) -> bool:
        """Whether a kernel may get this from terms near 1. Sigmoid counts, and softmax does not."""
        self._has_function |= name.startswith("exp") or name not in _INSTRUCTIONS
        if name in ("divide", "reciprocal"):
            is_elementwise = isinstance(operands[-1], np.ndarray)
            return self._has_function and is_elementwise and operands[-1].shape == np.shape(result)
        return name not in _INSTRUCTIONS

    def convert(self, values: Array, dtype: np.dtype[Any]) -> Any:
        if dtype.kind in "iubO" or (dtype.kind == "c") != (values.dtype.kind == "c"):
            return values.astype(dtype)
        # A narrower float would lose the noise.
        return self._moved(values)

    def _moved(self, values: Any, growth: float = 1, least: float = 0) -> Any:
        if np.asarray(values).dtype.kind == "O":
            # What np.vectorize gives.
            values = np.array(np.asarray(values).tolist())
        if not has_floats(values):
            return values
        noise = self._random.uniform(-1, 1, np.shape(values))
        size = np.maximum(np.abs(values), least) if least else np.abs(values)
        # An infinity stays, and so does a zero that took no rounding.
        is_moved = (size < np.inf) & ((values != 0) | (least > self._smallest))
        return values + np.where(is_moved, size, 0) * noise * (growth * self._amount)


def _terms_in_sum(values: Any, axis: int | tuple[int, ...] | None) -> int:
    shape = np.shape(values)
    dims = shape if axis is None or not shape else np.take(shape, np.atleast_1d(axis).astype(int))
    return max(int(np.prod(dims)), 1)


class _Leaning:
    """Moves what `dtype` cannot hold exactly to one side, just before a step acts on it."""

    def __init__(self, dtype: str, side: int) -> None:
        self._dtype = numpy_dtype(dtype)
        self._reach = side * TOLERANCES[dtype] / 2

    def prepared(self, values: Array | float) -> Any:
        return traced(values, self)

    def apply(self, ufunc: np.ufunc, method: str, operands: Sequence[Any], **options: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else None
        if name in _ROUNDINGS:
            operands = [self.before_rounding(operands[0])]
        elif name in _COMPARISONS:
            operands = [
                self._compared(each, side) for each, side in zip(operands, (1, -1), strict=False)
            ]
        elif name in _DIVISIONS:
            dividend, divisor = operands
            is_rounded = self._is_rounded(np.divide(dividend, divisor))
            operands = [dividend * (1 + self._reach * is_rounded), divisor]
        return getattr(ufunc, method)(*operands, **options)

    def convert(self, values: Array, dtype: np.dtype[Any]) -> Array:
        if dtype.kind in "iu":
            return self.before_rounding(values).astype(dtype)
        is_narrower = dtype.kind != "b" and dtype.itemsize < self._dtype.itemsize
        return (self._compared(values, 1) if is_narrower else values).astype(dtype)

    def before_rounding(self, values: Array) -> Array:
        return self._leaned(values, self._reach * np.maximum(np.abs(values), 1))

    def _compared(self, operand: Any, side: int) -> Array:
        if isinstance(operand, float):
            # A kernel holds a constant or an attribute as the nearest value.
            return np.asarray(self._dtype.type(operand), np.float64)
        return self._leaned(operand, side * self._reach * np.abs(operand))

    def _leaned(self, values: Array, distance: Array) -> Array:
        if not has_floats(values):
            return values
        return np.where(self._is_rounded(values), values + distance, values)

    def _is_rounded(self, values: Array) -> Array:
        return np.asarray(values.astype(self._dtype).astype(values.dtype) != values)
