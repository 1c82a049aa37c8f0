"""Compares a kernel's result with the expected one, element by element."""

from dataclasses import dataclass

import numpy as np

from opbuild.model.tolerance import Tolerance, is_inexact
from opbuild.sim.kernel import Array
from opbuild.testing.comparison.floats import FloatErrors, Reference, doubtful_positions
from opbuild.testing.comparison.values import distances, rounded, span


@dataclass(frozen=True)
class Comparison:
    wrong: Array
    # Whether they are wrong only by the vendor's acceptance standard.
    by_standard: bool = False
    # How many elements miss that standard because their terms cancel.
    cancelled: int = 0


def compare(
    actual: Array,
    expected: Array,
    dtype: str,
    stated: Tolerance | None = None,
    reference: Reference | None = None,
    narrowed_to: str | None = None,
) -> Comparison:
    """`expected` need not be rounded. `narrowed_to` is a float type that a Cast went through."""
    with np.errstate(all="ignore"):
        if not is_inexact(dtype):
            nearest = rounded(expected, dtype)
            at = np.flatnonzero(actual != nearest)
            at = _wrong_integers(actual, nearest, at, stated, reference)
            return Comparison(_marked(actual, at))
        precision = narrowed_to or dtype
        at = doubtful_positions(actual, expected, dtype, precision, stated)
        if not len(at):
            return Comparison(_marked(actual, at))
        errors = FloatErrors(actual, expected, at, precision, stated, reference)
        if len(at := errors.wrong()) or stated is not None:
            return Comparison(_marked(actual, at))
        at, cancelled = errors.refused_by_standard()
    return Comparison(_marked(actual, at), bool(len(at)), cancelled)


def _wrong_integers(
    actual: Array, nearest: Array, at: Array, stated: Tolerance | None, reference: Reference | None
) -> Array:
    steps = int(stated.atol or 0) if stated else 0
    at = at[distances(actual.reshape(-1)[at], nearest.reshape(-1)[at]) > steps]
    if reference is None or not len(at):
        return at
    dtype, got = nearest.dtype.name, actual.reshape(-1)[at]
    others = (rounded(each, dtype) for each in reference.across_steps(dtype))
    low, high = span(nearest.reshape(-1)[at], others, actual.shape, at)
    return np.asarray(at[distances(got, np.clip(got, low, high)) > steps])


def _marked(like: Array, at: Array) -> Array:
    marks = np.zeros(like.size, bool)
    marks[at] = True
    return marks.reshape(like.shape)
