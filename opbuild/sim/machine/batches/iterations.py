"""Runs the iterations of a loop side by side, and proves as it goes that they are independent.

An offset is an int if all iterations share it, and otherwise a range or an array. An on-chip
buffer that all iterations write at one address gets private copies. Any other memory is changed
in place, and at the end no iteration may have touched bytes that another wrote. Whatever cannot
be proved, and any new finding, raises `Replay`; `roll_back` then undoes everything.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from opbuild.model.diagnostic import Severity
from opbuild.sim.machine.batches.private_copies import PrivateCopies
from opbuild.sim.machine.faults import Replay, Site
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.buffers import Buffer
from opbuild.sim.machine.memory.global_memory import GlobalBuffer, bytes_of
from opbuild.sim.machine.memory.intervals import Owned, conflicting, joined
from opbuild.sim.machine.memory.offsets import (
    Offsets,
    as_array,
    as_starts,
    bounds,
    difference,
    shifted_range,
)
from opbuild.sim.machine.memory.patterns import BYTE, Pattern, Starts, contiguous
from opbuild.sim.machine.memory.taint import CLEAN, per_byte
from opbuild.sim.machine.numbers.conversion import Array
from opbuild.sim.machine.operations.operation import AnyOperand, Atomic, Operation


class _Access(NamedTuple):
    offsets: Offsets
    rows: Array | None
    pattern: Pattern
    writes: bool
    site: Site
    atomic: bool


class _Undo(NamedTuple):
    buffer: Buffer
    starts: Starts
    pattern: Pattern
    data: Array
    shadow: Array | None


class Batch:
    def __init__(self, machine: Machine, count: int) -> None:
        self.machine = machine
        self.origins = machine.origins
        self.count = count
        # The iterations that are running, if a branch has left some out.
        self.rows: Array | None = None
        self.atomic = machine.core.atomic
        self.executed: Counter[Operation] = Counter()
        self._private: dict[Buffer, PrivateCopies] = {}
        self._accesses: defaultdict[Buffer, list[_Access]] = defaultdict(list)
        self._undo: list[_Undo] = []
        self._largest_operand_bytes = 1
        self._widest_copies_bytes = 0

    @property
    def bytes_per_iteration(self) -> int:
        copies = sum(private.width_bytes for private in self._private.values())
        return max(copies, self._widest_copies_bytes) + self._largest_operand_bytes

    def declare(self, buffer: Buffer, replacing: Buffer | None) -> None:
        """Each iteration has `buffer` to itself, unwritten."""
        if replacing is not None:
            width = self._private.pop(replacing).width_bytes
            self._widest_copies_bytes = max(self._widest_copies_bytes, width)
        self._private[buffer] = PrivateCopies(buffer, self.count, outlives_iteration=False)

    def load(self, operand: AnyOperand, pattern: Pattern) -> tuple[Array, Array | None]:
        buffer, offsets = operand
        low, end = self._admit(buffer, offsets, pattern, writes=False)
        if (private := self._private.get(buffer)) is not None:
            alike = self.rows is None and isinstance(offsets, int)
            if alike and (values := private.held(offsets, pattern)) is not None:
                return values, None
            private.prepare(low, end)
            values, taint = private.read(_plain(offsets), self.rows, pattern)
        else:
            self._accesses[buffer].append(self._access(offsets, pattern, False))
            memory, starts = buffer.memory, as_starts(offsets, buffer.start_bytes)
            values = pattern.read(memory.data, starts, pattern.dtype)
            taint = _taint(buffer, starts, pattern, low, end)
        return values, None if taint is None else self.machine.attributed(taint, operand, pattern)

    def store(
        self, operand: AnyOperand, pattern: Pattern, values: Array, taint: Array | None = None
    ) -> None:
        buffer, offsets = operand
        is_global = isinstance(buffer, GlobalBuffer)
        if is_global and self.atomic is not None:
            raise Replay
        low, end = self._admit(buffer, offsets, pattern, writes=True)
        if buffer not in self._private and isinstance(offsets, int) and not is_global:
            self._make_private(buffer)
        if (private := self._private.get(buffer)) is None:
            self._store_shared(operand, pattern, values, taint, low, end)
            return
        alike = self.rows is None and isinstance(offsets, int)
        if not (alike and taint is None and private.hold(offsets, pattern, np.asarray(values))):
            self._before_change(private.prepare(low, end))
            private.write(_plain(offsets), self.rows, pattern, values, taint)

    def store_atomically(
        self,
        operand: AnyOperand,
        pattern: Pattern,
        values: Array,
        taint: Array | None,
        atomic: Atomic,
    ) -> None:
        buffer, offsets = operand
        low, end = self._admit(buffer, offsets, pattern, writes=True)
        memory, starts = buffer.memory, as_starts(offsets, buffer.start_bytes)
        assert isinstance(buffer, GlobalBuffer)
        is_untracked = memory.shadow is None and buffer.role == "output"
        if is_untracked or _taint(buffer, starts, pattern, low, end) is not None:
            raise Replay
        combined = atomic.combine(pattern.read(memory.data, starts, pattern.dtype), values)
        self._store_shared(operand, pattern, combined, taint, low, end)

    def _before_change(self, memory: Array) -> None:
        for private in self._private.values():
            private.release(memory)

    def _store_shared(
        self,
        operand: AnyOperand,
        pattern: Pattern,
        values: Array,
        taint: Array | None,
        low: int,
        end: int,
    ) -> None:
        buffer, offsets = operand
        memory, starts, shadow = buffer.memory, as_starts(offsets, buffer.start_bytes), None
        if isinstance(offsets, int) and (self.rows is None or len(self.rows) > 1):
            raise Replay
        if memory.shadow is None and taint is not None:
            raise Replay
        self._before_change(memory.data[buffer.start_bytes + low : buffer.start_bytes + end])
        if memory.shadow is not None and not (taint is None and _is_clean(buffer, low, end)):
            shadow = pattern.read(memory.shadow, starts, pattern.shadow_dtype).copy()
        if not (isinstance(buffer, GlobalBuffer) and buffer.is_blank_from(low)):
            data = _present_values(buffer, starts, pattern, low, end)
            self._undo.append(_Undo(buffer, starts, pattern, data, shadow))
        self._accesses[buffer].append(self._access(offsets, pattern, True))
        pattern.write(memory.data, starts, pattern.dtype, values)
        if memory.shadow is not None and shadow is not None:
            marks = CLEAN if taint is None else per_byte(taint, pattern.shadow_dtype)
            pattern.write(memory.shadow, starts, pattern.shadow_dtype, marks)

    def _access(self, offsets: Offsets, pattern: Pattern, writes: bool) -> _Access:
        atomic = writes and self.atomic is not None
        return _Access(offsets, self.rows, pattern, writes, self.machine.site, atomic)

    def _admit(
        self, buffer: Buffer, offsets: Offsets, pattern: Pattern, writes: bool
    ) -> tuple[int, int]:
        """Checks every iteration's access, and gives the range that holds them all."""
        low, high = bounds(offsets)
        shadow = buffer.memory.shadow
        buffer.admit(low, pattern, writes)
        if high != low:
            buffer.admit(high, pattern, writes)
            steps = offsets.step if isinstance(offsets, range) else offsets - low
            if pattern.alignment_bytes > 1 and np.count_nonzero(steps % pattern.alignment_bytes):
                raise Replay
        end = high + pattern.extent_bytes
        if isinstance(buffer, GlobalBuffer):
            # A shadow that was made just now knows nothing of this batch's earlier writes.
            stale = buffer.memory.shadow is not shadow and buffer in self._accesses
            if stale or end > len(buffer.memory.data):
                raise Replay
            if buffer.race_checker is not None and buffer.race_checker.watches(low, end):
                raise Replay
        self._largest_operand_bytes = max(self._largest_operand_bytes, pattern.size_bytes)
        return low, end

    def _make_private(self, buffer: Buffer) -> None:
        private = PrivateCopies(buffer, self.count, outlives_iteration=True)
        for access in self._accesses.pop(buffer, ()):
            if access.writes:
                raise Replay
            private.note_read(_plain(access.offsets), access.pattern)
        self._private[buffer] = private

    def copy(self, target: AnyOperand, written: Pattern, source: AnyOperand, read: Pattern) -> None:
        self.store(target, written, *self.load(source, read))

    def distance(
        self, target: AnyOperand, written: Pattern, source: AnyOperand, read: Pattern
    ) -> int | None:
        if target[0] is not source[0]:
            return None
        gaps = difference(source[1], target[1])
        meeting = (-read.extent_bytes < gaps) & (gaps < written.extent_bytes)
        if isinstance(gaps, int):
            return gaps if meeting else None
        if np.any(meeting):
            raise Replay
        return None

    def separations(self, operands: Sequence[AnyOperand]) -> tuple[int, ...] | None:
        first, base = operands[0]
        if any(buffer is not first for buffer, _ in operands):
            return None
        gaps = [difference(offsets, base) for _, offsets in operands]
        fixed = tuple(gap for gap in gaps if isinstance(gap, int))
        return fixed if len(fixed) == len(gaps) else None

    def shifted(self, operand: AnyOperand, distance_bytes: int) -> AnyOperand:
        buffer, at = operand
        if isinstance(at, range):
            return buffer, shifted_range(at, distance_bytes)
        return buffer, at + distance_bytes

    def perform(
        self, operation: Operation, operands: Sequence[AnyOperand], scalars: Sequence[Any]
    ) -> None:
        operation.apply(self, operands, scalars)

    def report(self, code: str, severity: Severity, subject: str, message: str) -> None:
        self.machine.report(code, severity, subject, message)

    def commit(self) -> None:
        """Raises `Replay`, with nothing committed, unless the iterations were independent."""
        if self.atomic != self.machine.core.atomic:
            raise Replay
        for accesses in self._accesses.values():
            if any(access.writes for access in accesses) and not self._independent(accesses):
                raise Replay
        for private in self._private.values():
            private.commit()
        for buffer, accesses in self._accesses.items():
            if isinstance(buffer, GlobalBuffer):
                self._log(buffer, accesses)
        for operation, count in self.executed.items():
            self.machine.core.executed[operation] += count

    def roll_back(self) -> None:
        for buffer, starts, pattern, data, shadow in reversed(self._undo):
            pattern.write(buffer.memory.data, starts, pattern.dtype, data)
            if shadow is not None and buffer.memory.shadow is not None:
                pattern.write(buffer.memory.shadow, starts, pattern.shadow_dtype, shadow)

    def _independent(self, accesses: Sequence[_Access]) -> bool:
        spans = [a.offsets for a in accesses if a.rows is None and isinstance(a.offsets, range)]
        if len(spans) == len(accesses) and all(span.step == spans[0].step for span in spans):
            # Each iteration stays inside a window of its own.
            ends = (s.start + a.pattern.extent_bytes for s, a in zip(spans, accesses, strict=True))
            if max(ends) - min(span.start for span in spans) <= abs(spans[0].step):
                return True
        writes = joined(*(self._ranges(access) for access in accesses if access.writes))
        reads = [self._ranges(access) for access in accesses if not access.writes]
        return not len(conflicting(writes, joined(writes.where(writes.starts < 0), *reads))[0])

    def _ranges(self, access: _Access) -> Owned:
        rows = np.arange(self.count) if access.rows is None else access.rows
        runs, length = access.pattern.runs
        starts = (np.broadcast_to(as_array(access.offsets), rows.shape)[:, None] + runs).ravel()
        return Owned(starts, starts + length, rows.repeat(len(runs)))

    def _log(self, buffer: GlobalBuffer, accesses: Sequence[_Access]) -> None:
        for offsets, _, pattern, writes, site, atomic in accesses:
            if not (writes or buffer.logs_reads):
                continue
            log = buffer.writes if writes else buffer.reads
            author = self.machine.authors.current(site, atomic)
            if isinstance(offsets, range) and pattern.dense and offsets.step == pattern.size_bytes:
                log.add(offsets.start, contiguous(BYTE, (len(offsets) * offsets.step,)), author)
            else:
                log.add_many(as_array(offsets).reshape(-1), pattern, author)


def _plain(offsets: Offsets) -> int | Array:
    return as_array(offsets) if isinstance(offsets, range) else offsets


def _present_values(buffer: Buffer, starts: Starts, pattern: Pattern, low: int, end: int) -> Array:
    """They outlast a write. A tensor that is updated in place has most of them put by already."""
    if (
        isinstance(buffer, GlobalBuffer)
        and buffer.original is not None
        and buffer.writes.end_bytes <= low < end <= buffer.size_bytes
    ):
        return pattern.read(bytes_of(buffer.original), starts, pattern.dtype)
    return pattern.read(buffer.memory.data, starts, pattern.dtype).copy()


def _taint(buffer: Buffer, starts: Starts, pattern: Pattern, low: int, end: int) -> Array | None:
    if buffer.memory.shadow is None or _is_clean(buffer, low, end):
        return None
    marks = pattern.read(buffer.memory.shadow, starts, pattern.shadow_dtype)
    return marks.copy() if np.count_nonzero(marks) else None


def _is_clean(buffer: Buffer, start: int, end: int) -> bool:
    return buffer.memory.is_clean(buffer.start_bytes + start, buffer.start_bytes + end)
