"""aclrtMemcpy and aclrtMemset, with their asynchronous forms."""

from typing import NamedTuple

import numpy as np

from opbuild.programs.allocation import Allocation, one_range
from opbuild.programs.faults import Refused, Stack
from opbuild.programs.host_memory import HostMemory, Transfer
from opbuild.programs.memory import DeviceMemory
from opbuild.programs.streams import Streams, Task
from opbuild.sim.machine.memory.taint import CLEAN, UNWRITTEN

# In the order of aclrtMemcpyKind. Each is twice "the source is the device's" plus "the target is".
_KINDS = ("HOST_TO_HOST", "HOST_TO_DEVICE", "DEVICE_TO_HOST", "DEVICE_TO_DEVICE")
_FEATURE_NOT_SUPPORTED = 207000


class Target(NamedTuple):
    dst: int
    room: int
    size_bytes: int
    # None for a call that waits.
    stream: int | None
    stack: Stack


class NeedsData(Exception):
    """The copy is valid, and the program must now send the host's bytes."""


class Copies:
    def __init__(self, memory: DeviceMemory, host: HostMemory, streams: Streams) -> None:
        self._memory = memory
        self._host = host
        self._streams = streams

    def copy(self, target: Target, src: int, kind: int, data: bytes | None) -> bytes | None:
        """Gives the bytes for a target on the host."""
        call, size = "aclrtMemcpy" + "Async" * (target.stream is not None), target.size_bytes
        if not size:
            return None
        _check_room(call, target)
        if target.stream is not None and kind == _KINDS.index("HOST_TO_HOST"):
            message = f"{call} does not take ACL_MEMCPY_HOST_TO_HOST"
            raise Refused("bad-argument", message, _FEATURE_NOT_SUPPORTED)
        source, destination = (self._place(each, size, call) for each in (src, target.dst))
        if source is None and data is None:
            raise NeedsData
        on_host = [each for each in (src, target.dst) if self._memory.holding(each) is None]
        task = self._task(call, target, on_host)
        self._check_kind(task, kind, 2 * (source is not None) + (destination is not None))
        if source is None:
            self._note_on_host(task, src, size, writes=False)
            return self._store(target, destination, task, data or b"")
        allocation, offset = source
        part = slice(offset, offset + size)
        self._memory.note(allocation, task, one_range(offset, size), writes=False)
        if destination is None:
            self._memory.check_values(allocation, allocation.marks[part], task, "unwritten-output")
            return self._store(target, None, task, allocation.with_filler(part, UNWRITTEN))
        other, start = destination
        marks = other.adopted(allocation.marks[part], allocation.causes)
        self._store(target, destination, task, allocation.data[part].tobytes())
        other.marks[start : start + size] = marks
        return None

    def fill(self, target: Target, value: int) -> bytes | None:
        call = "aclrtMemset" + "Async" * (target.stream is not None)
        if not target.size_bytes:
            return None
        _check_room(call, target)
        destination = self._place(target.dst, target.size_bytes, call)
        task = self._task(call, target, [] if destination else [target.dst])
        return self._store(target, destination, task, bytes([value & 255]) * target.size_bytes)

    def _place(self, address: int, size_bytes: int, call: str) -> tuple[Allocation, int] | None:
        """None for the host's memory."""
        if self._memory.holding(address) is not None:
            return self._memory.locate(address, size_bytes, call)
        if not address:
            raise Refused("bad-argument", f"{call} gets a null pointer")
        self._host.check_bounds(address, size_bytes, call)
        return None

    def _task(self, call: str, target: Target, host_addresses: list[int]) -> Task:
        """With other host memory than that of aclrtMallocHost, a call returns only when done."""
        task = self._streams.task(call, target.stack, target.stream)
        if target.stream is not None and not all(map(self._host.is_pinned, host_addresses)):
            self._streams.synchronize(target.stream)
        return task

    def _check_kind(self, task: Task, stated: int, actual: int) -> None:
        """CANN takes the direction from the addresses, so this is no error."""
        if stated in range(len(_KINDS)) and stated != actual:
            message = (
                f"{task.what} gets ACL_MEMCPY_{_KINDS[stated]}, "
                f"but its addresses make the copy {_KINDS[actual]}"
            )
            self._memory.warn(task, "bad-argument", message)

    def _note_on_host(self, task: Task, address: int, size_bytes: int, *, writes: bool) -> None:
        if rival := self._host.begin(Transfer(task, range(address, address + size_bytes), writes)):
            self._memory.report_clash(task, "host memory", rival.task, rival.writes)

    def _store(
        self, target: Target, place: tuple[Allocation, int] | None, task: Task, data: bytes
    ) -> bytes | None:
        if place is None:
            self._note_on_host(task, target.dst, len(data), writes=True)
            return data
        allocation, offset = place
        self._memory.note(allocation, task, one_range(offset, len(data)), writes=True)
        allocation.data[offset : offset + len(data)] = np.frombuffer(data, np.uint8)
        allocation.marks[offset : offset + len(data)] = CLEAN
        return None


def _check_room(call: str, target: Target) -> None:
    if target.size_bytes > target.room:
        message = f"{call} gets a count of {target.size_bytes}, above its limit of {target.room}"
        raise Refused("bad-argument", message)
