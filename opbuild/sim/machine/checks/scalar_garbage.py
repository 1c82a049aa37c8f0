"""Garbage that native code reads with the scalar unit.

A C++ value carries no mark, so it cannot be followed as a vector's can. Instead the kernel runs
again with other values in its place, and the garbage matters if the outcome changes.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from opbuild.sim.machine.numbers.conversion import Array
from opbuild.sim.source import SourceLine

# Repeated in each byte, these are large numbers of either sign in every dtype, and no NaN.
_FILLER_BYTES = (0x7B, 0xFB, 0x84)


@dataclass(frozen=True)
class Filler:
    """What a run gives the kernel in place of garbage."""

    byte: int
    # The lines whose garbage is replaced, or None for all.
    lines: Sequence[SourceLine] | None

    def put_into(self, value: Array, garbage_bits: Array, line: SourceLine) -> Array:
        if self.lines is not None and line not in self.lines:
            return value
        return np.asarray(value & ~garbage_bits | garbage_bits & np.uint8(self.byte))


def lines_with_effect(
    lines: list[SourceLine], effect_of: Callable[[Filler], str | None], are_all: bool = True
) -> dict[SourceLine, str]:
    """Halves the lines, to find each one whose garbage has an effect."""
    effects = (effect_of(Filler(byte, None if are_all else lines)) for byte in _FILLER_BYTES)
    effect = next(filter(None, effects), None)
    if effect is None:
        return {}
    found: dict[SourceLine, str] = {}
    if middle := len(lines) // 2:
        for half in (lines[:middle], lines[middle:]):
            found |= lines_with_effect(half, effect_of, are_all=False)
    return found or {lines[-1]: effect}
