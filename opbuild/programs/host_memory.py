"""Memory of aclrtMallocHost, which asynchronous copies may use while the program goes on."""

import mmap
from typing import NamedTuple

from opbuild.programs.faults import Refused
from opbuild.programs.streams import Clock, Task


class Transfer(NamedTuple):
    """A copy that reads or writes these addresses of the host."""

    task: Task
    addresses: range
    writes: bool


class HostMemory:
    def __init__(self) -> None:
        # By their starts.
        self._blocks: dict[int, range] = {}
        self._running: list[Transfer] = []

    def pin(self, address: int, size_bytes: int) -> None:
        self._blocks[address] = range(address, address + size_bytes)

    def unpin(self, address: int) -> int:
        """Gives its size."""
        if address not in self._blocks:
            message = "aclrtFreeHost gets memory that is not of aclrtMallocHost, or is freed"
            raise Refused("bad-argument", message)
        for task, addresses, writes in self._running:
            if addresses.start in self._blocks[address]:
                message = (
                    f"aclrtFreeHost gets memory that {task.what} may still "
                    f"{'write' if writes else 'read'}; call aclrtSynchronizeStream first"
                )
                raise Refused("missing-sync", message)
        return len(self._blocks.pop(address))

    def is_pinned(self, address: int) -> bool:
        return self._block_at(address) is not None

    def check_bounds(self, address: int, size_bytes: int, user: str) -> None:
        """The size of the host's other memory is not known."""
        block = self._block_at(address)
        if block and address + size_bytes > block.stop:
            offset = address - block.start
            span = f"bytes {offset} to {offset + size_bytes - 1}"
            message = f"{user} gets {span} of host memory with {len(block)} bytes"
            raise Refused("out-of-bounds", message)

    def begin(self, new: Transfer) -> Transfer | None:
        """Notes it, and gives an earlier one that may still be running and that it disturbs."""
        rival = next((each for each in reversed(self._running) if _clashes(each, new)), None)
        self._running.append(new)
        return rival

    def unfinished(self, host: Clock) -> list[Transfer]:
        """Each with the pages that hold nothing else, and those that write first.

        It also forgets the copies that are done, so it must follow each request.
        """
        self._running = [each for each in self._running if not each.task.is_done_by(host)]
        paged = (each._replace(addresses=self._own_pages(each.addresses)) for each in self._running)
        return sorted((each for each in paged if each.addresses), key=lambda each: not each.writes)

    def _own_pages(self, addresses: range) -> range:
        start, end = addresses.start, addresses.stop
        # The rest of a block's last page is unused.
        if not self.is_pinned(end):
            end += -end % mmap.PAGESIZE
        return range(start + -start % mmap.PAGESIZE, end - end % mmap.PAGESIZE)

    def _block_at(self, address: int) -> range | None:
        return next((block for block in self._blocks.values() if address in block), None)


def _clashes(earlier: Transfer, later: Transfer) -> bool:
    if earlier.task.is_done_by(later.task.clock) or not (earlier.writes or later.writes):
        return False
    first, second = earlier.addresses, later.addresses
    return first.start < second.stop and second.start < first.stop
