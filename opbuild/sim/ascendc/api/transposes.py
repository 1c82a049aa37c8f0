"""Transpose and TransDataTo5HD."""

from collections.abc import Sequence
from typing import Any

from opbuild.sim.ascendc.api.copies import move
from opbuild.sim.ascendc.api.operands import (
    address_of,
    require_aligned,
    require_apart,
    use_work_tensor,
)
from opbuild.sim.ascendc.api.rearrangement import FAMILY, copy_view
from opbuild.sim.ascendc.bridge import wire
from opbuild.sim.ascendc.bridge.arguments import Local, Value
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
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.instructions.transposes import SIDE
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES
from opbuild.sim.machine.operations.table import check_range, require_intrinsic

_TO_NHWC, _TO_NCHW = "TRANSPOSE_NCHW2NHWC", "TRANSPOSE_NHWC2NCHW"

struct(
    "TransDataTo5HDParams",
    """bool dstHighHalf, bool srcHighHalf, uint8_t repeatTimes = 1, uint16_t dstRepStride,
    uint16_t srcRepStride""",
)
enumeration(
    "TransposeType",
    f"""TRANSPOSE_TYPE_NONE TRANSPOSE_NZ2ND_0213 TRANSPOSE_NZ2NZ_0213 TRANSPOSE_NZ2NZ_012_WITH_N
    TRANSPOSE_NZ2ND_012_WITH_N TRANSPOSE_NZ2ND_012_WITHOUT_N TRANSPOSE_NZ2NZ_012_WITHOUT_N
    TRANSPOSE_ND2ND_ONLY TRANSPOSE_ND_UB_GM TRANSPOSE_GRAD_ND_UB_GM TRANSPOSE_ND2ND_B16
    {_TO_NHWC} {_TO_NCHW}""",
)
struct(
    "TransposeParamsExt",
    """uint16_t nSize, uint16_t cSize, uint16_t hSize, uint16_t wSize,
    TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16""",
)


@planned(FAMILY, "<T> Transpose(Local<T> dst, Local<T> src)")
def _transpose(session: Session, dst: Local, src: Local) -> Action:
    if address_of(dst) != address_of(src):
        size_bytes = SIDE * BLOCK_BYTES
        require_apart(("dst", dst, size_bytes), ("src", src, size_bytes))
    return step(session, "vtranspose", (dst.as_bits(), src.as_bits()), (1, 0, 0))


@planned(
    FAMILY,
    "<T> Transpose(Local<T> dst, Local<T> src, Local<uint8_t> scratch, TransposeParamsExt sizes)",
)
def _transpose_as_told(
    session: Session, dst: Local, src: Local, scratch: Local, sizes: Any
) -> Action:
    if sizes.transposeType == "TRANSPOSE_TYPE_NONE":
        return nothing
    if sizes.transposeType in (_TO_NHWC, _TO_NCHW):
        return _transpose_channels(session, dst, src, scratch, sizes)
    is_matrix = sizes.transposeType == "TRANSPOSE_ND2ND_B16"
    require(is_matrix, f"Transpose does not take {sizes.transposeType}")
    require(
        (sizes.hSize, sizes.wSize) == (SIDE, SIDE),
        f"Transpose does nothing unless hSize and wSize are {SIDE} for {sizes.transposeType}",
    )
    return _transpose(session, dst, src)


def _scratch_bytes(sizes: Any, itemsize: int) -> int:
    tiles = sizes.cSize + 2 if sizes.transposeType == _TO_NHWC else 2 * sizes.cSize + 1
    return int(tiles * max(SIDE, BLOCK_BYTES // itemsize) * BLOCK_BYTES)


def _transpose_channels(
    session: Session, dst: Local, src: Local, scratch: Local, sizes: Any
) -> Action:
    chip = session.machine.chip
    abilities = ascendc_abilities(chip)
    images, channels, pixels = sizes.nSize, sizes.cSize, sizes.hSize * sizes.wSize
    size_bytes = images * channels * pixels * dst.itemsize
    if channels == 1:
        blocks, rest = divmod(size_bytes, BLOCK_BYTES)
        require(not rest, f"the tensor must be whole blocks, not {size_bytes} bytes", "misaligned")
        return move(session, dst, src, 1, blocks, 0, 0)
    message = f"{chip.name} does not have {sizes.transposeType} for {dst.dtype}"
    require(abilities.transposes_channels and dst.itemsize <= 4, message, "unsupported-on-soc")
    check_range("cSize", channels, range(4096))
    check_range("hSize * wSize", pixels, range(4096))
    message = f"hSize * wSize must be whole blocks, not {pixels * dst.itemsize} bytes"
    require(pixels * dst.itemsize % BLOCK_BYTES == 0, message, "misaligned")
    if not size_bytes:
        return nothing
    require_aligned("dst", dst, BLOCK_BYTES)
    require_aligned("src", src, BLOCK_BYTES)
    require_apart(("dst", dst, size_bytes), ("src", src, size_bytes))
    rows, columns = (channels, pixels) if sizes.transposeType == _TO_NHWC else (pixels, channels)
    turn = copy_view(session, dst, src, (images, columns, rows), (rows * columns, 1, columns))
    if not abilities.transpose_uses_scratch:
        return turn
    scratch_bytes = _scratch_bytes(sizes, dst.itemsize)
    require_aligned("the work tensor", scratch, BLOCK_BYTES)
    spoil = use_work_tensor(session, scratch, scratch_bytes, dst, size_bytes)
    for role, tensor in (("dst", dst), ("src", src)):
        require_apart(("the work tensor", scratch, scratch_bytes), (role, tensor, size_bytes))
    return in_turn(turn, spoil)


@planned(
    FAMILY,
    *(
        f"<T> {name}(Local<T> dst[16], Local<T> src[16], TransDataTo5HDParams how)"
        for name in ("TransDataTo5HD", "opbuild::TransposeLists")
    ),
)
def _transpose_lists(
    session: Session, dst: Sequence[Local], src: Sequence[Local], how: Any
) -> Action:
    strides, halves = (how.dstRepStride, how.srcRepStride), (how.dstHighHalf, how.srcHighHalf)
    tensors = [tensor.as_bits() for tensor in (*dst, *src)]
    # Unlike TIK, the library offers only the widths that the instruction has.
    wording = f"TransDataTo5HD of {dst[0].dtype}"
    require_intrinsic(session.machine.chip, "vnchwconv", tensors[0].dtype, wording)
    return step(session, "vnchwconv", tensors, (how.repeatTimes, strides, halves))


@immediate(
    FAMILY,
    "<type element> TransDataTo5HD(Word dst[16], Word src[16], TransDataTo5HDParams how)",
    serving=Serving.ALONE,
)
def _transpose_addresses(
    session: Session, element: str, dst: Sequence[Value], src: Sequence[Value], how: Any
) -> None:
    # Such a run keeps no buffers for the next launch, where an address could mean an old one.
    wire.shared.defers = False
    targets, sources = (
        [
            Local(*session.on_chip.buffer_holding(item.get()), 0, "", 0).viewed(element)
            for item in addresses
        ]
        for addresses in (dst, src)
    )
    _transpose_lists(session, targets, sources, how)()
