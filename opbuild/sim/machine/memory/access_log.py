"""Who touched which bytes of a global tensor: the evidence for races and unwritten outputs."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from opbuild.sim.machine.faults import Site
from opbuild.sim.machine.memory.offsets import Offsets, as_array, bounds
from opbuild.sim.machine.memory.patterns import Pattern
from opbuild.sim.machine.numbers.conversion import Array

_FIRST_TIDY_ENTRIES = 1 << 19


class Author(NamedTuple):
    core: int
    # How many barriers the core had passed.
    epoch: int
    site: Site
    atomic: bool


class Authors:
    """Numbers each author, and knows who is running now."""

    def __init__(self) -> None:
        self.all: list[Author] = []
        self.begin_turn(0, 0)

    def begin_turn(self, core: int, epoch: int) -> None:
        self.core, self.epoch = core, epoch
        self._numbers: dict[Site, int] = {}
        self._atomic_numbers: dict[Site, int] = {}

    def current(self, site: Site, atomic: bool = False) -> int:
        numbers = self._atomic_numbers if atomic else self._numbers
        number = numbers.get(site)
        if number is None:
            number = numbers[site] = len(self.all)
            self.all.append(Author(self.core, self.epoch, site, atomic))
        return number


@dataclass(eq=False, slots=True)
class Spread:
    """One access by each row of a batch."""

    offsets: Offsets
    pattern: Pattern
    # The core of each row, or one core for them all.
    cores: Sequence[int]
    epoch: int
    site: Site

    def starts(self) -> Array:
        """Those of all runs of bytes, row by row."""
        runs, starts = self.pattern.runs[0], as_array(self.offsets)
        return starts if starts.ndim and len(runs) == 1 else (starts[..., None] + runs).ravel()


class Bookmark(NamedTuple):
    """How far a log had got."""

    entries: int
    spreads: int
    end_bytes: int


class AccessLog:
    """Rows of start, end and author number, oldest first. Those of batches are kept apart."""

    def __init__(self) -> None:
        self._entries = array("q")
        self.spreads: dict[Spread, None] = {}
        self._spread_rows: tuple[Array, Array, Array] | None = None
        self._tidy_at = _FIRST_TIDY_ENTRIES
        # No access has gone further.
        self.end_bytes = 0

    def __bool__(self) -> bool:
        return bool(self._entries or self.spreads)

    def add(self, start: int, pattern: Pattern, author: int) -> None:
        entries, end = self._entries, start + pattern.extent_bytes
        if end > self.end_bytes:
            self.end_bytes = end
        if not pattern.dense:
            self.add_many(np.array([start]), pattern, author)
        elif entries and entries[-2] == start and entries[-1] == author:
            entries[-2] = end
        else:
            entries.extend((start, end, author))
            if len(entries) > self._tidy_at:
                self._tidy()

    def add_many(self, starts: Array, pattern: Pattern, author: int) -> None:
        offsets, length = pattern.runs
        self.end_bytes = max(self.end_bytes, int(starts.max()) + pattern.extent_bytes)
        starts = (starts[:, None] + offsets).ravel()
        rows = np.empty((len(starts), 3), np.int64)
        rows[:, 0], rows[:, 1], rows[:, 2] = starts, starts + length, author
        self._entries.frombytes(_coalesced(rows).tobytes())
        if len(self._entries) > self._tidy_at:
            self._tidy()

    def add_spread(self, spread: Spread, end_bytes: int) -> None:
        self.spreads[spread] = self._spread_rows = None
        if end_bytes > self.end_bytes:
            self.end_bytes = end_bytes

    def remove_spread(self, spread: Spread) -> None:
        del self.spreads[spread]
        self._spread_rows = None

    def rows(self) -> Array:
        return np.array(self._entries, np.int64).reshape(-1, 3)

    def bookmark(self) -> Bookmark:
        return Bookmark(len(self._entries), len(self.spreads), self.end_bytes)

    def rows_after(self, bookmark: Bookmark) -> Array:
        return np.array(self._entries[bookmark.entries :], np.int64).reshape(-1, 3)

    def starts_after(self, bookmark: Bookmark) -> list[int]:
        """Where each later access starts. For a batch, that is its lowest row."""
        spreads = islice(reversed(self.spreads), max(0, len(self.spreads) - bookmark.spreads))
        return [*self._entries[bookmark.entries :: 3], *(bounds(s.offsets)[0] for s in spreads)]

    def ranges(self) -> tuple[Array, Array]:
        """The starts and ends of all accesses."""
        starts, ends, _ = self.rows().T
        if not self.spreads:
            return starts, ends
        spread_starts, spread_ends, _ = self.spread_rows()
        return np.concatenate((starts, spread_starts)), np.concatenate((ends, spread_ends))

    def spread_rows(self) -> tuple[Array, Array, Array]:
        """The start, end and epoch of each run of bytes that a batch touched."""
        if self._spread_rows is None:
            parts = [spread.starts() for spread in self.spreads]
            facts = np.array([(spread.pattern.runs[1], spread.epoch) for spread in self.spreads])
            lengths, epochs = facts.repeat(list(map(len, parts)), axis=0).T
            starts = np.concatenate(parts)
            self._spread_rows = starts, starts + lengths, epochs
        return self._spread_rows

    def last_author(self, byte: int, authors: Authors) -> Author | None:
        starts, ends, numbers = self.rows().T
        found = [authors.all[number] for number in numbers[(starts <= byte) & (byte < ends)][-1:]]
        for spread in self.spreads:
            starts = spread.starts()
            ends = starts + spread.pattern.runs[1]
            for place in np.flatnonzero((starts <= byte) & (byte < ends))[:1]:
                core = spread.cores[place * len(spread.cores) // len(starts)]
                found.append(Author(core, spread.epoch, spread.site, False))
        # Within one epoch, a batch has its bytes to itself.
        return max(found, key=lambda author: author.epoch, default=None)

    def _tidy(self) -> None:
        """Drops rows that a later one repeats, so that going over the same bytes costs nothing."""
        rows = self.rows()
        order = np.lexsort(rows.T)
        ordered = rows[order]
        is_last = np.append((ordered[1:] != ordered[:-1]).any(axis=1), True)
        self._entries = array("q", rows[np.sort(order[is_last])].tobytes())
        self._tidy_at = max(self._tidy_at, 4 * len(self._entries))


def _coalesced(rows: Array) -> Array:
    """Joins each row to the one before it, where it carries straight on."""
    breaks = np.flatnonzero(rows[1:, 0] != rows[:-1, 1])
    result = rows[np.append(0, breaks + 1)]
    result[:, 1] = rows[np.append(breaks, -1), 1]
    return np.asarray(result)
