"""Checks `new_stmt_scope(disable_sync=True)`, where only the author's flags order the pipes.

The compiler still orders the scope as a whole against what surrounds it. A scope whose statements
might depend on each other gets effects between them, which feed a `PipeWatch`.
"""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from opbuild.sim.kernel import KernelError
from opbuild.sim.machine.checks import order
from opbuild.sim.machine.checks.order import READ, WRITE, Hazard, History, Order, Touch
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.buffers import Buffer, Memory
from opbuild.sim.machine.memory.patterns import Pattern
from opbuild.sim.machine.operations.operation import Pipe
from opbuild.sim.machine.operations.table import instructions
from opbuild.sim.tbe.tik.nodes import subnodes
from opbuild.sim.tbe.tik.program import (
    Allocation,
    Call,
    Declare,
    Effect,
    Frame,
    Jump,
    Loop,
    Statement,
    Store,
    TracedLine,
    bodies,
    formulas,
    walk,
)

PIPES = (*order.PIPES, "MTE1", "M", "FIX")
# Each of these is several instructions that depend on each other.
_COMPOUND = ("reduce_add", "reduce_max", "reduce_min", "matmul", "conv2d", "fixpipe")


class PipeWatch:
    """The machine's observer for as long as one such scope runs."""

    def __init__(self) -> None:
        self._order = Order(auto_sync=False, pipes=len(PIPES))
        self._histories: dict[Buffer, History] = {}
        self._flags: defaultdict[tuple[str, str, int], deque[order.Flag]] = defaultdict(deque)
        self._pending: list[tuple[Pipe, Memory, int, Pattern, bool]] = []

    def __call__(
        self, pipe: Pipe, memory: Memory, start: int, pattern: Pattern, writes: bool
    ) -> None:
        self._pending.append((pipe, memory, start, pattern, writes))

    def set_flag(self, pipe: str, waiting_pipe: str, event: int) -> None:
        self._flags[pipe, waiting_pipe, event].append(self._order.signal(PIPES.index(pipe)))

    def wait_flag(self, pipe: str, waiting_pipe: str, event: int) -> None:
        if flags := self._flags[pipe, waiting_pipe, event]:
            self._order.wait(PIPES.index(waiting_pipe), flags.popleft())

    def barrier(self, pipe: str) -> None:
        if pipe == "ALL":
            self._order.drain()
        else:
            self._order.barrier(PIPES.index(pipe))

    def forget(self, buffer: Buffer) -> None:
        """A tensor that is declared again may be given other bytes."""
        self._histories.pop(buffer, None)

    def settle(self, machine: Machine, buffers: Sequence[Buffer]) -> None:
        """Judges the accesses of the statement that has just run, which has these operands."""
        touches: defaultdict[int, list[Touch]] = defaultdict(list)
        for name, memory, start, pattern, writes in self._pending:
            pipe = PIPES.index(name)
            for buffer in buffers:
                offset = start - buffer.start_bytes
                if buffer.memory is memory and 0 <= offset < buffer.size_bytes:
                    history = self._histories.setdefault(buffer, History(buffer))
                    log = self._order.log(history, pipe, WRITE if writes else READ)
                    touches[pipe].append((log, offset, pattern))
                    break
        self._pending.clear()
        for pipe in sorted(touches):
            self._order.touch(pipe, touches[pipe], machine.site)
        for hazard in self._order.hazards:
            _report(machine, hazard)
        self._order.hazards.clear()


def _report(machine: Machine, hazard: Hazard) -> None:
    earlier, later = hazard.earlier, hazard.later
    first, second = f"PIPE_{PIPES[earlier.pipe]}", f"PIPE_{PIPES[later.pipe]}"
    # One pipe starts its instructions in order, but may read before an earlier write has landed.
    if first == second and later.manner != READ:
        return
    remedy = f"pipe_barrier({first!r})" if first == second else "set_flag and wait_flag"
    line = machine.findings.mention(hazard.earlier_site, machine.site)
    message = (
        f"{hazard.describe(first, second, line)}, and disable_sync leaves their order open; "
        f"end the scope between them, or use {remedy}"
    )
    machine.report("missing-sync", "error", later.history.buffer.name, message)


def watched(body: list[Statement], site: TracedLine) -> list[Statement]:
    """The statements of the scope, with what it takes to check their order."""
    for statement in walk(body):
        name = statement.instruction if isinstance(statement, Call) else ""
        if name in _COMPOUND or name.endswith("_high_preci"):
            message = f"{name} needs automatic synchronisation, which disable_sync turns off"
            raise KernelError(statement.site.line.finding("bad-argument", message))
    if not _may_conflict(body):
        return body
    _add_effects(body, in_loop=False)
    return [Effect(site, _begin), *body, Effect(site, _end)]


def uses(statement: Statement) -> Iterator[tuple[Allocation, Pipe, bool]]:
    """Each tensor that the statement touches, on which pipe, and whether it is a destination."""
    for formula in formulas(statement):
        yield from ((part.args[0], "S", False) for part in subnodes(formula) if part.op == "load")
    if isinstance(statement, Store):
        yield statement.allocation, "S", True
    elif isinstance(statement, Call):
        instruction = instructions()[statement.instruction]
        pipe = instruction.pipe_for(statement.types)
        for role, (allocation, _) in zip(instruction.operands, statement.operands, strict=False):
            yield allocation, pipe, role.startswith("dst")


def _may_conflict(body: list[Statement]) -> bool:
    found = {use for statement in walk(body) for use in uses(statement)}
    return any(
        tensor is other and (pipe != other_pipe or (pipe != "S" and not other_writes))
        for tensor, pipe, writes in found
        if writes
        for other, other_pipe, other_writes in found
    )


def _add_effects(block: list[Statement], in_loop: bool) -> None:
    statements = block.copy()
    block.clear()
    for statement in statements:
        for body in bodies(statement):
            _add_effects(body, in_loop or isinstance(statement, Loop))
        if isinstance(statement, Jump) and (statement.kind == "return" or not in_loop):
            block.append(Effect(statement.site, _end))
        block.append(statement)
        if isinstance(statement, Declare):
            block.append(Effect(statement.site, partial(_forget, statement.allocation.slot)))
        elif slots := [tensor.slot for tensor, _, _ in uses(statement) if tensor.space != "REG"]:
            block.append(Effect(statement.site, partial(_settle, slots)))


def _begin(machine: Machine, frame: Frame, values: Sequence[Any]) -> None:
    machine.observer = PipeWatch()


def _end(machine: Machine, frame: Frame, values: Sequence[Any]) -> None:
    machine.observer = None


def _forget(slot: int, machine: Machine, frame: Frame, values: Sequence[Any]) -> None:
    if isinstance(machine.observer, PipeWatch):
        machine.observer.forget(frame[slot])


def _settle(slots: list[int], machine: Machine, frame: Frame, values: Sequence[Any]) -> None:
    if isinstance(machine.observer, PipeWatch):
        machine.observer.settle(machine, [frame[slot] for slot in slots])
