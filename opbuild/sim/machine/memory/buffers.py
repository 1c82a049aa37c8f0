"""Memories as flat bytes with shadow bytes, and the named buffers inside them."""

from typing import Literal

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import Fault
from opbuild.sim.machine.memory.patterns import Pattern
from opbuild.sim.machine.memory.taint import CLEAN, UNWRITTEN, per_byte
from opbuild.sim.machine.numbers.conversion import Array

# REG holds what is no tensor to the author: mask registers and arrays of scalars.
Space = Literal["GM", "UB", "L1", "L0A", "L0B", "L0C", "REG"]

_REGISTER_BYTES = 1 << 16

# Comparing with and copying from these is several times faster than NumPy on short ranges.
_ZEROS = bytes(1 << 21)
_ZERO_VIEW = memoryview(_ZEROS)
all_zero = _ZEROS.startswith


def capacity_bytes(chip: Chip, space: Space) -> int:
    return {
        "UB": chip.ub_bytes,
        "L1": chip.l1_bytes,
        "L0A": chip.l0a_bytes,
        "L0B": chip.l0b_bytes,
        "L0C": chip.l0c_bytes,
        "REG": _REGISTER_BYTES,
    }[space]


class _Windows(dict[Pattern, Array]):
    def __init__(self, data: Array, is_shadow: bool = False) -> None:
        self.data = data
        self.is_shadow = is_shadow

    def __missing__(self, pattern: Pattern) -> Array:
        dtype = pattern.shadow_dtype if self.is_shadow else pattern.dtype
        window = self[pattern] = pattern.window(self.data, dtype)
        return window


class Memory:
    """`data` and `shadow` are uint8 arrays of one length. Native code may use them directly."""

    def __init__(self, space: Space, data: Array, shadow: Array | None) -> None:
        self.space = space
        self.replace(data, shadow)

    @classmethod
    def unwritten(cls, space: Space, size_bytes: int) -> "Memory":
        return cls(space, np.zeros(size_bytes, np.uint8), np.full(size_bytes, UNWRITTEN, np.uint8))

    @classmethod
    def absent(cls, space: Space, size_bytes: int) -> "Memory":
        """Enough to check addresses against, and no more."""
        return cls(space, np.empty((size_bytes, 0), np.uint8), None)

    def replace(self, data: Array, shadow: Array | None) -> None:
        self.data = data
        # Only global memory goes without, for as long as nothing that is read can be garbage.
        self.shadow = shadow
        self.shadow_bytes = None if shadow is None else shadow.data
        self.forget_windows()

    def forget_windows(self) -> None:
        self.windows = _Windows(self.data)
        self._marks = None if self.shadow is None else _Windows(self.shadow, is_shadow=True)

    def is_clean(self, start: int, end: int) -> bool:
        """A quick test, which says no for a range of several megabytes."""
        return self.shadow_bytes is None or all_zero(self.shadow_bytes[start:end])

    def mark(self, start: int, pattern: Pattern, taint: Array | None) -> None:
        """Gives the shadow the taint of values that were just written."""
        if self._marks is None:
            return
        if taint is not None:
            self._marks[pattern][pattern.subscript(start)] = per_byte(taint, pattern.shadow_dtype)
        elif not self.is_clean(start, start + pattern.extent_bytes):
            self._marks[pattern][pattern.subscript(start)] = CLEAN

    def taint_at(self, start: int, pattern: Pattern) -> Array | None:
        if self._marks is None or self.is_clean(start, start + pattern.extent_bytes):
            return None
        taint: Array = self._marks[pattern][pattern.subscript(start)]
        return taint.copy() if np.count_nonzero(taint) else None


class Buffer:
    """The part of a memory that a tensor owns. An operand is a buffer and a byte offset in it."""

    def __init__(self, name: str, memory: Memory, start_bytes: int, size_bytes: int) -> None:
        self.name = name
        self.memory = memory
        self.start_bytes = start_bytes
        self.size_bytes = size_bytes
        # Accesses that end within these need no attention beyond `peek` and `claim`.
        self.readable_bytes = self.writable_bytes = min(size_bytes, len(memory.data) - start_bytes)

    def forget(self) -> None:
        """Marks the whole buffer as never written."""
        assert self.memory.shadow is not None
        self.memory.shadow[self.start_bytes : self.start_bytes + self.size_bytes].fill(UNWRITTEN)

    def peek(self, offset: int, pattern: Pattern) -> Array | None:
        """A view of a strided operand, if reading it breaks no rule and meets no garbage."""
        start = self.start_bytes + offset
        extent = pattern.extent_bytes
        if offset < 0 or offset + extent > self.readable_bytes or start % pattern.alignment_bytes:
            return None
        memory = self.memory
        shadow = memory.shadow_bytes
        if (
            shadow is None
            or all_zero(shadow[start : start + extent])
            or (not pattern.dense and memory.taint_at(start, pattern) is None)
        ):
            return memory.windows[pattern][start, ...]
        return None

    def claim(self, offset: int, pattern: Pattern) -> Array | None:
        """A view of a strided operand that the caller will fill, if writing it breaks no rule."""
        start = self.start_bytes + offset
        extent = pattern.extent_bytes
        if offset < 0 or offset + extent > self.writable_bytes or start % pattern.alignment_bytes:
            return None
        memory = self.memory
        shadow = memory.shadow_bytes
        if shadow is not None and not all_zero(shadow[start : start + extent]):
            if pattern.dense and extent <= len(_ZEROS):
                shadow[start : start + extent] = _ZERO_VIEW[:extent]
            else:
                memory.mark(start, pattern, None)
        return memory.windows[pattern][start, ...]

    def admit(self, offset: int, pattern: Pattern, writes: bool) -> None:
        """Raises the fault of an access, if it has one."""
        end = offset + pattern.extent_bytes
        if offset < 0 or end > self.size_bytes:
            raise Fault("out-of-bounds", self.describe(offset, end, writes))
        if self.start_bytes + end > len(self.memory.data):
            raise Fault(
                "out-of-bounds",
                f"{self.describe(offset, end, writes)} and passes the end of {self.memory.space}",
            )
        if (self.start_bytes + offset) % pattern.alignment_bytes:
            raise Fault(
                "misaligned",
                f"an operand starts at byte {offset} of {self.name}, "
                f"which is not on a {pattern.alignment_bytes}-byte boundary of {self.memory.space}",
            )

    def describe(self, start: int, end: int, writes: bool) -> str:
        verb = "writes" if writes else "reads"
        return (
            f"{verb} bytes {start} to {end - 1} of {self.name}, which has {self.size_bytes} bytes"
        )


Operand = tuple[Buffer, int]
