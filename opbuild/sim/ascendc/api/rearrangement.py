"""Gathers, indices, broadcasts, transposes and sliced copies."""

import ctypes
from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any

from opbuild.sim.ascendc.api.copies import move
from opbuild.sim.ascendc.api.lanes import SINGLE, Lanes, lanewise, mask_of, width_of
from opbuild.sim.ascendc.bridge.arguments import Local, MaskRegister, Tensor, Value
from opbuild.sim.ascendc.bridge.table import (
    Action,
    Serving,
    enumeration,
    immediate,
    planned,
    struct,
)
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn, nothing, step
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES
from opbuild.sim.machine.operations.lanes import COUNTER

FAMILY = "Rearrangement"

struct("BrcbRepeatParams", "uint16_t dstBlkStride = 1, uint16_t dstRepStride = 8")
struct("GatherRepeatParams", "uint8_t dstBlkStride = 1, uint16_t dstRepStride = 8")
struct(
    "GatherMaskParams",
    """uint8_t src0BlockStride = 1, uint16_t repeatTimes, uint16_t src0RepeatStride = 8,
    uint8_t src1RepeatStride = 8""",
)
struct(
    "TransDataTo5HDParams",
    """bool dstHighHalf, bool srcHighHalf, uint8_t repeatTimes = 1, uint16_t dstRepStride,
    uint16_t srcRepStride""",
)
enumeration("TransposeType", "TRANSPOSE_ND2ND_B16 TRANSPOSE_NCHW2NHWC TRANSPOSE_NHWC2NCHW")
struct(
    "TransposeParamsExt",
    "uint16_t nSize, uint16_t cSize, uint16_t hSize, uint16_t wSize, TransposeType transposeType",
)
struct(
    "SliceInfo",
    """uint32_t startIndex, uint32_t endIndex = 31, uint32_t stride, uint32_t burstLen = 32,
    uint32_t shapeValue""",
    4,
    5,
)


def copy_view(
    session: Session, dst: Local, src: Local, shape: Sequence[int], strides: Sequence[int]
) -> Action:
    """Fills `dst`, end to end, from elements of `src` that lie `strides` apart."""
    packed = tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))
    views = ((tuple(shape),) * 2, (packed, tuple(strides)))
    return step(session, "h_data_move", (dst.as_bits(), src.as_bits()), views)


def _addressed(name: str) -> None:
    head = f"<T> {name}(Local<T> dst, Local<T> src, Local<uint32_t> offsets, uint32_t base"

    @planned(
        FAMILY,
        f"{head}, Count<uint32_t> mask)",
        f"{head}, Lanes<uint64_t> mask, uint8_t repeats, uint16_t stride)",
        f"{head}, Bits mask, uint8_t repeats, uint16_t stride)",
    )
    def plan(
        session: Session,
        dst: Local,
        src: Local,
        offsets: Local,
        base: int,
        mask: MaskRegister,
        repeats: int = 1,
        stride: int = 8,
    ) -> Action:
        selected = mask_of(mask, [dst])
        if selected is None:
            return nothing
        tensors = (dst.as_bits(), src.as_bits(), offsets)
        return step(session, f"v{name.lower()}", tensors, (selected, repeats, stride, base))


_addressed("Gather")
_addressed("Scatter")


@planned(
    FAMILY,
    """<T> Gatherb(Local<T> dst, Local<T> src, Local<uint32_t> offsets, uint8_t repeats,
    GatherRepeatParams strides); LeaveAllLanes()""",
    """<T> Brcb(Local<T> dst, Local<T> src, uint8_t repeats, BrcbRepeatParams strides);
    LeaveAllLanes()""",
)
def _fill_blocks(
    session: Session, dst: Local, src: Local, repeats: int, strides: Any, **offsets: Local
) -> Action:
    tensors = (dst.as_bits(), src.as_bits(), *offsets.values())
    parameters = (repeats, strides.dstBlkStride, strides.dstRepStride)
    return step(session, "vgatherb" if offsets else "vbrcb", tensors, parameters)


_GATHER_MASK = """bool counts, uint32_t count, GatherMaskParams strides, Out<uint64_t> found);
LeaveCountAsBits(count)"""


@planned(
    FAMILY,
    f"<T, U> GatherMask(Local<T> dst, Local<T> src, Local<U> pattern, {_GATHER_MASK}",
    f"<T> GatherMask(Local<T> dst, Local<T> src, uint8_t pattern, {_GATHER_MASK}",
)
def _gather_mask(
    session: Session,
    dst: Local,
    src: Local,
    pattern: Local | int,
    counts: bool,
    count: int,
    strides: Any,
    found: Value,
) -> Action:
    name = ascendc_abilities(session.machine.chip).gather_mask_instruction
    bits = (pattern,) if isinstance(pattern, Local) else ()
    parameters = (
        (COUNTER, count) if counts else width_of([src]),
        strides.repeatTimes,
        0 if bits else pattern,
        strides.src0BlockStride,
        strides.src0RepeatStride,
        strides.src1RepeatStride,
    )
    gather: Any = step(session, name, (dst, src, *bits), parameters)

    def act() -> None:
        (number,) = gather()
        ctypes.c_uint64.from_address(found.get()).value = session.count_from(number)

    return act


@lanewise(FAMILY, "<T> CreateVecIndex(Local<T> dst, T first", SINGLE, "uint32_t")
def _create_indices(session: Session, lanes: Lanes, dst: Local, first: Value) -> Action:
    parameters = (lanes.mask, lanes.repeats, *lanes.block_strides, *lanes.repeat_strides)
    return step(session, "indices", (dst,), parameters, (first,))


@planned(FAMILY, "<T> Transpose(Local<T> dst, Local<T> src)")
def _transpose(session: Session, dst: Local, src: Local) -> Action:
    return step(session, "vtranspose", (dst.as_bits(), src.as_bits()), (1, 0, 0))


@planned(
    FAMILY,
    "<T> Transpose(Local<T> dst, Local<T> src, Local<uint8_t> scratch, TransposeParamsExt sizes)",
)
def _transpose_channels(
    session: Session, dst: Local, src: Local, scratch: Local, sizes: Any
) -> Action:
    if sizes.transposeType == "TRANSPOSE_ND2ND_B16":
        return _transpose(session, dst, src)
    rows, columns = sizes.cSize, sizes.hSize * sizes.wSize
    if sizes.transposeType == "TRANSPOSE_NHWC2NCHW":
        rows, columns = columns, rows
    return copy_view(session, dst, src, (sizes.nSize, columns, rows), (rows * columns, 1, columns))


@planned(FAMILY, "<T> TransDataTo5HD(Local<T> dst[16], Local<T> src[16], TransDataTo5HDParams how)")
def _transpose_lists(
    session: Session, dst: Sequence[Local], src: Sequence[Local], how: Any
) -> Action:
    strides, halves = (how.dstRepStride, how.srcRepStride), (how.dstHighHalf, how.srcHighHalf)
    tensors = [tensor.as_bits() for tensor in (*dst, *src)]
    return step(session, "vnchwconv", tensors, (how.repeatTimes, strides, halves))


@immediate(
    FAMILY,
    "<type element> TransDataTo5HD(Word dst[16], Word src[16], TransDataTo5HDParams how)",
    serving=Serving.ALONE,
)
def _transpose_addresses(
    session: Session, element: str, dst: Sequence[Value], src: Sequence[Value], how: Any
) -> None:
    targets, sources = (
        [
            Local(*session.on_chip.buffer_holding(item.get()), 0, "", 0).viewed(element)
            for item in addresses
        ]
        for addresses in (dst, src)
    )
    _transpose_lists(session, targets, sources, how)()


@planned(
    FAMILY,
    """<T> opbuild::Spread(Local<T> dst, Local<T> src, int32_t rank, uint32_t rows,
    uint32_t columns, uint32_t source_rows, uint32_t source_columns)""",
)
def _broadcast(session: Session, dst: Local, src: Local, rank: int, **sizes: int) -> Action:
    rows, columns, source_rows, source_columns = sizes.values()
    require(rank in (1, 2), f"Broadcast takes 1 or 2 dimensions, not {rank}")
    fits = source_rows in (1, rows) and source_columns in (1, columns)
    require(fits, f"cannot broadcast {[source_rows, source_columns]} to {[rows, columns]}")
    strides = (source_columns * (source_rows > 1), int(source_columns > 1))
    return copy_view(session, dst, src, (rows, columns), strides)


def _burst_starts(slices: Sequence[Any], itemsize: int) -> list[int]:
    """The byte offsets of a slice's bursts. The first item of `slices` is the innermost axis."""
    starts, pitch = [], itemsize
    for axis, part in enumerate(slices):
        length = part.burstLen * BLOCK_BYTES // itemsize if axis == 0 else 1
        step_length = length + part.stride
        require(length, "burstLen must not be 0")
        starts.append([pitch * i for i in range(part.startIndex, part.endIndex + 1, step_length)])
        pitch *= part.shapeValue
    return [sum(offsets) for offsets in product(*reversed(starts))]


_SLICES = "SliceInfo targets[8], SliceInfo sources[8], uint32_t rank"


@planned(
    "Copies",
    f"<T> opbuild::CopySlices(Local<T> dst, Global<T> src, {_SLICES})",
    f"<T> opbuild::CopySlices(Global<T> dst, Local<T> src, {_SLICES})",
)
def _copy_slices(
    session: Session, dst: Tensor, src: Tensor, targets: Any, sources: Any, rank: int
) -> Action:
    if not all(part.shapeValue for part in (*targets[:rank], *sources[:rank])):
        raise Fault("bad-argument", "a sliced copy needs shapes, in SliceInfo or from SetShapeInfo")
    to, at = (_burst_starts(slices[:rank], dst.itemsize) for slices in (targets, sources))
    is_equal = len(to) == len(at) and targets[0].burstLen == sources[0].burstLen
    require(is_equal, "the two slices of a copy must have the same size")
    return in_turn(
        *(
            move(session, dst.moved(target), src.moved(source), 1, sources[0].burstLen, 0, 0)
            for target, source in zip(to, at, strict=True)
        )
    )
