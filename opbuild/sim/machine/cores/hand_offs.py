"""The order between cores that comes from flags in global memory.

Accesses are numbered as they run. A clock says, for each pipe of each core, up to which number its
accesses are complete. A write to a flag leaves the clock of its pipe there, and a poll takes it.
"""

from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from opbuild.sim.machine.checks.order import ATOMIC, PIPES, READ, WRITE, S
from opbuild.sim.machine.cores.watched_bytes import Addresses, WatchedBytes, watch
from opbuild.sim.machine.faults import Site
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.buffers import Buffer
from opbuild.sim.machine.memory.intervals import Owned, conflicting, union
from opbuild.sim.machine.memory.patterns import Pattern
from opbuild.sim.machine.memory.taint import UNWRITTEN
from opbuild.sim.machine.numbers.conversion import Array

# By lane, which numbers one pipe of one core. A clock is never changed once it is made.
Clock = dict[int, int]


class Schedule(NamedTuple):
    """See `Watcher`."""

    hurries_hand_offs: bool
    reverses_cores: bool


# A poll orders all that it sees, so these try to let each poll see the least.
SCHEDULES = (Schedule(True, False), Schedule(False, False), Schedule(True, True))


class _Stretch(NamedTuple):
    """The accesses from `first` on, which one core made while it knew the same."""

    first: int
    core: int
    epoch: int
    clock: Clock


class _Flags:
    def __init__(self, watched: WatchedBytes) -> None:
        self.watched = watched
        # For each byte, the number of the clock that its writers have left.
        self.clocks = np.zeros(len(watched.addresses), np.int64)
        # The lane and number of the write that gave it its first value, if it had none at launch.
        self.first_writes = np.zeros((2, len(watched.addresses)), np.int64)


class HandOffs:
    """The watcher of a run in which the polls are known."""

    stale_reads = 0

    def __init__(
        self, addresses: Addresses, polls: Collection[Site], schedule: Schedule, machine: Machine
    ) -> None:
        self.hurries_hand_offs, self.reverses_cores = schedule
        self.asks_to_give_way = False
        self._addresses = addresses
        self._polls = polls
        self._machine = machine
        self._flags: dict[Buffer, _Flags] = {}
        self._count = 0
        # Rows of number, start, end, lane and manner.
        self._accesses: defaultdict[Buffer, array[int]] = defaultdict(lambda: array("q"))
        self._stretches: list[_Stretch] = []
        # For each lane, the number of the last access at each time of its pipe.
        self._times: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
        self._left: list[Clock] = [{}]
        self._taken: defaultdict[int, set[int]] = defaultdict(set)
        self._known: defaultdict[int, Clock] = defaultdict(dict)

    def begin_turn(self) -> None:
        if not self._stretches:
            watched = watch(self._machine, self._addresses)
            self._flags = {buffer: _Flags(bytes_) for buffer, bytes_ in watched.items()}
        self._begin_stretch()

    def catch_up(self) -> None:
        for flags in self._flags.values():
            if len(places := flags.watched.changed_unseen()):
                self._count += 1
                self._release(flags, places, S, atomic=False)

    def before_read(self, buffer: Buffer, start: int, pattern: Pattern) -> None:
        if (flags := self._flags.get(buffer)) is None:
            return
        if self._machine.site in self._polls:
            self._acquire(flags, flags.watched.places(start, pattern))
        else:
            self._enter(buffer, start, pattern, READ)

    def before_write(self, buffer: Buffer, start: int, pattern: Pattern) -> None:
        flags, shadow = self._flags.get(buffer), buffer.memory.shadow
        if flags is not None and shadow is not None:
            places = flags.watched.places(start, pattern)
            if (shadow[flags.watched.addresses[places]] == UNWRITTEN).all():
                flags.first_writes[:, places] = [[self._lane(self._pipe)], [self._count + 1]]

    def after_write(self, buffer: Buffer, start: int, pattern: Pattern, atomic: bool) -> None:
        if (flags := self._flags.get(buffer)) is not None:
            self._enter(buffer, start, pattern, ATOMIC if atomic else WRITE)
            if len(places := flags.watched.places(start, pattern)):
                self._release(flags, places, self._pipe, atomic)

    @property
    def _pipe(self) -> int:
        """Pipes whose order is not followed count as the scalar unit, which keeps to its own."""
        machine = self._machine
        return (
            S if machine.order is None or machine.pipe not in PIPES else PIPES.index(machine.pipe)
        )

    def _lane(self, pipe: int) -> int:
        return self._machine.core.index * len(PIPES) + pipe

    def _begin_stretch(self) -> None:
        core = self._machine.core
        clock = self._known[core.index]
        self._stretches.append(_Stretch(self._count + 1, core.index, core.barriers_passed, clock))

    def _enter(self, buffer: Buffer, start: int, pattern: Pattern, manner: int) -> None:
        self._count += 1
        order, pipe = self._machine.order, self._pipe
        lane, (offsets, length) = self._lane(pipe), pattern.runs
        for first in (start + offsets).tolist():
            self._accesses[buffer].extend((self._count, first, first + length, lane, manner))
        times, now = self._times[lane], 0 if order is None else order.now[pipe]
        if times and times[-1][0] == now:
            times.pop()
        times.append((now, self._count))

    def _release(self, flags: _Flags, places: Array, pipe: int, atomic: bool) -> None:
        order = self._machine.order
        clock = self._known[self._machine.core.index].copy()
        for other in range(len(PIPES)):
            lane = self._lane(other)
            if order is None or other in (S, pipe):
                clock[lane] = self._count
            elif done := bisect_right(self._times[lane], (order.known[pipe][other] + 1, 0)):
                clock[lane] = max(clock.get(lane, 0), self._times[lane][done - 1][1])
        if atomic:
            for number in set(flags.clocks[places].tolist()):
                clock = _joined(clock, self._left[number])
        flags.clocks[places] = len(self._left)
        self._left.append(clock)
        flags.watched.note_write(places)
        # A poll that saw only the last of several values would seem to have waited for them all.
        self.asks_to_give_way = True

    def _acquire(self, flags: _Flags, places: Array) -> None:
        core = self._machine.core.index
        if not (numbers := set(flags.clocks[places].tolist()) - self._taken[core]):
            return
        self._check_cleared(flags, places)
        self._taken[core] |= numbers
        for number in numbers:
            self._known[core] = _joined(self._known[core], self._left[number])
        self._begin_stretch()

    def _check_cleared(self, flags: _Flags, places: Array) -> None:
        machine = self._machine
        lanes, numbers = flags.first_writes[:, places]
        is_new = numbers >= self._first_of_epoch(machine.core.barriers_passed)
        stretch = self._stretches[-1]
        if len(early := places[is_new & _are_unordered(numbers, lanes, stretch)]):
            name = flags.watched.buffer.name
            message = (
                f"polls byte {flags.watched.addresses[early[0]]} of {name}, which is not cleared "
                "first; if it holds the awaited value at launch, the wait ends too early"
            )
            machine.report("uninitialized", "warning", name, message)

    def _first_of_epoch(self, epoch: int) -> int:
        position = bisect_right(self._stretches, epoch - 1, key=lambda stretch: stretch.epoch)
        return self._stretches[position].first

    def unordered(self, buffer: Buffer, keys_per_epoch: int) -> tuple[Array, Array]:
        """The ranges, keyed by epoch, where accesses conflict with no hand-off between them."""
        return self._conflicts(self._rows(buffer), keys_per_epoch)

    def orders_scalar_writes(self, buffer: Buffer, start: int, end: int) -> bool:
        rows = self._rows(buffer)
        _, starts, ends, lanes, manners = rows.T
        rows = rows[(starts < end) & (ends > start) & (lanes % len(PIPES) == S) & (manners != READ)]
        rows[:, 1:3] = start, end
        return buffer in self._flags and not len(self._conflicts(rows, end)[0])

    def _rows(self, buffer: Buffer) -> Array:
        rows = np.array(self._accesses[buffer], np.int64).reshape(-1, 5)
        rows[:, 1:3] = rows[:, 1:3].clip(max=buffer.size_bytes)
        return np.asarray(rows[rows[:, 1] < rows[:, 2]])

    def _conflicts(self, rows: Array, keys_per_epoch: int) -> tuple[Array, Array]:
        numbers, starts, ends, lanes, manners = rows.T
        edges = numbers.searchsorted([*(s.first for s in self._stretches), self._count + 1])
        found = [np.zeros((2, 0), np.int64)]
        for stretch, first, stop in zip(self._stretches, edges, edges[1:], strict=False):
            if first == stop:
                continue
            before = slice(numbers.searchsorted(self._first_of_epoch(stretch.epoch)), first)
            rivals = _are_unordered(numbers[before], lanes[before], stretch)
            chosen = np.append(before.start + np.flatnonzero(rivals), np.arange(first, stop))
            ranges = Owned(starts[chosen], ends[chosen], (chosen >= first).astype(np.int64))
            kinds = (ranges.where(manners[chosen] == manner) for manner in (WRITE, READ, ATOMIC))
            found.append(np.array(conflicting(*kinds)) + stretch.epoch * keys_per_epoch)
        return union(*np.concatenate(found, axis=1))


def _joined(first: Clock, second: Clock) -> Clock:
    return first | {lane: n for lane, n in second.items() if n > first.get(lane, 0)}


def _are_unordered(numbers: Array, lanes: Array, later: _Stretch) -> Array:
    """Which of these accesses by other cores may still be under way."""
    complete = np.zeros(max([int(lanes.max(initial=0)), *later.clock]) + 1, np.int64)
    complete[list(later.clock)] = list(later.clock.values())
    return np.asarray((numbers > complete[lanes]) & (lanes // len(PIPES) != later.core))
