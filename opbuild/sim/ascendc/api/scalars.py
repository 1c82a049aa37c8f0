"""What the scalar unit cannot do natively: a first access, garbage, and broken rules."""

import ctypes

import numpy as np

from opbuild.sim.ascendc.bridge import wire
from opbuild.sim.ascendc.bridge.arguments import Value
from opbuild.sim.ascendc.bridge.buffers import LocalBuffer, NativeView, scalar_pattern
from opbuild.sim.ascendc.bridge.table import Serving, immediate
from opbuild.sim.ascendc.serving.data_cache import go_through_cache
from opbuild.sim.ascendc.serving.hazards import run_and_report
from opbuild.sim.ascendc.serving.session import Session, Together
from opbuild.sim.ascendc.serving.steps import nothing
from opbuild.sim.machine.checks.order import READ, WRITE, S
from opbuild.sim.machine.faults import Fault, Replay, Restart
from opbuild.sim.machine.memory.global_memory import GlobalBuffer
from opbuild.sim.machine.memory.taint import CLEAN, UNWRITTEN, Origin

FAMILY = "Scalars"


@immediate(
    FAMILY,
    "opbuild::Access(uint64_t handle, uint32_t size, bool writes, Word place, Word spare) -> bool",
    serving=Serving.TOGETHER,
)
def _access(
    session: Session, handle: int, size: int, writes: bool, place: Value, spare: Value
) -> int:
    """Gives 1 if the kernel may now do the access itself."""
    _check_inputs_are_not_polled()
    if handle:
        session.order.note_use(session.on_chip.buffer_of(handle).view)
    if handle and session.together is not None:
        buffer = session.on_chip.buffer_of(handle)
        _access_together(session, session.together, buffer, size, writes, place, spare)
        return 0
    if handle:
        view, offset = session.on_chip.buffer_of(handle).view, place.get()
    else:
        view, offset = session.arena.locate(place.get())
        if writes or not view.is_input:
            session.require_alone()
        session.arena.move_in(view)
        if writes or not view.is_input:
            go_through_cache(session, view)
    manner = WRITE if writes else READ
    if session.order.auto_sync and session.machine.watcher is not None and _is_checked(view):
        # No flag that the compiler may insert for this tensor can be relied on to order a hand-off.
        (_store if writes else _load)(session, view, offset, size, spare)
        _order(session, view, manner)
        return 0
    is_ordered = _order(session, view, manner)
    if is_ordered and _is_plain(view, offset, size, writes):
        if not writes:
            # A run does not say whether a byte was read before it was written.
            view.note_cached(offset, offset + size, False, session.machine.site)
        view.open(manner, offset, session.machine.site)
        return 1
    session.require_alone()
    if not is_ordered:
        view.close()
        order = session.order
        touch = (order.log(view, S, manner), offset, scalar_pattern(size))
        order.touch(S, (touch,), session.machine.site)
        run_and_report(session.machine, order.hazards, nothing, None)
    (_store if writes else _load)(session, view, offset, size, spare)
    return 0


def _check_inputs_are_not_polled() -> None:
    if wire.shared.polls_input:
        raise Restart(shares_inputs=True)


def _access_together(
    session: Session,
    together: Together,
    buffer: LocalBuffer,
    size: int,
    writes: bool,
    place: Value,
    spare: Value,
) -> None:
    """Each core has the element in a row of its own, so none may reach it natively."""
    offset, pattern = together.same_word(place), scalar_pattern(size)
    if not (writes or _is_plain(buffer.view, offset, size, writes)):
        raise Replay
    order, manner = session.order, WRITE if writes else READ
    if order.auto_sync:
        _order(session, buffer.view, manner)
    else:
        order.touch(
            S, ((order.log(buffer.view, S, manner), offset, pattern),), session.machine.site
        )
        if order.hazards:
            raise Restart

    def store() -> None:
        stacks, variables = together.on_stacks(spare, size)
        together.port.store((buffer, offset), pattern, stacks[variables])

    if writes:
        together.on_values(store)
    else:
        session.give_element(spare, (buffer, offset), size)


def _order(session: Session, view: NativeView, manner: int) -> bool:
    """Whether no other pipe may still be working on the buffer."""
    order = session.order
    log, known = order.log(view, S, manner), order.known[S]
    for rival in log.rivals:
        if rival.time > known[rival.pipe]:
            if not order.auto_sync:
                return False
            order.insert_flag(log, rival)
    return True


def _is_checked(view: NativeView) -> bool:
    return isinstance(view.buffer, GlobalBuffer) and view.buffer.is_checked


def _is_plain(view: NativeView, offset: int, size: int, writes: bool) -> bool:
    buffer = view.buffer
    if not 0 <= offset <= view.region.reach - size or _is_checked(view):
        return False
    start = buffer.start_bytes + offset
    return writes or buffer.memory.is_clean(start, start + size)


def _store(session: Session, view: NativeView, offset: int, size: int, spare: Value) -> None:
    value = np.frombuffer(ctypes.string_at(spare.get(), size), np.uint8)
    machine = session.machine
    machine.pipe = "S"
    machine.store((view.buffer, offset), scalar_pattern(size), value)
    if machine.watcher is not None and _is_checked(view):
        view.note_scalar_write(offset, offset + size, machine.site)
    view.note_cached(offset, offset + size, True, machine.site)


def _load(session: Session, view: NativeView, offset: int, size: int, spare: Value) -> None:
    session.machine.pipe = "S"
    session.give_element(spare, (view.buffer, offset), size)
    view.note_cached(offset, offset + size, False, session.machine.site)


@immediate(FAMILY, "opbuild::RawRead(Word address, Word size)", serving=Serving.ALONE)
def _raw_read(session: Session, address: Value, size: Value) -> None:
    """The kernel is about to read global memory that another core could write."""
    _check_inputs_are_not_polled()
    (view, offset), machine = session.arena.locate(address.get()), session.machine
    session.arena.move_in(view)
    view.open_for_pointer(offset, offset + size.get(), machine.site)
    if machine.watcher is not None and _is_checked(view):
        machine.pipe = "S"
        machine.watcher.before_read(view.buffer, offset, scalar_pattern(size.get()))
        view.close()


@immediate(FAMILY, "opbuild::UnsetSize() -> uint64_t")
def _unset_size(session: Session) -> int:
    description = "the size of a GlobalTensor that SetGlobalBuffer was given no size for"
    origin = Origin(session.machine.site, "size", description)
    zeros = np.zeros(4, np.uint8)
    value = session.machine.give_to_native_code(origin, zeros, ~zeros)
    return int.from_bytes(value.tobytes(), "little")


@immediate(FAMILY, "opbuild::StopDeferring()", serving=Serving.ALONE)
def _stop_deferring(session: Session) -> None:
    """Through a pointer or a reference, the kernel must see what each earlier call has done."""
    wire.shared.defers = False


@immediate(FAMILY, "opbuild::Expose(uint64_t handle)", serving=Serving.ALONE)
def _expose(session: Session, handle: int) -> None:
    """Nothing that happens through a raw pointer is seen, so the buffer counts as written."""
    _stop_deferring(session)
    buffer = session.on_chip.buffer_of(handle)
    if buffer not in session.core.exposed:
        session.core.exposed.add(buffer)
        assert buffer.memory.shadow is not None
        marks = buffer.memory.shadow[buffer.start_bytes :][: buffer.size_bytes]
        marks[marks == UNWRITTEN] = CLEAN
    if session.order.auto_sync:
        _order(session, buffer.view, WRITE)


@immediate(FAMILY, "opbuild::PastList(uint32_t index, uint32_t count)", serving=Serving.ALONE)
def _past_list(session: Session, index: int, count: int) -> None:
    raise Fault("out-of-bounds", f"asks for tensor {index} of a list of {count}")
