"""The buffers that a kernel sees, each with the record through which C++ reaches its elements."""

import ctypes
from collections.abc import Callable
from functools import lru_cache

from opbuild.sim.ascendc.bridge import wire
from opbuild.sim.machine.checks.order import OPEN, READ, WRITE, History, Order, S
from opbuild.sim.machine.checks.scalar_cache import CachedLines
from opbuild.sim.machine.faults import Fault, Site
from opbuild.sim.machine.memory.buffers import Buffer, Memory
from opbuild.sim.machine.memory.global_memory import GlobalBuffer
from opbuild.sim.machine.memory.patterns import BYTE, Pattern, strided


class NativeView(History):
    """Lets the scalar unit read or write a buffer natively, until something else touches it.

    Where it matters which bytes were touched, the leave covers one run of adjacent bytes.
    """

    def __init__(
        self, buffer: Buffer, order: Order, data_address: int, shadow_address: int, reach_bytes: int
    ) -> None:
        super().__init__(buffer)
        reach_bytes = max(0, min(buffer.size_bytes, reach_bytes))
        self.region = wire.Region(data_address, shadow_address, buffer.size_bytes, reach_bytes)
        self.region.is_global = isinstance(buffer, GlobalBuffer)
        self.handle = ctypes.addressof(self.region)
        # The core, barrier count, start, end and site of each scalar write to global memory.
        self.scalar_writes: list[tuple[int, int, int, int, Site]] = []
        # None until a scalar unit reaches this tensor through its data cache.
        self.cached: CachedLines | None = None
        self._order = order
        # Nothing may write an input, so reads of one are not recorded.
        self.is_input = False
        self._runs = tuple(self.region.runs)
        self._sites: list[Site] = [None] * len(self._runs)
        for run in self._runs:
            run.close()

    def open(self, manner: int, offset: int, site: Site, by_pointer: bool) -> None:
        if by_pointer != self.region.is_by_pointer:
            self.close()
            self.region.is_by_pointer = by_pointer
        self.is_automatic = self._order.auto_sync and not by_pointer
        self._flush(manner)
        run = self._runs[manner]
        is_recorded = self._is_recorded(manner)
        run.start, run.end = (offset, offset) if is_recorded else (0, self.region.reach)
        self._sites[manner] = site if is_recorded else None
        self._order.log(self, S, manner, self.is_automatic).time = OPEN
        self._order.open.add(self)

    def close(self) -> None:
        for manner in (READ, WRITE):
            self._flush(manner)
            self._runs[manner].close()
            log = self.logs.get((S, manner, self.is_automatic))
            if log is not None and log.time == OPEN:
                log.time = 0 if self.is_automatic else self._order.now[S]

    def _is_recorded(self, manner: int) -> bool:
        if isinstance(self.buffer, GlobalBuffer):
            return manner == WRITE or not self.is_input
        return not self.is_automatic

    def _flush(self, manner: int) -> None:
        run, site, buffer = self._runs[manner], self._sites[manner], self.buffer
        start, end = run.start, run.end
        if site is None or end <= start:
            return
        pattern = scalar_pattern(end - start)
        if not self.is_automatic:
            self.logs[S, manner, False].entries.append((self._order.now[S], start, pattern, site))
        if isinstance(buffer, GlobalBuffer):
            author = buffer.ledger.authors.current(site)
            (buffer.writes if manner == WRITE else buffer.reads).add(start, pattern, author)
            if manner == WRITE:
                self.note_scalar_write(start, end, site)
            self.note_cached(start, end, manner == WRITE, site)

    def before_copy(self) -> None:
        if self.cached is not None:
            self.close()
            self.cached.before_copy()

    def note_cached(self, start: int, end: int, writes: bool, site: Site) -> None:
        if self.cached is not None and (writes or not self.is_input):
            unlogged = self._runs[WRITE]
            self.cached.scalar_access(start, end, writes, site, (unlogged.start, unlogged.end))

    def note_scalar_write(self, start: int, end: int, site: Site) -> None:
        assert isinstance(self.buffer, GlobalBuffer)
        turn = self.buffer.ledger.authors
        self.scalar_writes.append((turn.core, turn.epoch, start, end, site))


@lru_cache(maxsize=1024)
def scalar_pattern(size_bytes: int) -> Pattern:
    return strided(BYTE, (size_bytes,), (1,), 1)


class LocalBuffer(Buffer):
    """What InitBuffer reserves. It may pass the end of its memory, if nothing touches that part."""

    def __init__(
        self,
        memory: Memory,
        start_bytes: int,
        size_bytes: int,
        order: Order,
        name: Callable[[], str],
    ) -> None:
        self._name = name
        super().__init__("", memory, start_bytes, size_bytes)
        assert memory.shadow is not None
        data, shadow = (array.ctypes.data + start_bytes for array in (memory.data, memory.shadow))
        self.view = NativeView(self, order, data, shadow, len(memory.data) - start_bytes)

    @property
    def name(self) -> str:
        """Finding it means reading the author's line, so it waits until a message needs it."""
        return self._name()

    @name.setter
    def name(self, _: str) -> None:
        return

    def admit(self, offset: int, pattern: Pattern, writes: bool) -> None:
        end, capacity = offset + pattern.extent_bytes, len(self.memory.data)
        if offset >= 0 and end <= self.size_bytes and self.start_bytes + end > capacity:
            raise Fault(
                "ub-overflow",
                f"{self.describe(offset, end, writes)} and starts at byte {self.start_bytes} of "
                f"the unified buffer, which has only {capacity}",
            )
        super().admit(offset, pattern, writes)
