"""Finds accesses whose order between the pipes of one core is not guaranteed.

Instructions run at once here, in program order, so a missing flag never shows in the numbers. Each
pipe therefore has a clock that ticks when it sets a flag, and knows how far each other pipe had got
at the last flag that reached it. An access that conflicts with one from beyond that is a hazard.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import takewhile
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from opbuild.sim.machine.faults import Site
from opbuild.sim.machine.memory.buffers import Buffer
from opbuild.sim.machine.memory.patterns import Pattern

PIPES = ("S", "V", "MTE2", "MTE3")
S, V, MTE2, MTE3 = range(len(PIPES))
READ, WRITE, ATOMIC = range(3)
# The time of a log that the scalar unit is still adding to natively.
OPEN = 1 << 62

# How far each pipe had got when a flag was set.
Flag = list[int]
# A time, the first byte in the buffer, the elements, and the line.
Entry = tuple[int, int, Pattern, Site]
_time_of = itemgetter(0)


class Log:
    """What one pipe did to one buffer in one manner, oldest first."""

    __slots__ = ("_hulls", "entries", "history", "is_automatic", "manner", "pipe", "rivals", "time")

    def __init__(self, history: "History", pipe: int, manner: int, is_automatic: bool) -> None:
        self.history = history
        self.pipe = pipe
        self.manner = manner
        # Whether the compiler inserts the flags that order it against other pipes.
        self.is_automatic = is_automatic
        self.time = 0
        self.entries: list[Entry] = []
        # The logs whose accesses conflict with this one's, where they share bytes.
        self.rivals: list[Log] = []
        self._hulls: dict[int, tuple[int, int, int, int]] = {}

    def after(self, time: int) -> Iterator[Entry]:
        return takewhile(lambda entry: entry[0] > time, reversed(self.entries))

    def may_touch(self, observer: int, time: int, start: int, end: int) -> bool:
        """Tests the span of the entries after `time`, which keeps a run of tiles linear."""
        entries = self.entries
        hull = self._hulls.get(observer)
        oldest, low, high = hull[1:] if hull and hull[0] == time else (0, OPEN, -OPEN)
        for index in range(len(entries) - 1, oldest - 1, -1):
            when, first, pattern, _ = entries[index]
            if when <= time:
                break
            last = first + pattern.extent_bytes
            low = first if first < low else low
            high = last if last > high else high
        self._hulls[observer] = time, len(entries), low, high
        return start < high and low < end

    def replace(self, time: int, entries: Sequence[Entry]) -> None:
        self.time = time
        self.entries[:] = entries
        self._hulls.clear()

    def forget(self, time: int) -> None:
        """Drops the entries up to `time`, and those that a later one repeats."""
        del self.entries[: bisect_right(self.entries, time, key=_time_of)]
        if self.entries:
            latest = {entry[1:3]: entry for entry in self.entries}
            self.entries[:] = sorted(latest.values(), key=_time_of)
        self._hulls.clear()


class History:
    """The logs of one buffer. `aliases` are the histories of all buffers that share its bytes."""

    def __init__(self, buffer: Buffer) -> None:
        self.buffer = buffer
        self.start_bytes = buffer.start_bytes
        self.aliases = [self]
        self.logs: dict[tuple[int, int, bool], Log] = {}
        # Whether the scalar unit's native accesses go to automatic logs.
        self.is_automatic = False

    def close(self) -> None:
        """Ends native scalar access to the buffer, and enters what it did."""


Touch = tuple[Log, int, Pattern]


class Hazard(NamedTuple):
    earlier: Log
    earlier_site: Site
    earlier_start: int
    earlier_pattern: Pattern
    later: Log
    # The first shared byte, counted in the later one's buffer.
    byte: int

    def describe(self, first_pipe: str, second_pipe: str, earlier_line: str) -> str:
        """The pipes are named as the front end's language names them."""
        first, second = (
            "reads" if log.manner == READ else "writes" for log in (self.earlier, self.later)
        )
        return (
            f"{second_pipe} {second} byte {self.byte} of {self.later.history.buffer.name}, "
            f"which {first_pipe} {first} at {earlier_line}"
        )


class SavedOrder(NamedTuple):
    """The clocks and logs of a core that is not running. Several cores may start from one."""

    now: list[int]
    known: list[Flag]
    logs: dict[Log, tuple[int, list[Entry]]]
    forbidden: dict[History, Callable[[], None]]


class Order:
    """That of the running core. Plans hold its logs, so a switch of cores changes their content."""

    def __init__(
        self, auto_sync: bool, pipes: int = len(PIPES), has_pointers: bool = False
    ) -> None:
        self.auto_sync = auto_sync
        # The compiler inserts no flags for an access through a raw pointer.
        self._has_manual_scalars = has_pointers or not auto_sync
        # Whether V needs no barrier between its own instructions.
        self.orders_vector = auto_sync
        self.now = [1] * pipes
        self.known: list[Flag] = [[0] * pipes for _ in range(pipes)]
        self.hazards: list[Hazard] = []
        self.open: set[History] = set()
        # The buffers that must not be used for now, each with what reports its first use.
        self.forbidden: dict[History, Callable[[], None]] = {}
        self._logs: list[Log] = []

    def forget_run(self) -> None:
        """Keeps only the logs of on-chip buffers, empty, for the plans that hold them."""
        self._logs = [log for log in self._logs if log.history.buffer.memory.space != "GM"]
        pipes = len(self.now)
        self.restore(SavedOrder([1] * pipes, [[0] * pipes] * pipes, {}, {}))

    def save(self) -> SavedOrder:
        self.close_all()
        self.tidy()
        logs = {
            log: (log.time, log.entries.copy()) for log in self._logs if log.time or log.entries
        }
        known = [times.copy() for times in self.known]
        return SavedOrder(self.now.copy(), known, logs, self.forbidden.copy())

    def restore(self, saved: SavedOrder) -> None:
        self.close_all()
        self.now[:] = saved.now
        for known, times in zip(self.known, saved.known, strict=True):
            known[:] = times
        for log in self._logs:
            log.replace(*saved.logs.get(log, (0, ())))
        self.forbidden = saved.forbidden.copy()

    def forbid(self, history: History, report: Callable[[], None]) -> None:
        if history in self.open:
            self.open.remove(history)
            history.close()
        self.forbidden[history] = report

    def note_use(self, history: History) -> None:
        if report := self.forbidden.pop(history, None):
            report()

    def signal(self, pipe: int) -> Flag:
        if pipe == S and self._has_manual_scalars:
            self._close_manual()
        flag = self.known[pipe].copy()
        flag[pipe] = self.now[pipe]
        self.now[pipe] += 1
        return flag

    def wait(self, pipe: int, flag: Flag) -> None:
        # The scalar pipe issues every instruction, so all others inherit what it has waited for.
        for known in (self.known[pipe],) if pipe else self.known:
            for other, time in enumerate(flag):
                if time > known[other]:
                    known[other] = time

    def barrier(self, pipe: int) -> None:
        self.known[pipe][pipe] = self.now[pipe]
        self.now[pipe] += 1

    def drain(self) -> None:
        if self._has_manual_scalars:
            self._close_manual()
        for known in self.known:
            known[:] = self.now
        self.now[:] = [time + 1 for time in self.now]

    def close_all(self) -> None:
        while self.open:
            self.open.pop().close()

    def _close_manual(self) -> None:
        for history in [each for each in self.open if not each.is_automatic]:
            self.open.remove(history)
            history.close()

    def log(self, history: History, pipe: int, manner: int, is_automatic: bool = False) -> Log:
        key = pipe, manner, is_automatic
        log = history.logs.get(key)
        if log is None:
            log = history.logs[key] = Log(history, *key)
            self._logs.append(log)
            for other in (other for alias in history.aliases for other in alias.logs.values()):
                if self._conflict(log, other):
                    log.rivals.append(other)
                    if other is not log:
                        other.rivals.append(log)
        return log

    def _conflict(self, first: Log, second: Log) -> bool:
        if first.manner == second.manner != WRITE:
            return False
        if first.pipe != second.pipe:
            return True
        return first.pipe != S and not (first.pipe == V and self.orders_vector)

    def touch(self, pipe: int, touches: Sequence[Touch], site: Site) -> None:
        """Checks and enters the accesses of one instruction. What is wrong goes to `hazards`."""
        known = self.known[pipe]
        for log, start, pattern in touches:
            for rival in log.rivals:
                if rival.time > known[rival.pipe]:
                    self.examine(log, rival, start, pattern)
        time, forbidden = self.now[pipe], self.forbidden
        for log, start, pattern in touches:
            if log.history in forbidden:
                self.note_use(log.history)
            log.time = time
            log.entries.append((time, start, pattern, site))

    def examine(self, log: Log, rival: Log, start: int, pattern: Pattern) -> None:
        if rival.time == OPEN:
            rival.history.close()
        if log.is_automatic or rival.is_automatic:
            self.insert_flag(log, rival)
            return
        time = self.known[log.pipe][rival.pipe]
        start += log.history.start_bytes - rival.history.start_bytes
        end = start + pattern.extent_bytes
        if not rival.may_touch(log.pipe, time, start, end):
            return
        for _, first, other, site in rival.after(time):
            if first < end and start < first + other.extent_bytes:
                shared = _first_shared(pattern, other, first - start)
                if shared is not None:
                    byte = start + shared + rival.history.start_bytes - log.history.start_bytes
                    self.hazards.append(Hazard(rival, site, first, other, log, byte))
                    return

    def insert_flag(self, log: Log, rival: Log) -> None:
        """What the compiler does between the scalar pipe and another, buffer by buffer."""
        if log.pipe == S:
            self.wait(S, self.signal(rival.pipe))
        else:
            rival.time = 0

    def tidy(self) -> None:
        """Keeps the logs of a long kernel short."""
        observers = self.known if self._has_manual_scalars else self.known[1:]
        known_to_all = [min(times) for times in zip(*observers, strict=True)]
        for log in self._logs:
            if log.entries:
                log.forget(known_to_all[log.pipe])


@lru_cache(maxsize=1 << 16)
def _first_shared(pattern: Pattern, other: Pattern, distance: int) -> int | None:
    """The first byte of `pattern` that `other`, which starts `distance` later, touches too."""
    if pattern.dense and other.dense:
        return max(distance, 0)
    (starts, length), (others, other_length) = pattern.runs, other.runs
    starts, others = np.sort(starts), np.sort(others) + distance
    following = others.searchsorted(starts - other_length, "right")
    rivals = np.append(others, OPEN)[following]
    shared = np.maximum(starts, rivals)[rivals < starts + length]
    return int(shared[0]) if len(shared) else None
