"""The state of one launch, and the checked loads and stores that instructions are made of."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.attempt import Attempt
from opbuild.sim.machine.checks.order import Order
from opbuild.sim.machine.checks.race_checker import RaceChecker
from opbuild.sim.machine.checks.watcher import Watcher
from opbuild.sim.machine.faults import Site
from opbuild.sim.machine.memory.buffers import Buffer, Memory, Operand, Space, capacity_bytes
from opbuild.sim.machine.memory.global_memory import GlobalBuffer, Role
from opbuild.sim.machine.memory.ledger import Ledger
from opbuild.sim.machine.memory.patterns import Pattern
from opbuild.sim.machine.memory.taint import (
    Origin,
)
from opbuild.sim.machine.numbers.conversion import Array
from opbuild.sim.machine.operations.operation import Atomic, Core, Observer, Operation, Pipe
from opbuild.sim.machine.operations.table import OperandTypes, Parameters, prepared_for
from opbuild.sim.source import SourceLine


class Machine(Ledger):
    def __init__(
        self, chip: Chip, resolve: Callable[[Site], SourceLine], attempt: Attempt | None = None
    ) -> None:
        super().__init__(resolve)
        self.chip = chip
        self.attempt = attempt or Attempt()
        self.observer: Observer | None = None
        # That of the running core's pipes, unless they all keep the order of the program.
        self.order: Order | None = None
        self.watcher: Watcher | None = None
        # Whether a core may be waiting for another by reading global memory.
        self.may_poll = False

        self.globals: list[GlobalBuffer] = []
        self.outputs: list[GlobalBuffer] = []
        self.cores: dict[int, Core] = {}
        self.core = Core(0)
        self.pipe: Pipe = "S"
        self.peak_bytes: dict[Space, int] = {}
        self.lines_not_run: Callable[[], Sequence[SourceLine]] = tuple
        self.lines_run: Callable[[], Sequence[SourceLine]] = tuple
        self.batched_iterations = 0
        # The garbage that native code has read, by the line where it became garbage.
        self.scalar_garbage: dict[SourceLine, str] = {}
        # Frees what the front end holds for this run.
        self.on_release: Callable[[], object] = tuple
        self._prepared = prepared_for(chip)
        self._prepared.users.add(self)
        self._tallies: dict[tuple[object, ...], Operation] = {}
        self._spare_memories: dict[Space, Memory] = {}

    # Binding tensors. `site` should be where each one is declared.

    def bind_input(self, name: str, array: Array) -> GlobalBuffer:
        """The caller's array is never changed. An array bound twice is one tensor."""
        return self._bound(array) or self._bind(name, "input", array, array.nbytes)

    def bind_output(
        self, name: str, array: Array, padding: Array | None = None, prefilled: bool = False
    ) -> GlobalBuffer:
        """Call it after `bind_input`, so that an array given to both is updated in place."""
        if not array.flags.writeable:
            raise ValueError(f"the array for output {name} is read-only")
        buffer = self._bound(array) or self._bind(name, "output", array, array.nbytes)
        if buffer.role == "input" or prefilled:
            buffer.update_in_place()
        buffer.padding = padding
        self.outputs.append(buffer)
        return buffer

    def bind_workspace(self, name: str, size_bytes: int) -> GlobalBuffer:
        return self._bind(name, "workspace", None, size_bytes)

    def _bound(self, array: Array) -> GlobalBuffer | None:
        for buffer in self.globals:
            other = buffer.array
            if other is array or (other is not None and _same_bytes(other, array)):
                return buffer
        return None

    def _bind(self, name: str, role: Role, array: Array | None, size_bytes: int) -> GlobalBuffer:
        buffer = GlobalBuffer(self, name, role, array, size_bytes)
        buffer.takes_partial_blocks = self.chip.copies_partial_blocks
        buffer.is_shared = self.attempt.shares_inputs
        shared = self.attempt.shared
        if shared is not None and shared.buffer_number == len(self.globals):
            buffer.race_checker = RaceChecker(buffer, shared)
            buffer.open_fast_paths()
        self.globals.append(buffer)
        return buffer

    # Cores

    def switch_to(self, index: int) -> Core:
        """Starts or resumes a core. It must run until it ends or waits."""
        if index not in self.cores:
            self.cores[index] = Core(index)
        self.core = self.cores[index]
        self.authors.begin_turn(index, self.core.barriers_passed)
        if self.watcher is not None:
            self.watcher.begin_turn()
        return self.core

    def copy_core(self, source: int, index: int) -> None:
        """Starts a core as if it had done all that another has."""
        original, copy = self.cores[source], Core(index)
        copy.barriers_passed, copy.atomic = original.barriers_passed, original.atomic
        copy.executed = original.executed.copy()
        self.cores[index] = copy

    def pass_barrier(self) -> None:
        """Orders all that the cores have done before all that they do next."""
        for core in self.cores.values():
            core.barriers_passed += 1

    def retire_core(self) -> None:
        """Lets the next core reuse this one's memories, which then count as unwritten again."""
        self._spare_memories.update(self.core.memories)
        self.core.memories = {}

    def memory(self, space: Space, times_capacity: int = 1) -> Memory:
        """An on-chip memory of the running core.

        A front end that keeps its own budget may ask for more room than the chip has. It must
        `forget` each buffer that it puts in the extra room.
        """
        memory = self.core.memories.get(space)
        if memory is None:
            capacity = capacity_bytes(self.chip, space)
            memory = self._spare_memories.pop(space, None)
            if memory is None:
                size = times_capacity * capacity
                memory = Memory(space, np.zeros(size, np.uint8), np.zeros(size, np.uint8))
            Buffer(space, memory, 0, capacity).forget()
            self.core.memories[space] = memory
        return memory

    def note_usage(self, space: Space, live_bytes: int) -> None:
        if live_bytes > self.peak_bytes.get(space, 0):
            self.peak_bytes[space] = live_bytes

    # Running instructions

    def execute(
        self,
        name: str,
        types: OperandTypes,
        parameters: Parameters,
        operands: Sequence[Operand],
        scalars: Sequence[Any] = (),
    ) -> Any:
        """Runs one instruction of the table. Raises `Fault`."""
        return self._prepared[name, types, parameters].run(self, operands, scalars)

    def forget_plans(self) -> None:
        """Lets go of operations and patterns, of which a kernel with changing masks makes many."""
        counts, self.core.executed = self.core.executed, defaultdict(int)
        for operation, count in counts.items():
            tally = operation.tally()
            tally = self._tallies.setdefault(tuple(vars(tally).values()), tally)
            self.core.executed[tally] += count
        for memory in (*self.core.memories.values(), *(buffer.memory for buffer in self.globals)):
            memory.forget_windows()

    def perform(
        self, operation: Operation, operands: Sequence[Operand], scalars: Sequence[Any]
    ) -> None:
        """Runs one step of a larger operation."""
        if not operation.shortcut(self, operands, scalars):
            operation.apply(self, operands, scalars)

    def load(self, operand: Operand, pattern: Pattern) -> tuple[Array, Array | None]:
        """The values, which may be a view of memory, and their taint if any is garbage."""
        buffer, offset = operand
        buffer.admit(offset, pattern, writes=False)
        memory, start = buffer.memory, buffer.start_bytes + offset
        if self.observer is not None:
            self.observer(self.pipe, memory, start, pattern, False)
        if self.watcher is not None:
            self.watcher.before_read(buffer, start, pattern)
        values, taint = self._read(buffer, start, pattern)
        if isinstance(buffer, GlobalBuffer) and buffer.logs_reads:
            buffer.reads.add(start, pattern, self.authors.current(self.site))
            if buffer.race_checker is not None:
                taint = buffer.race_checker.read(start, pattern, taint)
        return values, None if taint is None else self.attributed(taint, operand, pattern)

    def store(
        self, operand: Operand, pattern: Pattern, values: Array, taint: Array | None = None
    ) -> None:
        buffer, offset = operand
        buffer.admit(offset, pattern, writes=True)
        start = buffer.start_bytes + offset
        if self.observer is not None:
            self.observer(self.pipe, buffer.memory, start, pattern, True)
        if self.watcher is not None:
            self.watcher.before_write(buffer, start, pattern)
        self._write(buffer, start, pattern, values, taint, atomic=False)

    @property
    def atomic(self) -> Atomic | None:
        return self.core.atomic

    def store_atomically(
        self, operand: Operand, pattern: Pattern, values: Array, taint: Array | None, atomic: Atomic
    ) -> None:
        buffer, offset = operand
        buffer.admit(offset, pattern, writes=True)
        assert isinstance(buffer, GlobalBuffer)
        if buffer.role == "output":
            buffer.track()
        if self.observer is not None:
            self.observer(self.pipe, buffer.memory, offset, pattern, True)
        if self.watcher is not None:
            self.watcher.before_write(buffer, offset, pattern)
        old, old_taint = self._read(buffer, offset, pattern)
        if old_taint is not None:
            old_taint = self.attributed(old_taint, operand, pattern)
            taint = old_taint if taint is None else np.maximum(old_taint, taint)
        self._write(buffer, offset, pattern, atomic.combine(old, values), taint, atomic=True)

    def _read(self, buffer: Buffer, start: int, pattern: Pattern) -> tuple[Array, Array | None]:
        memory, start = _reach(buffer, start, pattern)
        values = memory.windows[pattern][pattern.subscript(start)]
        return values, memory.taint_at(start, pattern)

    def _write(
        self,
        buffer: Buffer,
        start: int,
        pattern: Pattern,
        values: Array,
        taint: Array | None,
        atomic: bool,
    ) -> None:
        race_checker = None
        if isinstance(buffer, GlobalBuffer):
            if taint is not None and start + pattern.extent_bytes <= len(buffer.memory.data):
                buffer.track()
            if (race_checker := buffer.race_checker) is not None:
                race_checker.before_write(start, pattern)
            buffer.writes.add(start, pattern, self.authors.current(self.site, atomic))
        memory, at = _reach(buffer, start, pattern)
        memory.windows[pattern][pattern.subscript(at)] = values
        memory.mark(at, pattern, taint)
        if memory is not buffer.memory and isinstance(buffer, GlobalBuffer):
            buffer.keep_edge(memory, start)
        if race_checker is not None:
            race_checker.after_write(start, pattern, atomic)
        if self.watcher is not None:
            self.watcher.after_write(buffer, start, pattern, atomic)

    def copy(self, target: Operand, written: Pattern, source: Operand, read: Pattern) -> None:
        self.store(target, written, *self.load(source, read))

    def distance(
        self, target: Operand, written: Pattern, source: Operand, read: Pattern
    ) -> int | None:
        """How far the source starts after the target, or None if their extents do not meet."""
        if target[0].memory is not source[0].memory:
            return None
        distance = source[0].start_bytes + source[1] - target[0].start_bytes - target[1]
        return distance if -read.extent_bytes < distance < written.extent_bytes else None

    def separations(self, operands: Sequence[Operand]) -> tuple[int, ...] | None:
        """How far each operand starts after the first, or None unless they share a buffer."""
        first, base = operands[0]
        distances = tuple([offset - base for buffer, offset in operands if buffer is first])
        return distances if len(distances) == len(operands) else None

    def shifted(self, operand: Operand, distance_bytes: int) -> Operand:
        return operand[0], operand[1] + distance_bytes

    def give_to_native_code(self, origin: Origin, value: Array, garbage_bits: Array) -> Array:
        """The bytes that compiled code gets for a scalar with garbage in it."""
        line = self.findings.line_of(self.site if origin.site is None else origin.site)
        self.scalar_garbage.setdefault(line, origin.description)
        filler = self.attempt.filler
        return value if filler is None else filler.put_into(value, garbage_bits, line)

    def release(self) -> None:
        """A machine is full of cycles, so its large arrays would wait for the garbage collector."""
        for buffer in self.globals:
            buffer.memory.replace(np.zeros(0, np.uint8), None)
            buffer.race_checker = buffer.original = None
        self.on_release()


def _reach(buffer: Buffer, start: int, pattern: Pattern) -> tuple[Memory, int]:
    """The memory that holds an admitted access, and where in it the access starts."""
    if start + pattern.extent_bytes > len(buffer.memory.data) and isinstance(buffer, GlobalBuffer):
        return buffer.edge(start), max(start - buffer.size_bytes, 0)
    return buffer.memory, start


def _same_bytes(first: Array, second: Array) -> bool:
    return (
        first.nbytes == second.nbytes
        and first.flags.c_contiguous
        and second.flags.c_contiguous
        and np.may_share_memory(first, second)
        and first.ctypes.data == second.ctypes.data
    )
