"""Finds races between cores, whatever order the cores were run in.

The first run only logs ranges. If two cores touched the same bytes between two barriers, the
kernel runs again under a `RaceChecker`, which compares the values there and taints the doubtful
reads. Bytes are keyed by epoch as well as address, so that those of different epochs never meet.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from opbuild.sim.machine.faults import Site
from opbuild.sim.machine.memory.access_log import AccessLog, Authors
from opbuild.sim.machine.memory.global_memory import GlobalBuffer
from opbuild.sim.machine.memory.intervals import (
    Owned,
    are_disjoint,
    conflicting,
    depth,
    joined,
    union_by_owner,
)
from opbuild.sim.machine.numbers.conversion import Array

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


# Takes a tensor and its keys per epoch. Gives the ranges of keys that no hand-off puts in order.
Unordered = Callable[[GlobalBuffer, int], tuple[Array, Array]]


def find_shared_bytes(
    buffers: Sequence[GlobalBuffer], authors: Authors, unordered: Unordered | None = None
) -> Iterator[SharedBytes]:
    table = _table_of(authors)
    if len(np.unique(table[:, 0])) < 2:
        return
    for number, buffer in enumerate(buffers):
        if buffer.writes:
            yield from _shared_bytes_of(number, buffer, table, unordered)


def has_overlaps(buffers: Sequence[GlobalBuffer], authors: Authors) -> bool:
    """Whether cores share bytes, or a row of a batch shares bytes with any other access."""
    table = _table_of(authors)
    for buffer in buffers:
        if not buffer.writes or (not buffer.reads and are_disjoint(*buffer.writes.ranges())):
            continue
        (writes, atomic), (reads, _) = (
            _ranges(buffer, log, table) for log in (buffer.writes, buffer.reads)
        )
        stores = _with_spreads(buffer, buffer.writes, writes.where(~atomic), table[:, 0])
        reads = _with_spreads(buffer, buffer.reads, reads, np.append(table[:, 0], stores.owners))
        if len(conflicting(stores, reads, writes.where(atomic))[0]):
            return True
    return False


def _with_spreads(buffer: GlobalBuffer, log: AccessLog, ranges: Owned, taken: Array) -> Owned:
    """Each run of bytes that a batch touched gets an owner of its own, which is not `taken`."""
    if not log.spreads:
        return ranges
    starts, ends, epochs = log.spread_rows()
    shift = epochs * _keys_per_epoch(buffer)
    owners = np.arange(len(starts)) + taken.max(initial=0) + 1
    return joined(ranges, Owned(starts + shift, ends + shift, owners))


def sites_of(buffer: GlobalBuffer, authors: Authors, shared: SharedBytes) -> set[Site]:
    """Those that may have touched the shared bytes."""
    addresses = shared.keys % shared.keys_per_epoch
    starts, ends, numbers = np.concatenate((buffer.writes.rows(), buffer.reads.rows())).T
    touching = numbers[(starts <= addresses.max()) & (ends > addresses.min())]
    return {authors.all[number].site for number in np.unique(touching)}


def _table_of(authors: Authors) -> Array:
    return np.array([(a.core, a.epoch, a.atomic) for a in authors.all], np.int64).reshape(-1, 3)


def _keys_per_epoch(buffer: GlobalBuffer) -> int:
    return len(buffer.memory.data) + 1


def _ranges(buffer: GlobalBuffer, log: AccessLog, authors: Array) -> tuple[Owned, Array]:
    """The keys that each core touched, and which of these accesses were atomic."""
    rows, span = log.rows(), _keys_per_epoch(buffer)
    starts, ends, numbers = rows[rows[:, 0] < buffer.size_bytes].T
    cores, epochs, atomic = authors[numbers].T
    ends = np.minimum(ends, min(buffer.size_bytes, span))
    return Owned(starts + epochs * span, ends + epochs * span, cores), atomic.astype(bool)


def _shared_bytes_of(
    number: int, buffer: GlobalBuffer, authors: Array, unordered: Unordered | None
) -> Iterator[SharedBytes]:
    span = _keys_per_epoch(buffer)
    writes, atomic = _ranges(buffer, buffer.writes, authors)
    reads, _ = _ranges(buffer, buffer.reads, authors)
    if unordered is not None and buffer.is_watched:
        starts, ends = unordered(buffer, span)
    else:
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
