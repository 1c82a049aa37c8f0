"""A program's device memory. Each allocation has the address at which kernels find it."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from opbuild.model.diagnostic import Finding, Severity
from opbuild.programs.allocation import Access, Allocation, one_range
from opbuild.programs.faults import Lines, Refused, Stack
from opbuild.programs.source_text import allocation_name
from opbuild.programs.streams import Ranges, Streams, Task
from opbuild.sim.ascendc.bridge.arena import Slots
from opbuild.sim.ascendc.serving.launching import RESERVED_SLOTS
from opbuild.sim.ascendc.serving.resident import Region, Resident
from opbuild.sim.kernel import Array
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES
from opbuild.sim.machine.memory.taint import UNWRITTEN
from opbuild.sim.source import SourceLine
from opbuild.sim.work import MemoryUse

MOST_ALLOCATIONS = 1000
LARGEST_BYTES = 2**32 - 1
# Neither a program's file nor its heap lies here.
_FIRST_ADDRESS = 1 << 44
# The addresses of so many freed allocations are not given out again, so that a use of one shows.
_KEPT_FREE = 64


class DeviceMemory:
    def __init__(self, streams: Streams, lines: Lines, report: Callable[[Finding], None]) -> None:
        self._streams = streams
        self._lines = lines
        self._report = report
        # By slot.
        self._allocations: list[Allocation] = []
        self._freed: deque[int] = deque()
        self._names: dict[Stack, str] = {}

    @cached_property
    def _slots(self) -> Slots:
        return Slots(MOST_ALLOCATIONS + _KEPT_FREE + RESERVED_SLOTS, LARGEST_BYTES, _FIRST_ADDRESS)

    def allocate(self, size_bytes: int, stack: Stack) -> Allocation:
        if not size_bytes:
            raise Refused("bad-argument", "aclrtMalloc does not take the size 0")
        if size_bytes > LARGEST_BYTES:
            raise Refused("unsupported", "an allocation of 4 GiB or more is not modelled")
        if len(self._allocations) - len(self._freed) >= MOST_ALLOCATIONS:
            message = f"more than {MOST_ALLOCATIONS} allocations at a time are not modelled"
            raise Refused("unsupported", message)
        slot = self._freed.popleft() if len(self._freed) > _KEPT_FREE else len(self._allocations)
        allocation = Allocation(self._slots.address_of(slot), size_bytes, stack)
        self._allocations[slot : slot + 1] = [allocation]
        return allocation

    def free(self, address: int, task: Task) -> None:
        allocation, offset = self.locate(address, 0, "aclrtFree")
        if offset:
            message = f"aclrtFree gets byte {offset} of {self.name(allocation)}, and not its start"
            raise Refused("bad-argument", message)
        self.note(allocation, task, one_range(0, allocation.data.size), writes=True)
        allocation.release(task.stack)
        self._freed.append(self._slots.number_at(address))

    def holding(self, address: int) -> Allocation | None:
        """The allocation that the address was derived from, even if it has been freed."""
        slot = self._slots.number_at(address)
        return self._allocations[slot] if 0 <= slot < len(self._allocations) else None

    def locate(self, address: int, size_bytes: int, user: str) -> tuple[Allocation, int]:
        allocation = self.holding(address)
        if allocation is None:
            what = "memory of the host" if address else "a null pointer"
            raise Refused("bad-argument", f"{user} needs device memory, and gets {what}")
        if allocation.freed_at is not None:
            raise Refused("use-after-free", f"{user} gets {self.name(allocation)}")
        offset, whole = address - allocation.address, allocation.data.size
        if offset < 0 or offset + size_bytes > whole:
            span = f"bytes {offset} to {offset + max(size_bytes, 1) - 1}"
            message = f"{user} gets {span} of {self.name(allocation)}, which has {whole} bytes"
            raise Refused("out-of-bounds", message)
        return allocation, offset

    def note(self, allocation: Allocation, task: Task, ranges: Ranges, *, writes: bool) -> None:
        """Reports work in a stream that may not have ended when `task` touches the same bytes."""
        if rival := allocation.access(Access(task, ranges, writes), self._streams.host):
            self.report_clash(task, self.name(allocation), rival.task, rival.writes)

    def report_clash(self, task: Task, name: str, rival: Task, rival_writes: bool) -> None:
        remedy = (
            "call aclrtSynchronizeStream first"
            if task.stream is None
            else "they are in two streams, so order them with an event"
        )
        message = (
            f"{task.what} uses {name} while {rival.what} at {self._lines.mention(rival.stack)} "
            f"may still {'write' if rival_writes else 'read'} it; {remedy}"
        )
        self._report(self._lines.of(task.stack).finding("missing-sync", message))

    def warn(self, task: Task, code: str, message: str) -> None:
        self._report(self._lines.of(task.stack).finding(code, message, "warning"))

    def check_values(
        self, allocation: Allocation, marks: Array, task: Task, unwritten_code: str
    ) -> None:
        """For bytes that reach the host, or that an operator takes as its input."""
        causes, unwritten = allocation.garbage_in(marks)
        if not (causes or unwritten):
            return
        name, line = self.name(allocation), self._lines.of(task.stack)
        # DataCopy moves whole blocks, and the host may ignore the rest of one.
        severity: Severity = "warning" if _is_padding(marks) else "error"
        for cause in causes:
            taken = f"{task.what} at {line.file}:{line.line} takes that garbage from {name}"
            place = SourceLine(cause.file, cause.line)
            self._report(place.finding(cause.code, f"{cause.message}, and {taken}", severity))
        if unwritten:
            message = f"{task.what} takes {unwritten} bytes of {name} that nothing has written"
            self.warn(task, unwritten_code, message)

    def for_launch(self) -> Resident:
        self._learn_names()
        regions = [
            Region(self.name(each), each.data, each.marks if each.marks.any() else None)
            for each in self._allocations
        ]
        return Resident(self._slots, regions)

    def after_launch(self, task: Task, uses: Sequence[MemoryUse]) -> None:
        for allocation, use in zip(self._allocations, uses, strict=False):
            self.note(allocation, task, use.read, writes=False)
            self.note(allocation, task, use.written, writes=True)
            allocation.take_marks(use)

    def name(self, allocation: Allocation) -> str:
        if allocation.name:
            return allocation.name
        if allocation.stack not in self._names:
            self._learn_names()
        name = self._names[allocation.stack]
        if allocation.freed_at is None:
            return name
        return f"{name} (freed at {self._lines.mention(allocation.freed_at)})"

    def _learn_names(self) -> None:
        """All at once, since it is the first line that takes time to find."""
        unnamed = [each for each in self._allocations if not each.name]
        stacks = [each.stack for each in unnamed if each.stack not in self._names]
        freed = [each.freed_at for each in unnamed if each.freed_at is not None]
        lines = self._lines.of_each([*stacks, *freed])
        self._names.update(zip(stacks, map(allocation_name, lines), strict=False))


def _is_padding(marks: Array) -> bool:
    """Whether garbage only follows values, up to the end of their block."""
    flat = marks.reshape(-1)
    blocks = np.pad(flat, (0, -flat.size % BLOCK_BYTES), "edge").reshape(-1, BLOCK_BYTES)
    is_garbage = blocks > UNWRITTEN
    ends_in_garbage = np.array_equal(is_garbage, np.maximum.accumulate(is_garbage, axis=1))
    return ends_in_garbage and not is_garbage[:, 0].any()
