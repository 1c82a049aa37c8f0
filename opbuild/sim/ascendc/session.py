"""One run of a kernel: serves its calls, and decides which core goes next."""

import re
from collections import deque
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from opbuild.sim.ascendc import wire
from opbuild.sim.ascendc.arena import Arena
from opbuild.sim.ascendc.arguments import Reader
from opbuild.sim.ascendc.buffers import LocalBuffer
from opbuild.sim.ascendc.core import CoreState
from opbuild.sim.ascendc.garbage import Garbage
from opbuild.sim.ascendc.table import Action, calls
from opbuild.sim.machine.checks.order import Order
from opbuild.sim.machine.faults import Fault, Site
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.buffers import Memory
from opbuild.sim.machine.memory.taint import Tainted
from opbuild.sim.machine.numbers.conversion import Array

_KEPT_PLANS = 1 << 16
_CALLS_BETWEEN_TIDYING = 1 << 17
_REGISTER_BYTES = 32
# The result that, with `stop` set, ends a core for good. From the scheduler, it ends the launch.
_END = -1


class Session:
    def __init__(
        self,
        machine: Machine,
        order: Order,
        arena: Arena,
        garbage: Garbage,
        block_count: int,
        buffer_name: Callable[[Site], str],
    ) -> None:
        self.machine = machine
        self.order = order
        self.arena = arena
        self.garbage = garbage
        self.block_count = block_count
        self.core = CoreState(0)
        # How many vector cores each block has.
        self.task_ratio = 1
        # The size of the tiling data if the host declared its fields.
        self.declared_tiling_bytes: int | None = None
        # What ended the launch: `Unsupported`, or a failure of the simulator's own.
        self.failure: BaseException | None = None
        registers = Memory.unwritten("REG", _REGISTER_BYTES)
        self.compare_mask = LocalBuffer(
            registers, 0, _REGISTER_BYTES, order, lambda: "the compare mask"
        )
        self._buffer_name = cache(buffer_name)
        self._buffers: dict[Memory, dict[tuple[int, int, Site], LocalBuffer]] = {}
        self._by_handle: dict[int, LocalBuffer] = {}
        self._plans: dict[bytes, tuple[Site, Action]] = {}
        # The return address of each call that was made.
        self.sites: set[int] = set()
        self._unstarted = iter(range(block_count))
        self._waiting: list[CoreState] = []
        self.last_barrier: Site = None
        self._released: deque[CoreState] = deque()

    def server(self) -> Callable[[int], int]:
        """The function behind every call. Nothing may be raised through the kernel's frames."""
        plans, machine, memory = self._plans, self.machine, wire.memory
        countdown = _CALLS_BETWEEN_TIDYING

        def serve(key_bytes: int) -> int:
            nonlocal countdown
            try:
                key = memory[:key_bytes]
                machine.site, action = plans.get(key) or self._plan(key)
                countdown -= 1
                if not countdown:
                    countdown = _CALLS_BETWEEN_TIDYING
                    self.order.tidy()
                return action() or 0
            except BaseException as error:
                return self._stop(error)

        return serve

    def _plan(self, key: bytes) -> tuple[Site, Action]:
        number, site, *words = memoryview(key).cast("Q")
        self.machine.site = site
        self.sites.add(site)
        call, reader = calls()[number], Reader(words, self.buffer_of)
        try:
            action = call.plan(self, **{name: k.read(reader) for name, k in call.kinds.items()})
        except Fault as fault:
            # The machine names its instruction, and the author knows the call.
            is_public = call.namespace != "opbuild"
            message = re.sub(r"^\w+: ", f"{call.name}: " * is_public, fault.message)
            raise Fault(fault.code, message) from None
        if len(self._plans) >= _KEPT_PLANS:
            self._plans.clear()
        self._plans[key] = site, action
        return site, action

    def _stop(self, error: BaseException) -> int:
        wire.shared.stop = 1
        try:
            if isinstance(error, Fault):
                self.machine.halt(error)
            else:
                self.failure = error
        except BaseException as unsupported:
            self.failure = unsupported
        return _END

    def scalar_from(self, value: Array, marks: Array | None) -> Array:
        """The bytes that the kernel gets for a value, whose shadow is `marks`."""
        origins = self.machine.origins
        if marks is None or not marks.any():
            return value
        origin = origins[int(marks.max())]
        if not origin.racy:
            return self.garbage.read(self.machine, origin, value, origins.garbage_bits[marks])
        self.machine.depends_on(origin, "a scalar")
        return value

    def count_from(self, count: int | Tainted) -> int:
        """For the number of elements that an instruction says it took."""
        if not isinstance(count, Tainted):
            return count
        marks = np.full(2, self.machine.origins.mark(count.origin), np.uint8)
        value = self.scalar_from(np.array([count.value], np.uint16).view(np.uint8), marks)
        return int.from_bytes(value.tobytes(), "little")

    # Buffers

    @property
    def free_bytes(self) -> int:
        """What the running core's buffers leave of the unified buffer."""
        return max(0, self.machine.chip.ub_bytes - self.core.pipe.next_byte)

    def buffer_at(self, start_bytes: int, size_bytes: int) -> LocalBuffer:
        """Cores that follow each other get the same objects, and so share their plans."""
        memory, site = self.machine.memory("UB"), self.machine.site
        known = self._buffers.setdefault(memory, {})
        buffer = known.get((start_bytes, size_bytes, site))
        if buffer is None:
            name = partial(self._buffer_name, site)
            buffer = LocalBuffer(memory, start_bytes, size_bytes, self.order, name)
            for (start, size, _), other in known.items():
                if start < start_bytes + size_bytes and start_bytes < start + size:
                    buffer.view.aliases.append(other.view)
                    other.view.aliases.append(buffer.view)
            known[start_bytes, size_bytes, site] = self._by_handle[buffer.view.handle] = buffer
        return buffer

    def buffer_of(self, handle: int) -> LocalBuffer:
        if handle not in self._by_handle:
            raise Fault(
                "bad-argument",
                "a LocalTensor has no buffer: it was never assigned, or its TBuf was not given "
                "to InitBuffer",
            )
        return self._by_handle[handle]

    def buffer_holding(self, address: int) -> tuple[LocalBuffer, int]:
        """For an address from GetPhyAddr. Of buffers that share it, the newest is taken."""
        for buffer in reversed(self._by_handle.values()):
            if 0 <= (offset := address - buffer.view.region.data) < buffer.size_bytes:
                return buffer, offset
        raise Fault("out-of-bounds", "an address lies in no buffer of the unified buffer")

    # Cores

    def wait_at_barrier(self) -> None:
        if self.block_count > self.machine.chip.cores:
            raise Fault(
                "deadlock",
                f"SyncAll waits for {self.block_count} blocks, but {self.machine.chip.name} runs "
                f"only {self.machine.chip.cores} at a time",
            )
        self.core.barrier = self.last_barrier = self.machine.site
        self._waiting.append(self.core)
        wire.shared.stop = 1

    def next_core(self, has_ended: bool) -> int:
        wire.shared.stop = 0
        self.order.close_all()
        self.order.drain()
        self.order.tidy()
        if has_ended:
            self.machine.retire_core()
        if self.failure is not None:
            return _END
        index = next(self._unstarted, None)
        if index is None and not self._released:
            self._release()
        if index is None and not self._released:
            return _END
        self.core = self._released.popleft() if index is None else CoreState(index)
        self.machine.switch_to(self.core.index)
        return self.core.index

    def _release(self) -> None:
        machine, waiting = self.machine, self._waiting
        if len(waiting) == self.block_count:
            machine.pass_barrier()
            self._released.extend(waiting)
        elif waiting and not machine.halted:
            ended = min(set(range(self.block_count)) - {core.index for core in waiting})
            machine.site = waiting[0].barrier
            machine.switch_to(waiting[0].index)
            message = f"SyncAll waits for ever, because core {ended} has ended without reaching it"
            machine.halt(Fault("deadlock", message))
        waiting.clear()
