"""Memory of aclrtMallocHost, which asynchronous copies may fill while the program goes on."""

import mmap
from typing import NamedTuple

from opbuild.programs.faults import Refused
from opbuild.programs.streams import Clock, Task


class Filling(NamedTuple):
    task: Task
    # The pages that hold nothing else.
    pages: range


class HostMemory:
    def __init__(self) -> None:
        self._sizes: dict[int, int] = {}
        self._fillings: list[Filling] = []

    def pin(self, address: int, size_bytes: int) -> None:
        self._sizes[address] = size_bytes

    def unpin(self, address: int) -> int:
        """Gives its size."""
        if address not in self._sizes:
            message = "aclrtFreeHost gets memory that is not of aclrtMallocHost, or is freed"
            raise Refused("bad-argument", message)
        size_bytes = self._sizes.pop(address)
        block = range(address, address + size_bytes)
        self._fillings = [each for each in self._fillings if each.pages.start not in block]
        return size_bytes

    def is_pinned(self, address: int, size_bytes: int, user: str) -> bool:
        """Only the size of such memory is known, so only it is checked."""
        if (start := self._start_of(address)) is None:
            return False
        offset, whole = address - start, self._sizes[start]
        if offset + size_bytes > whole:
            span = f"bytes {offset} to {offset + size_bytes - 1}"
            raise Refused("out-of-bounds", f"{user} gets {span} of host memory with {whole} bytes")
        return True

    def begin_filling(self, address: int, size_bytes: int, task: Task) -> None:
        start, end = self._start_of(address), address + size_bytes
        assert start is not None
        if end == start + self._sizes[start]:
            end += -end % mmap.PAGESIZE
        pages = range(address + -address % mmap.PAGESIZE, end - end % mmap.PAGESIZE)
        if pages:
            self._fillings.append(Filling(task, pages))

    def unfinished(self, host: Clock) -> list[Filling]:
        self._fillings = [each for each in self._fillings if not each.task.is_done_by(host)]
        return self._fillings

    def _start_of(self, address: int) -> int | None:
        starts = (start for start, size in self._sizes.items() if 0 <= address - start < size)
        return next(starts, None)
