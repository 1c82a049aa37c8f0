"""Float overflow, which most chips turn into the largest finite value instead of infinity.

NumPy reports an overflow or a division by zero as it happens, so other results cost no extra pass.
"""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from opbuild.sim.machine.numbers.conversion import Array, float_limits, is_float


class _Overflow(threading.local):
    seen = False

    def note(self, kind: str, flags: int) -> None:
        self.seen = True


overflow = _Overflow()


def watching_overflow() -> AbstractContextManager[Any]:
    """Silences NumPy's warnings, and sets `overflow.seen` instead."""
    return np.errstate(all="ignore", over="call", divide="call", call=overflow.note)


def saturated(values: Array, out: Array | None = None) -> Array:
    if not is_float(values.dtype):
        return values
    largest = float_limits(values.dtype).max
    return np.asarray(np.clip(values, -largest, largest, out=out))


def finite(values: Array) -> Array:
    """What the saturation mode of Ascend910B makes of a result: NaN becomes 0."""
    return np.where(np.isnan(values), values.dtype.type(0), saturated(values))


def then_finite(compute: Callable[..., Array]) -> Callable[..., Array]:
    return lambda *operands: finite(compute(*operands))


class Saturating:
    """A function for use under `watching_overflow`. It takes `out` if the wrapped one does."""

    def __init__(self, compute: Callable[..., Array]) -> None:
        self.compute = compute

    def __call__(self, *values: Array, **out: Array) -> Array:
        overflow.seen = False
        result = self.compute(*values, **out)
        return saturated(result, **out) if overflow.seen else result
