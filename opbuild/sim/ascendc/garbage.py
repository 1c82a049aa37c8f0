"""Garbage that the scalar unit reads.

A C++ value carries no mark, so it cannot be followed as a vector's can. Instead the kernel runs
again with other values in its place, and the garbage matters if the outcome changes.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.taint import Origin
from opbuild.sim.machine.numbers.conversion import Array
from opbuild.sim.source import SourceLine

# Repeated in each byte, these are large numbers of either sign in every dtype, and no NaN.
FILLERS = (0x7B, 0xFB, 0x84)


@dataclass
class Garbage:
    filler: int | None = None
    # The origins that get the filler, or None for all.
    chosen: Sequence[SourceLine] | None = None
    # What was read, by the line where it became garbage.
    origins: dict[SourceLine, str] = field(default_factory=dict)

    def read(self, machine: Machine, origin: Origin, value: Array, bits: Array) -> Array:
        """The bytes to give the kernel for `value`, of which `bits` are garbage."""
        line = machine.findings.line_of(machine.site if origin.site is None else origin.site)
        self.origins.setdefault(line, origin.description)
        if self.filler is None or (self.chosen is not None and line not in self.chosen):
            return value
        return np.asarray(value & ~bits | bits & np.uint8(self.filler))
