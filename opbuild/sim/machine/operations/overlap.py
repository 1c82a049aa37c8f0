"""What it means when an instruction's destination shares bytes with one of its sources."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from opbuild.model.diagnostic import Severity
from opbuild.sim.machine.memory.patterns import Pattern
from opbuild.sim.machine.numbers.conversion import Array

# "vector": a lone repeat needs its operands identical or disjoint, and no repeat may read what the
# one before it wrote. "folding" is the same, but may accumulate through the second source.
OverlapRule = Literal["free", "vector", "folding", "disjoint"]
_BY_REPEAT = ("vector", "folding")
FEEDS_NEXT = "a repeat reads what the one before it wrote"


@dataclass(frozen=True)
class Overlap:
    feeds_later_repeat: bool = False
    problem: str = ""
    severity: Severity = "error"

    def __bool__(self) -> bool:
        return self.feeds_later_repeat or bool(self.problem)


def assess(
    written: Pattern, read: Pattern, distance: int, rule: OverlapRule, is_second_source: bool
) -> Overlap:
    """`distance` is how many bytes the source starts after the destination."""
    in_place = distance == 0 and written is read and not written.self_overlapping
    if not written.shape or (in_place and rule != "disjoint"):
        return Overlap()
    unit = int(np.gcd.reduce([written.dtype.itemsize, read.dtype.itemsize, distance]))
    writes, reads = _units(written, 0, unit), _units(read, distance, unit)
    if rule == "disjoint" and np.isin(reads, writes).any():
        return Overlap(problem="the destination overlaps a source")
    if len(writes) != len(reads):
        return Overlap()
    if len(writes) == 1:
        same_start = distance == 0 and (writes.shape != reads.shape or (writes == reads).all())
        if rule in _BY_REPEAT and not same_start and np.isin(reads, writes).any():
            return Overlap(problem="the destination partly overlaps a source")
        return Overlap()
    return _across_repeats(writes, reads, rule, is_second_source)


def _across_repeats(
    writes: Array, reads: Array, rule: OverlapRule, is_second_source: bool
) -> Overlap:
    lowest = min(writes.min(), reads.min())
    span = max(writes.max(), reads.max()) - lowest + 1
    repeats = np.arange(len(writes))[:, None]
    first_writer = np.full(span, len(writes))
    first_writer[writes[::-1] - lowest] = repeats[::-1]
    if not (first_writer[reads - lowest] < repeats).any():
        return Overlap()
    shift = repeats[1:] * span
    if rule not in _BY_REPEAT or not np.isin(reads[1:] + shift, writes[:-1] + shift).any():
        return Overlap(feeds_later_repeat=True)
    if rule == "vector" or writes.shape != reads.shape or not (reads == writes[0]).all():
        return Overlap(True, FEEDS_NEXT)
    if is_second_source:
        return Overlap(feeds_later_repeat=True)
    return Overlap(True, "repeats accumulate through a source other than the second")


def _units(pattern: Pattern, start: int, unit: int) -> Array:
    """A row for each repeat, of the addresses that it touches, in `unit` bytes."""
    first = (pattern.element_offsets() + start) // unit
    units = first[..., None] + np.arange(pattern.dtype.itemsize // unit)
    return np.asarray(units.reshape(pattern.shape[0] if pattern.shape else 1, -1))
