"""Decides whether the outcome depends on the order in which cores touch the same bytes."""

from typing import NamedTuple

import numpy as np

from opbuild.model.diagnostic import Severity
from opbuild.sim.machine.checks.races import SharedBytes
from opbuild.sim.machine.faults import Site
from opbuild.sim.machine.memory.global_memory import GlobalBuffer
from opbuild.sim.machine.memory.patterns import Pattern
from opbuild.sim.machine.memory.taint import UNWRITTEN, Origin, as_bytes
from opbuild.sim.machine.numbers.conversion import Array

_GARBAGE = 256
_NOBODY = -1


class _Access(NamedTuple):
    site: Site
    position: str


class _Witnesses:
    """For each byte, the number of the latest access, and of the latest by any other core."""

    def __init__(self, length: int) -> None:
        self.core, self.latest, self.earlier = np.full((3, length), _NOBODY, np.int32)

    def taken_over(self, places: Array, core: int) -> Array:
        cores = self.core[places]
        return np.asarray(places[(cores != _NOBODY) & (cores != core)])

    def add(self, places: Array, core: int, number: int) -> None:
        taken = self.taken_over(places, core)
        self.earlier[taken] = self.latest[taken]
        self.core[places], self.latest[places] = core, number

    def rivals(self, others: "_Witnesses") -> tuple[Array, Array]:
        """For each byte, an access of these and one of `others` by two cores, or else nobody."""
        same_core = self.core == others.core
        theirs = np.where(same_core & (others.earlier != _NOBODY), others.earlier, others.latest)
        ours = np.where(same_core & (others.earlier == _NOBODY), self.earlier, self.latest)
        return np.where(theirs == _NOBODY, _NOBODY, ours), theirs


class RaceChecker:
    """Watches the shared bytes of one tensor during a run. A "place" numbers such a byte."""

    def __init__(self, buffer: GlobalBuffer, shared: SharedBytes) -> None:
        self._buffer = buffer
        self._ledger = buffer.ledger
        self._shared = shared
        self._accesses: list[_Access] = []
        length = len(shared.keys)
        # All writes; those that replace the value; and the atomic ones that change it.
        self._writes, self._stores, self._additions = (_Witnesses(length) for _ in range(3))
        self._initial, self._current = np.full((2, length), _NOBODY, np.int16)
        self._stored, self._stored_earlier = np.full((2, length), _NOBODY, np.int16)
        self._rewritten = np.zeros(length, bool)
        self._before: Array = np.zeros(0, np.uint8)
        # For each doubtful read: who read each byte, and whether before that core wrote it.
        self._reads: dict[Origin, tuple[_Witnesses, Array]] = {}

    def watches(self, start: int, end: int) -> bool:
        base = self._ledger.authors.epoch * self._shared.keys_per_epoch
        first, last = self._shared.keys.searchsorted((base + start, base + end))
        return bool(first < last)

    def _watched(self, start: int, pattern: Pattern) -> tuple[Array, Array]:
        """Which bytes of the access are watched, and their places in the columns."""
        keys = self._shared.keys
        base = self._ledger.authors.epoch * self._shared.keys_per_epoch + start
        touched = base + pattern.element_offsets()[..., None] + np.arange(pattern.dtype.itemsize)
        places = keys.searchsorted(touched).clip(max=len(keys) - 1)
        watched = keys[places] == touched
        return watched, places[watched]

    def _addresses(self, places: Array) -> Array:
        return np.asarray(self._shared.keys[places] % self._shared.keys_per_epoch)

    def _values(self, places: Array) -> Array:
        addresses = self._addresses(places)
        marks = self._buffer.track()[addresses]
        values = self._buffer.memory.data[addresses].astype(np.int16)
        for mark in np.unique(marks[marks != 0]).tolist():
            if not self._ledger.origins[mark].racy:
                values[marks == mark] = _GARBAGE
        return np.asarray(values)

    def _number_access(self) -> int:
        self._accesses.append(_Access(self._ledger.site, self._ledger.position()))
        return len(self._accesses) - 1

    def before_write(self, start: int, pattern: Pattern) -> None:
        if self.watches(start, start + pattern.extent_bytes):
            places = self._watched(start, pattern)[1]
            self._before = self._buffer.memory.data[self._addresses(places)]
            places = places[self._initial[places] == _NOBODY]
            self._initial[places] = self._current[places] = self._values(places)

    def after_write(self, start: int, pattern: Pattern, atomic: bool) -> None:
        if not self.watches(start, start + pattern.extent_bytes):
            return
        places = self._watched(start, pattern)[1]
        core, number, values = (
            self._ledger.authors.core,
            self._number_access(),
            self._values(places),
        )
        changed = self._current[places] != values
        self._rewritten[places] |= changed & (self._writes.core[places] != _NOBODY)
        self._current[places] = values
        self._writes.add(places, core, number)
        if atomic:
            # The bytes themselves, since a sum may change garbage into other garbage.
            added = self._before != self._buffer.memory.data[self._addresses(places)]
            self._additions.add(places[added], core, number)
            return
        taken_over = self._stores.taken_over(places, core)
        self._compare_stores(taken_over)
        self._stored_earlier[taken_over] = self._stored[taken_over]
        self._stored[places] = values
        self._stores.add(places, core, number)

    def read(self, start: int, pattern: Pattern, taint: Array | None) -> Array | None:
        """Taints the bytes that another core writes."""
        if not self.watches(start, start + pattern.extent_bytes):
            return taint
        watched, places = self._watched(start, pattern)
        core = self._ledger.authors.core
        foreign = self._shared.sole_writer[places] != core
        if not foreign.any():
            return taint
        watched[watched], places = foreign, places[foreign]
        origin = self._origin()
        readers, exposed = self._reads[origin]
        readers.add(places, core, self._number_access())
        exposed[places] |= self._writes.core[places] != core
        taint = np.zeros(pattern.shape, pattern.shadow_dtype) if taint is None else taint
        marks = as_bytes(taint)
        marks[watched & (marks <= UNWRITTEN)] = self._ledger.origins.mark(origin)
        return taint

    def _origin(self) -> Origin:
        ledger, name = self._ledger, self._buffer.name
        key = ledger.findings.line_of(ledger.site), name, "race"
        if key not in ledger.origins.by_key:
            origin = Origin(ledger.site, name, f"{name}, which another core writes", racy=True)
            ledger.origins.by_key[key] = origin
            self._reads[origin] = _Witnesses(len(self._rewritten)), np.zeros_like(self._rewritten)
        return ledger.origins.by_key[key]

    def judge(self) -> None:
        """Call it last, when it is known which reads had an effect."""
        self._compare_stores(np.arange(len(self._rewritten)))
        stores, additions = self._stores.rivals(self._additions)
        places = np.flatnonzero(stores != _NOBODY)
        used = self._is_used(places)
        what = "one core stores and another adds atomically"
        self._report(places[used], stores, additions, "error", what)
        self._report(places[~used], stores, additions, "warning", f"{what}, unread,")
        for origin, (readers, exposed) in self._reads.items():
            self._judge_reads(origin, readers, exposed)

    def _compare_stores(self, places: Array) -> None:
        latest, earlier = self._stores.latest, self._stores.earlier
        places = places[earlier[places] != _NOBODY]
        differ = self._stored[places] != self._stored_earlier[places]
        matters = differ & self._is_used(places)
        verdicts: tuple[tuple[Array, Severity, str], ...] = (
            (matters, "error", "different values"),
            (differ & ~matters, "warning", "values that nothing reads"),
            (~differ, "warning", "the same value"),
        )
        for chosen, severity, what in verdicts:
            self._report(places[chosen], latest, earlier, severity, f"two cores write {what}")

    def _is_used(self, places: Array) -> Array:
        buffer = self._buffer
        is_read = self._shared.read_afterwards[places]
        if buffer.array is None:
            return np.asarray(is_read)
        if buffer.padding is None:
            return np.ones(len(places), bool)
        elements = self._addresses(places) // buffer.array.itemsize
        return np.asarray(is_read | ~buffer.padding.reshape(-1)[elements])

    def _report(
        self, places: Array, writes: Array, rivals: Array, severity: Severity, what: str
    ) -> None:
        findings, name = self._ledger.findings, self._buffer.name
        for place in places[np.unique(writes[places], return_index=True)[1]]:
            write, rival = self._accesses[writes[place]], self._accesses[rivals[place]]
            message = (
                f"{what} to byte {self._addresses(place)} of {name} with no order between them: "
                f"this line ({write.position}) and "
                f"{findings.mention(rival.site, write.site)} ({rival.position})"
            )
            findings.add("race", severity, write.site, name, message)

    def _judge_reads(self, origin: Origin, readers: _Witnesses, exposed: Array) -> None:
        reads, writes = readers.rivals(self._writes)
        racing = reads != _NOBODY
        if not racing.any():
            return
        varies = racing & (self._rewritten | (exposed & (self._initial != self._current)))
        severity: Severity = "warning"
        if not varies.any():
            outcome = "the value is the same either way"
        elif origin.effect is None:
            outcome = "the value has no effect"
        else:
            severity, outcome = "error", f"the value reaches {origin.effect}"
        place = np.asarray((varies if varies.any() else racing).argmax())
        read, write = self._accesses[reads[place]], self._accesses[writes[place]]
        findings, name = self._ledger.findings, self._buffer.name
        message = (
            f"reads byte {self._addresses(place)} of {name} ({read.position}), with no order "
            f"against the write at {findings.mention(write.site, read.site)} ({write.position}); "
            f"{outcome}"
        )
        findings.add("race", severity, read.site, f"read of {name}", message)
