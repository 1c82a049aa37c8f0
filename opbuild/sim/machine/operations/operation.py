"""An instruction with everything fixed but its addresses and scalar values."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np

from opbuild.model.diagnostic import Severity
from opbuild.sim.machine.memory.buffers import Buffer, Memory, Operand, Space
from opbuild.sim.machine.memory.patterns import Pattern
from opbuild.sim.machine.memory.taint import Origins
from opbuild.sim.machine.numbers.conversion import Array, NumpyDType
from opbuild.sim.machine.operations.bound import Bound

Pipe = Literal["S", "V", "M", "MTE1", "MTE2", "MTE3", "FIX"]

# In a batch, the offset may differ between iterations.
AnyOperand = tuple[Buffer, Any]


# Gets the pipe, the memory, the first byte in it, the elements touched, and whether it is a write.
# The range ends `pattern.extent_bytes` later, and `pattern.runs` has its exact bytes.
Observer = Callable[[Pipe, Memory, int, Pattern, bool], None]


class Atomic(NamedTuple):
    dtype: NumpyDType
    combine: Callable[[Array, Array], Array] = np.add


class Core:
    """One block of the launch, with the on-chip state that it keeps across barriers."""

    def __init__(self, index: int) -> None:
        self.index = index
        self.barriers_passed = 0
        self.memories: dict[Space, Memory] = {}
        # While set, moves into global memory combine with what is there.
        self.atomic: Atomic | None = None
        self.executed: defaultdict[Operation, int] = defaultdict(int)


class Port(Protocol):
    """What an operation needs from a `Machine`. A `Batch` offers it too, with a leading axis."""

    origins: Origins

    def load(self, operand: AnyOperand, pattern: Pattern) -> tuple[Array, Array | None]: ...

    def store(
        self, operand: AnyOperand, pattern: Pattern, values: Array, taint: Array | None = None
    ) -> None: ...

    @property
    def atomic(self) -> Atomic | None: ...

    def store_atomically(
        self,
        operand: AnyOperand,
        pattern: Pattern,
        values: Array,
        taint: Array | None,
        atomic: Atomic,
    ) -> None: ...

    def distance(
        self, target: AnyOperand, written: Pattern, source: AnyOperand, read: Pattern
    ) -> int | None: ...

    def separations(self, operands: Sequence[AnyOperand]) -> tuple[int, ...] | None: ...

    def shifted(self, operand: AnyOperand, distance_bytes: int) -> AnyOperand: ...

    def perform(
        self, operation: "Operation", operands: Sequence[AnyOperand], scalars: Sequence[Any]
    ) -> None: ...

    def copy(
        self, target: AnyOperand, written: Pattern, source: AnyOperand, read: Pattern
    ) -> None: ...

    def report(self, code: str, severity: Severity, subject: str, message: str) -> None: ...


class CorePort(Port, Protocol):
    """What only a `Machine` has, since it runs one core."""

    core: Core
    pipe: Pipe
    observer: Observer | None


class Operation:
    """Does nothing, as an instruction with no repeats does. Subclasses override `apply`."""

    name = ""
    pipe: Pipe = "S"
    # Whether `apply` also works when every array has one more leading axis.
    batchable = True
    lanes_used = 0
    lanes_offered = 0
    moved_bytes = 0
    route = ""
    # Whether a move skips bytes of global memory between its bursts.
    has_gaps = False

    def identify(self, name: str, pipe: Pipe) -> None:
        self.name = name
        self.pipe = pipe

    def tally(self) -> "Operation":
        """An operation that counts as the same work, but does none and holds no patterns."""
        light = Operation()
        light.name, light.route, light.moved_bytes = self.name, self.route, self.moved_bytes
        light.lanes_used, light.lanes_offered = self.lanes_used, self.lanes_offered
        light.has_gaps = self.has_gaps
        return light

    def run(self, machine: CorePort, operands: Sequence[Operand], scalars: Sequence[Any]) -> Any:
        machine.core.executed[self] += 1
        machine.pipe = self.pipe
        return self.apply(machine, operands, scalars)

    def apply(self, port: Port, operands: Sequence[AnyOperand], scalars: Sequence[Any]) -> Any:
        return None

    def shortcut(
        self, machine: CorePort, operands: Sequence[Operand], scalars: Sequence[Any]
    ) -> bool:
        """Does what `apply` does, but faster, if it can."""
        return False

    def bound(self, operands: Sequence[Operand], for_rows: bool = False) -> Bound | None:
        """What is left of `shortcut` for fixed on-chip operands, if it suits them."""
        return None


class Procedure(Operation):
    """Any function of the machine, the operands and the scalars. It is never batched.

    The function uses `machine.load` and `machine.store`, and may return values for the front end.
    """

    batchable = False

    def __init__(self, function: Callable[[Any, Sequence[Operand], Sequence[Any]], Any]) -> None:
        self._function = function

    def apply(self, port: Any, operands: Sequence[AnyOperand], scalars: Sequence[Any]) -> Any:
        return self._function(port, operands, scalars)


class Steps(Operation):
    """Operations in order, each with its operands moved on by so many bytes."""

    def __init__(self, steps: Sequence[tuple[Operation, Sequence[int]]]) -> None:
        self._steps = steps
        self.batchable = all(step.batchable for step, _ in steps)
        self.lanes_used = sum(step.lanes_used for step, _ in steps)
        self.lanes_offered = sum(step.lanes_offered for step, _ in steps)

    def identify(self, name: str, pipe: Pipe) -> None:
        super().identify(name, pipe)
        for step, _ in self._steps:
            step.identify(name, pipe)

    def apply(self, port: Port, operands: Sequence[AnyOperand], scalars: Sequence[Any]) -> None:
        for step, shifts in self._steps:
            moved = [port.shifted(*pair) for pair in zip(operands, shifts, strict=True)]
            port.perform(step, moved, scalars)
