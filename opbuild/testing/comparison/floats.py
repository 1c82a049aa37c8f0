"""Decides which floats are too far from the expected ones."""

from collections.abc import Iterator
from itertools import chain
from typing import Protocol

import numpy as np

from opbuild.model.tolerance import Tolerance
from opbuild.sim.kernel import Array
from opbuild.sim.machine.numbers.conversion import float_limits
from opbuild.testing.comparison.acceptance import beyond_standard, well_within_standard
from opbuild.testing.comparison.values import as_floats, chunks, distances, rounded, span

# A float may be off by tolerance * (its own size + the size of the terms that it is made of).
# That for bfloat16 is few of its steps, because kernels compute it in float32.
TOLERANCES = {
    "float16": 2.0**-8,
    "bfloat16": 2.0**-7,
    "float32": 2.0**-16,
    "float64": 2.0**-40,
    "complex64": 2.0**-16,
    "complex128": 2.0**-40,
}

# Where nothing shows the terms, no element is allowed more for them, however large the others are.
_MOST_FOR_UNSEEN_TERMS = 2.0**-10

# Any result below this may have passed through the ends of float32, as in x / exp(100).
NEGLIGIBLE = 2.0**-64

# A low estimate of the terms leaves few elements unexplained, and each trial explains most of them.
_TRIALS_BEFORE_GIVING_UP = 3
_TOO_MANY_FOR_CHANCE = 32


class Reference(Protocol):
    """What rounding can do to one expected tensor."""

    def term_sizes(self, dtype: str) -> Iterator[Array]:
        """Estimates that only grow."""

    def misses_steps(self, dtype: str) -> bool:
        """Whether those leave out some of the reference's inner steps."""

    def across_steps(self, dtype: str) -> Iterator[Array]:
        """The other results that rounding before a comparison or a `floor` can give."""


def doubtful_positions(
    actual: Array, expected: Array, dtype: str, precision: str, stated: Tolerance | None
) -> Array:
    """Leaves out the elements that are right by any measure, which most often are nearly all.

    It goes chunk by chunk, since `FloatErrors` takes ten times the memory of a float32.
    """
    rtol, _, _ = _amounts(TOLERANCES[precision], stated)
    largest = float(float_limits(actual.dtype).max)
    actual, expected = actual.reshape(-1), expected.reshape(-1)
    positions = [np.zeros(0, np.intp)]
    for chunk in chunks(len(actual)):
        got, wanted = actual[chunk], expected[chunk]
        at = np.flatnonzero(got != rounded(wanted, dtype))
        errors, sizes = distances(got[at], wanted[at]), np.abs(as_floats(wanted[at]))
        is_close = (errors <= rtol * sizes) & (sizes <= largest)
        is_close &= well_within_standard(errors, sizes, precision)
        positions.append(chunk.start + at[~is_close])
    return np.concatenate(positions)


class FloatErrors:
    """Judges the elements `at` the `doubtful_positions`."""

    def __init__(
        self,
        actual: Array,
        expected: Array,
        at: Array,
        precision: str,
        stated: Tolerance | None,
        reference: Reference | None,
    ) -> None:
        self._expected = expected
        self._precision = precision
        self._reference = reference
        self._rtol, self._atol, self._per_term = _amounts(TOLERANCES[precision], stated)
        limits = float_limits(actual.dtype)
        self._largest, self._step = float(limits.max), float(limits.smallest_subnormal)

        got, wanted = as_floats(actual.reshape(-1)[at]), as_floats(expected.reshape(-1)[at])
        self._at, self._got, self._wanted = at, got, wanted
        self._errors, self._sizes = np.abs(got - wanted), np.abs(wanted)
        odd = np.flatnonzero(~(self._errors < np.inf) | (self._sizes > self._largest))
        self._errors[odd] = np.where(self._agree_at_limits(got[odd], wanted[odd]), 0, np.inf)
        self._sizes[odd] = 0
        self._terms = np.zeros(len(at))
        self._unseen_terms = 0.0
        self._estimates = self._refinements()

    def wrong(self) -> Array:
        left = self._too_far(np.flatnonzero(self._errors > self._rtol * self._sizes))
        trials = 0
        while self._per_term and (self._errors[left] < np.inf).any():
            if not next(self._estimates, False):
                break
            before, left, trials = len(left), self._too_far(left), trials + 1
            is_stuck = len(left) > max(before // 2, _TOO_MANY_FOR_CHANCE)
            if is_stuck and trials >= _TRIALS_BEFORE_GIVING_UP:
                break
        if len(left):
            self._measure_across_steps(left)
        return np.asarray(self._at[self._too_far(left)])

    def refused_by_standard(self) -> tuple[Array, int]:
        """Also how many elements miss the standard, if that is only because terms cancel."""
        measures = (self._errors, self._sizes, self._precision, self._expected.size)
        missed = beyond_standard(*measures)
        if not missed.any():
            return self._at[:0], 0
        self._measure_across_steps(np.flatnonzero(missed))
        missed = beyond_standard(*measures)
        while (refused := beyond_standard(*measures, self._terms)).any():
            if not next(self._estimates, False):
                return self._at[refused], 0
        # Nothing can be done about what float32 would leave too.
        missed &= self._errors > TOLERANCES["float32"] * (self._sizes + self._terms)
        return self._at[:0], int(np.count_nonzero(missed))

    def _agree_at_limits(self, got: Array, wanted: Array) -> Array:
        """The largest finite value stands for infinity, since most chips saturate on overflow."""
        agree = (np.isnan(got) & np.isnan(wanted)) | (got == wanted)
        if np.iscomplexobj(got):
            return np.asarray(agree)
        limit = self._largest
        distance = np.abs(np.clip(got, -limit, limit) - np.clip(wanted, -limit, limit))
        return np.asarray(agree | (distance <= np.where(np.isinf(wanted), 0, self._rtol * limit)))

    def _too_far(self, among: Array) -> Array:
        errors, got, wanted = self._errors[among], self._got[among], self._wanted[among]
        terms = np.maximum(self._terms[among], self._unseen_terms)
        terms = np.maximum(terms, NEGLIGIBLE * (abs(wanted) <= self._step))
        allowed = self._rtol * self._sizes[among] + self._atol + self._per_term * terms
        # Subnormals lie further apart than the tolerance, and either neighbour is a fair rounding.
        is_neighbour = (errors <= self._step * (self._rtol > 0)) & (got != 0) & (wanted != 0)
        return np.asarray(among[(errors > allowed) & ~is_neighbour])

    def _refinements(self) -> Iterator[bool]:
        if self._reference is None:
            most = max(1.0, _MOST_FOR_UNSEEN_TERMS / self._per_term) if self._per_term else 1
            self._unseen_terms = _typical_size(self._expected, most)
            yield True
            return
        shape, reference = self._expected.shape, self._reference
        estimates = (each for each in reference.term_sizes(self._precision) if each.shape == shape)
        first = next(estimates, np.zeros(shape))
        if reference.misses_steps(self._precision):
            # A constant, such as a mask value, says nothing of the elements that are computed.
            computed = self._expected[first > 0] if first.any() else self._expected
            self._unseen_terms = _typical_size(computed, most=1)
        for sizes in chain([first], estimates):
            self._terms = sizes.reshape(-1)[self._at]
            yield True

    def _measure_across_steps(self, among: Array) -> None:
        if self._reference is None or np.iscomplexobj(self._got) or not self._rtol + self._atol:
            return
        others = map(as_floats, self._reference.across_steps(self._precision))
        low, high = span(self._wanted[among], others, self._expected.shape, self._at[among])
        jumps = (low < high) & np.isfinite(self._got[among])
        among = among[jumps]
        nearest = np.clip(self._got[among], low[jumps], high[jumps])
        self._errors[among], self._sizes[among] = abs(self._got[among] - nearest), abs(nearest)


def _amounts(default: float, stated: Tolerance | None) -> tuple[float, float, float]:
    """The parts of the allowance: for the element's size, absolute, and for its terms' size."""
    if stated is None:
        return default, 0, default
    if stated.number is not None:
        return stated.number, 0, stated.number
    rtol = default if stated.rtol is None else stated.rtol
    return (rtol, 0, min(default, rtol)) if stated.atol is None else (rtol, stated.atol, 0)


def _typical_size(expected: Array, most: float) -> float:
    """Stands for the terms where they cannot be seen. A few large elements have no say in it."""
    sizes = np.abs(as_floats(expected))
    sizes = sizes[sizes < np.inf]
    if not len(sizes):
        return 0
    limit = min(max(1.0, float(np.median(sizes))), most)
    return limit * float(np.sqrt(np.mean((np.minimum(sizes, limit) / limit) ** 2)))
