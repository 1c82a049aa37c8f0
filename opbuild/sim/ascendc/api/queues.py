"""TPipe, TBufPool, TBuf and TQue: where buffers lie, and the flags that a queue sets."""

from functools import partial

from opbuild.sim.ascendc.bridge.buffers import LocalBuffer
from opbuild.sim.ascendc.bridge.table import Action, Serving, immediate, planned
from opbuild.sim.ascendc.serving.core import Pool, Queue, Slot
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.machine.checks.order import MTE2, MTE3, V
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.memory.patterns import whole_blocks

FAMILY = "Queues"
_VECTOR_POSITIONS = ("VECIN", "VECOUT", "VECCALC")
remembered = partial(immediate, FAMILY, serving=Serving.REMEMBERED)


def _check_position(*positions: str) -> None:
    for position in positions:
        if position not in ("GM", *_VECTOR_POSITIONS):
            raise Fault("unsupported", f"a buffer at TPosition::{position} is not modelled")


def _pipes(source: str, destination: str) -> tuple[int, int]:
    """They follow from a queue's positions, whatever the kernel does with its tensors."""
    _check_position(source, destination)
    if source == "GM":
        return MTE2, V
    return (V, MTE3) if destination == "GM" else (MTE2, MTE3)


def _reserve(session: Session, pool: Pool, size_bytes: int) -> tuple[int, int]:
    machine = session.machine
    start, size_bytes = pool.next_byte, whole_blocks(size_bytes)
    pool.used_bytes += size_bytes
    machine.note_usage("UB", pool.next_byte)
    if pool.end_bytes is not None and pool.next_byte > pool.end_bytes:
        size = pool.end_bytes - pool.start_bytes
        message = f"the buffers take {pool.used_bytes} bytes, and their TBufPool has {size}"
        machine.report("ub-overflow", "warning", "pool", message)
    elif start <= machine.chip.ub_bytes < pool.next_byte:
        message = (
            f"the buffers up to this one take {pool.next_byte} bytes, and the unified buffer of "
            f"{machine.chip.name} has {machine.chip.ub_bytes}"
        )
        machine.report("ub-overflow", "error", "pipe", message)
    return start, size_bytes


def _new_buffer(session: Session, pool: int, size_bytes: int) -> LocalBuffer:
    return session.buffer_at(*_reserve(session, session.core.pools[pool], size_bytes))


@remembered("opbuild::OpenPipe() -> uint64_t")
def _open_pipe(session: Session) -> int:
    session.core.pipe = Pool(0)
    return session.core.pools.add(session.core.pipe)


@immediate(FAMILY, "opbuild::ClosePipe()")
def _close_pipe(session: Session) -> None:
    session.order.drain()


@immediate(FAMILY, "opbuild::LackPipe()", serving=Serving.ALONE)
def _lack_pipe(session: Session) -> None:
    raise Fault("bad-argument", "GetTPipePtr needs a TPipe, and none was made")


@remembered("opbuild::MakePool(uint64_t parent, uint32_t size, uint64_t shared) -> uint64_t")
def _make_pool(session: Session, parent: int, size: int, shared: int) -> int:
    pools = session.core.pools
    start = pools[shared].start_bytes if shared else _reserve(session, pools[parent], size)[0]
    return pools.add(Pool(start, start + whole_blocks(size)))


@remembered("opbuild::ResetPool(uint64_t number)")
def _reset_pool(session: Session, number: int) -> None:
    pool = session.core.pools[number]
    _await_freed(session, pool.slots)
    pool.used_bytes, pool.slots = 0, []
    if pool.end_bytes is None:
        session.core.events.clear()


@remembered("opbuild::MakeBuffer(uint64_t pool, TPosition position, uint32_t size) -> int64_t")
def _make_buffer(session: Session, pool: int, position: str, size: int) -> int:
    _check_position(position)
    return _new_buffer(session, pool, size).view.handle


@remembered("opbuild::PlaceBuffer(TPosition position, uint32_t start, uint32_t size) -> int64_t")
def _place_buffer(session: Session, position: str, start: int, size: int) -> int:
    _check_position(position)
    session.machine.note_usage("UB", start + size)
    return session.buffer_at(start, size).view.handle


@remembered("opbuild::RestOfBuffer() -> int64_t")
def _rest_of_buffer(session: Session) -> int:
    return session.buffer_at(session.core.pipe.next_byte, session.free_bytes).view.handle


@remembered(
    """opbuild::MakeQueue(uint64_t pool, TPosition source, TPosition destination, int32_t depth,
    uint8_t count, uint32_t size) -> uint64_t""",
)
def _make_queue(
    session: Session, pool: int, source: str, destination: str, depth: int, count: int, size: int
) -> int:
    core, pipes = session.core, _pipes(source, destination)
    require(count > 0, "a queue needs at least one buffer")
    slots = [Slot(_new_buffer(session, pool, size)) for _ in range(count)]
    core.slots.update((slot.buffer.view.handle, slot) for slot in slots)
    core.pools[pool].slots += slots
    return core.queues.add(Queue(*pipes, depth, slots))


@remembered("opbuild::Allocate(uint64_t number) -> int64_t")
def _allocate(session: Session, number: int) -> int:
    queue = session.core.queues[number]
    slots = queue.slots
    for _ in slots:
        slot = slots[queue.cursor]
        queue.cursor = (queue.cursor + 1) % len(slots)
        if slot.is_free:
            slot.is_free = False
            if slot.freed is not None:
                session.order.wait(*slot.freed)
                slot.freed = None
            return slot.buffer.view.handle
    raise Fault(
        "deadlock",
        f"AllocTensor waits for ever: all {len(slots)} buffers of {slots[0].buffer.name} are in "
        "use, and only FreeTensor gives one back",
    )


@remembered("opbuild::Free(uint64_t number, uint64_t handle)")
def _free(session: Session, number: int, handle: int) -> None:
    core = session.core
    queue, slot = core.queues[number], core.slots.get(handle)
    if slot is None or slot.is_free:
        problem = "came from no queue" if slot is None else "is free already"
        session.machine.report("bad-argument", "warning", "free", f"the tensor to free {problem}")
    if slot is not None:
        slot.is_free, slot.freed = True, (queue.producer, session.order.signal(queue.consumer))


@planned(
    FAMILY,
    "opbuild::Enqueue(uint64_t number, uint64_t handle, TPosition source, TPosition destination)",
    serving=Serving.REMEMBERED,
)
def _enqueue(session: Session, number: int, handle: int, source: str, destination: str) -> Action:
    buffer, (producer, consumer) = session.on_chip.buffer_of(handle), _pipes(source, destination)

    def enqueue() -> None:
        queue = session.core.queues[number]
        if 0 < queue.depth <= len(queue.queued):
            message = f"EnQue finds {buffer.name} full: the queue's depth is {queue.depth}"
            raise Fault("bad-argument", message)
        queue.queued.append((handle, consumer, session.order.signal(producer)))

    return enqueue


@remembered("opbuild::Dequeue(uint64_t number, uint64_t wanted) -> int64_t")
def _dequeue(session: Session, number: int, wanted: int) -> int:
    queue = session.core.queues[number]
    for position, (handle, consumer, flag) in enumerate(queue.queued):
        if wanted in (0, handle):
            del queue.queued[position]
            session.order.wait(consumer, flag)
            return handle
    name = queue.slots[0].buffer.name
    raise Fault("deadlock", f"DeQue waits for ever: no EnQue has put the tensor in {name}")


@remembered("opbuild::CountQueued(uint64_t number) -> int32_t")
def _count_queued(session: Session, number: int) -> int:
    return len(session.core.queues[number].queued)


@remembered("opbuild::CountIdle(uint64_t number) -> int32_t")
def _count_idle(session: Session, number: int) -> int:
    return sum(slot.is_free for slot in session.core.queues[number].slots)


@remembered("opbuild::AwaitFreed(uint64_t number)")
def _free_all_events(session: Session, number: int) -> None:
    _await_freed(session, session.core.queues[number].slots)


def _await_freed(session: Session, slots: list[Slot]) -> None:
    for slot in slots:
        if slot.freed is not None:
            session.order.wait(*slot.freed)
            slot.freed = None
