"""Notices that a core goes over the same bytes of global memory again and again, as a poll does.

It looks at the logs of accesses now and then, so a kernel that does not poll pays nothing for it.
"""

from dataclasses import dataclass
from typing import NamedTuple

from opbuild.sim.machine.faults import Site
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.access_log import AccessLog, Bookmark
from opbuild.sim.machine.memory.global_memory import GlobalBuffer
from opbuild.sim.machine.memory.intervals import union

# A loop over more places than this is work, not a wait.
_MOST_PLACES = 4096


class PolledBytes(NamedTuple):
    buffer: GlobalBuffer
    start: int
    # What they held when the core gave way.
    values: bytes

    @property
    def have_changed(self) -> bool:
        """Values are compared, since a write through a pointer or a reference is in no log."""
        return self.buffer.memory.data[self.start :][: len(self.values)].tobytes() != self.values


@dataclass(frozen=True)
class Wait:
    """Why a core lets the others run."""

    site: Site
    polled: list[PolledBytes]
    # Whether the core is known to do the same for ever, unless those bytes change.
    is_proved: bool

    @property
    def is_answered(self) -> bool:
        return any(polled.have_changed for polled in self.polled)


class Rereads:
    """Those of one core. Call `skip` when other cores have run."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        # How many reads there were since the core last touched a new place.
        self.count = 0
        self._places: set[tuple[AccessLog, int]] = set()
        self._bookmarks: dict[AccessLog, Bookmark] = {}

    def skip(self) -> None:
        self._bookmarks = bookmarks(self._machine)

    def update(self) -> int:
        """Gives the new `count`."""
        earlier = self._bookmarks
        self.skip()
        moved = [log for log, bookmark in earlier.items() if bookmark != self._bookmarks[log]]
        if any(log.end_bytes > earlier[log].end_bytes for log in moved):
            self.count = 0
            return 0
        read = [buffer.reads for buffer in self._machine.globals if buffer.reads in moved]
        if not (read or self.count):
            return 0
        starts = {log: log.starts_after(earlier[log]) for log in moved}
        places = {(log, start) for log in moved for start in starts[log]}
        if places <= self._places:
            self.count += sum(len(starts[log]) for log in read)
        else:
            self.count = 0
            self._places = places if len(self._places) > _MOST_PLACES else self._places | places
        return self.count


def bookmarks(machine: Machine) -> dict[AccessLog, Bookmark]:
    return {log: log.bookmark() for b in machine.globals for log in (b.reads, b.writes)}


def wait_for_reads(
    machine: Machine, since: dict[AccessLog, Bookmark], is_proved: bool
) -> Wait | None:
    """A wait for the bytes that the running core has read since then, if there are any."""
    polled, authors = [], []
    for buffer in machine.globals:
        starts, ends, numbers = buffer.reads.rows_after(since[buffer.reads]).T
        authors += numbers.tolist()
        for start, end in zip(*(edges.tolist() for edges in union(starts, ends)), strict=True):
            polled.append(PolledBytes(buffer, start, buffer.memory.data[start:end].tobytes()))
    return Wait(machine.authors.all[min(authors)].site, polled, is_proved) if polled else None
