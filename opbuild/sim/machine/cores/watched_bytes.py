"""Follows the values of the bytes that may be flags, whoever writes them and however."""

from collections.abc import Mapping

import numpy as np

from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.buffers import Buffer
from opbuild.sim.machine.memory.global_memory import GlobalBuffer
from opbuild.sim.machine.memory.intervals import points_of
from opbuild.sim.machine.memory.patterns import Pattern
from opbuild.sim.machine.numbers.conversion import Array

# Sorted bytes, by the number of their tensor.
Addresses = Mapping[int, Array]


class WatchedBytes:
    """Those of one tensor. A "place" numbers such a byte."""

    def __init__(self, buffer: GlobalBuffer, addresses: Array) -> None:
        if len(addresses):
            # A workspace grows as it is used, and any other tensor may be the caller's array.
            buffer.pin(int(addresses[-1]) + 1 if buffer.array is None else None)
        buffer.is_watched = True
        buffer.open_fast_paths()
        self.buffer = buffer
        self.addresses = addresses
        # As the latest write that was noticed left them.
        self.values = buffer.memory.data[addresses]

    def places(self, start: int, pattern: Pattern) -> Array:
        offsets, length = pattern.runs
        firsts = self.addresses.searchsorted(start + offsets)
        ends = self.addresses.searchsorted(start + length + offsets)
        return np.arange(firsts[0], ends[0]) if len(offsets) == 1 else points_of(firsts, ends)

    def in_memory(self, places: Array) -> Array:
        return np.asarray(self.buffer.memory.data[self.addresses[places]])

    def note_write(self, places: Array) -> None:
        self.values[places] = self.in_memory(places)

    def changed_unseen(self) -> Array:
        return np.flatnonzero(self.buffer.memory.data[self.addresses] != self.values)


def watch(machine: Machine, addresses: Addresses) -> dict[Buffer, WatchedBytes]:
    """Call it when all tensors are bound and filled."""
    buffers = machine.globals
    return {buffers[n]: WatchedBytes(buffers[n], chosen) for n, chosen in addresses.items()}
