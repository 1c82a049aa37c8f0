"""What the calls of one run work on."""

import ctypes
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from opbuild.model.releases import Release
from opbuild.model.soc import Chip
from opbuild.sim.ascendc.bridge.arena import Arena
from opbuild.sim.ascendc.bridge.arguments import Value
from opbuild.sim.ascendc.bridge.buffers import LocalBuffer, scalar_pattern
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.core import CoreState
from opbuild.sim.ascendc.serving.on_chip import OnChip
from opbuild.sim.ascendc.serving.saturation import Switched
from opbuild.sim.ascendc.serving.savings import Savings
from opbuild.sim.machine.checks.order import Order
from opbuild.sim.machine.faults import Replay, Site
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.buffers import Operand
from opbuild.sim.machine.memory.taint import Tainted
from opbuild.sim.machine.numbers.conversion import Array
from opbuild.sim.machine.operations.operation import Port


class Together(Protocol):
    """Stands for several cores, or for a loop that is being learned, while a call is served."""

    @property
    def port(self) -> Port: ...

    def on_values(self, work: Callable[[], None]) -> None: ...

    def run(self, step: Any) -> None: ...

    def same_word(self, value: Value) -> int: ...

    def column(self, value: Value) -> Array: ...

    def on_stacks(self, address: Value, size_bytes: int) -> tuple[Array, Array]: ...


class Session:
    """Plans hold on to it, so a launch that reuses them `begin`s it again."""

    def __init__(
        self, chip: Chip, release: Release, order: Order, buffer_name: Callable[[Site], str]
    ) -> None:
        self.release = release
        self.order = order
        self.order.orders_vector |= ascendc_abilities(chip).drops_barriers
        self.on_chip = OnChip(chip.ub_bytes, self.order, buffer_name)
        # The steps of the call that is being planned.
        self.planned_steps: list[Any] = []
        # Whether that plan may differ in another launch.
        self.plan_is_for_one_run = False
        # The saturation modes in which that call is made.
        self.switched = Switched(0)

    def begin(self, machine: Machine, arena: Arena, block_count: int, has_cube_cores: bool) -> None:
        self.machine = machine
        self.arena = arena
        self.block_count = block_count
        self.has_cube_cores = has_cube_cores
        self.core = CoreState()
        self.savings = Savings()
        # None while one core runs one call at a time.
        self.together: Together | None = None
        # The size of the tiling data if the host declared its fields.
        self.declared_tiling_bytes: int | None = None
        self.is_at_barrier = False
        self.last_barrier: Site = None

    def end(self) -> None:
        """Lets go of the run, and so of its tensors."""
        del self.machine, self.arena
        self.order.forget_run()

    @property
    def port(self) -> Port:
        return self.machine if self.together is None else self.together.port

    def on_values(self, work: Callable[[], None]) -> None:
        """For work outside a step that touches only values. A learned loop can then repeat it."""
        if self.together is None:
            work()
        else:
            self.together.on_values(work)

    def require_alone(self) -> None:
        """Call it before any other effect. Each core then makes the call by itself."""
        if self.together is not None:
            raise Replay

    def scalar_from(self, value: Array, marks: Array | None) -> Array:
        """The bytes that the kernel gets for a value, whose shadow is `marks`."""
        machine = self.machine
        if marks is None or not marks.any():
            return value
        origin = machine.origins[int(marks.max())]
        if not origin.racy:
            return machine.give_to_native_code(origin, value, machine.origins.garbage_bits[marks])
        machine.depends_on(origin, "a scalar")
        return value

    def give_back(self, address: Value, values: Array) -> None:
        """Puts bytes into a local variable of the kernel: those of one core, or a row for each."""
        if self.together is None:
            ctypes.memmove(address.get(), values.tobytes(), values.nbytes)
        else:
            stacks, variables = self.together.on_stacks(address, values.shape[-1])
            stacks[variables] = values

    def give_element(self, address: Value, operand: Operand, size_bytes: int) -> None:
        def give() -> None:
            values, marks = self.port.load(operand, scalar_pattern(size_bytes))
            if marks is not None:
                self.require_alone()
            self.give_back(address, self.scalar_from(values, marks))

        self.on_values(give)

    def count_from(self, count: int | Tainted) -> int:
        """For the number of elements that an instruction says it took."""
        if not isinstance(count, Tainted):
            return count
        marks = np.full(2, self.machine.origins.mark(count.origin), np.uint8)
        value = self.scalar_from(np.array([count.value], np.uint16).view(np.uint8), marks)
        return int.from_bytes(value.tobytes(), "little")

    @property
    def free_bytes(self) -> int:
        """What the running core's buffers leave of the unified buffer."""
        self.plan_is_for_one_run = True
        return max(0, self.machine.chip.ub_bytes - self.core.pipe.next_byte)

    def buffer_at(self, start_bytes: int, size_bytes: int, number: int = 0) -> LocalBuffer:
        return self.on_chip.buffer_at(start_bytes, size_bytes, self.machine.site, number)

    def wait_at_barrier(self) -> None:
        self.order.close_all()
        self.order.drain()
        self.is_at_barrier, self.last_barrier = True, self.machine.site
