"""Runs an instruction on many rows of on-chip memory at once: one for each core or iteration.

All rows use the same on-chip addresses and hold garbage in the same bytes, so they share the
memory's own shadow. Only their values, their scalars and their places in global memory differ.

Nothing is undone. What the rows cannot do alike raises `Replay` before it is stored, and whether
their accesses to global memory were independent is checked when the run has ended.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from opbuild.model.diagnostic import Severity
from opbuild.sim.machine.faults import Replay, Split
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.access_log import Spread
from opbuild.sim.machine.memory.buffers import Buffer, Memory
from opbuild.sim.machine.memory.global_memory import GlobalBuffer
from opbuild.sim.machine.memory.offsets import Offsets, as_array, as_starts, bounds
from opbuild.sim.machine.memory.patterns import Pattern
from opbuild.sim.machine.memory.taint import CLEAN, per_byte
from opbuild.sim.machine.numbers.conversion import Array
from opbuild.sim.machine.operations.operation import AnyOperand, Atomic, Operation


class Access(NamedTuple):
    buffer: Buffer
    offset: Any
    pattern: Pattern
    writes: bool


def first_unlike(values: Array) -> int:
    """The first row that differs from row 0, or 0 if none does."""
    return int((values != values[:1]).reshape(len(values), -1).any(axis=1).argmax())


class Rows:
    """`data` has an array of rows for each on-chip memory, as wide as the part that is in use."""

    def __init__(
        self, machine: Machine, data: Mapping[Memory, Array], cores: Sequence[int]
    ) -> None:
        self.machine = machine
        self.origins = machine.origins
        self.data = data
        self.count = len(next(iter(data.values())))
        # The core of each row, or one core for them all.
        self.cores = cores
        # Whether anything was stored since the caller last cleared this.
        self.has_stored = False
        # The caller sets it where the pipes' order puts a store after all loads of its tensor.
        self.follows_loads = False
        # While it is a list, each access is added to it.
        self.accesses: list[Access] | None = None
        self._flat = {
            memory: Memory(memory.space, rows.ravel(), None) for memory, rows in data.items()
        }
        self._direct: dict[object, Callable[[Sequence[Any]], bool] | None] = {}
        self._loads: defaultdict[object, list[Spread]] = defaultdict(list)

    @property
    def atomic(self) -> Atomic | None:
        return self.machine.core.atomic

    def perform(
        self, operation: Operation, operands: Sequence[AnyOperand], scalars: Sequence[Any]
    ) -> None:
        if self.accesses is None:
            key = operation, *operands
            try:
                direct = self._direct[key]
            except KeyError:
                direct = self._direct[key] = operation.bound(operands, self._view)
            if direct is not None and direct(scalars):
                self.has_stored = True
                return
        operation.apply(self, operands, scalars)

    def _view(self, buffer: Buffer, offset: int, pattern: Pattern) -> Array:
        window, subscript = self._window(buffer, offset, pattern)
        return window[subscript]  # type: ignore[no-any-return]

    def _window(self, buffer: Buffer, offset: int, pattern: Pattern) -> tuple[Array, Any]:
        memory, start = buffer.memory, buffer.start_bytes + offset
        starts = slice(start, None, self.data[memory].shape[1])
        return self._flat[memory].windows[pattern], pattern.subscript(starts)

    def load(self, operand: AnyOperand, pattern: Pattern) -> tuple[Array, Array | None]:
        buffer, offset = operand
        if self.accesses is not None:
            self.accesses.append(Access(buffer, offset, pattern, False))
        if isinstance(buffer, GlobalBuffer):
            return self._load_global(buffer, offset, pattern), None
        buffer.admit(offset, pattern, writes=False)
        values = self._view(buffer, offset, pattern)
        taint = buffer.memory.taint_at(buffer.start_bytes + offset, pattern)
        if taint is None:
            return values, None
        taint = self.machine.attributed(taint, operand, pattern)
        return values, np.broadcast_to(taint, values.shape).copy()

    def store(
        self, operand: AnyOperand, pattern: Pattern, values: Array, taint: Array | None = None
    ) -> None:
        buffer, offset = operand
        if self.accesses is not None:
            self.accesses.append(Access(buffer, offset, pattern, True))
        if taint is not None and taint.ndim > len(pattern.shape):
            if unlike := first_unlike(taint):
                raise Split(unlike)
            taint = taint[0]
        if isinstance(buffer, GlobalBuffer):
            self._store_global(buffer, offset, pattern, values, taint)
        else:
            buffer.admit(offset, pattern, writes=True)
            window, subscript = self._window(buffer, offset, pattern)
            window[subscript] = values
            buffer.memory.mark(buffer.start_bytes + offset, pattern, taint)
        self.has_stored = True

    def _load_global(self, buffer: GlobalBuffer, offsets: Offsets, pattern: Pattern) -> Array:
        low, end = self._admit(buffer, offsets, pattern, writes=False)
        memory, starts = buffer.memory, as_starts(offsets)
        # Inputs hold no garbage, and a run that writes one does not count.
        if buffer.role != "input":
            if memory.shadow is not None and not memory.is_clean(low, end):
                marks = pattern.read(memory.shadow, starts, pattern.shadow_dtype)
                if np.count_nonzero(marks):
                    raise Replay
            spread = self._spread(offsets, pattern)
            buffer.reads.add_spread(spread, end)
            self._loads[_bytes_key(buffer, offsets, pattern)].append(spread)
        return memory.windows[pattern][pattern.subscript(starts)]  # type: ignore[no-any-return]

    def _store_global(
        self,
        buffer: GlobalBuffer,
        offsets: Offsets,
        pattern: Pattern,
        values: Array,
        taint: Array | None,
    ) -> None:
        is_one_place = isinstance(offsets, int) and self.count > 1
        if buffer.role == "input" or is_one_place or self.atomic is not None:
            raise Replay
        _, end = self._admit(buffer, offsets, pattern, writes=True)
        memory, starts = buffer.memory, as_starts(offsets)
        if taint is not None:
            buffer.track()
        memory.windows[pattern][pattern.subscript(starts)] = values
        if memory.shadow is not None:
            marks = CLEAN if taint is None else per_byte(taint, pattern.shadow_dtype)
            pattern.write(memory.shadow, starts, pattern.shadow_dtype, marks)
        buffer.writes.add_spread(self._spread(offsets, pattern), end)
        if self._loads and self.follows_loads:
            # Each row replaces what it loaded. To other rows, the store stands for both.
            for load in self._loads.pop(_bytes_key(buffer, offsets, pattern), ()):
                buffer.reads.remove_spread(load)

    def _admit(
        self, buffer: GlobalBuffer, offsets: Offsets, pattern: Pattern, writes: bool
    ) -> tuple[int, int]:
        """Gives the range that holds all rows' accesses. Those that leave the tensor split off."""
        low, high = bounds(offsets)
        last = buffer.size_bytes - pattern.extent_bytes
        if low < 0 or high > last:
            each = as_array(offsets)
            raise Split(int(((each < 0) | (each > last)).argmax()))
        buffer.admit(high, pattern, writes)
        return low, high + pattern.extent_bytes

    def _spread(self, offsets: Offsets, pattern: Pattern) -> Spread:
        machine = self.machine
        return Spread(offsets, pattern, self.cores, machine.core.barriers_passed, machine.site)

    def store_atomically(
        self,
        operand: AnyOperand,
        pattern: Pattern,
        values: Array,
        taint: Array | None,
        atomic: Atomic,
    ) -> None:
        raise Replay  # The sum depends on the order of the cores.

    def distance(
        self, target: AnyOperand, written: Pattern, source: AnyOperand, read: Pattern
    ) -> int | None:
        return self.machine.distance(target, written, source, read)

    def separations(self, operands: Sequence[AnyOperand]) -> tuple[int, ...] | None:
        return self.machine.separations(operands)

    def shifted(self, operand: AnyOperand, distance_bytes: int) -> AnyOperand:
        return self.machine.shifted(operand, distance_bytes)

    def report(self, code: str, severity: Severity, subject: str, message: str) -> None:
        self.machine.report(code, severity, subject, message)


def _bytes_key(buffer: Buffer, offsets: Offsets, pattern: Pattern) -> object:
    starts = offsets.tobytes() if isinstance(offsets, np.ndarray) else offsets
    return buffer, starts, pattern.shape, pattern.strides_bytes, pattern.dtype
