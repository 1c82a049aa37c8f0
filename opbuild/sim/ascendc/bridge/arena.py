"""Global memory as a kernel addresses it: each tensor alone in a wide slot of inaccessible pages.

An address then says which tensor it was derived from, however far it has strayed.

Copies need only the address. So a large tensor stays in the caller's array, and its slot stays
empty, until the scalar unit reaches for it. So does every tensor but the inputs while cores run
ahead of their calls.
"""

import ctypes
import resource
from collections.abc import Sequence

import numpy as np

from opbuild.native.pages import Pages
from opbuild.sim.ascendc.bridge import wire
from opbuild.sim.ascendc.bridge.buffers import NativeView
from opbuild.sim.machine.checks.order import Order
from opbuild.sim.machine.faults import Fault, Restart
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.global_memory import GlobalBuffer
from opbuild.sim.machine.numbers.conversion import Array

_LEAST_SLOT_BITS, _WIDE_SLOT_BITS = 20, 32
_SHARE_OF_LIMIT = 32
# A smaller tensor is copied in less time than a second launch would risk.
LARGE_BYTES = 1 << 18


def _slot_bits(slot_count: int, largest_bytes: int) -> int:
    """Slots are narrower where the address space is limited, as by `ulimit -v`."""
    limit_bytes, _ = resource.getrlimit(resource.RLIMIT_AS)
    bits = _WIDE_SLOT_BITS
    if limit_bytes != resource.RLIM_INFINITY:
        bits = min(bits, (limit_bytes // _SHARE_OF_LIMIT // slot_count).bit_length() - 1)
    return max(bits, _LEAST_SLOT_BITS, largest_bytes.bit_length() + 2)


class Slots:
    """The address space of an arena. A program keeps one for all of its launches."""

    def __init__(self, count: int, largest_bytes: int, wished_address: int | None = None) -> None:
        count += 1  # For the constants.
        self.bits = _slot_bits(count, largest_bytes)
        # The shadows lie in as many slots again. That of an input then costs no memory.
        self.shadow_distance = count << self.bits
        self.pages = Pages(2 * self.shadow_distance, wished_address)
        self.base = self.pages.addresses.start

    def address_of(self, number: int) -> int:
        return self.base + ((2 * number + 1) << (self.bits - 1))

    def number_at(self, address: int) -> int:
        return (address - self.base) >> self.bits


class Arena:
    def __init__(self, slots: Slots, order: Order, machine: Machine) -> None:
        self.views: list[NativeView] = []
        self._buffers: list[GlobalBuffer] = []
        # The tensors that are not in their slots.
        self._outside: dict[NativeView, GlobalBuffer] = {}
        self.constants: NativeView | None = None
        self._bind_input = machine.bind_input
        self._attempt = machine.attempt
        self._order = order
        self._slots = slots
        self._slot_bits, self._base, self.pages = slots.bits, slots.base, slots.pages
        self._addresses: list[int] = []

    def place(self, buffer: GlobalBuffer) -> int:
        """Gives a tensor that has just been bound the next slot, and returns its address."""
        for view in self.views:
            if view.buffer is buffer:
                return int(view.region.data)
        address = self._slots.address_of(len(self.views))
        shadow = address + self._slots.shadow_distance
        view = NativeView(buffer, self._order, address, shadow, buffer.limit_bytes)
        self.views.append(view)
        self._buffers.append(buffer)
        self._addresses.append(address)
        self._outside[view] = buffer
        return address

    def _starts_outside(self, buffer: GlobalBuffer) -> bool:
        if self._attempt.copies_tensors:
            return False
        if self._attempt.is_optimistic and buffer.role != "input":
            return True
        return buffer.role != "workspace" and buffer.size_bytes >= LARGE_BYTES

    def move_in(self, view: NativeView) -> None:
        if (buffer := self._outside.pop(view, None)) is None:
            return
        if buffer.role != "input":
            # The scalar unit can now reach it, and must see what earlier calls have done.
            wire.shared.defers = False
        data = self.pages.open(view.region.data, buffer.limit_bytes)
        buffer.move_to(data, self.pages.open(view.region.shadow, buffer.limit_bytes))
        if buffer.role == "output":
            # A run that was thrown away may have left its values there.
            buffer.fill_unwritten(data, 0)

    def check_laziness(self, fault_address: int | None) -> None:
        """The C library faults in an empty slot, and reads of an input go unlogged outside it."""
        has_faulted = fault_address is not None and fault_address in self.pages.addresses
        changed_inputs = [b for b in self._buffers if b.role == "input" and b.writes]
        if (has_faulted and self._outside) or any(map(self._starts_outside, changed_inputs)):
            raise Restart(copies_tensors=True)
        if changed_inputs and self._attempt.is_optimistic:
            raise Restart

    def release(self) -> None:
        self.pages.release()
        del self.pages, self._slots

    def publish(self) -> None:
        """Call it when all tensors are placed, and so known to be inputs or not."""
        for view, buffer in zip(self.views, self._buffers, strict=True):
            view.is_input = buffer.role == "input" and not self._attempt.shares_inputs
            view.region.is_input = view.is_input
            if not self._starts_outside(buffer):
                self.move_in(view)
        shared = wire.shared
        shared.arena, shared.slot_bits = self._base, self._slot_bits
        shared.slots = wire.words([view.handle for view in self.views])
        shared.slot_count = len(self.views)

    def locate(self, address: int) -> tuple[NativeView, int]:
        slot = (address - self._base) >> self._slot_bits
        if 0 <= slot < len(self.views):
            return self.views[slot], address - self._addresses[slot]
        if address < 1 << _WIDE_SLOT_BITS:
            cause = "a GlobalTensor has no buffer, or belongs to an absent optional tensor"
            raise Fault("out-of-bounds", f"uses a null address in global memory: {cause}")
        constants = wire.shared.constants
        if constants.start <= address < constants.end:
            return self.constants or self._place_constants(), address - constants.start
        if any(section.start <= address < section.end for section in wire.shared.globals):
            raise Fault("unsupported", "a __gm__ variable that is not const is not modelled")
        raise Fault("out-of-bounds", "uses an address in global memory that is far from any tensor")

    def _place_constants(self) -> NativeView:
        """Few kernels have a `__gm__` table, so this waits until one is used."""
        section = wire.shared.constants
        data = np.frombuffer(ctypes.string_at(section.start, section.end - section.start), np.uint8)
        self.place(self._bind_input("the kernel's constants", data))
        view = self.constants = self.views[-1]
        view.is_input = view.region.is_input = True
        return view


def tensor_list(addresses: Sequence[int], arrays: Sequence[Array]) -> Array:
    """The table behind ListTensorDesc, as on the device.

    Its first word is the byte offset of the addresses. Before them, each tensor has a word with its
    rank in the low half and the count of tensors in the high half, and then its dimensions.
    """
    records = [word for each in arrays for word in (len(arrays) << 32 | each.ndim, *each.shape)]
    return np.array([wire.WORD_BYTES * (1 + len(records)), *records, *addresses], np.uint64)
