"""Finds races between cores, whatever order the cores were run in.

The first run only logs ranges. If two cores touched the same bytes between two barriers, the
kernel runs again under a `RaceChecker`, which compares the values there and taints the doubtful
reads. Bytes are keyed by epoch as well as address, so that those of different epochs never meet.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from opbuild.sim.machine.faults import Site
from opbuild.sim.machine.memory.access_log import AccessLog
from opbuild.sim.machine.memory.global_memory import GlobalBuffer
from opbuild.sim.machine.memory.intervals import Owned, conflicting, depth, union_by_owner
from opbuild.sim.machine.numbers.conversion import Array

if TYPE_CHECKING:
    from opbuild.sim.machine.machine import Machine

# A race checker keeps about 60 bytes for each one that it watches. More take further runs.
_WATCHED_BYTES = 1 << 21
_SEVERAL = -2


@dataclass(frozen=True)
class SharedBytes:
    buffer_number: int
    keys_per_epoch: int
    # Sorted; the other arrays run parallel to it.
    keys: Array
    sole_writer: Array
    read_afterwards: Array


def find_shared_bytes(machine: "Machine") -> Iterator[SharedBytes]:
    if len(machine.cores) < 2:
        return
    authors = np.array([(a.core, a.epoch, a.atomic) for a in machine.authors.all], np.int64)
    for number, buffer in enumerate(machine.globals):
        if buffer.writes:
            yield from _shared_bytes_of(number, buffer, authors)


def sites_of(machine: "Machine", shared: SharedBytes) -> set[Site]:
    """Those that may have touched the shared bytes."""
    buffer, addresses = (
        machine.globals[shared.buffer_number],
        shared.keys % shared.keys_per_epoch,
    )
    starts, ends, numbers = np.concatenate((buffer.writes.rows(), buffer.reads.rows())).T
    touching = numbers[(starts <= addresses.max()) & (ends > addresses.min())]
    return {machine.authors.all[number].site for number in np.unique(touching)}


def _shared_bytes_of(number: int, buffer: GlobalBuffer, authors: Array) -> Iterator[SharedBytes]:
    span = len(buffer.memory.data) + 1

    def ranges(log: AccessLog) -> tuple[Owned, Array]:
        rows = log.rows()
        starts, ends, numbers = rows[rows[:, 0] < buffer.size_bytes].T
        cores, epochs, atomic = authors[numbers].T
        ends = np.minimum(ends, min(buffer.size_bytes, span))
        return Owned(starts + epochs * span, ends + epochs * span, cores), atomic.astype(bool)

    (writes, atomic), (reads, _) = ranges(buffer.writes), ranges(buffer.reads)
    starts, ends = conflicting(writes.where(~atomic), reads, writes.where(atomic))
    if not len(starts):
        return
    writers = union_by_owner(writes)
    totals = (ends - starts).cumsum()
    for first in range(0, int(totals[-1]), _WATCHED_BYTES):
        ranks = np.arange(first, min(first + _WATCHED_BYTES, int(totals[-1])))
        holding = totals.searchsorted(ranks, "right")
        keys = ends[holding] - (totals[holding] - ranks)
        later = reads.where(reads.starts // span >= keys[0] // span)
        is_read = depth(later.starts % span, later.ends % span, keys % span) > 0
        yield SharedBytes(number, span, keys, _sole_owner(writers, keys), is_read)


def _sole_owner(ranges: Owned, keys: Array) -> Array:
    def owners_up_to(edges: Array) -> Array:
        order = edges.argsort()
        sums = np.append(0, ranges.owners[order].cumsum())
        return np.asarray(sums[edges[order].searchsorted(keys, "right")])

    total = owners_up_to(ranges.starts) - owners_up_to(ranges.ends)
    return np.where(depth(ranges.starts, ranges.ends, keys) == 1, total, _SEVERAL).astype(np.int32)
