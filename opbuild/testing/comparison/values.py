"""Brings results and expected values into forms in which they can be compared."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from opbuild.model.dtypes import DTYPES
from opbuild.sim.kernel import Array
from opbuild.sim.machine.numbers.conversion import numpy_dtype

_CHUNK_ELEMENTS = 2**16


def chunks(size: int) -> Iterator[slice]:
    """Work that goes through a tensor in these parts needs no large temporaries."""
    return (slice(start, start + _CHUNK_ELEMENTS) for start in range(0, size, _CHUNK_ELEMENTS))


def by_chunks(elementwise: Callable[..., Array], *arrays: Array) -> Array:
    """For arrays of one shape."""
    size = np.size(arrays[0])
    if size <= _CHUNK_ELEMENTS:
        return elementwise(*arrays)
    flat = [np.asarray(array).reshape(-1) for array in arrays]
    result = np.empty(size, elementwise(*(each[:0] for each in flat)).dtype)
    for chunk in chunks(size):
        result[chunk] = elementwise(*(each[chunk] for each in flat))
    return result.reshape(arrays[0].shape)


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
