"""NumPy's ufuncs, with a quicker way to the same bits where its own loop is a slow one."""

from collections.abc import Callable
from functools import cache, partial
from math import isnan
from typing import Any

import numpy as np

from opbuild.sim.machine.numbers.arrays import (
    LONG_ELEMENTS,
    Array,
    blend,
    copied_to,
    in_pieces,
)
from opbuild.sim.machine.numbers.halves import HALF, looked_up, narrowed, ranks, widened

_COMPARISONS = (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal)
# With rows of this length, one row of a scalar's copies serves all of them at full speed.
_LONG_ROW_ELEMENTS = 384
# The comparison that holds where NumPy's float16 loop gives its first operand.
_KEEPS_FIRST: dict[np.ufunc, np.ufunc] = {np.maximum: np.greater_equal, np.minimum: np.less_equal}


def calculate(ufunc: np.ufunc, first: Array, second: Array, out: Array | None = None) -> Array:
    """The operands have one dtype, and `second` may be a scalar."""
    if first.size >= LONG_ELEMENTS and (way := _quicker_way(ufunc, first.dtype)):
        return way(ufunc, first, second, out)
    result: Array = ufunc(first, second, out=out)
    return result


def quickened(ufunc: np.ufunc, dtype: np.dtype[Any]) -> Callable[..., Array]:
    """A function that takes `out`. It is `ufunc` itself if there is no quicker way for `dtype`."""
    if dtype == HALF and ufunc in (np.sqrt, np.reciprocal):
        return partial(_of_one_half, ufunc)
    return partial(calculate, ufunc) if _quicker_way(ufunc, dtype) else ufunc


@cache
def _quicker_way(ufunc: np.ufunc, dtype: np.dtype[Any]) -> Callable[..., Array] | None:
    if dtype != HALF:
        return _with_scalar_spread if ufunc in _KEEPS_FIRST else None
    if ufunc in (np.add, np.subtract, np.multiply, np.divide):
        return _through_float32
    if ufunc in _COMPARISONS:
        return _by_rank
    return _chosen_by_rank if ufunc in _KEEPS_FIRST else None


def _of_one_half(ufunc: np.ufunc, values: Array, out: Array | None = None) -> Array:
    return looked_up(ufunc, values, out) if values.size >= LONG_ELEMENTS else ufunc(values, out=out)


def _with_scalar_spread(ufunc: np.ufunc, first: Array, second: Array, out: Array | None) -> Array:
    """NumPy's maximum and minimum use vector instructions only between two arrays."""
    is_scalar = second.ndim == 0
    if is_scalar and first.size >= len(first) * _LONG_ROW_ELEMENTS:
        second = np.full(first.shape[1:], second)
    elif is_scalar or (second.shape[-1] == 1 and first.shape[-1] > 1):
        second = np.full(np.broadcast(first, second).shape, second)
    return np.asarray(ufunc(first, second, out=out))


def _through_float32(ufunc: np.ufunc, first: Array, second: Array, out: Array | None) -> Array:
    def compute(left: Array, right: Array, out: Array | None) -> Array:
        wide = ufunc(widened(left), widened(right))
        result = narrowed(wide)
        if isnan(wide.max()):
            # Of two NaNs, the float16 loop may not keep the one that the float32 loop keeps.
            ufunc(left, right, out=result, where=np.isnan(wide))
        return copied_to(result, out)

    return in_pieces(compute, first, second, out=out)


def _by_rank(ufunc: np.ufunc, first: Array, second: Array, out: Array | None) -> Array:
    left, right = ranks(first), ranks(second)
    if left is None or right is None:
        left, right = widened(first), widened(second)
    return np.asarray(ufunc(left, right, out=out))


def _chosen_by_rank(ufunc: np.ufunc, first: Array, second: Array, out: Array | None) -> Array:
    left, right = ranks(first), ranks(second)
    if left is None or right is None:
        return np.asarray(ufunc(first, second, out=out))
    return blend(_KEEPS_FIRST[ufunc](left, right), first, second, out)
