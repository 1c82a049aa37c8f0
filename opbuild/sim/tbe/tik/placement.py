"""Gives on-chip tensors their places at run time, as a stack in each memory."""

from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.buffers import Buffer, Memory, all_zero, capacity_bytes
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, Pattern, whole_blocks
from opbuild.sim.machine.numbers.conversion import Array
from opbuild.sim.tbe.tik.program import MACHINE, Allocation, Frame
from opbuild.sim.tbe.tik.recorder import overflow_message

# The budget, not the room, is the limit. The first share of a memory is for tensors that give
# their own address. The rest holds the stack, with its alignment and its buffers that are free.
_TIMES_CAPACITY = 3
_RECENT_VIEWS = 16
_ALIGNMENT_BYTES = {"L1": 512, "L0A": 512, "L0B": 512, "L0C": 1024}


class Placed(Buffer):
    def __init__(
        self, name: str, memory: Memory, start: int, size: int, stack_end: int, charged: int
    ) -> None:
        super().__init__(name, memory, start, size)
        # Of this buffer and all that are live below it.
        self.stack_end_bytes = stack_end
        self.charged_bytes = charged
        # What it was placed after, and the size asked for: a declaration in a loop can reuse it.
        self.request: tuple[Placed | None, int] | None = None
        # A loop uses a tile in the same few ways each time: the offset, view and shadow of each.
        self._recent: dict[Pattern, tuple[int, Array, memoryview]] = {}

    def peek(self, offset: int, pattern: Pattern) -> Array | None:
        recent = self._recent.get(pattern)
        if recent is not None and recent[0] == offset and all_zero(recent[2]):
            return recent[1]
        view = Buffer.peek(self, offset, pattern)
        return view if recent else self._remembered(offset, pattern, view)

    def claim(self, offset: int, pattern: Pattern) -> Array | None:
        recent = self._recent.get(pattern)
        if recent is not None and recent[0] == offset and all_zero(recent[2]):
            return recent[1]
        view = Buffer.claim(self, offset, pattern)
        return view if recent else self._remembered(offset, pattern, view)

    def _remembered(self, offset: int, pattern: Pattern, view: Array | None) -> Array | None:
        shadow, start = self.memory.shadow_bytes, self.start_bytes + offset
        if view is not None and shadow is not None and len(self._recent) < _RECENT_VIEWS:
            self._recent[pattern] = offset, view, shadow[start : start + pattern.extent_bytes]
        return view


def locate(
    machine: Machine, allocation: Allocation, below: Placed | None, size_bytes: int
) -> Placed:
    space = allocation.space
    capacity = capacity_bytes(machine.chip, space)
    require(size_bytes >= 0, f"{allocation.name} would have {size_bytes} bytes")
    stack_end, used = (
        (capacity, 0) if below is None else (below.stack_end_bytes, below.charged_bytes)
    )
    cost = size_bytes * allocation.copies
    size = size_bytes if space == "REG" else whole_blocks(size_bytes)
    if allocation.address is None:
        alignment = _ALIGNMENT_BYTES.get(space, BLOCK_BYTES)
        start = -(-stack_end // alignment) * alignment
        stack_end, charged = start + size, used + cost
    else:
        start, charged = allocation.address, max(used, allocation.address + cost)
    if charged > capacity:
        raise Fault("ub-overflow", overflow_message(allocation, cost, charged, machine.chip))
    memory = machine.memory(space, _TIMES_CAPACITY)
    return Placed(allocation.name, memory, start, size, stack_end, charged)


def place(frame: Frame, allocation: Allocation, size_bytes: int) -> None:
    machine = frame[MACHINE]
    below = None if allocation.below is None else frame[allocation.below.slot]
    buffer = frame[allocation.slot]
    if not (isinstance(buffer, Placed) and buffer.request == (below, size_bytes)):
        buffer = frame[allocation.slot] = locate(machine, allocation, below, size_bytes)
        buffer.request = below, size_bytes
        machine.note_usage(allocation.space, buffer.charged_bytes)
    if allocation.address is None:
        buffer.forget()
