"""TQue and TQueBind: the states of a queue's buffers, and the flags that it sets for them.

A queue of depth 0 takes two event IDs for each buffer at InitBuffer, and keeps them. Any other
takes one at each EnQue and FreeTensor, and gives it back when it has awaited the flag.
"""

from functools import partial

from opbuild.sim.ascendc.api.pools import (
    FAMILY,
    await_freed,
    check_position,
    new_buffer,
    remembered,
)
from opbuild.sim.ascendc.bridge.buffers import LocalBuffer
from opbuild.sim.ascendc.bridge.table import Action, Serving, planned
from opbuild.sim.ascendc.serving.core import Queue, Slot
from opbuild.sim.ascendc.serving.flags import release_id, set_flag, take_id, wait_flag
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.machine.faults import Fault, Site, require

_POSITIONS = "TPosition source, TPosition destination"
planned_once = partial(planned, FAMILY, serving=Serving.REMEMBERED)


def _events(source: str, destination: str) -> tuple[str, str]:
    """Those of EnQue and FreeTensor. The positions decide, whatever the tensors are used for."""
    check_position(source, destination)
    if source == "GM":
        return "MTE2_V", "V_MTE2"
    return ("V_MTE3", "MTE3_V") if destination == "GM" else ("MTE2_MTE3", "MTE3_MTE2")


@remembered(
    f"""opbuild::MakeQueue(uint64_t pool, {_POSITIONS}, int32_t depth, uint8_t count, uint32_t size,
    uint32_t stated_count, uint32_t stated_size) -> uint64_t""",
)
def _make_queue(
    session: Session,
    pool: int,
    source: str,
    destination: str,
    depth: int,
    count: int,
    size: int,
    stated_count: int,
    stated_size: int,
) -> int:
    number = _make_empty_queue(session, source, destination, depth)
    require(count > 0, "a queue needs at least one buffer")
    for field, stated, given in (("Number", stated_count, count), ("Len", stated_size, size)):
        message = f"TQueConfig has a buffer{field} of {stated}, and InitBuffer is given {given}"
        require(stated in (0, given), message)
    for _ in range(count):
        _add_buffer(session, pool, number, _events(source, destination)[0], size)
    return number


@remembered(f"opbuild::MakeEmptyQueue({_POSITIONS}, int32_t depth) -> uint64_t")
def _make_empty_queue(session: Session, source: str, destination: str, depth: int) -> int:
    return session.core.queues.add(Queue(_events(source, destination)[1], depth, []))


@remembered(f"opbuild::ExtendQueue(uint64_t pool, uint64_t number, {_POSITIONS}, uint32_t size)")
def _extend_queue(
    session: Session, pool: int, number: int, source: str, destination: str, size: int
) -> None:
    owner = session.core.pools[pool]
    # A pool keeps the buffers from before its last Reset too.
    in_use = owner.slots[max(0, len(owner.slots) - owner.buffer_count) :]
    buffer = _add_buffer(session, pool, number, _events(source, destination)[0], size)
    is_own = all(slot.buffer is not buffer for slot in in_use)
    require(is_own, "one buffer in two queues is not modelled", "unsupported")


def _add_buffer(session: Session, pool: int, number: int, event: str, size: int) -> LocalBuffer:
    core, queue = session.core, session.core.queues[number]
    slot = Slot(new_buffer(session, core.pools[pool], size), queue.free_event)
    core.slots[slot.buffer.view.handle] = slot
    if not queue.depth:
        slot.fixed_id = take_id(core.pipe, event)
        slot.free_id = take_id(core.pipe, queue.free_event)
        set_flag(session, queue.free_event, slot.free_id, "InitBuffer")
    core.pools[pool].slots.append(slot)
    queue.slots.append(slot)
    return slot.buffer


@remembered("opbuild::Allocate(uint64_t number) -> int64_t")
def _allocate(session: Session, number: int) -> int:
    queue = session.core.queues[number]
    slots = queue.slots
    require(slots, "the queue has no buffer: its pool did not call InitBufHandle")
    for _ in slots:
        slot = slots[queue.cursor]
        queue.cursor = (queue.cursor + 1) % len(slots)
        if not slot.is_free:
            continue
        slot.is_free = False
        if slot.free_id is not None:
            wait_flag(session, slot.free_event, slot.free_id, "AllocTensor")
            if queue.depth:
                release_id(session.core.pipe, slot.free_event, slot.free_id)
                slot.free_id = None
        session.order.forbidden.pop(slot.buffer.view, None)
        return slot.buffer.view.handle
    raise Fault(
        "deadlock",
        f"AllocTensor waits for ever: all {len(slots)} buffers of {slots[0].buffer.name} are in "
        "use, and only FreeTensor gives one back",
    )


@planned_once("opbuild::Free(uint64_t number, uint64_t handle)")
def _free(session: Session, number: int, handle: int) -> Action:
    buffer, order = session.on_chip.buffer_of(handle), session.order
    report_use = partial(_report_use_after_free, session, buffer, session.machine.site)

    def free() -> None:
        core = session.core
        queue, slot = core.queues[number], core.slots.get(handle)
        if slot is None or slot.is_free or slot not in queue.slots:
            _check_odd_free(session, queue, slot, buffer)
            if slot is None or slot.is_free:
                return
        slot.is_free = True
        if slot.fixed_id is None or slot.free_id is None:
            slot.free_id = take_id(core.pipe, slot.free_event)
        set_flag(session, slot.free_event, slot.free_id, "FreeTensor")
        order.forbid(buffer.view, report_use)

    return free


def _check_odd_free(session: Session, queue: Queue, slot: Slot | None, buffer: LocalBuffer) -> None:
    machine, name = session.machine, buffer.name
    if slot is None or slot.is_free:
        problem = "came from no queue" if slot is None else "is free already"
        message = f"the tensor of {name} {problem}, so FreeTensor sets a flag that nothing awaits"
        machine.report("bad-argument", "error", "free", message)
        return
    message = f"{queue.slots[0].buffer.name} frees a tensor of {name}"
    if queue.free_event == slot.free_event:
        machine.report("bad-argument", "warning", "free", f"{message}, which is another queue")
    else:
        message += f": it sets a flag of {queue.free_event}, and {name} waits for {slot.free_event}"
        machine.report("deadlock", "error", "free", message)


def _report_use_after_free(session: Session, buffer: LocalBuffer, freed_at: Site) -> None:
    machine = session.machine
    line = machine.findings.mention(freed_at, machine.site)
    message = (
        f"uses a tensor of {buffer.name} after FreeTensor at {line}; the next AllocTensor does not "
        "wait for this use"
    )
    machine.report("use-after-free", "warning", buffer.name, message)


@planned_once(f"opbuild::Enqueue(uint64_t number, uint64_t handle, {_POSITIONS})")
def _enqueue(session: Session, number: int, handle: int, source: str, destination: str) -> Action:
    buffer, (event, _) = session.on_chip.buffer_of(handle), _events(source, destination)

    def enqueue() -> None:
        core = session.core
        queue, slot = core.queues[number], core.slots.get(handle)
        if queue.queued:
            _check_room(queue, buffer)
        if slot not in queue.slots:
            message = f"{queue.slots[0].buffer.name} is given a tensor of {buffer.name}"
            session.machine.report("bad-argument", "warning", "foreign", message)
        if slot is not None and slot.is_free:
            session.order.note_use(buffer.view)
        flag = slot.fixed_id if slot is not None and not queue.depth else None
        if flag is None:
            flag = take_id(core.pipe, event)
        set_flag(session, event, flag, "EnQue")
        queue.queued.append((handle, event, flag))

    return enqueue


def _check_room(queue: Queue, buffer: LocalBuffer) -> None:
    name = queue.slots[0].buffer.name
    if 0 < queue.depth <= len(queue.queued):
        message = f"EnQue finds {name} full: the queue's depth is {queue.depth}"
        raise Fault("bad-argument", message)
    if any(handle == buffer.view.handle for handle, _, _ in queue.queued):
        message = f"this buffer is in {name} already; a queue holds whole buffers, not their parts"
        raise Fault("bad-argument", message)


@planned_once(f"opbuild::Dequeue(uint64_t number, uint64_t wanted, {_POSITIONS}) -> int64_t")
def _dequeue(session: Session, number: int, wanted: int, source: str, destination: str) -> Action:
    awaited, _ = _events(source, destination)

    def dequeue() -> int:
        queue = session.core.queues[number]
        for entry in queue.queued:
            handle, event, flag = entry
            if wanted not in (0, handle):
                continue
            if event != awaited:
                problem = f"its positions mean {awaited}, and those of EnQue meant {event}"
                raise Fault("deadlock", f"DeQue waits for ever: {problem}")
            queue.queued.remove(entry)
            wait_flag(session, event, flag, "DeQue")
            if queue.depth:
                release_id(session.core.pipe, event, flag)
            return handle
        name = queue.slots[0].buffer.name
        raise Fault("deadlock", f"DeQue has nothing to take: no EnQue has put the tensor in {name}")

    return dequeue


@remembered("opbuild::CountQueued(uint64_t number) -> int32_t")
def _count_queued(session: Session, number: int) -> int:
    return len(session.core.queues[number].queued)


@remembered("opbuild::CountIdle(uint64_t number) -> int32_t")
def _count_idle(session: Session, number: int) -> int:
    return sum(slot.is_free for slot in session.core.queues[number].slots)


@remembered("opbuild::AwaitFreed(uint64_t number)")
def _free_all_events(session: Session, number: int) -> None:
    await_freed(session, session.core.queues[number].slots, "FreeAllEvent")
