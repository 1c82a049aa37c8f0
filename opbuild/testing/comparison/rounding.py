"""Finds what rounding can do to each element of golden's results, by running golden again.

Rounding acts in two ways. It moves a result a little, in proportion to the terms that the result
is made of. And it can carry a computed value across a step, such as a comparison or `floor`.
A value that needs no rounding, such as an input, never crosses a step.
"""

import math
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from opbuild.model.tolerance import is_inexact
from opbuild.sim.kernel import Array
from opbuild.sim.machine.numbers.conversion import float_limits, numpy_dtype
from opbuild.testing.comparison.floats import NEGLIGIBLE, TOLERANCES
from opbuild.testing.comparison.leaning import STEPS, Leaning
from opbuild.testing.comparison.products import RunningProduct, is_running_product, zero_factors
from opbuild.testing.comparison.traced import Arithmetic, Prepare, Traced, has_floats, traced
from opbuild.testing.comparison.values import as_floats, by_chunks

# Runs golden on inputs that the given function has prepared. Empty if golden cannot take them.
Rerun = Callable[[Prepare], dict[str, list[Array]]]

_TRIALS = 16
# Too small to reach a step, and large enough for float64 to show.
_NUDGE = 2.0**-30
# Terms this many times an element's size are rare in a golden that is not random.
_SUSPECT = 2.0**20
# A few roundings in float32. A sum that adds its terms one by one drifts by its root as often.
_DRIFT = 2.0**-22

_EXACT = {"absolute", "fabs", "negative", "positive", "sign", "copysign", "conjugate", "heaviside"}
_EXACT |= {"maximum", "minimum", "fmax", "fmin", "clip"} | STEPS
# Kernels make any other function from a polynomial, or from terms near 1 as in log(1 + x).
_INSTRUCTIONS = {"add", "subtract", "multiply", "divide", "reciprocal", "square", "matmul"}
_INSTRUCTIONS |= {"sqrt", "cbrt", "hypot", "exp", "exp2", "power", "float_power", "ldexp"}


class Rounding:
    """For one case. `unit` is 1, or the size of the inputs if they were chosen to be smaller.

    `inner_dtype` is the float type from which a kernel may compute integers, if there is one.
    """

    def __init__(self, rerun: Rerun, unit: float, inner_dtype: str | None = "float32") -> None:
        self._rerun = rerun
        self._unit = unit
        self.inner_dtype = inner_dtype
        self._estimates: dict[tuple[str, float], _Estimate] = {}
        self._leanings: dict[tuple[str, int], dict[str, list[Array]]] = {}

    def estimate(self, dtype: str, nudge: float) -> "_Estimate":
        if (dtype, nudge) not in self._estimates:
            self._estimates[dtype, nudge] = _Estimate(self._rerun, dtype, self._unit, nudge)
        return self._estimates[dtype, nudge]

    def leaning(self, dtype: str, side: int) -> dict[str, list[Array]]:
        if (dtype, side) not in self._leanings:
            self._leanings[dtype, side] = self._rerun(Leaning(dtype, side).prepared)
        return self._leanings[dtype, side]


@dataclass(frozen=True)
class RoundingOf:
    """The `Reference` for one of golden's results."""

    rounding: Rounding
    name: str
    index: int

    def term_sizes(self, dtype: str) -> Iterator[Array]:
        estimate, key = self._estimate(dtype), (self.name, self.index)
        while key in estimate.sizes:
            yield estimate.sizes[key]
            if estimate.trials == _TRIALS:
                return
            estimate.refine()

    def misses_steps(self, dtype: str) -> bool:
        estimate = self._estimate(dtype)
        return estimate.is_blind or (self.name, self.index) not in estimate.sizes

    def across_steps(self, dtype: str) -> Iterator[Array]:
        precision = dtype if is_inexact(dtype) else self.rounding.inner_dtype
        if precision is None:
            return
        for side in (-1, 1):
            arrays = self.rounding.leaning(precision, side).get(self.name, [])
            for array in map(np.asarray, arrays[self.index : self.index + 1]):
                # Rounding a float to an integer is itself a step.
                is_rounded = has_floats(array) and not is_inexact(dtype)
                yield Leaning(precision, side).before_rounding(array) if is_rounded else array

    def _estimate(self, dtype: str) -> "_Estimate":
        finest = self.rounding.estimate(dtype, _NUDGE)
        return self.rounding.estimate(dtype, finest.nudges.get((self.name, self.index), _NUDGE))


class _Estimate:
    def __init__(self, rerun: Rerun, dtype: str, unit: float, nudge: float) -> None:
        self._rerun = rerun
        self._dtype = dtype
        self._unit = unit
        self._nudge = nudge
        self.trials = 0
        self.is_blind = False
        self.sizes: dict[tuple[str, int], Array] = {}
        # For each result that golden keeps in a narrow float: the least noise that it shows.
        self.nudges: dict[tuple[str, int], float] = {}
        self._is_suspect = False
        self.refine()
        if self._is_suspect and not self._repeats_itself():
            self.sizes.clear()

    def refine(self) -> None:
        """Both runs lean the same way at a tie, so a jump there drops out of their difference."""
        noises = [_Noise(self._dtype, self._unit, self.trials, n * self._nudge) for n in (1, 2)]
        near, far = (self._rerun(noise.prepared) for noise in noises)
        self.trials += 1
        results = [array for arrays in near.values() for array in arrays]
        # What differs between the runs was computed from the inputs.
        has_gaps = noises[0].untraced_checksum != noises[1].untraced_checksum
        self.is_blind = has_gaps or not any(map(noises[0].has_computed, results))
        for name in near.keys() & far.keys():
            for index, pair in enumerate(zip(near[name], far[name], strict=False)):
                self._measure((name, index), *map(np.asarray, pair))

    def _measure(self, key: tuple[str, int], first: Array, second: Array) -> None:
        known = self.sizes.get(key, np.zeros(first.shape))
        if first.shape != second.shape or first.shape != known.shape:
            return
        if first.dtype.name not in TOLERANCES:
            return
        self.nudges[key] = max(_NUDGE, 2 * float(float_limits(first.dtype).eps))
        self.sizes[key] = by_chunks(self._grown, known, first, second)

    def _grown(self, known: Array, first: Array, second: Array) -> Array:
        with np.errstate(all="ignore"):
            # The largest of many trials is about twice a typical one.
            size = np.abs(as_floats(second) - as_floats(first)) / (2 * self._nudge)
        self._is_suspect |= bool((size > _SUSPECT * np.abs(as_floats(first))).any())
        return np.asarray(np.fmax(known, np.where(size < np.inf, size, 0)))

    def _repeats_itself(self) -> bool:
        """What a golden draws at random, or leaves uninitialized, is no effect of rounding."""
        first, second = (self._rerun(lambda value: value) for _ in range(2))
        return all(
            one.shape == other.shape
            and np.allclose(as_floats(one), as_floats(other), equal_nan=True)
            for name, arrays in first.items()
            for one, other in zip(arrays, second.get(name, []), strict=False)
        )


class _Noise(Arithmetic):
    """Moves the inputs and each rounded result at random, by up to `amount` times their size."""

    def __init__(self, dtype: str, unit: float, seed: int, amount: float) -> None:
        self._tolerance = TOLERANCES[dtype]
        # Below this, rounding errors no longer shrink.
        normal = float(float_limits(numpy_dtype(dtype)).smallest_normal)
        self._smallest = max(normal, NEGLIGIBLE * unit)
        self._unit = unit
        self._random = np.random.default_rng(seed)
        self._amount = amount
        self._last_result: Any = None
        self.untraced_checksum = 0
        self._attributes: set[float] = set()
        # How much of `1 + exp(x)` has been computed since the last sum over an axis.
        self._has_function = self._has_sum_with_function = False

    def prepared(self, values: Array | float) -> Any:
        if isinstance(values, float):
            # An attribute reaches the kernel as float32.
            is_rounded = float(np.float32(values)) != values
            moved = float(self._moved(np.float64(values), is_rounded * _DRIFT / self._tolerance))
            self._attributes.add(moved)
            return moved
        return traced(self._moved(values), self)

    def note_untraced(self, values: Array | float) -> None:
        if not (isinstance(values, float) and values in self._attributes):
            content = np.asarray(values).tobytes()
            self.untraced_checksum = zlib.crc32(content, self.untraced_checksum)

    def apply(self, ufunc: np.ufunc, method: str, operands: Sequence[Any], **options: Any) -> Any:
        if np.dtype(options.get("dtype") or int).name in TOLERANCES:
            # A narrower float would lose the noise.
            del options["dtype"]
        result = self._computed(ufunc, method, operands, options)
        if has_floats(result):
            self._last_result = result
        return result

    def has_computed(self, result: Array) -> bool:
        """Whether its last steps were seen, also if golden collects them in an array of its own."""
        if isinstance(result, Traced):
            return True
        last = self._last_result
        if last is None or not last.size or not has_floats(result):
            return False
        # The smallest, since an activation may pass large values on as they are.
        sample = last.flat[np.argmin(np.where(last != 0, np.abs(last), np.inf))]
        with np.errstate(all="ignore"):
            return bool((result == sample.astype(result.dtype)).any())

    def _computed(
        self, ufunc: np.ufunc, method: str, operands: Sequence[Any], options: dict[str, Any]
    ) -> Any:
        name, growth = ufunc.__name__, 1.0
        if name == "add" and method in ("reduce", "accumulate"):
            terms = _terms_in_sum(operands[0], options.get("axis", 0))
            # Each term is rounded once on each level of a tree of additions.
            operands = [self._moved(operands[0], math.sqrt(math.log2(terms)))]
            growth = max(1.0, math.sqrt(terms) * _DRIFT / self._tolerance)
        is_zero = zero_factors(ufunc, method, operands)
        result = getattr(ufunc, method)(*operands, **options)
        if name in _EXACT:
            return result
        if is_running_product(ufunc, method, operands):
            # Among the subnormals each step can round the same way, and the product then stalls.
            lost = self._smallest * RunningProduct(ufunc, *operands).carried_error()
            operands[0][...] += lost * self._random.choice([-0.5, 0.5], lost.shape) * self._amount
        if np.any(is_zero):
            # A kernel may skip a product of zero and NaN, and what it gives then has terms too.
            result = np.where(is_zero & np.isnan(result), 0, result)
        if self._is_function(name, method, operands, result):
            return self._moved(result, least=self._unit)
        if name == "multiply" and method in ("reduce", "accumulate"):
            # A long product may pass through the subnormals and grow again.
            return self._moved(result, least=math.sqrt(self._smallest))
        return self._moved(result, growth, self._smallest)

    def _is_function(self, name: str, method: str, operands: Sequence[Any], result: Any) -> bool:
        """Whether a kernel may get this from terms near 1. Sigmoid counts, and softmax does not."""
        self._has_function |= name.startswith("exp") or name not in _INSTRUCTIONS
        if name == "add":
            self._has_function &= method == "__call__"
            self._has_sum_with_function = self._has_function
        if name in ("divide", "reciprocal"):
            divisor = operands[-1]
            is_elementwise = isinstance(divisor, np.ndarray) and divisor.shape == np.shape(result)
            return self._has_sum_with_function and is_elementwise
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
        return by_chunks(lambda chunk: self._with_noise(chunk, growth, least), values)

    def _with_noise(self, values: Array, growth: float, least: float) -> Any:
        noise = self._random.uniform(-1, 1, np.shape(values))
        size = np.maximum(np.abs(values), least) if least else np.abs(values)
        # An infinity stays, and so does a zero that took no rounding.
        is_moved = (size < np.inf) & ((values != 0) | (least > self._smallest))
        return values + np.where(is_moved, size, 0) * noise * (growth * self._amount)


def _terms_in_sum(values: Any, axis: int | tuple[int, ...] | None) -> int:
    shape = np.shape(values)
    dims = shape if axis is None or not shape else np.take(shape, np.atleast_1d(axis).astype(int))
    return max(int(np.prod(dims)), 1)
