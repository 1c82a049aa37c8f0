"""The library's calls that fill a tensor: Broadcast, Select by bytes, Arange and Fill."""

from functools import partial
from typing import Any

from opbuild.sim.ascendc.api.arithmetic import over_count
from opbuild.sim.ascendc.api.lanes import counter
from opbuild.sim.ascendc.api.library_rows import FAMILY, check_rows
from opbuild.sim.ascendc.api.operands import require_normal_mode
from opbuild.sim.ascendc.api.rearrangement import copy_view
from opbuild.sim.ascendc.api.working_space import (
    OWN_SCRATCH,
    RESETS_MASK,
    bytes_of,
    destroy_reused,
    has_call,
    need_of,
    require_call,
    shared,
    stack_of,
    working_space,
)
from opbuild.sim.ascendc.bridge.arguments import Global, Local, Value
from opbuild.sim.ascendc.bridge.table import Action, Serving, declare, immediate, planned, struct
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn, nothing, step
from opbuild.sim.machine.checks.order import MTE3, V
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, REPEAT_BYTES, contiguous, whole_blocks
from opbuild.sim.machine.numbers.conversion import numpy_dtype

_HALF_BYTES = 2
_MOST_REPEATS = 255

struct(
    "SelectWithBytesMaskShapeInfo",
    "uint32_t firstAxis, uint32_t srcLastAxis, uint32_t maskLastAxis",
)


def _spreading_bytes(
    session: Session, axis: int, rows: int, columns: int, itemsize: int
) -> tuple[int, int]:
    """The least and the most. Along axis 0 it is a block of zeros; along axis 1, groups of rows."""
    row_bytes, group = columns * itemsize, BLOCK_BYTES // itemsize
    if axis == 0:
        message = f"Broadcast along axis 0 needs rows of whole blocks, not of {columns} elements"
        require(row_bytes % BLOCK_BYTES == 0, message, "misaligned")
        return BLOCK_BYTES, BLOCK_BYTES
    chip = session.machine.chip
    if ascendc_abilities(chip).broadcasts_by_transposing:
        message = f"on {chip.name}, Broadcast along axis 1 needs a multiple of {group} rows"
        require(rows % group == 0, f"{message}, not {rows}", "misaligned")
        return BLOCK_BYTES * (1 + -(-columns // 8)), BLOCK_BYTES + rows * row_bytes
    # Each row needs a block, and a padded copy of itself unless it is whole blocks.
    per_row = BLOCK_BYTES + (whole_blocks(row_bytes) if row_bytes % BLOCK_BYTES else 0)
    return group * per_row, -(-rows // 8) * 8 * per_row


@planned(
    FAMILY,
    *(
        f"""<T, S = uint8_t> opbuild::BroadcastOf(Local<T> dst, Local<T> src{scratch},
        int32_t rank, int32_t axis, uint32_t rows, uint32_t columns, uint32_t src_rows,
        uint32_t src_columns){RESETS_MASK}"""
        for scratch in OWN_SCRATCH
    ),
)
def _broadcast(
    session: Session,
    dst: Local,
    src: Local,
    rank: int,
    axis: int,
    scratch: Local | None = None,
    **sizes: int,
) -> Action:
    require_call(session, "Broadcast")
    rows, columns, src_rows, src_columns = sizes.values()
    require(rank in (1, 2), f"Broadcast takes 1 or 2 dimensions, not {rank}")
    message = f"Broadcast does not take {src.dtype}"
    require(src.itemsize <= 4 and src.dtype != "bool", message, "unsupported-on-soc")
    count, src_count = rows * columns, src_rows * src_columns
    counter(count, [dst])
    shapes = f"{[src_rows, src_columns]} to {[rows, columns]}"
    fits = src_rows in (1, rows) and src_columns in (1, columns)
    require(fits or src_count == count, f"cannot broadcast {shapes}")
    if not count:
        return nothing

    operands = {"dst": bytes_of(dst, count), "src": bytes_of(src, src_count)}
    least_bytes = most_bytes = copy_bytes = 0
    strides = (columns, 1) if src_count == count else (0, 0)
    if src_count not in (1, count):
        wanted = int(src_columns == 1)
        require(axis == wanted, f"to broadcast {shapes}, axis must be {wanted}, not {axis}")
        # The first row then stays as it is, and the others are copies of it.
        is_in_place = axis == 0 and operands["dst"].start == operands["src"].start
        require(
            is_in_place or not shared(*operands.values()),
            "dst of Broadcast overlaps src",
            "overlap",
        )
        itemsize = max(src.itemsize, _HALF_BYTES)
        least_bytes, most_bytes = _spreading_bytes(session, axis, rows, columns, itemsize)
        strides = (axis, 1 - axis)
    if src.itemsize == 1:
        # Bytes are spread as halves.
        copy_bytes = whole_blocks(src_count * _HALF_BYTES) + whole_blocks(count * _HALF_BYTES)
    need = need_of(copy_bytes + least_bytes, copy_bytes + most_bytes)
    work = working_space(session, "Broadcast", need, scratch, operands)
    return in_turn(work, copy_view(session, dst, src, (rows, columns), strides))


def _select_by_bytes(
    session: Session,
    dst: Local,
    mask: Local,
    scratch: Local,
    sizes: Any,
    reuses: bool,
    **sides: Any,
) -> Action:
    """A mask element of 0 chooses src0."""
    require_call(session, "Select")
    rows, length, mask_pitch = sizes.firstAxis, sizes.srcLastAxis, sizes.maskLastAxis
    scalar_comes_first = not isinstance(sides["src0"], Local)
    src, scalar = reversed(sides.values()) if scalar_comes_first else sides.values()
    check_rows(src, rows, length, length)
    has_gaps = mask_pitch != length
    if has_gaps:
        check_rows(mask, rows, length, mask_pitch)
    message = (
        f"the library takes all {src.size} elements of the source, not {rows} rows of {length}"
    )
    require(src.size == rows * length, message)

    # The mask is compared as halves, after its gaps are closed in itself or in a copy.
    copy_bytes = whole_blocks(src.size * mask.itemsize) if has_gaps and not reuses else 0
    need = need_of(
        copy_bytes + REPEAT_BYTES + 2 * BLOCK_BYTES,
        copy_bytes + max(REPEAT_BYTES, src.size * _HALF_BYTES),
        wanted_bytes=copy_bytes + 4 * REPEAT_BYTES,
    )
    operands = {name: bytes_of(tensor, src.size) for name, tensor in (("dst", dst), ("src", src))}
    operands["mask"] = bytes_of(mask, rows * mask_pitch)
    parameters = rows, length, mask_pitch, scalar_comes_first
    actions = [
        working_space(session, "Select", need, scratch, operands),
        step(session, "select_by_elements", (dst, mask.as_bits(), src), parameters, (scalar,)),
    ]
    if has_gaps and reuses and rows > 1:
        actions.append(destroy_reused(session, "Select", mask, src.size))
    return in_turn(*actions)


for _call in ("SelectWithBytesMask", "Select"):
    for _sources in ("Local<T> src0, T src1", "T src0, Local<T> src1"):
        declare(
            f"""<T, U, bool reuses = true> {_call}(Local<T> dst, {_sources}, Local<U> mask,
            Local<uint8_t> scratch, SelectWithBytesMaskShapeInfo sizes){RESETS_MASK}""",
            _select_by_bytes,
            FAMILY,
        )


@planned(
    FAMILY,
    *(
        f"""<T> {call}(Local<T> dst, T first, T difference, int32_t count, Mode is_counter);
        LeaveIndexed<T>(AlignUp(count, ONE_BLK_SIZE / sizeof(T)))"""
        for call in ("ArithProgression", "Arange")
    ),
)
def _progression(
    session: Session, dst: Local, first: Value, difference: Value, count: int, is_counter: bool
) -> Action:
    """Past the first block, it writes whole blocks."""
    require_call(session, "Arange")
    if counter(count % (1 << 64), [dst]) is None:
        return nothing
    if count * dst.itemsize > BLOCK_BYTES:
        require_normal_mode(session, is_counter)
        count = whole_blocks(count * dst.itemsize) // dst.itemsize
    return step(session, "progression", (dst,), (count,), (first, difference))


def _fill_global(
    call: str, most_bytes: int, session: Session, dst: Global, count: int, value: Value
) -> None:
    """The value is spread in the free UB, and copied out from there."""
    stack, order = stack_of(session), session.order
    message = f"{call} needs working space, and the buffers leave none of the UB"
    require(stack, message, "ub-overflow")
    buffer = session.buffer_at(stack.start, min(len(stack), most_bytes))
    staged = Local(buffer, 0, buffer.size_bytes, dst.dtype, dst.itemsize)
    held = buffer.peek(0, contiguous(numpy_dtype(dst.dtype), (staged.size,)))
    # To write the same value again cannot harm a copy that is still under way.
    if held is None or (held != value.get()).any():
        over_count("vector_dup", session, staged.size, dst=staged, scalar=value)()
    order.wait(MTE3, order.signal(V))
    if count:
        step(session, "fill_global", (dst, staged), (count, staged.size))()
    order.barrier(MTE3)


@immediate(
    FAMILY,
    f"<T> InitOutput(Global<T> dst, uint32_t count, T value = 0){RESETS_MASK}",
    serving=Serving.ALONE,
)
def _init_output(session: Session, **given: Any) -> None:
    if has_call(session, "InitOutput"):
        _fill_global("InitOutput", _MOST_REPEATS * BLOCK_BYTES, session, **given)
    else:
        message = f"InitOutput does nothing on {session.machine.chip.name}"
        session.machine.report("unsupported-on-soc", "warning", "InitOutput", message)


def _plan_fill(call: str, session: Session, **given: Any) -> Action:
    require_call(session, "Fill")
    return partial(_fill_global, call, _MOST_REPEATS * REPEAT_BYTES, session, **given)


for _call in ("InitGlobalMemory", "Fill"):
    declare(
        f"<T> {_call}(Global<T> dst, uint64_t count, T value){RESETS_MASK}",
        partial(_plan_fill, _call),
        FAMILY,
        Serving.ALONE,
    )
