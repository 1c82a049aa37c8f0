"""Quicker ways to NumPy's own results for long float16 operands.

NumPy computes in float32, and widens and narrows each element in software, with branches.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from opbuild.sim.machine.numbers.arrays import Array, Table, bits_of, copied_to

HALF = np.dtype(np.float16)

_SIGN, _MAGNITUDE, _INFINITY = np.uint16(0x8000), np.uint16(0x7FFF), np.uint16(0x7C00)
# `narrowed` makes a dozen NumPy calls. With fewer elements, `astype` is quicker.
_NARROWED_ELEMENTS = 8192
# The float32 exponent fields of the smallest and the largest normal float16.
_LEAST_EXPONENT, _GREATEST_EXPONENT = np.uint32(127 - 14), np.uint32(127 + 15)
_DROPPED_BITS = 23 - 10
_LARGEST_AS_FLOAT32 = np.float32(np.finfo(np.float16).max).view(np.uint32)


def _as_float32(values: Array) -> Array:
    return values.astype(np.float32)


@cache
def _table(compute: Callable[[Array], Array]) -> Table:
    return Table(compute, HALF)


def widened(values: Array) -> Array:
    return _table(_as_float32)(values)


def narrowed(values: Array) -> Array:
    """float32 as float16. NumPy reports an overflow as it does for `astype`."""
    if values.size < _NARROWED_ELEMENTS:
        return values.astype(HALF)
    magnitudes = bits_of(values) & 0x7FFFFFFF
    # In a sum with a float32 that is 2**13 times as large, the processor rounds a value to the
    # digits of a float16. They end up in the low bits, below the exponent that is put there.
    sums = magnitudes >> 23
    sums.clip(_LEAST_EXPONENT, _GREATEST_EXPONENT, out=sums)
    sums *= (1 << 23) + (1 << 10)
    sums += (_DROPPED_BITS << 23) - (int(_LEAST_EXPONENT) << 10)
    np.add(sums.view(np.float32), magnitudes.view(np.float32), out=sums.view(np.float32))
    bits = sums.astype(np.uint16)
    signs = np.right_shift(bits_of(values), 16, out=sums).astype(np.uint16)
    signs &= _SIGN
    bits |= signs
    result: Array = bits.view(HALF)
    if magnitudes.max() > _LARGEST_AS_FLOAT32:
        beyond = np.flatnonzero(magnitudes > _LARGEST_AS_FLOAT32)
        result.put(beyond, values.take(beyond).astype(HALF))
    return result


def looked_up(compute: Callable[[Array], Array], values: Array, out: Array | None = None) -> Array:
    """An elementwise function from float16 to float16, by a table that is kept for it."""
    result = _table(compute)(values)
    is_infinite = (bits_of(result) & _MAGNITUDE) == _INFINITY
    if is_infinite.any():
        # A table sets no overflow flag for `Saturating`, so the function runs on the causes too.
        # An infinite operand sets none either. Its result is clamped only if another element
        # overflows, which may be in a middle step, so then the function runs on all elements.
        causes = values[is_infinite]
        compute(values if np.isinf(causes).any() else causes)
    return copied_to(result, out)


def ranks(values: Array) -> Array | None:
    """Integers that compare as the values do, or None if there is a NaN."""
    magnitudes = bits_of(values) & _MAGNITUDE
    if magnitudes.max() > _INFINITY:
        return None
    signs = values.view(np.int16) >> 15
    signs |= 1
    signs *= magnitudes.view(np.int16)
    return signs
