"""Finds on-chip bytes through which one iteration of a loop could reach the next."""

import numpy as np

from opbuild.sim.machine.faults import Replay
from opbuild.sim.machine.memory.patterns import Pattern
from opbuild.sim.machine.memory.taint import as_bytes, per_byte
from opbuild.sim.machine.numbers.conversion import Array

# What an iteration has done to a byte of a buffer that outlives it.
_UNTOUCHED, _READ_FIRST, _WRITTEN = 0, 1, 2


class CarriedBytes:
    """Refuses a write that a later iteration would read, or that only some would make."""

    def __init__(self, size_bytes: int) -> None:
        self._size_bytes = size_bytes
        # Usually one range is written before anything is read, and no more needs to be kept.
        self._written = range(0)
        self._use: Array | None = None

    def _is_written(self, offsets: int | Array, pattern: Pattern) -> bool:
        low, high = (offsets,) * 2 if isinstance(offsets, int) else (offsets.min(), offsets.max())
        return bool(
            self._written.start <= low and high + pattern.extent_bytes <= self._written.stop
        )

    def _by_byte(self) -> Array:
        if self._use is None:
            self._use = np.zeros(self._size_bytes, np.uint8)
            self._use[self._written.start : self._written.stop] = _WRITTEN
        return self._use

    def read(self, offsets: int | Array, pattern: Pattern) -> bool:
        """Whether it reads any byte that the iteration has not written."""
        if self._is_written(offsets, pattern):
            return False
        use = pattern.read(self._by_byte(), offsets, pattern.shadow_dtype).copy()
        np.maximum(as_bytes(use), _READ_FIRST, out=as_bytes(use))
        pattern.write(self._by_byte(), offsets, pattern.shadow_dtype, use)
        return bool((as_bytes(use) == _READ_FIRST).any())

    def write(self, offsets: int | Array, pattern: Pattern, alike: bool) -> None:
        if self._is_written(offsets, pattern):
            return
        if self._use is None and alike and pattern.dense and isinstance(offsets, int):
            known = self._written or range(offsets, offsets)
            if known.start <= offsets <= known.stop:
                self._written = range(known.start, offsets + pattern.extent_bytes)
                return
        use = as_bytes(pattern.read(self._by_byte(), offsets, pattern.shadow_dtype))
        if (use == _READ_FIRST).any() or (not alike and (use == _UNTOUCHED).any()):
            raise Replay
        written = per_byte(np.asarray(_WRITTEN, np.uint8), pattern.shadow_dtype)
        pattern.write(self._by_byte(), offsets, pattern.shadow_dtype, written)
