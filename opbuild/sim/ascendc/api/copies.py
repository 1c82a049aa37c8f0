"""Copy, DataCopy and DataCopyPad, and the atomic modes in which they store."""

from functools import partial
from typing import Any

import numpy as np

from opbuild.sim.ascendc.api.lanes import mask_of
from opbuild.sim.ascendc.bridge.arguments import Global, Local, MaskRegister, Tensor, Value
from opbuild.sim.ascendc.bridge.table import Action, declare, immediate, planned, struct
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import nothing, step
from opbuild.sim.machine.faults import Fault
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES
from opbuild.sim.machine.numbers.conversion import numpy_dtype
from opbuild.sim.machine.operations.operation import Atomic
from opbuild.sim.machine.operations.table import require_listed

FAMILY = "Copies"
_DIRECTIONS = (
    "Local<T> dst, Global<T> src",
    "Global<T> dst, Local<T> src",
    "Local<T> dst, Local<T> src",
)
_LOAD, _STORE = _DIRECTIONS[:2]

struct(
    "DataCopyParams",
    "uint16_t blockCount = 1, uint16_t blockLen, uint16_t srcStride, uint16_t dstStride",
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
    """uint16_t dstStride = 1, uint16_t srcStride = 1, uint16_t dstRepeatSize = 8,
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
    return step(session, "data_move", (dst, src), bursts) if all(bursts[:2]) else nothing


@planned(FAMILY, *(f"<T> DataCopy({ends}, uint32_t count)" for ends in _DIRECTIONS))
def _copy_count(session: Session, dst: Tensor, src: Tensor, count: int) -> Action:
    blocks, rest = divmod(count * dst.itemsize, BLOCK_BYTES)
    if rest:
        message = (
            f"DataCopy moves whole {BLOCK_BYTES}-byte blocks, so it drops the last "
            f"{rest // dst.itemsize} of these {count} elements"
        )
        session.machine.report("misaligned", "warning", "count", message)
    return move(session, dst, src, 1, blocks, 0, 0)


@planned(FAMILY, *(f"<T> DataCopy({ends}, DataCopyParams bursts)" for ends in _DIRECTIONS))
def _copy_bursts(session: Session, dst: Tensor, src: Tensor, bursts: Any) -> Action:
    return move(session, dst, src, *_numbers(bursts))


def _numbers(bursts: Any) -> tuple[int, int, int, int]:
    return bursts.blockCount, bursts.blockLen, bursts.srcStride, bursts.dstStride


def _movable(tensor: Tensor) -> Tensor:
    """The padded copy cares only for the width of its elements."""
    return tensor._replace(dtype=f"uint{8 * min(tensor.itemsize, 8)}")


@planned(
    FAMILY,
    f"<T> DataCopyPad({_STORE}, DataCopyParams bursts)",
    f"<T> DataCopyPad({_STORE}, DataCopyExtParams bursts)",
)
def _store_padded(session: Session, dst: Global, src: Local, bursts: Any) -> Action:
    return step(session, "data_move_pad", (_movable(dst), _movable(src)), (*_numbers(bursts), 0, 0))


@planned(
    FAMILY,
    f"<T> DataCopyPad({_LOAD}, DataCopyParams bursts, DataCopyPadParams padding)",
    f"<T> DataCopyPad({_LOAD}, DataCopyExtParams bursts, DataCopyPadExtParams<T> padding)",
)
def _load_padded(session: Session, dst: Local, src: Global, bursts: Any, padding: Any) -> Action:
    tensors = (_movable(dst), _movable(src))
    if not (padding.leftPadding or padding.rightPadding):
        return step(session, "data_move_unpadded", tensors, _numbers(bursts))
    parameters = (*_numbers(bursts), padding.leftPadding, padding.rightPadding)
    bits = [0]
    with_garbage = step(session, "data_move_pad", tensors, parameters)
    with_value = step(session, "data_move_pad", tensors, parameters, (Value(bits, 0, False),))

    def load() -> None:
        # The value stays in its register, as one from SetPadValue does.
        if padding.isPad:
            session.core.pad_value = _bits(padding.paddingValue)
        if session.core.pad_value is None:
            with_garbage()
        else:
            bits[0] = session.core.pad_value & (1 << 8 * dst.itemsize) - 1
            with_value()

    return load


def _bits(value: Value) -> int:
    return int.from_bytes(np.asarray(value.get()).tobytes(), "little")


@immediate(FAMILY, "<T, TPosition position = TPosition::MAX> SetPadValue(T value)")
def _set_pad_value(session: Session, position: str, value: Value) -> None:
    session.core.pad_value = _bits(value)


def _set_atomic(combine: np.ufunc, session: Session, element: str) -> Action:
    chip = session.machine.chip
    abilities = ascendc_abilities(chip)
    is_offered = combine is np.add or abilities.atomic_max_and_min
    try:
        require_listed(chip, abilities.atomic_dtypes if is_offered else (), element)
    except Fault as fault:
        raise Fault(fault.code, f"atomic {combine.__name__}: {fault.message}") from None

    def switch() -> None:
        session.machine.core.atomic = Atomic(numpy_dtype(element), combine)
        session.core.atomic_site = session.machine.site

    return switch


for _name, _combine in (("Add", np.add), ("Max", np.maximum), ("Min", np.minimum)):
    declare(f"<type element> SetAtomic{_name}()", partial(_set_atomic, _combine), "Atomics")


@immediate("Atomics", "<type element> SetAtomicType()")
def _set_atomic_type(session: Session, element: str) -> None:
    core = session.machine.core
    if core.atomic is not None:
        core.atomic = core.atomic._replace(dtype=numpy_dtype(element))


@immediate("Atomics", "SetAtomicNone()", "DisableDmaAtomic()", "::set_atomic_none()")
def _end_atomic(session: Session) -> None:
    session.machine.core.atomic = None
