"""Comparisons, and selection by their bits."""

from typing import Any

from opbuild.sim.ascendc.api.lanes import (
    BINARY,
    UNARY,
    Lanes,
    lanewise,
    mask_of,
    packed,
    strides_of,
    width_of,
)
from opbuild.sim.ascendc.bridge.arguments import Local, MaskRegister, Value
from opbuild.sim.ascendc.bridge.table import Action, enumeration, planned
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn, nothing, step
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.memory.patterns import BYTE, contiguous
from opbuild.sim.machine.operations.lanes import COUNTER, counted

FAMILY = "Comparison"
_SELECT_SCRATCH_BYTES = 8 * 1024

enumeration("CMPMODE", "LT GT EQ LE GE NE")
enumeration("SELMODE", "VSEL_CMPMASK_SPR VSEL_TENSOR_SCALAR_MODE VSEL_TENSOR_TENSOR_MODE")

_TEMPLATE = "<T, U, bool set_mask = true>"
_WITH_SCALAR = "(Local<U> dst, Local<T> src, T scalar, CMPMODE mode"


def _with_bits(lanes: Lanes, bits: Local) -> Lanes:
    """A counter runs in steps whose bits start anywhere, so the first step's are checked here."""
    if counted(lanes.mask) is None:
        return lanes
    bits.buffer.admit(bits.offset, contiguous(BYTE, (1,)), writes=False)
    return lanes._replace(repeats=0)


def _whole_repeats(session: Session, lanes: Lanes, source: Local) -> Lanes | None:
    """Before the register cores, a comparison takes whole repeats only."""
    width = width_of([source])
    if ascendc_abilities(session.machine.chip).register_instructions:
        return lanes
    if (count := counted(lanes.mask)) is None:
        return lanes._replace(mask=width)
    if count % width:
        message = (
            f"a comparison takes whole repeats of {width} elements, so it ignores the last "
            f"{count % width} of these {count}"
        )
        session.machine.report("misaligned", "warning", "count", message)
    return lanes._replace(mask=(COUNTER, count - count % width)) if count >= width else None


@lanewise(
    FAMILY,
    f"{_TEMPLATE} Compare(Local<U> dst, Local<T> src0, Local<T> src1, CMPMODE mode",
    BINARY,
    "uint32_t",
)
@lanewise(FAMILY, f"{_TEMPLATE} CompareScalar{_WITH_SCALAR}", UNARY, "uint32_t")
@lanewise(FAMILY, f"{_TEMPLATE} Compares{_WITH_SCALAR}", UNARY, "uint32_t")
def _compare(
    session: Session, lanes: Lanes, dst: Local, mode: str, scalar: Value | None = None, **src: Local
) -> Action:
    sources = list(src.values())
    whole = _whole_repeats(session, lanes.of(*range(1, len(sources) + 1)), sources[0])
    if whole is None:
        return nothing
    name = f"vcmpv{'' if scalar is None else 's'}_{mode.lower()}"
    scalars = () if scalar is None else (scalar,)
    return step(session, name, (dst, *sources), tuple(_with_bits(whole, dst)), scalars)


@planned(
    FAMILY, "<T, U> opbuild::WholeCompare(Local<U> dst, Local<T> src0, Local<T> src1, CMPMODE mode)"
)
def _compare_whole(session: Session, dst: Local, src0: Local, src1: Local, mode: str) -> Action:
    lanes = packed((COUNTER, src0.size), (dst, src0, src1))
    return _compare(session, lanes, dst, mode, src0=src0, src1=src1)


def _register(session: Session) -> Local:
    register = session.on_chip.compare_mask
    return Local(register, 0, register.size_bytes, "uint8", 1)


_INTO_REGISTER = "<T, bool set_mask = true> Compare(Local<T> src0, Local<T> src1, CMPMODE mode"


@planned(
    FAMILY,
    f"{_INTO_REGISTER}, Lanes<uint64_t> mask, {BINARY})",
    f"{_INTO_REGISTER}, Bits mask, {BINARY})",
)
def _compare_into_register(
    session: Session, src0: Local, src1: Local, mode: str, mask: MaskRegister, strides: Any
) -> Action:
    selected = mask_of(mask, [src0])
    if selected is None:
        return nothing
    lanes = (selected, 1, (strides.src0BlkStride, strides.src1BlkStride), (0, 0))
    return step(session, f"vcmp_{mode.lower()}", (_register(session), src0, src1), lanes)


@planned(FAMILY, "<T> GetCmpMask(Local<T> dst)", "<T> SetCmpMask(Local<T> src)")
def _move_mask(session: Session, dst: Local | None = None, src: Local | None = None) -> Action:
    return step(session, "move_cmpmask", (dst or _register(session), src or _register(session)))


_SELECT = f"{_TEMPLATE} Select(Local<T> dst, Local<U> bits, Local<T> src0"


@lanewise(FAMILY, f"{_SELECT}, Local<T> src1, SELMODE mode", BINARY, "uint32_t")
@lanewise(FAMILY, f"{_SELECT}, T src1, SELMODE mode", BINARY, "uint32_t")
def _select(
    session: Session,
    lanes: Lanes,
    dst: Local,
    bits: Local,
    src0: Local,
    src1: Local | Value,
    mode: str,
) -> Action:
    fresh_bits, lanes = mode != "VSEL_CMPMASK_SPR", _with_bits(lanes, bits)
    if isinstance(src1, Value):
        require(fresh_bits, f"Select with a scalar cannot take {mode}")
        select = step(session, "vsel_scalar", (dst, bits, src0), (*lanes.of(0, 1), True), (src1,))
    else:
        require(mode != "VSEL_TENSOR_SCALAR_MODE", f"Select with two tensors cannot take {mode}")
        select = step(session, "vsel", (dst, bits, src0, src1), (*lanes, fresh_bits))
    if fresh_bits and ascendc_abilities(session.machine.chip).select_uses_scratch:
        _check_scratch(session)
    return select


_FROM_REGISTER = f"uint8_t repeats, {BINARY}, Register mask)"


@planned(
    FAMILY,
    f"<T, SELMODE mode> Select(Local<T> dst, Local<T> src0, Local<T> src1, {_FROM_REGISTER}",
    f"<T, U> Select(Local<T> dst, Local<U> bits, Local<T> src0, {_FROM_REGISTER}",
)
def _select_by_register(
    session: Session, dst: Local, src0: Local, mask: MaskRegister, repeats: int, **given: Any
) -> Action:
    """The compare mask holds the bits, or in the second form the scalar."""
    selected = mask_of(mask, [dst])
    if selected is None:
        return nothing
    lanes = Lanes(selected, repeats, *strides_of(given))
    if "bits" in given:
        scalar = Value(session.on_chip.compare_mask.memory.data.view(dst.dtype), 0, is_word=False)
        select = _select(
            session, lanes, dst, given["bits"], src0, scalar, "VSEL_TENSOR_SCALAR_MODE"
        )
        return in_turn(session.require_alone, select)
    if given["mode"] != "VSEL_CMPMASK_SPR":
        raise Fault("unsupported", "Select by an address in the compare mask is not modelled")
    return _select(session, lanes, dst, _register(session), src0, given["src1"], given["mode"])


def _check_scratch(session: Session) -> None:
    if session.free_bytes < _SELECT_SCRATCH_BYTES:
        message = (
            f"this mode of Select needs {_SELECT_SCRATCH_BYTES} bytes of the unified buffer left "
            f"free, and the buffers leave {session.free_bytes}"
        )
        session.machine.report("ub-overflow", "warning", "Select", message)
