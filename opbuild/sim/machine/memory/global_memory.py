"""Tensors in global memory.

The caller's array is used where it lies, with no shadow, until an access needs more: the
allocator's padding, a private copy of an input, or a record of which bytes are garbage.
"""

from typing import Literal, Protocol

import numpy as np

from opbuild.sim.machine.faults import Fault, Replay, Site
from opbuild.sim.machine.memory.access_log import AccessLog
from opbuild.sim.machine.memory.buffers import Buffer, Memory
from opbuild.sim.machine.memory.intervals import points_of, union
from opbuild.sim.machine.memory.ledger import Ledger
from opbuild.sim.machine.memory.padding import judge_read, judge_write, reachable_size
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, Pattern
from opbuild.sim.machine.memory.taint import CLEAN, UNWRITTEN
from opbuild.sim.machine.numbers.conversion import Array
from opbuild.sim.work import MemoryUse

# "updated" is an output that starts with a value: in place, prefilled, or set by the runtime.
Role = Literal["input", "output", "updated", "workspace"]

_FIRST_WORKSPACE_BYTES = 1 << 16
_LONG_RANGE_BYTES = 64
# A tensor up to this size is simply copied when an access runs into its padding.
_CHEAP_COPY_BYTES = 1 << 20


def bytes_of(array: Array) -> Array:
    """A view of the array's bytes, or a copy if they are not contiguous and little-endian."""
    native = array.astype(array.dtype.newbyteorder("<")) if array.dtype.byteorder == ">" else array
    return np.ascontiguousarray(native).reshape(-1).view(np.uint8)


class ValueChecker(Protocol):
    """Sees the values in some of a tensor's bytes."""

    def watches(self, start: int, end: int) -> bool: ...

    def read(self, start: int, pattern: Pattern, taint: Array | None) -> Array | None: ...

    def before_write(self, start: int, pattern: Pattern) -> None: ...

    def after_write(self, start: int, pattern: Pattern, atomic: bool) -> None: ...

    def judge(self) -> None: ...


class GlobalBuffer(Buffer):
    """Made by the `bind_*` methods of `Machine`."""

    def __init__(
        self, ledger: Ledger, name: str, role: Role, array: Array | None, size_bytes: int
    ) -> None:
        data = np.zeros(0, np.uint8) if array is None else bytes_of(array)
        super().__init__(name, Memory("GM", data, None), 0, size_bytes)
        self.ledger = ledger
        # Whether other cores may wait for it although it is an input.
        self.is_shared = False
        self.role = role
        self.array = array
        self.site: Site = ledger.site
        self.limit_bytes = reachable_size(size_bytes)
        self.reports_padding = True
        # Whether the chip can write a part of a block to it.
        self.takes_partial_blocks = False
        # What a workspace holds at launch, if the runtime fills it.
        self.fill: Array | None = None
        # The elements of an output that nobody reads.
        self.padding: Array | None = None
        # For memory that outlives the launch, garbage is no error yet. These say, by its mark, what
        # would be reported.
        self.leftovers: dict[int, tuple[Site, str]] | None = None
        self.use: MemoryUse | None = None
        self.reads = AccessLog()
        self.writes = AccessLog()
        # For an input: the core and loop indices at which each site first wrote to it.
        self.first_writes: dict[Site, str] = {}
        self.race_checker: ValueChecker | None = None
        # Whether the machine's watcher must see every access.
        self.is_watched = False
        self.is_copy = False
        # What an array that is updated in place held at first, in case the kernel must run again.
        self.original: Array | None = None
        # The allocator's padding, while the rest is still the caller's array.
        self._spill: Memory | None = None
        self.open_fast_paths()

    @property
    def is_checked(self) -> bool:
        """Whether every access must go through `Machine.load` or `Machine.store`."""
        return self.is_watched or self.race_checker is not None

    def open_fast_paths(self) -> None:
        mapped = 0 if self.is_checked else min(self.size_bytes, len(self.memory.data))
        untracked = self.memory.shadow is None and self.role in ("output", "workspace")
        self.readable_bytes = 0 if untracked else mapped
        self.writable_bytes = mapped if self.role != "input" else 0

    def pin(self, end_bytes: int | None = None) -> None:
        """Gives the tensor data and shadow of its own, up to `end_bytes`.

        By default that is the end of its padding, and the arrays never move again.
        """
        length = self.limit_bytes if end_bytes is None else min(end_bytes, self.limit_bytes)
        if not self.is_copy or length > len(self.memory.data):
            self.move_to(np.zeros(length, np.uint8), np.zeros(length, np.uint8))

    def move_to(self, data: Array, shadow: Array) -> None:
        """Both are zero, and at least as long as what the tensor has now."""
        old, known = self.memory, len(self.memory.data)
        if self.fill is None:
            shadow[known:] = UNWRITTEN
        else:
            data[:] = np.resize(self.fill, len(data))
            shadow[self.size_bytes :] = UNWRITTEN
        data[:known] = old.data
        if old.shadow is not None:
            shadow[:known] = old.shadow
        elif self.role == "output":
            self.fill_unwritten(shadow, UNWRITTEN)
        if self._spill is not None and self._spill.shadow is not None:
            data[known:], shadow[known:] = self._spill.data, self._spill.shadow
            self._spill = None
        self.memory.replace(data, shadow)
        self.is_copy = True
        self.open_fast_paths()

    def track(self) -> Array:
        """The shadow, which is made now if there was none."""
        if self.memory.shadow is None:
            shadow = np.zeros(len(self.memory.data), np.uint8)
            if self.role == "output":
                self.fill_unwritten(shadow, UNWRITTEN)
            self.memory.replace(self.memory.data, shadow)
            self.open_fast_paths()
        assert self.memory.shadow is not None
        return self.memory.shadow

    def unwritten_ranges(self) -> tuple[Array, Array]:
        starts, ends = union(*self.writes.ranges())
        starts, ends = (
            np.append(0, ends),
            np.append(starts, self.size_bytes).clip(0, self.size_bytes),
        )
        return starts[starts < ends], ends[starts < ends]

    def fill_unwritten(self, array: Array, byte: int) -> None:
        if not self.writes:
            array[: self.size_bytes] = byte
            return
        starts, ends = self.unwritten_ranges()
        long = ends - starts > _LONG_RANGE_BYTES
        for start, end in zip(starts[long].tolist(), ends[long].tolist(), strict=True):
            array[start:end] = byte
        array[points_of(starts[~long], ends[~long])] = byte

    def peek(self, offset: int, pattern: Pattern) -> Array | None:
        view = Buffer.peek(self, offset, pattern)
        if view is not None and (self.writable_bytes or self.is_copy):
            self.reads.add(offset, pattern, self.ledger.authors.current(self.ledger.site))
        return view

    def claim(self, offset: int, pattern: Pattern) -> Array | None:
        view = Buffer.claim(self, offset, pattern)
        if view is not None:
            self.writes.add(offset, pattern, self.ledger.authors.current(self.ledger.site))
        return view

    def admit(self, offset: int, pattern: Pattern, writes: bool) -> None:
        end = offset + pattern.extent_bytes
        if offset < 0 or end > self.limit_bytes:
            raise Fault("out-of-bounds", self.describe(offset, end, writes))
        if end > self.size_bytes and self.reports_padding:
            self._report_padding(offset, end, writes)
        if writes and self.role == "input" and self.ledger.site not in self.first_writes:
            if self.ledger.origins.frozen:
                raise Replay
            self.first_writes[self.ledger.site] = self.ledger.position()
        if self.array is None:
            # A workspace may be declared far larger than it is used.
            if end > len(self.memory.data):
                self.pin(max(2 * end, _FIRST_WORKSPACE_BYTES))
        elif (writes and self.role == "input") or (end > self.size_bytes and self._copies_cheaply):
            self.pin()
        elif not writes and self.role == "output":
            self.track()

    def _report_padding(self, start: int, end: int, writes: bool) -> None:
        if writes:
            is_avoidable = self.takes_partial_blocks or (end - start) % BLOCK_BYTES != 0
            # Nothing else ever lies in the last block of a workspace.
            matters = is_avoidable and self.role != "workspace"
            severity, reason = judge_write(self.size_bytes, end, matters)
        else:
            severity, reason = judge_read(self.size_bytes, end)
        message = f"{self.describe(start, end, writes)}; {reason}"
        self.ledger.report("out-of-bounds", severity, self.name, message)

    @property
    def _copies_cheaply(self) -> bool:
        return self.size_bytes <= _CHEAP_COPY_BYTES or self.race_checker is not None

    def edge(self, start: int) -> Memory:
        """A copy of the tensor from `start` on, followed by all of its padding."""
        if self._spill is None:
            self._spill = Memory.unwritten("GM", self.limit_bytes - self.size_bytes)
        assert self._spill.shadow is not None
        data, shadow = self.memory.data[start:], self.memory.shadow
        marks = np.zeros_like(data) if shadow is None else shadow[start:]
        return Memory("GM", np.append(data, self._spill.data), np.append(marks, self._spill.shadow))

    def keep_edge(self, edge: Memory, start: int) -> None:
        """Takes back a copy from `edge` that has been written to."""
        assert edge.shadow is not None
        inside = max(self.size_bytes - start, 0)
        self.memory.data[start:] = edge.data[:inside]
        if self.memory.shadow is not None:
            self.memory.shadow[start:] = edge.shadow[:inside]
        elif edge.shadow[:inside].any():
            # With no shadow before, the copy has marks only where it was just written.
            np.maximum(self.track()[start:], edge.shadow[:inside], out=self.track()[start:])
        self._spill = Memory("GM", edge.data[inside:], edge.shadow[inside:])

    def is_blank_from(self, offset: int) -> bool:
        """Whether the log alone says that nothing from here on was ever written."""
        untracked = self.role == "output" and self.memory.shadow is None
        return untracked and offset >= self.writes.end_bytes

    @property
    def logs_reads(self) -> bool:
        """Reads of an input cannot race until something writes it."""
        is_shared = self.role != "input" or self.is_shared
        return is_shared or bool(self.writes) or self.is_checked

    def write_back(self) -> None:
        if self.array is None or self.role == "input":
            return
        data = self.memory.data[: self.size_bytes]
        if not np.may_share_memory(data, self.array):
            dtype = self.array.dtype
            stored = dtype.newbyteorder("<") if dtype.byteorder == ">" else dtype
            self.array[...] = data.view(stored).reshape(self.array.shape)

    def update_in_place(self) -> None:
        assert self.array is not None
        self.role, self.original = "updated", self.array.copy()
        self.open_fast_paths()

    def restore(self) -> None:
        if self.array is not None and self.original is not None:
            self.array[...] = self.original

    def initialize(self, element: Array) -> None:
        """Fills the tensor before the launch, as the runtime does for atomic outputs."""
        if self.array is None:
            self.fill = bytes_of(element)
            return
        if self.role == "input":
            self.pin()
        else:
            self.role, self.original = "updated", None
            self.open_fast_paths()
        pattern = bytes_of(element)
        self.memory.data[: self.size_bytes] = (
            np.resize(pattern, self.size_bytes) if pattern.any() else 0
        )
        if self.memory.shadow is not None:
            self.memory.shadow[: self.size_bytes] = CLEAN
