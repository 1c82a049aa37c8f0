"""The working space of a library call: a scratch tensor, or the UB that the buffers leave free."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import NamedTuple

from opbuild.sim.ascendc.api.operands import address_of
from opbuild.sim.ascendc.bridge.arguments import Local
from opbuild.sim.ascendc.bridge.buffers import LocalBuffer
from opbuild.sim.ascendc.bridge.table import Action
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import Step, in_turn, nothing
from opbuild.sim.machine.checks.order import V
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.instructions.scratch import Garbage
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, BYTE, strided
from opbuild.sim.machine.memory.taint import Origin

# What a signature has in its forms without and with a scratch tensor.
SCRATCH = ("", ", Local<uint8_t> scratch")
# For the calls of our own headers, which are declared before LocalTensor is, with `S = uint8_t`.
OWN_SCRATCH = ("", ", Local<S> scratch")
# The end of the signature of a call that leaves normal mode, with all lanes on.
RESETS_MASK = "; LeaveReset()"


class Runs(NamedTuple):
    """Bytes that a call writes, counted from the start of its working space."""

    size_bytes: int
    number: int = 1
    stride_bytes: int = 0
    start_bytes: int = 0

    def ranges(self, base: int) -> Iterator[range]:
        for index in range(self.number):
            start = base + self.start_bytes + index * self.stride_bytes
            yield range(start, start + self.size_bytes)


class Need(NamedTuple):
    # With less, the library divides by zero or writes past the space.
    least_bytes: int
    # Takes the size of the space, which is at least that.
    written: Callable[[int], list[Runs]]
    # With less than this, it gets a warning that gives the reason.
    wanted_bytes: int = 0
    reason: str = "by its documentation"


def need_of(least_bytes: int, most_bytes: int = 0, wanted_bytes: int = 0) -> Need:
    """For a call that works at the start of its space, in as much as there is up to a limit."""
    most_bytes = max(least_bytes, most_bytes)
    return Need(least_bytes, lambda size: [Runs(min(size, most_bytes))], wanted_bytes)


def has_call(session: Session, call: str) -> bool:
    core = ascendc_abilities(session.machine.chip)
    is_listed = core.library_calls is None or call in core.library_calls
    return is_listed and call not in core.library_lacks


def require_call(session: Session, call: str) -> None:
    message = f"the library of {session.machine.chip.name} has no {call}"
    require(has_call(session, call), message, "unsupported-on-soc")


def bytes_of(tensor: Local, elements: int) -> range:
    """Where the first elements of a tensor lie in the UB."""
    start = address_of(tensor)
    return range(start, start + elements * tensor.itemsize)


def shared(first: range, second: range) -> range:
    return range(max(first.start, second.start), min(first.stop, second.stop))


def stack_of(session: Session) -> range:
    """What PopStackBuffer would give now. It ends before it starts if the buffers take it all."""
    chip = session.machine.chip
    end = chip.ub_bytes - ascendc_abilities(chip).message_bytes
    return range(session.core.pipe.next_byte, end)


def then_barrier(session: Session, action: Action) -> Action:
    """The library puts a barrier after each of its steps."""
    if session.order.orders_vector:
        return action
    return in_turn(action, partial(session.order.barrier, V))


def destroy(session: Session, call: str, tensor: Local, runs: Runs, role: str) -> Action:
    """`role` says what the tensor is to the call."""
    machine = session.machine
    origin = Origin(machine.site, call, f"garbage in {role}", verb="leaves")
    origin = machine.origins.by_key.setdefault((machine.site, role), origin)
    # Each run has its own marks.
    session.plan_is_for_one_run = True
    # The padding of a row may start inside a block.
    alignment = 1 if runs.start_bytes % BLOCK_BYTES else BLOCK_BYTES
    pattern = strided(BYTE, (runs.number, runs.size_bytes), (runs.stride_bytes, 1), alignment)
    operation = Garbage(pattern, machine.origins.mark(origin))
    return Step(session, operation, (tensor.moved(runs.start_bytes),), ()).run


def destroy_reused(session: Session, call: str, source: Local, elements: int) -> Action:
    role = f"the operand that {call} may reuse"
    return destroy(session, call, source, Runs(elements * source.itemsize), role)


def working_space(
    session: Session, call: str, need: Need, scratch: Local | None, operands: Mapping[str, range]
) -> Action:
    """Checks the space against the need and the bytes of the operands, and destroys it."""
    if not need.least_bytes:
        return nothing
    role = f"the working space of {call}"
    if scratch is not None:
        space = bytes_of(scratch, scratch.size)
        written = _checked(session, call, need, space, operands, "its scratch tensor")
        return in_turn(*(destroy(session, call, scratch, runs, role) for runs in written))

    @cache
    def in_stack(start: int, loose: frozenset[LocalBuffer]) -> Action:
        space = stack_of(session)
        # The library takes the difference as a huge size, which harms no call that writes nothing.
        if start > space.stop and not need.written(need.least_bytes):
            return nothing
        written = _checked(session, call, need, space, operands, "the UB that the buffers leave")
        # The rest of the free UB is no tensor's, and batches are quicker without it.
        actions = []
        for buffer in sorted(loose, key=lambda each: (each.start_bytes, each.size_bytes)):
            whole = Local(buffer, 0, buffer.size_bytes, "uint8", 1)
            for run in (run for runs in written for run in runs.ranges(start)):
                if part := shared(run, bytes_of(whole, whole.size)):
                    runs = Runs(len(part), start_bytes=part.start - buffer.start_bytes)
                    actions.append(destroy(session, call, whole, runs, role))
        return in_turn(*actions)

    session.plan_is_for_one_run = True
    return lambda: in_stack(session.core.pipe.next_byte, session.core.loose_buffers)()


def _checked(
    session: Session, call: str, need: Need, space: range, operands: Mapping[str, range], what: str
) -> list[Runs]:
    wanted = max(need.least_bytes, need.wanted_bytes)
    if len(space) < wanted:
        message = f"{call} needs {wanted} bytes of working space, and {what} has {len(space)}"
        if len(space) < need.least_bytes:
            raise Fault("ub-overflow", message)
        session.machine.report("ub-overflow", "warning", call, f"{need.reason}, {message}")
    written = need.written(len(space))
    for name, operand in operands.items():
        if any(shared(run, operand) for runs in written for run in runs.ranges(space.start)):
            raise Fault("overlap", f"{call} works in {what}, and so overwrites its {name}")
    return written
