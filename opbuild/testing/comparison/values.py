"""Brings results and expected values into forms in which they can be compared."""

from collections.abc import Iterable

import numpy as np

from opbuild.model.dtypes import DTYPES
from opbuild.sim.kernel import Array
from opbuild.sim.machine.numbers.conversion import numpy_dtype


def widened(array: Array, dtype: str) -> Array:
    """A copy in which floats have double precision."""
    kind = DTYPES[dtype].kind
    return array.astype({"float": np.float64, "complex": np.complex128}.get(kind, array.dtype))


def rounded(values: Array, dtype: str) -> Array:
    with np.errstate(all="ignore"):
        if DTYPES[dtype].kind != "complex":
            values = values.real
        if DTYPES[dtype].kind in ("int", "uint") and values.dtype.kind == "f":
            values = np.asarray(np.rint(values))
        return values.astype(numpy_dtype(dtype))


def as_floats(array: Array) -> Array:
    return array.astype(np.complex128 if np.iscomplexobj(array) else np.float64, copy=False)


def distances(actual: Array, expected: Array) -> Array:
    """Exact for integers of any width."""
    if actual.dtype.kind in "iub" and expected.dtype == actual.dtype:
        high, low = np.maximum(actual, expected), np.minimum(actual, expected)
        return np.asarray(high.astype(np.uint64) - low.astype(np.uint64))
    with np.errstate(all="ignore"):
        return np.asarray(np.abs(as_floats(actual) - as_floats(expected)))


def span(
    own: Array, others: Iterable[Array], shape: tuple[int, ...], at: Array
) -> tuple[Array, Array]:
    """The least and the greatest that each element is in any of the results."""
    results = [own, *(other.reshape(-1)[at] for other in others if other.shape == shape)]
    return np.fmin.reduce(results), np.fmax.reduce(results)
