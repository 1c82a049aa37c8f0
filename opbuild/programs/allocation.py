"""One piece of device memory: its bytes, which of them hold values, and who is still using it."""

from typing import NamedTuple

import numpy as np

from opbuild.model.diagnostic import Finding
from opbuild.programs.faults import Stack
from opbuild.programs.streams import Clock, Ranges, Task
from opbuild.sim.kernel import Array
from opbuild.sim.machine.memory.intervals import union
from opbuild.sim.machine.memory.taint import CLEAN, UNWRITTEN
from opbuild.sim.work import MemoryUse

# As floats, these bytes are NaN. twins.cpp fills new memory with them too.
FILLER = np.uint8(0xFF)
_LAST_MARK = 255


class Access(NamedTuple):
    task: Task
    ranges: Ranges
    writes: bool


def one_range(start: int, size_bytes: int) -> Ranges:
    return np.array([start]), np.array([start + size_bytes])


class Allocation:
    def __init__(self, address: int, size_bytes: int, stack: Stack) -> None:
        self.address = address
        self.stack = stack
        # Without one, the line of its aclrtMalloc names it.
        self.name = ""
        self.freed_at: Stack | None = None
        self.data = np.zeros(size_bytes, np.uint8)
        # For each byte: CLEAN, UNWRITTEN, or a key of `causes`.
        self.marks = np.full(size_bytes, UNWRITTEN, np.uint8)
        self.causes: dict[int, Finding] = {}
        self._accesses: list[Access] = []

    def release(self, stack: Stack) -> None:
        self.freed_at = stack
        self.data, self.marks, self._accesses = np.zeros(0, np.uint8), np.zeros(0, np.uint8), []

    def access(self, new: Access, host: Clock) -> Access | None:
        """Notes it, and gives an earlier one that may still be running and that it disturbs."""
        if not len(new.ranges[0]):
            return None
        new = new._replace(ranges=union(*new.ranges))
        rival = next((each for each in reversed(self._accesses) if _clashes(each, new)), None)
        # A later access of the same kind in the same stream stands for the earlier ones.
        self._accesses = [
            each
            for each in self._accesses
            if not (each.task.is_done_by(host) or _is_covered(each, new))
        ]
        self._accesses.append(new)
        return rival

    def with_filler(self, part: slice, highest_kept: int) -> bytes:
        """With the filler for each byte of a higher mark, so that no check passes by luck."""
        data, marks = self.data[part], self.marks[part]
        is_kept = marks.max(initial=0) <= highest_kept
        return (data if is_kept else np.where(marks > highest_kept, FILLER, data)).tobytes()

    def mark_for(self, cause: Finding) -> int:
        known = next((mark for mark, each in self.causes.items() if each == cause), None)
        mark = known or min(UNWRITTEN + 1 + len(self.causes), _LAST_MARK)
        self.causes.setdefault(mark, cause)
        return mark

    def adopted(self, marks: Array, causes: dict[int, Finding]) -> Array:
        """Another allocation's marks, with this one's numbers for their causes."""
        renumbered = np.arange(_LAST_MARK + 1, dtype=np.uint8)
        for mark, cause in list(causes.items()):
            renumbered[mark] = self.mark_for(cause)
        return np.asarray(renumbered[marks])

    def take_marks(self, use: MemoryUse) -> None:
        """After a launch."""
        if use.marks is None:
            if len(use.written[0]):
                self.marks.fill(CLEAN)
            return
        self.marks[use.marks == CLEAN] = CLEAN
        for mark, cause in use.causes.items():
            self.marks[use.marks == mark] = self.mark_for(cause)

    def garbage_in(self, marks: Array) -> tuple[list[Finding], int]:
        """For some of its marks: what made garbage of them, and how many were never written."""
        if not marks.any():
            return [], 0
        counts = np.bincount(marks.reshape(-1))
        present = (int(mark) for mark in np.flatnonzero(counts) if mark > UNWRITTEN)
        return [self.causes[mark] for mark in present], int(counts[UNWRITTEN])


def _clashes(earlier: Access, later: Access) -> bool:
    if earlier.task.is_done_by(later.task.clock) or not (earlier.writes or later.writes):
        return False
    (starts, ends), (other_starts, other_ends) = earlier.ranges, later.ranges
    begun, ended = starts.searchsorted(other_ends), ends.searchsorted(other_starts, "right")
    return bool((begun > ended).any())


def _is_covered(earlier: Access, later: Access) -> bool:
    is_alike = (earlier.task.stream, earlier.writes) == (later.task.stream, later.writes)
    return is_alike and all(map(np.array_equal, earlier.ranges, later.ranges))
