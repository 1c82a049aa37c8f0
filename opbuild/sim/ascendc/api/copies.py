"""Copy, DataCopy and DataCopyPad."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from opbuild.sim.ascendc.api.lanes import mask_of
from opbuild.sim.ascendc.api.operands import address_of
from opbuild.sim.ascendc.bridge.arguments import INT4, Global, Local, MaskRegister, Tensor, Value
from opbuild.sim.ascendc.bridge.table import Action, planned, struct
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn, nothing, step
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES
from opbuild.sim.machine.operations.table import Parameters

FAMILY = "Copies"
_DIRECTIONS = (
    "Local<T> dst, Global<T> src",
    "Global<T> dst, Local<T> src",
    "Local<T> dst, Local<T> src",
)
_LOAD, _STORE = _DIRECTIONS[:2]
_PADDED_LOADS = (
    "DataCopyParams bursts, DataCopyPadParams padding",
    "DataCopyExtParams bursts, DataCopyPadExtParams<T> padding",
)
_WIDEST_BYTES = 8

struct(
    "DataCopyParams",
    "uint16_t blockCount = 1, uint16_t blockLen, uint16_t srcStride, uint16_t dstStride",
    srcStride="srcGap",
    dstStride="dstGap",
)
struct(
    "DataCopyExtParams",
    """uint16_t blockCount = 1, uint32_t blockLen, uint32_t srcStride, uint32_t dstStride,
    uint32_t rsv""",
)
_PADDING = "bool isPad, uint8_t leftPadding, uint8_t rightPadding"
struct("DataCopyPadParams", f"{_PADDING}, Word paddingValue")
struct("DataCopyPadExtParams<T>", f"{_PADDING}, T paddingValue")
struct(
    "CopyRepeatParams",
    """uint16_t dstStride, uint16_t srcStride, uint16_t dstRepeatSize = 8,
    uint16_t srcRepeatSize = 8""",
)


@planned(
    FAMILY,
    *(
        f"""<T, bool set_mask = true> Copy(Local<T> dst, Local<T> src, {mask} mask,
        uint8_t repeats, CopyRepeatParams strides)"""
        for mask in ("Lanes<uint64_t>", "Bits")
    ),
)
def _copy_lanes(
    session: Session, dst: Local, src: Local, mask: MaskRegister, repeats: int, strides: Any
) -> Action:
    chip = session.machine.chip
    is_set_outside = mask.is_counter or (not mask.is_bits and mask.low != mask.argument)
    if is_set_outside and ascendc_abilities(chip).register_instructions:
        # The reference promises the same for these cores, but their code does something else.
        message = f"Copy in counter mode, or with lanes from SetVectorMask, on {chip.name}"
        raise Fault("unsupported", f"{message} is not modelled")
    selected = mask_of(mask, [dst, src])
    if selected is None:
        return nothing
    parameters = (
        selected,
        repeats,
        (strides.dstStride, strides.srcStride),
        (strides.dstRepeatSize, strides.srcRepeatSize),
    )
    return step(session, "copy_lanes", (dst.as_bits(), src.as_bits()), parameters)


def move(session: Session, dst: Tensor, src: Tensor, *bursts: int) -> Action:
    """`bursts` are the count, the length and the two gaps, in blocks."""
    if not all(bursts[:2]):
        if isinstance(dst, Local) and isinstance(src, Local):
            message = (
                "a DataCopy within UB has the length 0; the newest reference allows that, "
                "but CANN 8.1 does not, and a device was reported to stop at one"
            )
            session.machine.report("bad-argument", "warning", "DataCopy", message)
        return nothing
    if dst.dtype == INT4:
        dst, src = dst._replace(dtype="int8"), src._replace(dtype="int8")
    action = step(session, "data_move", (dst, src), bursts)
    if isinstance(dst, Local) and isinstance(src, Local):
        _check_overtaking(session, dst, src, *bursts)
    return action


def _check_overtaking(
    session: Session, dst: Local, src: Local, count: int, length: int, *gaps: int
) -> None:
    """Here the whole source is read first, which the reference does not promise."""
    source_pitch, target_pitch = (length + gap for gap in gaps)
    distance = (address_of(dst) - address_of(src)) // BLOCK_BYTES
    if not -count * target_pitch < distance < count * source_pitch:
        return
    if count * length * BLOCK_BYTES > session.machine.chip.ub_bytes:
        return
    burst, block = np.divmod(np.arange(count * length), length)
    _, written, read = np.intersect1d(
        distance + burst * target_pitch + block, burst * source_pitch + block, return_indices=True
    )
    if (written < read).any():
        message = f"the copy overwrites its source before it is read, in {dst.buffer.name}"
        session.machine.report("overlap", "warning", dst.buffer.name, message)


@planned(FAMILY, *(f"<T> DataCopy({ends}, uint32_t count)" for ends in _DIRECTIONS))
def _copy_count(session: Session, dst: Tensor, src: Tensor, count: int) -> Action:
    count = count // 2 if dst.dtype == INT4 else count
    blocks, rest = divmod(count * dst.itemsize, BLOCK_BYTES)
    if rest:
        message = (
            f"DataCopy moves whole {BLOCK_BYTES}-byte blocks, so it drops the last "
            f"{rest // dst.itemsize} of these {count} elements"
        )
        session.machine.report("misaligned", "warning", "count", message)
    return move(session, dst, src, 1, blocks, 0, 0)


@planned(
    FAMILY,
    *(
        f"<T> {name}({ends}, DataCopyParams bursts)"
        for name in ("DataCopy", "opbuild::CopyBursts")
        for ends in _DIRECTIONS
    ),
)
def _copy_bursts(session: Session, dst: Tensor, src: Tensor, bursts: Any) -> Action:
    return move(session, dst, src, *_numbers(bursts))


def _numbers(bursts: Any) -> tuple[int, int, int, int]:
    return bursts.blockCount, bursts.blockLen, bursts.srcStride, bursts.dstStride


def _movable(session: Session, tensor: Tensor) -> Tensor:
    """The padded copy cares only for the width of its elements."""
    chip = session.machine.chip
    if tensor.itemsize >= _WIDEST_BYTES and not ascendc_abilities(chip).pads_64_bit_elements:
        message = f"{chip.name} does not have DataCopyPad for {tensor.dtype}"
        raise Fault("unsupported-on-soc", message)
    return tensor._replace(dtype=f"uint{8 * min(tensor.itemsize, _WIDEST_BYTES)}")


def _padded_numbers(session: Session, tensor: Tensor, bursts: Any) -> tuple[int, int, int, int]:
    if bursts.blockLen % min(tensor.itemsize, _WIDEST_BYTES):
        message = (
            f"blockLen counts bytes, and {bursts.blockLen} is not a whole number of "
            f"{tensor.dtype} elements"
        )
        session.machine.report("misaligned", "warning", "blockLen", message)
    return _numbers(bursts)


@planned(
    FAMILY,
    *(
        f"<T> {name}({_STORE}, {bursts} bursts)"
        for name in ("DataCopyPad", "opbuild::StorePadded")
        for bursts in ("DataCopyParams", "DataCopyExtParams")
    ),
)
def _store_padded(session: Session, dst: Global, src: Local, bursts: Any) -> Action:
    tensors = (_movable(session, dst), _movable(session, src))
    return step(session, "data_move_pad", tensors, (*_padded_numbers(session, src, bursts), 0, 0))


@planned(
    FAMILY,
    *(
        f"<T> {name}({_LOAD}, {form})"
        for name in ("DataCopyPad", "opbuild::LoadPadded")
        for form in _PADDED_LOADS
    ),
)
def _load_padded(session: Session, dst: Local, src: Global, bursts: Any, padding: Any) -> Action:
    tensors = (_movable(session, dst), _movable(session, src))
    numbers = _padded_numbers(session, dst, bursts)
    if padding.leftPadding or padding.rightPadding:
        load = _filling(session, tensors, (*numbers, padding.leftPadding, padding.rightPadding))
    else:
        load = step(session, "data_move_unpadded", tensors, numbers)
    # The value stays in its register, as one from SetPadValue does.
    return (
        in_turn(partial(_keep_pad_value, session, padding.paddingValue), load)
        if padding.isPad
        else load
    )


def _filling(session: Session, tensors: Sequence[Tensor], parameters: Parameters) -> Action:
    bits, itemsize = [0], tensors[0].itemsize
    with_garbage = step(session, "data_move_pad", tensors, parameters)
    with_value = step(session, "data_move_pad", tensors, parameters, (Value(bits, 0, False),))

    def load() -> None:
        if session.core.pad_value is None:
            with_garbage()
            return
        bits[0] = session.core.pad_value & (1 << 8 * itemsize) - 1
        if itemsize >= _WIDEST_BYTES:
            high, low = divmod(bits[0], 1 << 32)
            require(
                high == low, "64-bit elements are padded in 32-bit halves: paddingValue must be 0"
            )
        with_value()

    return load


def _keep_pad_value(session: Session, value: Value) -> None:
    session.core.pad_value = int.from_bytes(np.asarray(value.get()).tobytes(), "little")


@planned(FAMILY, "<T, TPosition position = TPosition::MAX> SetPadValue(T value)")
def _set_pad_value(session: Session, position: str, value: Value) -> Action:
    chip = session.machine.chip
    message = f"{chip.name} does not have SetPadValue"
    require(ascendc_abilities(chip).sets_pad_value, message, "unsupported-on-soc")
    return partial(_keep_pad_value, session, value)
