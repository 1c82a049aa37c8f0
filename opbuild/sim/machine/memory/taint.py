"""Follows garbage from where it is read to where it matters.

Each byte of memory has a shadow byte: `CLEAN`, `UNWRITTEN`, or the mark of the `Origin` that its
value was computed from. A "taint" is an unsigned array of such marks in the shape of some values.
It is either as wide as those values, with a mark per byte, or uint8, with a mark per element.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from functools import reduce
from typing import Any, NoReturn

import numpy as np

from opbuild.sim.machine.faults import Replay, Site
from opbuild.sim.machine.numbers.conversion import Array, NumpyDType

CLEAN = 0
UNWRITTEN = 1
_UNTRACED = 255
ALL_BITS = 0xFF


@dataclass(eq=False)
class Origin:
    """A read whose value cannot be relied on. Without a `site`, the place is not known."""

    site: Site | None
    subject: str
    description: str
    # Whether to mention it even if it has no effect.
    noteworthy: bool = False
    # The value is real, but another core may change it first. Whether one does is known last.
    racy: bool = False
    # The first thing that it decided, such as "a branch at line 7".
    effect: str | None = None
    # The core and loop indices of the first such read.
    position: str = ""
    # What the line at `site` does with the thing described.
    verb: str = "reads"

    def __str__(self) -> str:
        text = f"{self.verb} {self.description}"
        return f"{text} ({self.position})" if self.position else text


class Tainted:
    """A scalar computed from garbage. Using it as a number raises TypeError."""

    __slots__ = ("bits", "origin", "value")

    def __init__(self, value: Any, origin: Origin, bits: int = -1) -> None:
        # Those that are garbage. A mask word with a ragged tail has some sound ones.
        self.bits = bits
        self.value = value
        self.origin = origin

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError("the value is tainted")

    __bool__ = __eq__ = __ne__ = __hash__ = _refuse
    __array_ufunc__ = None


class Origins:
    """Gives out the marks of one run. A mark also says which bits of its byte are garbage."""

    def __init__(self) -> None:
        self.by_key: dict[Hashable, Origin] = {}
        self.garbage_bits = np.full(256, ALL_BITS, np.uint8)
        self.garbage_bits[CLEAN] = 0
        # Set during a batch, so that marks are given out in the order of a sequential run.
        self.frozen = False
        self._marks: dict[tuple[Origin, int], int] = {}
        self._origins: dict[int, Origin] = {}
        self._untraced = Origin(None, "", "memory that was never written")

    def __getitem__(self, mark: int) -> Origin:
        return self._origins.get(mark, self._untraced)

    def mark(self, origin: Origin, bits: int = ALL_BITS) -> int:
        if (origin, bits) not in self._marks:
            mark = UNWRITTEN + 1 + len(self._marks)
            if mark >= _UNTRACED:
                return _UNTRACED
            if self.frozen:
                raise Replay
            self._marks[origin, bits] = mark
            self._origins[mark] = origin
            self.garbage_bits[mark] = bits
        return self._marks[origin, bits]

    def restrict(self, marks: Array, bits: Array) -> Array:
        """Marks of the same origins that cover only `bits` of each byte."""
        result = np.where(bits == 0, CLEAN, marks).astype(np.uint8)
        changed = (bits != 0) & (bits != self.garbage_bits[marks])
        pairs = marks.astype(np.uint16) << 8 | bits
        for pair in np.unique(pairs[changed]).tolist():
            result[pairs == pair] = self.mark(self[pair >> 8], pair & ALL_BITS)
        return result


def as_bytes(array: Array) -> Array:
    """The array with one more axis, for the bytes of each element."""
    return array[..., None].view(np.uint8)


def per_element(taint: Array) -> Array:
    """One mark for each element: an element is garbage if any of its bytes is."""
    marks = as_bytes(taint)
    return reduce(np.maximum, (marks[..., byte] for byte in range(taint.itemsize)))


def per_byte(taint: Array, shadow_dtype: NumpyDType) -> Array:
    if taint.dtype == shadow_dtype:
        return taint
    every_byte = int.from_bytes(b"\1" * shadow_dtype.itemsize)
    return np.asarray(taint.astype(shadow_dtype) * shadow_dtype.type(every_byte))


def combined(taints: Iterable[Array]) -> Array:
    """The taint of an elementwise result."""
    return reduce(np.maximum, map(per_element, taints))
