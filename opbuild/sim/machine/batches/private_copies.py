"""A copy of an on-chip buffer for each iteration of a batch."""

import numpy as np

from opbuild.sim.machine.batches.carried import CarriedBytes
from opbuild.sim.machine.memory.buffers import Buffer
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, Pattern, Starts
from opbuild.sim.machine.memory.taint import CLEAN, UNWRITTEN, per_byte
from opbuild.sim.machine.numbers.conversion import Array

_NOTHING = np.zeros((1, 0), np.uint8)


class PrivateCopies:
    """Rows hold only the bytes touched so far. The shadow has one row until iterations differ.

    A tile that is filled and then read whole is not even copied: the values are held as they came.
    """

    def __init__(self, buffer: Buffer, count: int, outlives_iteration: bool) -> None:
        self._buffer = buffer
        self._count = count
        self._history = CarriedBytes(buffer.size_bytes) if outlives_iteration else None
        self._low = self.width_bytes = 0
        self._data = self._shadow = _NOTHING
        # A row of clean bytes for each iteration, which stands in for the two arrays above.
        self._held: Array | None = None
        self._held_start = 0

    def release(self, changing: Array | None = None) -> None:
        """Copies the held values, or only if they are a view of memory that is about to change."""
        held = self._held
        if held is not None and (changing is None or np.may_share_memory(held, changing)):
            self._held = None
            self._cover(self._held_start, self._held_start + held.shape[1])
            place = slice(
                self._held_start - self._low, self._held_start - self._low + held.shape[1]
            )
            self._data[:, place], self._shadow[:, place] = held, CLEAN

    def hold(self, offset: int, pattern: Pattern, values: Array) -> bool:
        """Tries to stand for a clean write that all iterations make, without copying."""
        fits = (
            pattern.packed
            and not self.width_bytes
            and values.shape == (self._count, *pattern.shape)
            and values.dtype == pattern.dtype
            and values[:1].flags.c_contiguous
        )
        same = self._held is None or (self._held_start, self._held.shape[1]) == (
            offset,
            pattern.size_bytes,
        )
        if fits and same:
            if self._history is not None:
                self._history.write(offset, pattern, alike=True)
            self._held, self._held_start = values.reshape(self._count, -1).view(np.uint8), offset
        return fits and same

    def prepare(self, start: int, end: int) -> Array:
        """Makes room for these bytes, and gives the array that a write would change."""
        self.release()
        self._cover(start, end)
        return self._data

    def held(self, offset: int, pattern: Pattern) -> Array | None:
        start = offset - self._held_start
        end = start + pattern.extent_bytes
        if self._held is None or not pattern.packed or start < 0 or end > self._held.shape[1]:
            return None
        return self._held[:, start:end].view(pattern.dtype).reshape(self._count, *pattern.shape)

    def _cover(self, start: int, end: int) -> None:
        low, high = self._low, self._low + self.width_bytes
        if low <= start and end <= high:
            return
        if self.width_bytes:
            # Growing by at least its own width keeps a walk along the buffer from copying much.
            start = low if start >= low else max(0, min(start, low - self.width_bytes))
            end = high if end <= high else max(end, high + self.width_bytes)
        start -= start % BLOCK_BYTES
        end = min(end + -end % BLOCK_BYTES, self._buffer.size_bytes)
        data = np.zeros((self._count, end - start), np.uint8)
        shadow = np.full((len(self._shadow), end - start), UNWRITTEN, np.uint8)
        if self._history is not None:
            data[:], shadow[:] = self._originals(start, end)
        if self.width_bytes:
            kept = slice(low - start, high - start)
            data[:, kept], shadow[:, kept] = self._data, self._shadow
        self._data, self._shadow, self._low, self.width_bytes = data, shadow, start, end - start

    def _originals(self, start: int, end: int) -> tuple[Array, Array]:
        memory, base = self._buffer.memory, self._buffer.start_bytes
        assert memory.shadow is not None
        return memory.data[base + start : base + end], memory.shadow[base + start : base + end]

    def _starts(self, offsets: int | Array, rows: Array | None) -> Starts:
        width = self.width_bytes
        if rows is None and isinstance(offsets, int):
            first = offsets - self._low
            return slice(first, first + (self._count - 1) * width + 1, width)
        return (np.arange(self._count) if rows is None else rows) * width + (offsets - self._low)

    def read(
        self, offsets: int | Array, rows: Array | None, pattern: Pattern
    ) -> tuple[Array, Array | None]:
        self.note_read(offsets, pattern)
        starts = self._starts(offsets, rows)
        values = pattern.read(self._data.reshape(-1), starts, pattern.dtype)
        if len(self._shadow) == 1:
            starts = offsets - self._low
        taint = pattern.read(self._shadow.reshape(-1), starts, pattern.shadow_dtype)
        if not np.count_nonzero(taint):
            return values, None
        return values, np.broadcast_to(taint, values.shape).copy()

    def write(
        self,
        offsets: int | Array,
        rows: Array | None,
        pattern: Pattern,
        values: Array,
        taint: Array | None,
    ) -> None:
        alike = rows is None and isinstance(offsets, int)
        if self._history is not None:
            self._history.write(offsets, pattern, alike)
        starts = self._starts(offsets, rows)
        pattern.write(self._data.reshape(-1), starts, pattern.dtype, values)
        if len(self._shadow) == 1:
            if taint is None and (alike or not self._shadow.any()):
                starts = offsets - self._low
            else:
                self._shadow = self._shadow.repeat(self._count, axis=0)
        marks = CLEAN if taint is None else per_byte(taint, pattern.shadow_dtype)
        pattern.write(self._shadow.reshape(-1), starts, pattern.shadow_dtype, marks)

    def note_read(self, offsets: int | Array, pattern: Pattern) -> None:
        if self._history is not None:
            self._history.read(offsets, pattern)

    def commit(self) -> None:
        """Leaves the buffer as the last iteration would."""
        if self._history is None:
            return
        if self._held is not None:
            data, shadow = self._originals(self._held_start, self._held_start + self._held.shape[1])
            data[:], shadow[:] = self._held[-1], CLEAN
        else:
            data, shadow = self._originals(self._low, self._low + self.width_bytes)
            data[:], shadow[:] = self._data[-1], self._shadow[-1]
