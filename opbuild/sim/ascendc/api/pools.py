"""TPipe, TBufPool and TBuf: where buffers lie, and which event IDs are taken."""

from functools import partial

from opbuild.sim.ascendc.bridge.buffers import LocalBuffer
from opbuild.sim.ascendc.bridge.table import Serving, immediate
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.core import Pool, Slot
from opbuild.sim.ascendc.serving.data_cache import flush_at_end
from opbuild.sim.ascendc.serving.flags import release_id, take_id, wait_flag
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, whole_blocks
from opbuild.sim.machine.operations.table import check_range

FAMILY = "Queues"
_VECTOR_POSITIONS = ("VECIN", "VECOUT", "VECCALC")
_PIPE_BUFFERS = 64
# The reference does not say where the compiler then puts the arrays.
_ARRAYS_AND_TENSORS = "__ubuf__ arrays beside a TPipe or a placed LocalTensor are not modelled"
remembered = partial(immediate, FAMILY, serving=Serving.REMEMBERED)


def check_position(*positions: str) -> None:
    for position in positions:
        if position not in ("GM", *_VECTOR_POSITIONS):
            raise Fault("unsupported", f"a buffer at TPosition::{position} is not modelled")


def new_buffer(session: Session, pool: Pool, size_bytes: int) -> LocalBuffer:
    pool.buffer_count += 1
    if pool.buffer_count == pool.most_buffers + 1:
        owner = "a TPipe holds" if pool.end_bytes is None else "the bufIDSize of its TBufPool is"
        message = f"this is buffer number {pool.buffer_count}, and {owner} {pool.most_buffers}"
        session.machine.report("bad-argument", "error", "buffers", message)
    buffer = session.buffer_at(*_reserve(session, pool, size_bytes), pool.buffer_count)
    session.order.forbidden.pop(buffer.view, None)
    return buffer


def await_freed(session: Session, slots: list[Slot], call: str) -> None:
    """Takes the flag that FreeTensor has left for each buffer's next use."""
    for slot in slots:
        if slot.is_free and slot.free_id is not None:
            wait_flag(session, slot.free_event, slot.free_id, call)
            release_id(session.core.pipe, slot.free_event, slot.free_id)
            slot.free_id = None


def _reserve(session: Session, pool: Pool, size_bytes: int) -> tuple[int, int]:
    start, size_bytes = pool.next_byte, whole_blocks(size_bytes)
    pool.used_bytes += size_bytes
    _note_end(session, start, pool.next_byte, "the buffers up to this one take")
    if pool.end_bytes is not None and pool.next_byte > pool.end_bytes:
        size = pool.end_bytes - pool.start_bytes
        message = f"the buffers take {pool.used_bytes} bytes, and their TBufPool has {size}"
        if not size:
            message += "; after Reset, a pool starts at byte 0 until InitBufPool places it again"
        session.machine.report("ub-overflow", "warning", "pool", message)
    return start, size_bytes


def _note_end(session: Session, start: int, end: int, what: str) -> None:
    machine, chip = session.machine, session.machine.chip
    machine.note_usage("UB", end)
    if start <= chip.ub_bytes < end:
        message = f"{what} {end} bytes, and the unified buffer of {chip.name} has {chip.ub_bytes}"
        machine.report("ub-overflow", "error", "pipe", message)


@remembered("opbuild::OpenPipe(uint64_t old) -> uint64_t")
def _open_pipe(session: Session, old: int) -> int:
    """`old` is the number that the same TPipe had before Init, or 0."""
    core = session.core
    require(not core.has_arrays, _ARRAYS_AND_TENSORS, "unsupported")
    if old:
        core.pools[old].is_open = False
    if core.pipe.is_open:
        message = (
            "a second TPipe is made before the first has ended, so both hand out the same "
            "addresses and event IDs; call Destroy on the first"
        )
        session.machine.report("bad-argument", "warning", "pipes", message)
    id_count = ascendc_abilities(session.machine.chip).event_ids
    core.pipe = Pool(0, None, _PIPE_BUFFERS, is_open=True, id_count=id_count)
    return core.pools.add(core.pipe)


@remembered("opbuild::ClosePipe(uint64_t number, bool drains)")
def _close_pipe(session: Session, number: int, drains: bool) -> None:
    pipe = session.core.pools[number]
    pipe.is_open = False
    await_freed(session, pipe.slots, "the end of the TPipe")
    if drains:
        session.order.drain()
    if ascendc_abilities(session.machine.chip).pipe_flushes_cache:
        flush_at_end(session)


@immediate(FAMILY, "opbuild::LackPipe()", serving=Serving.ALONE)
def _lack_pipe(session: Session) -> None:
    raise Fault("bad-argument", "GetTPipePtr needs a TPipe, and none was made")


@remembered("opbuild::ResetModes() -> bool")
def _reset_modes(session: Session) -> int:
    """For InitSocState, which a TPipe calls too. Gives whether the mask is reset as well."""
    session.machine.core.atomic, session.core.has_reset_modes = None, True
    return ascendc_abilities(session.machine.chip).pipe_resets_mask


@remembered(
    """opbuild::MakePool(uint64_t parent, uint32_t size, uint64_t shared, uint32_t buffers)
    -> uint64_t"""
)
def _make_pool(session: Session, parent: int, size: int, shared: int, buffers: int) -> int:
    pools = session.core.pools
    if shared:
        start, end = pools[shared].start_bytes, pools[shared].end_bytes or 0
        if size > end - start:
            message = f"a pool of {size} bytes shares the place of one that has {end - start}"
            session.machine.report("ub-overflow", "warning", "pool", message)
    else:
        start, size = _reserve(session, pools[parent], size)
        end = start + size
    return pools.add(Pool(start, end, buffers))


@remembered("opbuild::StartOfPool(uint64_t number) -> uint32_t")
def _start_of_pool(session: Session, number: int) -> int:
    return session.core.pools[number].start_bytes


@remembered("opbuild::MovePool(uint64_t number, uint32_t address)")
def _move_pool(session: Session, number: int, address: int) -> None:
    """For a pool of the kernel's own, whose next buffer starts where the kernel says."""
    pool = session.core.pools[number]
    message = f"a buffer starts at byte {address}, which is not a multiple of {BLOCK_BYTES}"
    require(address % BLOCK_BYTES == 0, message, "misaligned")
    if address < pool.start_bytes:
        message = f"a buffer starts at byte {address}, and its pool at byte {pool.start_bytes}"
        session.machine.report("ub-overflow", "warning", "pool", message)
    pool.used_bytes = address - pool.start_bytes


@remembered("opbuild::ResetPool(uint64_t number)")
def _reset_pool(session: Session, number: int) -> None:
    pool = session.core.pools[number]
    await_freed(session, pool.slots, "Reset")
    pool.start_bytes = pool.used_bytes = pool.buffer_count = 0
    if pool.end_bytes is None:
        pool.slots, pool.taken_ids = [], {}
    else:
        # Its queues may be used again, so it keeps their buffers.
        pool.end_bytes = 0


@remembered("opbuild::MakeBuffer(uint64_t pool, TPosition position, uint32_t size) -> int64_t")
def _make_buffer(session: Session, pool: int, position: str, size: int) -> int:
    check_position(position)
    return new_buffer(session, session.core.pools[pool], size).view.handle


@immediate(FAMILY, "opbuild::PastBuffer(uint64_t handle, uint64_t end)")
def _past_buffer(session: Session, handle: int, end: int) -> None:
    buffer = session.on_chip.buffer_of(handle)
    message = f"asks for a tensor up to byte {end} of {buffer.name}, which has {buffer.size_bytes}"
    session.machine.report("out-of-bounds", "warning", buffer.name, message)


@remembered("opbuild::PlaceBuffer(TPosition position, uint32_t start, uint32_t size) -> int64_t")
def _place_buffer(session: Session, position: str, start: int, size: int) -> int:
    check_position(position)
    require(not session.core.has_arrays, _ARRAYS_AND_TENSORS, "unsupported")
    machine = session.machine
    message = f"a LocalTensor starts at byte {start}, which is not a multiple of {BLOCK_BYTES}"
    require(start % BLOCK_BYTES == 0, message, "misaligned")
    _note_end(session, 0, start + size, "this LocalTensor ends after")
    if not session.core.has_reset_modes and ascendc_abilities(machine.chip).pipe_resets_mask:
        session.core.has_reset_modes = True
        message = (
            "a kernel with no TPipe inherits the atomic mode and the mask of the kernel before it; "
            "call InitSocState first"
        )
        machine.report("leftover-state", "warning", "modes", message)
    # The chip has no smaller unit, so the rest of the last block belongs to the tensor.
    return _loose_buffer(session, start, whole_blocks(size))


@remembered("opbuild::PlaceArray(uint32_t start, uint64_t size) -> int64_t")
def _place_array(session: Session, start: int, size: int) -> int:
    core = session.core
    require(not core.pools and not core.loose_buffers, _ARRAYS_AND_TENSORS, "unsupported")
    core.has_arrays, ub_bytes = True, session.machine.chip.ub_bytes
    message = f"the arrays up to this one take {start + size} bytes, and the UB has {ub_bytes}"
    require(start + size <= ub_bytes, message, "ub-overflow")
    session.machine.note_usage("UB", start + size)
    return session.buffer_at(start, whole_blocks(size)).view.handle


@remembered("opbuild::RestOfBuffer() -> int64_t")
def _rest_of_buffer(session: Session) -> int:
    require(session.core.pools, "PopStackBuffer needs a TPipe, and none was made")
    size = session.free_bytes - ascendc_abilities(session.machine.chip).message_bytes
    return _loose_buffer(session, session.core.pipe.next_byte, max(size, 0))


def _loose_buffer(session: Session, start_bytes: int, size_bytes: int) -> int:
    buffer = session.buffer_at(start_bytes, size_bytes)
    session.core.loose_buffers |= {buffer}
    return buffer.view.handle


@remembered("opbuild::FindEvent(uint64_t pipe, HardEvent event, bool takes) -> int8_t")
def _find_event(session: Session, pipe: int, event: str, takes: bool) -> int:
    pool = session.core.pools[pipe]
    number = take_id(pool, event)
    if not takes:
        release_id(pool, event, number)
    return number


@remembered("opbuild::ReleaseEvent(uint64_t pipe, HardEvent event, int32_t number)")
def _release_event(session: Session, pipe: int, event: str, number: int) -> None:
    pool = session.core.pools[pipe]
    check_range("an event ID", number, range(pool.id_count))
    release_id(pool, event, number)
