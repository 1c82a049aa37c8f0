"""Global memory that outlives a launch. Nothing says which of it is input, output or workspace."""

from collections.abc import Sequence
from typing import NamedTuple

from opbuild.sim.ascendc.bridge.arena import Arena, Slots
from opbuild.sim.kernel import Array
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.taint import UNWRITTEN


class Region(NamedTuple):
    name: str
    # Bytes, which the kernel changes in place. Freed memory has none.
    data: Array
    # Not zero for each byte that holds no value. None if all do.
    marks: Array | None


class Resident(NamedTuple):
    slots: Slots
    # One for each slot, from the first on.
    regions: Sequence[Region]

    def bind(self, machine: Machine, arena: Arena) -> None:
        for name, data, marks in self.regions:
            is_blank = marks is not None and bool(marks.all())
            buffer = machine.bind_output(name, data, prefilled=not is_blank)
            buffer.leftovers = {}
            if not data.size:
                buffer.limit_bytes = 0
            if marks is not None and not is_blank:
                buffer.track()[marks != 0] = UNWRITTEN
            arena.place(buffer)
