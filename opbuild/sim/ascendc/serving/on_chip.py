"""The running core's on-chip memories, and the buffers in them.

All cores use the same objects, and so share their plans. A switch of cores changes the content.
"""

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from opbuild.native.pages import Pages
from opbuild.sim.ascendc.bridge import wire
from opbuild.sim.ascendc.bridge.buffers import LocalBuffer
from opbuild.sim.machine.checks.order import Order
from opbuild.sim.machine.faults import Fault, Site
from opbuild.sim.machine.memory.buffers import Memory
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES
from opbuild.sim.machine.memory.taint import UNWRITTEN
from opbuild.sim.machine.numbers.conversion import Array

# An array for each memory, of the bytes that are in use. Values have a row for each core.
Contents = dict[Memory, Array]

# Rows of an odd number of cache lines do not compete for the same places in the host's cache.
_ROW_BYTES, _SKEW_BYTES = 128, 64
_FRESH_PAGES_BYTES = 1 << 22
# A raw pointer that has strayed this far is still known to be one into the unified buffer.
_MARGIN_BYTES = 1 << 24


class OnChip:
    def __init__(self, ub_bytes: int, order: Order, buffer_name: Callable[[Site], str]) -> None:
        pages = Pages(ub_bytes + 2 * _MARGIN_BYTES)
        data = pages.open(pages.addresses.start + _MARGIN_BYTES, ub_bytes, is_sparse=True)
        self.ub = Memory("UB", data, np.full(ub_bytes, UNWRITTEN, np.uint8))
        self.addresses = wire.Run(pages.addresses.start, pages.addresses.stop)
        registers = Memory.unwritten("REG", 2 * BLOCK_BYTES)
        self.compare_mask = LocalBuffer(
            registers, 0, BLOCK_BYTES, order, lambda: "the compare mask"
        )
        self.last_sum = LocalBuffer(registers, BLOCK_BYTES, BLOCK_BYTES, order, lambda: "the sum")
        # No buffer has gone further.
        self.used_bytes = {self.ub: 0, registers: len(registers.data)}
        self._order = order
        self._buffer_name = cache(buffer_name)
        self._buffers: dict[tuple[int, int, Site, int], LocalBuffer] = {}
        self._by_handle: dict[int, LocalBuffer] = {}

    @property
    def buffer_count(self) -> int:
        return len(self._buffers)

    @property
    def sites(self) -> list[Site]:
        return [site for _, _, site, _ in self._buffers]

    def buffer_at(
        self, start_bytes: int, size_bytes: int, site: Site, number: int = 0
    ) -> LocalBuffer:
        """`number` tells empty buffers apart, since several of them lie at one address."""
        key = start_bytes, size_bytes, site, 0 if size_bytes else number
        buffer = self._buffers.get(key)
        if buffer is None:
            name, end_bytes = partial(self._buffer_name, site), start_bytes + size_bytes
            buffer = LocalBuffer(self.ub, start_bytes, size_bytes, self._order, name)
            for (start, size, *_), other in self._buffers.items():
                if start < end_bytes and start_bytes < start + size:
                    buffer.view.aliases.append(other.view)
                    other.view.aliases.append(buffer.view)
            self._buffers[key] = buffer
            self._by_handle[buffer.view.handle] = buffer
            used_bytes = max(self.used_bytes[self.ub], end_bytes)
            self.used_bytes[self.ub] = min(used_bytes, len(self.ub.data))
        return buffer

    def buffer_of(self, handle: int) -> LocalBuffer:
        if handle not in self._by_handle:
            raise Fault(
                "bad-argument",
                "a LocalTensor has no buffer: it was never assigned, or its TBuf was not given "
                "to InitBuffer",
            )
        return self._by_handle[handle]

    def buffer_holding(self, address: int) -> tuple[LocalBuffer, int]:
        """For an address from GetPhyAddr. Of buffers that share it, the newest is taken."""
        for buffer in reversed(self._by_handle.values()):
            if 0 <= (offset := address - buffer.view.region.data) < buffer.size_bytes:
                return buffer, offset
        raise Fault("out-of-bounds", "an address lies in no buffer of the unified buffer")

    def save_shadow(self) -> Contents:
        return {memory: _shadow(memory)[:used].copy() for memory, used in self.used_bytes.items()}

    def load_shadow(self, saved: Contents) -> None:
        for memory, used in self.used_bytes.items():
            _load(_shadow(memory)[:used], saved.get(memory), UNWRITTEN)

    def values_in_place(self) -> Contents:
        """The memories themselves, as one row."""
        return {memory: memory.data[None] for memory in self.used_bytes}

    def save_values(self) -> Contents:
        return {memory: memory.data[None, :used].copy() for memory, used in self.used_bytes.items()}

    def load_values(self, saved: Contents) -> None:
        for memory, used in self.used_bytes.items():
            _load(memory.data[:used], saved[memory][0] if saved else None, 0)

    def row_bytes(self, memory: Memory) -> int:
        return -(-self.used_bytes[memory] // _ROW_BYTES) * _ROW_BYTES + _SKEW_BYTES

    def rows(self, count: int, old: Contents) -> Contents:
        """Rows that hold every buffer so far, and what `old` held."""
        rows = {}
        for memory, used in self.used_bytes.items():
            known = old.get(memory)
            if known is not None and known.shape[1] >= used:
                rows[memory] = known
                continue
            rows[memory] = _zeros(count, self.row_bytes(memory))
            if known is not None:
                rows[memory][:, : known.shape[1]] = known
        return rows


def _zeros(count: int, row_bytes: int) -> Array:
    """Large tiles often stay in GM, and fresh pages cost nothing until they are touched."""
    if count * row_bytes < _FRESH_PAGES_BYTES:
        return np.zeros((count, row_bytes), np.uint8)
    pages = Pages(count * row_bytes)
    return pages.open(pages.addresses.start, count * row_bytes).reshape(count, row_bytes)


def _shadow(memory: Memory) -> Array:
    assert memory.shadow is not None
    return memory.shadow


def _load(target: Array, saved: Array | None, filler: int) -> None:
    known = 0 if saved is None else min(len(saved), len(target))
    if saved is not None:
        target[:known] = saved[:known]
    target[known:] = filler
