"""Follows the lines of a global tensor that the scalar units hold in their data caches.

Memory here always has the newest value. On the chip, a scalar write stays in its core's cache, and
a scalar read keeps getting the cached line, until the line is flushed or pushed out. Copies go past
the cache. The end of a kernel flushes it.

A line's content and its sets of bytes are integers, with eight bits for each byte.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from opbuild.sim.machine.faults import Site
from opbuild.sim.machine.memory.global_memory import GlobalBuffer
from opbuild.sim.machine.memory.patterns import Pattern

LINE_BYTES = 64
_FLUSH = "DataCacheCleanAndInvalid"


@dataclass(slots=True)
class _Line:
    content: int
    # The bytes that its core has written, and the last line of the kernel that wrote any.
    dirty: int = 0
    dirty_site: Site = None
    # How many barriers the core had passed by then.
    dirty_epoch: int = 0
    # The finding for another core's read of those bytes, which may be a poll that the flush ends.
    doubt: tuple[Site, str] | None = None
    # The bits in which memory has changed since, and who changed them last.
    outdated: int = 0
    changer: tuple[int, Site] = (0, None)


class _Access(NamedTuple):
    start: int
    end: int
    writes: bool
    site: Site
    epoch: int


class CachedLines:
    """Each core keeps its newest lines of the tensor, up to the size of the whole cache."""

    def __init__(self, buffer: GlobalBuffer, cache_bytes: int) -> None:
        self._buffer = buffer
        self._ledger = buffer.ledger
        self._capacity = cache_bytes // LINE_BYTES
        # By core and by number, oldest first.
        self._lines: dict[int, dict[int, _Line]] = {}
        # Lines that were written before a barrier and flushed after it. Until the next barrier,
        # other cores may still come first.
        self._late: dict[int, dict[int, _Line]] = {}
        self._late_epoch = 0
        # While one scalar unit has the tensor to itself, its accesses are only listed.
        self._listed: deque[_Access] = deque(maxlen=self._capacity)
        self._lister = 0

    @property
    def _core(self) -> int:
        return self._ledger.authors.core

    @property
    def _epoch(self) -> int:
        return self._ledger.authors.epoch

    def before_scalar_access(self) -> None:
        if self._lister != self._core:
            self._enter_listed()
            self._lister = self._core

    def scalar_access(
        self, start: int, end: int, writes: bool, site: Site, just_written: tuple[int, int]
    ) -> None:
        """Call it afterwards. `just_written` are bytes whose write has yet to be told."""
        access = _Access(start, end, writes, site, self._epoch)
        if not (self._lines or self._late):
            self._listed.append(access)
            return
        for core, number, line in self._held(start, end):
            touched = _bytes_in(number, start, end)
            if not writes:
                self._check_read(
                    core, number, line, touched & ~_bytes_in(number, *just_written), site
                )
            elif core != self._core:
                self._outdate(core, number, line, touched, site)
        self._enter(self._core, access)

    def before_copy(self) -> None:
        self._enter_listed()

    def after_copy(self, start: int, pattern: Pattern, writes: bool) -> None:
        site = self._ledger.site
        for core, number, line in self._held(start, start + pattern.extent_bytes):
            if writes:
                self._outdate(core, number, line, _copied_in(number, start, pattern), site)
            elif line.dirty and (missed := line.dirty & _copied_in(number, start, pattern)):
                self._report_unflushed(core, number, line, missed, site)

    def flush(self, byte: int | None = None) -> None:
        """For the running core: the line that holds `byte`, or else all of them."""
        core, listed = self._core, self._listed
        if byte is None and self._lister == core and listed and listed[0].epoch == self._epoch:
            listed.clear()
        self._enter_listed()
        self._forget_late()
        lines = self._lines.get(core, {})
        for number in list(lines) if byte is None else lines.keys() & {byte // LINE_BYTES}:
            line = lines.pop(number)
            self._write_back(core, number, line)
            if line.dirty and line.dirty_epoch < self._epoch:
                self._late.setdefault(core, {})[number] = line
        if not lines:
            self._lines.pop(self._core, None)

    def end_core(self) -> None:
        for line in self._lines.get(self._core, {}).values():
            if line.doubt is not None:
                self._report(*line.doubt)
        self.flush()

    def _held(self, start: int, end: int) -> Iterator[tuple[int, int, _Line]]:
        numbers = _numbers(start, end)
        self._forget_late()
        late = (item for item in self._late.items() if item[0] != self._core)
        for core, lines in (*self._lines.items(), *late):
            fewer, more = (numbers, lines) if len(numbers) < len(lines) else (lines, numbers)
            yield from ((core, number, lines[number]) for number in fewer if number in more)

    def _forget_late(self) -> None:
        if self._late_epoch != self._epoch:
            self._late, self._late_epoch = {}, self._epoch

    def _enter_listed(self) -> None:
        while self._listed:
            self._enter(self._lister, self._listed.popleft())

    def _enter(self, core: int, access: _Access) -> None:
        start, end, writes, site, epoch = access
        lines = self._lines.setdefault(core, {})
        numbers = _numbers(start, end)
        for number in numbers[-self._capacity :]:
            line = lines.pop(number) if number in lines else _Line(self._content(number))
            lines[number] = line
            if writes:
                written = _bytes_in(number, start, end)
                line.content = line.content & ~written | self._content(number) & written
                line.dirty, line.dirty_site, line.dirty_epoch = line.dirty | written, site, epoch
                line.outdated &= ~written
        while len(lines) > self._capacity:
            oldest = next(iter(lines))
            line = lines.pop(oldest)
            # A long write has itself replaced what was outdated in its first lines.
            line.outdated &= ~_bytes_in(oldest, start, end) if writes else -1
            self._write_back(core, oldest, line)

    def _content(self, number: int) -> int:
        start = number * LINE_BYTES
        return int.from_bytes(self._buffer.memory.data.data[start : start + LINE_BYTES], "little")

    def _outdate(self, holder: int, number: int, line: _Line, written: int, site: Site) -> None:
        changed = (line.content ^ self._content(number)) & written
        line.outdated = line.outdated & ~written | changed
        if changed:
            line.changer = self._core, site
            if self._late.get(holder, {}).get(number) is line:
                self._write_back(holder, number, line)

    def _check_read(self, holder: int, number: int, line: _Line, read: int, site: Site) -> None:
        if holder != self._core:
            is_own_hit = number in self._lines.get(self._core, ())
            if line.dirty & read and not is_own_hit:
                self._report_unflushed(holder, number, line, line.dirty & read, site)
        elif line.outdated & read:
            self._report(
                site,
                f"core {holder} reads {self._place(number, line.outdated & read)} from its data "
                f"cache, and misses what {self._changer(line, site)}; call {_FLUSH} first",
            )

    def _report_unflushed(
        self, holder: int, number: int, line: _Line, missed: int, site: Site
    ) -> None:
        write = self._ledger.findings.mention(line.dirty_site, site)
        message = (
            f"core {self._core} reads {self._place(number, missed)}, but the scalar write at "
            f"{write} can still be in the data cache of core {holder}; call {_FLUSH} right "
            "after that write"
        )
        if holder != self._core and line.dirty_epoch == self._epoch:
            line.doubt = line.doubt or (site, message)
        else:
            self._report(site, message)

    def _write_back(self, core: int, number: int, line: _Line) -> None:
        if line.dirty and line.outdated:
            self._report(
                line.dirty_site,
                f"this scalar write makes core {core} write back a whole {LINE_BYTES}-byte cache "
                f"line, which undoes what {self._changer(line, line.dirty_site)} to "
                f"{self._place(number, line.outdated)}; call {_FLUSH} between the two",
            )

    def _place(self, number: int, bits: int) -> str:
        first = ((bits & -bits).bit_length() - 1) // 8
        return f"byte {number * LINE_BYTES + first} of {self._buffer.name}"

    def _changer(self, line: _Line, beside: Site) -> str:
        core, site = line.changer
        return f"core {core} wrote at {self._ledger.findings.mention(site, beside)}"

    def _report(self, site: Site, message: str) -> None:
        # A core that was stopped never came to its flush.
        if not self._ledger.halted:
            self._ledger.findings.add("stale-cache", "error", site, self._buffer.name, message)


def _numbers(start: int, end: int) -> range:
    return range(start // LINE_BYTES, (end - 1) // LINE_BYTES + 1)


def _bytes_in(number: int, start: int, end: int) -> int:
    base = number * LINE_BYTES
    first, stop = max(start - base, 0), min(end - base, LINE_BYTES)
    return (1 << 8 * stop) - (1 << 8 * first) if first < stop else 0


def _copied_in(number: int, start: int, pattern: Pattern) -> int:
    starts, length = pattern.runs
    starts, base, copied = starts + start, number * LINE_BYTES, 0
    for first in starts[(starts < base + LINE_BYTES) & (starts + length > base)].tolist():
        copied |= _bytes_in(number, first, first + length)
    return copied
