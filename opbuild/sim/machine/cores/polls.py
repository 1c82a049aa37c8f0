"""Finds out which reads of global memory are polls.

If the writer of a flag happens to run first, a poll reads it once, just as a racing read does. So
a probing run gives a read the value from before the other core's write. A poll is a read that
comes back for as long as it gets that value.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

import numpy as np

from opbuild.sim.machine.cores.watched_bytes import Addresses, WatchedBytes, watch
from opbuild.sim.machine.faults import Site
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.buffers import Buffer
from opbuild.sim.machine.memory.intervals import points_of, union
from opbuild.sim.machine.memory.patterns import Pattern
from opbuild.sim.machine.numbers.conversion import Array

# Flags are few bytes. Lines that read more than this from a tensor read data.
_MOST_BYTES = 1 << 18
_HELD_READS = 32


def possible_flags(machine: Machine) -> dict[int, Array]:
    """The bytes that were read in a run, by the sites that read the fewest."""
    sites = {site: number for number, site in enumerate({a.site: 0 for a in machine.authors.all})}
    site_of_author = np.array([sites[author.site] for author in machine.authors.all], np.int64)
    found = {}
    for number, buffer in enumerate(machine.globals):
        if not buffer.logs_reads:
            continue
        starts, ends, authors = buffer.reads.rows().T
        starts, ends = starts.clip(max=buffer.size_bytes), ends.clip(max=buffer.size_bytes)
        readers = site_of_author[authors]
        ranges = [union(starts[readers == s], ends[readers == s]) for s in np.unique(readers)]
        ranges.sort(key=_size_bytes)
        count = int(np.cumsum([*map(_size_bytes, ranges)]).searchsorted(_MOST_BYTES, "right"))
        if count:
            found[number] = np.unique(np.concatenate([points_of(*r) for r in ranges[:count]]))
    return found


def _size_bytes(ranges: tuple[Array, Array]) -> int:
    return int((ranges[1] - ranges[0]).sum())


@dataclass(frozen=True)
class Trial:
    """Which reads of a probing run get old values, and which values."""

    flags: Addresses
    # None for all.
    sites: Collection[Site] | None = None
    # Whether a core forgets even the values of other cores that it has read since its barrier.
    forgets_reads: bool = False
    # After so many old values for one core and address, a site gets the true ones.
    held_reads: int = _HELD_READS


class _Views:
    """What each core knows of some bytes, from its own reads and writes since its barrier."""

    def __init__(self, watched: WatchedBytes) -> None:
        self.at_barrier = at_barrier = watched.values.copy()
        self.of_core: defaultdict[int, Array] = defaultdict(at_barrier.copy)


class Probe:
    """The watcher of a probing run, whose findings and outputs mean nothing."""

    asks_to_give_way = hurries_hand_offs = reverses_cores = False

    def __init__(self, trial: Trial, machine: Machine) -> None:
        self.stale_reads = 0
        self.reads: Counter[Site] = Counter()
        # By site and the number of a tensor, which of its watched bytes were read.
        self.touched: dict[tuple[Site, int], Array] = {}
        # The sites that met values which were written since the barrier.
        self.met: dict[Site, None] = {}
        # Those that came back for an old value many times.
        self.spinning: set[Site] = set()
        self._trial = trial
        self._machine = machine
        self._watched: dict[Buffer, WatchedBytes] = {}
        self._views: dict[Buffer, _Views] = {}
        self._core, self._epoch = 0, -1
        self._held: Counter[tuple[Site, int, int]] = Counter()
        self._freed: set[Site] = set()
        # Native code reads memory itself, so old values lie there until it comes back.
        self._shown: tuple[WatchedBytes, Array, Array] | None = None

    def begin_turn(self) -> None:
        self._put_back()
        for watched in self._watched.values():
            self._note_write(watched, watched.changed_unseen())
        self._core = self._machine.core.index
        if self._epoch != self._machine.core.barriers_passed:
            self._epoch = self._machine.core.barriers_passed
            self._watched = self._watched or watch(self._machine, self._trial.flags)
            self._views = {buffer: _Views(watched) for buffer, watched in self._watched.items()}

    def catch_up(self) -> None:
        self._put_back()

    def before_read(self, buffer: Buffer, start: int, pattern: Pattern) -> None:
        self._put_back()
        watched = self._watched.get(buffer)
        if watched is None or not len(places := watched.places(start, pattern)):
            return
        self._note_write(watched, places[watched.in_memory(places) != watched.values[places]])
        site, core, trial = self._machine.site, self._core, self._trial
        self.reads[site] += 1
        key = site, self._machine.globals.index(watched.buffer)
        if key not in self.touched:
            self.touched[key] = np.zeros(len(watched.addresses), bool)
        self.touched[key][places] = True
        views, true = self._views[buffer], watched.values[places]
        known = views.of_core[core][places]
        is_news = not np.array_equal(known, true)
        if is_news or not np.array_equal(views.at_barrier[places], true):
            self.met[site] = None
        is_tried = site not in self._freed and (trial.sites is None or site in trial.sites)
        if is_tried and is_news:
            self._hold(site, core, start)
            buffer.memory.data[watched.addresses[places]] = known
            self._shown = watched, places, known
        elif not trial.forgets_reads:
            views.of_core[core][places] = true

    def _hold(self, site: Site, core: int, start: int) -> None:
        self.stale_reads += 1
        self._held[site, core, start] += 1
        count = self._held[site, core, start]
        if 2 * count >= self._trial.held_reads:
            self.spinning.add(site)
        if count == self._trial.held_reads:
            self._freed.add(site)

    def before_write(self, buffer: Buffer, start: int, pattern: Pattern) -> None:
        # A copy to the chip has yet to take the values that it was shown.
        if buffer in self._watched:
            self._put_back()

    def after_write(self, buffer: Buffer, start: int, pattern: Pattern, atomic: bool) -> None:
        if (watched := self._watched.get(buffer)) is None:
            return
        places = watched.places(start, pattern)
        if atomic:
            # A core does not learn the sum.
            watched.note_write(places)
        else:
            self._note_write(watched, places)

    def orders_scalar_writes(self, buffer: Buffer, start: int, end: int) -> bool:
        return False

    def _note_write(self, watched: WatchedBytes, places: Array) -> None:
        if len(places):
            watched.note_write(places)
            view = self._views[watched.buffer].of_core[self._core]
            view[places] = watched.values[places]

    def _put_back(self) -> None:
        if self._shown is not None:
            (watched, places, shown), self._shown = self._shown, None
            # Otherwise the read was a reference, and the kernel has assigned to it.
            if np.array_equal(watched.in_memory(places), shown):
                watched.buffer.memory.data[watched.addresses[places]] = watched.values[places]


def find_polls(
    flags: Addresses, run: Callable[[Trial], Probe]
) -> tuple[set[Site], dict[int, Array]]:
    """The polls, and the bytes that they read. `run` makes a probing run.

    If no read spins in the first run, there is no other.
    """
    met: dict[Site, None] = {}
    probes: list[Probe] = []

    def polls_in(trial: Trial) -> set[Site]:
        brief = run(trial)
        met.update(brief.met)
        probes.append(brief)
        if not brief.spinning:
            return set()
        # A loop with a fixed count comes back too, but no more often if it is kept longer.
        longer = run(replace(trial, held_reads=2 * trial.held_reads))
        return {site for site in brief.spinning if brief.reads[site] != longer.reads[site]}

    polls = polls_in(Trial(flags))
    # Old data can lead a core past a later poll, and one poll can tell it the value of the next.
    tried: set[Site] = set()
    while polls and (untried := [site for site in met if site not in tried | polls]):
        tried.add(site := untried[0])
        trial = Trial(flags, [site])
        polls |= polls_in(trial) or polls_in(replace(trial, forgets_reads=True))
    polled = {}
    for number, addresses in flags.items():
        masks = [probe.touched.get((site, number)) for probe in probes for site in polls]
        if found := [mask for mask in masks if mask is not None]:
            polled[number] = addresses[np.any(found, axis=0)]
    return polls, polled
