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
from opbuild.sim.machine.memory.taint import Origin

FAMILY = "Scalars"


@immediate(
    FAMILY,
    """opbuild::Access(uint64_t handle, uint32_t size, bool writes, bool by_pointer, Word place,
    Word spare) -> bool""",
    serving=Serving.TOGETHER,
)
def _access(
    session: Session,
    handle: int,
    size: int,
    writes: bool,
    by_pointer: bool,
    place: Value,
    spare: Value,
) -> int:
    """Gives 1 if the kernel may now do the access itself."""
    _check_inputs_are_not_polled()
    is_automatic = session.order.auto_sync and not by_pointer
    if handle:
        session.order.note_use(session.on_chip.buffer_of(handle).view)
    if handle and session.together is not None:
        buffer = session.on_chip.buffer_of(handle)
        _access_together(
            session, session.together, buffer, size, writes, is_automatic, place, spare
        )
        return 0
    if handle:
        view, offset = session.on_chip.buffer_of(handle).view, _signed(place.get())
    else:
        view, offset = session.arena.locate(place.get())
        if writes or not view.is_input:
            session.require_alone()
        session.arena.move_in(view)
        if writes or not view.is_input:
            go_through_cache(session, view)
    manner = WRITE if writes else READ
    if is_automatic and session.machine.watcher is not None and _is_checked(view):
        # No flag that the compiler may insert for this tensor can be relied on to order a hand-off.
        (_store if writes else _load)(session, view, offset, size, spare)
        _order(session, view, manner, is_automatic)
        return 0
    is_ordered = _order(session, view, manner, is_automatic)
    # The kernel cannot find its constants in their slot.
    is_in_reach = bool(handle) or view is not session.arena.constants
    if is_ordered and is_in_reach and _is_plain(view, offset, size, writes):
        if not writes:
            # A run does not say whether a byte was read before it was written.
            view.note_cached(offset, offset + size, False, session.machine.site)
        view.open(manner, offset, session.machine.site, by_pointer)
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


def _signed(offset: int) -> int:
    """Addresses on the chip have 32 bits."""
    return ctypes.c_int32(offset).value


def _check_inputs_are_not_polled() -> None:
    if wire.shared.polls_input:
        raise Restart(shares_inputs=True)


def _access_together(
    session: Session,
    together: Together,
    buffer: LocalBuffer,
    size: int,
    writes: bool,
    is_automatic: bool,
    place: Value,
    spare: Value,
) -> None:
    """Each core has the element in a row of its own, so none may reach it natively."""
    offset, pattern = _signed(together.same_word(place)), scalar_pattern(size)
    if not (writes or _is_plain(buffer.view, offset, size, writes)):
        raise Replay
    order, manner = session.order, WRITE if writes else READ
    if is_automatic:
        _order(session, buffer.view, manner, is_automatic)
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


def _order(session: Session, view: NativeView, manner: int, is_automatic: bool) -> bool:
    """Whether no other pipe may still be working on the buffer."""
    order = session.order
    log, known = order.log(view, S, manner, is_automatic), order.known[S]
    for rival in log.rivals:
        if rival.time > known[rival.pipe]:
            if not is_automatic:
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


@immediate(FAMILY, "opbuild::RawAtomic()", serving=Serving.ALONE)
def _raw_atomic(session: Session) -> None:
    raise Fault("unsupported", "an atomic operation through a raw pointer is not modelled")


@immediate(FAMILY, "opbuild::UnsetSize() -> uint64_t")
def _unset_size(session: Session) -> int:
    description = "the size of a GlobalTensor that SetGlobalBuffer was given no size for"
    origin = Origin(session.machine.site, "size", description)
    zeros = np.zeros(4, np.uint8)
    value = session.machine.give_to_native_code(origin, zeros, ~zeros)
    return int.from_bytes(value.tobytes(), "little")


@immediate(
    FAMILY,
    "opbuild::PastElements(uint64_t handle, int32_t start, uint32_t size)",
    serving=Serving.ALONE,
)
def _past_elements(session: Session, handle: int, start: int, size: int) -> None:
    buffer = session.on_chip.buffer_of(handle)
    place = f"bytes {start} to {start + size - 1} of {buffer.name}"
    raise Fault("out-of-bounds", f"refers to {place}, which has {buffer.size_bytes} bytes")


@immediate(FAMILY, "opbuild::PastList(uint32_t index, uint32_t count)", serving=Serving.ALONE)
def _past_list(session: Session, index: int, count: int) -> None:
    raise Fault("out-of-bounds", f"asks for tensor {index} of a list of {count}")
