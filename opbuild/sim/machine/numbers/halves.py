"""Quicker ways to NumPy's own results for long float16 operands.

NumPy computes in float32, and widens each element in software. A table does that in half the time.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

# With fewer elements, the further calls cost more than the table saves.
LONG_ELEMENTS = 2048
_IN_FLOAT32 = (np.add, np.subtract, np.multiply, np.divide, np.sqrt)


@cache
def _all_values() -> NDArray[np.float32]:
    with np.errstate(invalid="ignore"):
        return np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float32)


def widened(values: NDArray[np.float16]) -> NDArray[np.float32]:
    return _all_values().take(values.view(np.uint16), mode="wrap")


def for_long_halves(compute: Callable[..., NDArray[Any]]) -> Callable[..., NDArray[Any]]:
    """The same function of float16 operands. It takes `out` if `compute` does."""
    if compute not in _IN_FLOAT32:
        return compute

    def through_table(*operands: Any, out: NDArray[np.float16] | None = None) -> NDArray[Any]:
        wide = compute(*map(widened, operands))
        if out is None:
            return wide.astype(np.float16)
        out[...] = wide
        return out

    return through_table
