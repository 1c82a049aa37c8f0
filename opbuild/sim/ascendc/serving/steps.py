"""Turns an instruction of the machine, with a call's arguments, into an action."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from opbuild.sim.ascendc.bridge import wire
from opbuild.sim.ascendc.bridge.arguments import Global, Local, Tensor, Value
from opbuild.sim.ascendc.bridge.buffers import LocalBuffer, NativeView
from opbuild.sim.ascendc.bridge.table import Action
from opbuild.sim.ascendc.serving.hazards import run_and_report
from opbuild.sim.ascendc.serving.saturation import instruction_for
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.machine.batches.rows import Access
from opbuild.sim.machine.checks.order import ATOMIC, MTE2, MTE3, PIPES, READ, WRITE, Touch
from opbuild.sim.machine.memory.buffers import Memory
from opbuild.sim.machine.memory.patterns import Pattern
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.operation import Operation, Pipe
from opbuild.sim.machine.operations.table import OperandTypes, Parameters, prepared_for


def nothing() -> None:
    """What a call with no elements does."""


def in_turn(*actions: Action) -> Action:
    def run() -> None:
        for action in actions:
            action()

    return run


def types_of(tensors: Sequence[Tensor]) -> OperandTypes:
    return tuple(
        (tensor.buffer.memory.space if isinstance(tensor, Local) else "GM", tensor.dtype)
        for tensor in tensors
    )


def step(
    session: Session,
    name: str,
    tensors: Sequence[Tensor],
    parameters: Parameters = (),
    scalars: Sequence[Value] = (),
) -> Action:
    prepared, types = prepared_for(session.machine.chip), types_of(tensors)
    operation = prepared[name, types, parameters]
    if session.switched:
        operation = prepared[instruction_for(session.switched, name, types), types, parameters]
    return Step(session, operation, tensors, scalars).run


class Step:
    """One instruction of a call."""

    def __init__(
        self,
        session: Session,
        operation: Operation,
        tensors: Sequence[Tensor],
        scalars: Sequence[Value],
    ) -> None:
        self.operation = operation
        self.scalars = tuple(scalars)
        self.has_fixed_scalars = not all(scalar.is_word for scalar in scalars)
        self.site = session.machine.site
        self.pipe = PIPES.index(operation.pipe)
        # None stands for the tensor in global memory.
        self.operands: tuple[Any, ...] = tuple(
            (tensor.buffer, tensor.offset) if isinstance(tensor, Local) else None
            for tensor in tensors
        )
        remotes = [tensor for tensor in tensors if isinstance(tensor, Global)]
        self.remote = remotes[0] if remotes else None
        self.is_batchable = operation.batchable and len(remotes) <= 1
        # The first batch that runs it shows these three: what it touches on the chip, and beyond.
        self.accesses: list[Access] | None = None
        self.touches: list[Touch] = []
        self.remote_extent_bytes = 0
        self._session = session
        self._tensors = tensors
        self._run_alone: Action | None = None
        session.planned_steps.append(self)

    @property
    def words(self) -> list[int]:
        """The data words that it takes, and that may therefore differ between rows."""
        scalars = [scalar.word for scalar in self.scalars if scalar.is_word]
        return scalars if self.remote is None else [*scalars, self.remote.word]

    def run(self) -> Any:
        session = self._session
        if session.together is not None:
            return session.together.run(self)
        if self._run_alone is None:
            self._run_alone = _alone(session, self.operation, self._tensors, self.scalars)
        return self._run_alone()

    def forget_run(self) -> None:
        self._run_alone = None

    def learn(self, accesses: list[Access]) -> None:
        order = self._session.order
        self.accesses = []
        for access in accesses:
            buffer, offset, pattern, writes = access
            if isinstance(buffer, LocalBuffer):
                self.accesses.append(access)
                log = order.log(buffer.view, self.pipe, WRITE if writes else READ)
                self.touches.append((log, offset, pattern))
            else:
                self.remote_extent_bytes = pattern.extent_bytes


def _alone(
    session: Session, operation: Operation, tensors: Sequence[Tensor], scalars: Sequence[Value]
) -> Action:
    if not isinstance(operation, Computation):
        return _observed(session, operation, tensors, scalars)
    match tensors:
        case [Local() as target, Global() as source]:
            return _load(session, operation, target, source)
        case [Global() as remote, Local() as local]:
            return _store(session, operation, remote, local)
    return _on_chip(session, operation, tensors, scalars)


def _on_chip(
    session: Session, operation: Computation, tensors: Sequence[Any], scalars: Sequence[Value]
) -> Action:
    machine, order, site = session.machine, session.order, session.machine.site
    pipe = PIPES.index(operation.pipe)
    operands = tuple((tensor.buffer, tensor.offset) for tensor in tensors)
    patterns = (operation.target, *operation.sources)
    touches = tuple(
        (order.log(tensor.buffer.view, pipe, READ if number else WRITE), tensor.offset, pattern)
        for number, (tensor, pattern) in enumerate(zip(tensors, patterns, strict=False))
    )
    touch, hazards = order.touch, order.hazards
    bound = operation.bound(operands)
    if bound is not None:
        out, *sources = (place.view() for place in (bound.target, *bound.sources))

    def act() -> None:
        values = [array[word] for array, word, _ in scalars] if scalars else ()
        touch(pipe, touches, site)
        if hazards:
            run_and_report(machine, hazards, nothing, None)
        machine.core.executed[operation] += 1
        if bound is None or bound.reads_garbage():
            operation.apply(machine, operands, values)
        else:
            bound.compute(sources, values, out)
            bound.mark_written()

    return act


def _load(session: Session, operation: Computation, target: Local, source: Global) -> Action:
    """From global memory, where the address is new each time."""
    machine, order, site = session.machine, session.order, session.machine.site
    near, pattern = (target.buffer, target.offset), operation.sources[0]
    writes = ((order.log(target.buffer.view, MTE2, WRITE), target.offset, operation.target),)
    touch, hazards, run = order.touch, order.hazards, operation.run
    find, words, word, shift = session.arena.locate, wire.data, source.word, source.offset

    def act() -> None:
        view, offset = find(words[word] + shift)
        operands = (near, (view.buffer, offset))
        if not view.is_input:
            touch(MTE2, ((order.log(view, MTE2, READ), offset, pattern),), site)
        touch(MTE2, writes, site)
        if view.cached is not None:
            view.before_copy()
            view.cached.after_copy(offset, pattern, writes=False)
        if hazards:
            checked = partial(run, machine, operands, ())
            run_and_report(machine, hazards, checked, (near, operation.target))
        else:
            run(machine, operands, ())

    return act


def _store(session: Session, operation: Computation, target: Global, source: Local) -> Action:
    machine, order, site = session.machine, session.order, session.machine.site
    near, pattern = (source.buffer, source.offset), operation.target
    reads = ((order.log(source.buffer.view, MTE3, READ), source.offset, operation.sources[0]),)
    touch, hazards, run = order.touch, order.hazards, operation.run
    find, words, word, shift = session.arena.locate, wire.data, target.word, target.offset

    def act() -> None:
        view, offset = find(words[word] + shift)
        buffer: Any = view.buffer
        operands = ((buffer, offset), near)
        log = order.log(view, MTE3, WRITE if machine.core.atomic is None else ATOMIC)
        # Most stores go where nothing has been yet.
        is_fresh = offset >= buffer.writes.end_bytes and offset >= buffer.reads.end_bytes
        if is_fresh and view not in order.open:
            log.time = order.now[MTE3]
            log.entries.append((log.time, offset, pattern, site))
        else:
            touch(MTE3, ((log, offset, pattern),), site)
        touch(MTE3, reads, site)
        if view.cached is not None:
            view.before_copy()
        if hazards:
            checked = partial(run, machine, operands, ())
            run_and_report(machine, hazards, checked, (operands[0], pattern))
        else:
            run(machine, operands, ())
        if view.cached is not None:
            view.cached.after_copy(offset, pattern, writes=True)

    return act


def locate(session: Session, tensor: Tensor) -> tuple[NativeView, int]:
    if isinstance(tensor, Local):
        return tensor.buffer.view, tensor.offset
    return session.arena.locate(wire.data[tensor.word] + tensor.offset)


def _observed(
    session: Session, operation: Operation, tensors: Sequence[Tensor], scalars: Sequence[Value]
) -> Action:
    """For an operation that does not say beforehand what it touches."""
    machine, order = session.machine, session.order
    pipe = PIPES.index(operation.pipe)
    places: list[tuple[NativeView, int]] = []
    touches: list[Touch] = []

    def observe(_: Pipe, memory: Memory, start: int, pattern: Pattern, writes: bool) -> None:
        for view, _offset in places:
            offset = start - view.start_bytes
            # A global tensor has its memory to itself.
            if view.buffer.memory is memory and (
                0 <= offset < view.buffer.size_bytes or memory.space == "GM"
            ):
                touches.append((order.log(view, pipe, WRITE if writes else READ), offset, pattern))
                return
        raise AssertionError(f"{operation.name} touches none of its operands")

    def act() -> Any:
        places[:] = [locate(session, tensor) for tensor in tensors]
        operands = [(view.buffer, offset) for view, offset in places]
        touches.clear()
        cached = {view: view.cached for view, _ in places if view.cached is not None}
        for view in cached:
            view.before_copy()
        machine.observer = observe
        try:
            result = operation.run(machine, operands, [scalar.get() for scalar in scalars])
        finally:
            machine.observer = None
        for view, lines in cached.items():
            for log, start, pattern in touches:
                if log.history is view:
                    lines.after_copy(start, pattern, writes=log.manner == WRITE)
        order.touch(pipe, touches, machine.site)
        if order.hazards:
            run_and_report(machine, order.hazards, nothing, None)
        return result

    return act
