"""Ways to work on long arrays that give NumPy's own bits in less time."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# A shorter array goes straight to NumPy, since the extra calls would cost more than they save.
LONG_ELEMENTS = 3072
# A piece of this size fits the L2 cache, together with several temporaries that are twice as wide.
_PIECE_BYTES = 96 * 1024

_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


class TakesOut(partial[Array]):
    """Marks a function that takes `out` as a ufunc does. `out` may also be one of its operands."""


def bits_of(values: Array) -> Array:
    return values.view(_UNSIGNED[values.itemsize])


@cache
def zero(dtype: np.dtype[Any]) -> Array:
    """A ufunc takes this in less time than a scalar, which it must first make into an array."""
    return np.broadcast_to(dtype.type(0), ())


def copied_to(result: Array, out: Array | None) -> Array:
    """As a ufunc ends: without `out`, the result itself is returned."""
    if out is None:
        return result
    out[...] = result
    return out


def blend(mask: Array, first: Array, second: Array, out: Array | None = None) -> Array:
    """`np.where` for one dtype, without a branch that the processor must predict for each lane."""
    if mask.size < LONG_ELEMENTS:
        return copied_to(np.where(mask, first, second), out)
    changes = np.bitwise_xor(bits_of(first), bits_of(second)) * mask
    result = np.bitwise_xor(changes, bits_of(second), out=changes if out is None else bits_of(out))
    return np.asarray(result.view(first.dtype))


def in_pieces(compute: Callable[..., Array], *operands: Array, out: Array | None = None) -> Array:
    """Runs an elementwise function on a few rows at a time, so that temporaries stay in cache.

    `compute` takes `out`, and its result has the dtype of the first operand.
    """
    first = operands[0]
    if first.nbytes <= _PIECE_BYTES:
        return compute(*operands, out=out)
    if out is None:
        out = np.empty(np.broadcast(*operands).shape, first.dtype)
    step = max(_PIECE_BYTES * len(out) // out.nbytes, 1)
    has_rows = [operand.ndim == out.ndim and len(operand) > 1 for operand in operands]
    for start in range(0, len(out), step):
        rows = slice(start, start + step)
        pieces = [a[rows] if is_cut else a for a, is_cut in zip(operands, has_rows, strict=True)]
        compute(*pieces, out=out[rows])
    return out


class Table:
    """An elementwise function of a dtype of 8 or 16 bits, with its result for every value."""

    def __init__(self, compute: Callable[[Array], Array], dtype: np.dtype[Any]) -> None:
        every_value = np.arange(1 << 8 * dtype.itemsize, dtype=_UNSIGNED[dtype.itemsize])
        with np.errstate(all="ignore"):
            self._results = compute(every_value.view(dtype))

    def __call__(self, values: Array) -> Array:
        # No index can be too large, and this mode checks them in the least time.
        return self._results.take(bits_of(values), mode="wrap")
