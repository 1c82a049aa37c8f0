"""Comparisons, and selection by their bits."""

from typing import Any

from opbuild.sim.ascendc.api.lanes import (
    BINARY,
    UNARY,
    Lanes,
    counter,
    lanewise,
    mask_of,
    packed,
    strides_of,
    width_of,
)
from opbuild.sim.ascendc.api.operands import address_of
from opbuild.sim.ascendc.bridge.arguments import Local, MaskRegister, Value
from opbuild.sim.ascendc.bridge.table import Action, declare, enumeration, planned
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn, nothing, step
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.memory.patterns import BYTE, contiguous
from opbuild.sim.machine.operations.lanes import COUNTER, Mask, counted

FAMILY = "Comparison"
_SELECT_SCRATCH_BYTES = 8 * 1024
_FIXED_MODE, _SCALAR_MODE = "VSEL_CMPMASK_SPR", "VSEL_TENSOR_SCALAR_MODE"
_SPENT = (
    "a Select with a tensor of bits has overwritten the compare mask, and what it left there is "
    "not modelled: call Compare or SetCmpMask again"
)

enumeration("CMPMODE", "LT GT EQ LE GE NE")
enumeration("SELMODE", "VSEL_CMPMASK_SPR VSEL_TENSOR_SCALAR_MODE VSEL_TENSOR_TENSOR_MODE")

# The vendor's isSetMask, which these calls ignore.
_RESERVED = ", bool reserved = true"
_TENSORS = "(Local<U> dst, Local<T> src0, Local<T> src1, CMPMODE mode"
_WITH_SCALAR = "(Local<U> dst, Local<T> src, T scalar, CMPMODE mode"


def _with_bits(lanes: Lanes, bits: Local) -> Lanes:
    """A counter runs in steps whose bits start anywhere, so the first step's are checked here."""
    if counted(lanes.mask) is None:
        return lanes
    bits.buffer.admit(bits.offset, contiguous(BYTE, (1,)), writes=False)
    return lanes._replace(repeats=0)


def _elements_past_buffer(session: Session, lanes: Lanes, sources: list[Local]) -> range:
    """Those of the last repeat that lie past a source's buffer, and still within the UB."""
    width, whole = width_of(sources), packed(lanes.mask, sources)
    is_packed = lanes[2:] == whole[2:]
    count = counted(lanes.mask) or (lanes.repeats * width if lanes.mask == width else 0)
    held = min((each.buffer.size_bytes - each.offset) // each.itemsize for each in sources)
    end = max(address_of(each) + count * each.itemsize for each in sources)
    is_known = is_packed and count % width == 0 and end <= session.machine.chip.ub_bytes
    return range(held, count) if is_known and count - width < held else range(0)


def _compare(
    session: Session, lanes: Lanes, dst: Local, mode: str, scalar: Value | None = None, **src: Local
) -> Action:
    """`lanes` has strides for the sources only.

    No mask shortens the last repeat, so the vendor's own library lets it pass a buffer's end.
    """
    name = f"vcmpv{'' if scalar is None else 's'}_{mode.lower()}"
    scalars, sources = () if scalar is None else (scalar,), list(src.values())
    past = _elements_past_buffer(session, lanes, sources)
    if past:
        lanes = packed((COUNTER, past.start), sources)
    compare = step(session, name, (dst, *sources), tuple(_with_bits(lanes, dst)), scalars)
    if not past:
        return compare
    message = (
        f"compares {past.stop} elements, and the buffer of a source ends after {past.start}; "
        "the remaining bits are garbage"
    )
    session.machine.report("out-of-bounds", "warning", "last repeat", message)
    spoil = step(session, "spoil", (dst.moved(past.start // 8),), (len(past) // 8,))
    return in_turn(compare, spoil)


def _sources(session: Session, counts: bool, given: dict[str, Any]) -> list[Local]:
    chip = session.machine.chip
    is_known = not counts or ascendc_abilities(chip).compares_in_counter_mode
    require(is_known, f"a comparison in counter mode is not modelled on {chip.name}", "unsupported")
    return [given[name] for name in ("src", "src0", "src1") if name in given]


def _compare_count(session: Session, count: int, counts: bool, **given: Any) -> Action:
    """Before the register cores, a comparison takes whole repeats only."""
    sources = _sources(session, counts, given)
    width = width_of(sources)
    rest = 0 if ascendc_abilities(session.machine.chip).register_instructions else count % width
    mask = counter(count - rest, sources)
    if rest:
        message = (
            f"a comparison takes whole repeats of {width} elements, so it ignores the last "
            f"{rest} of these {count}"
        )
        session.machine.report("misaligned", "warning", "count", message)
    return nothing if mask is None else _compare(session, packed(mask, sources), **given)


def _compare_repeats(
    session: Session,
    mask: int | tuple[int, int],
    repeats: int,
    reserved: bool,
    counts: bool,
    **given: Any,
) -> Action:
    """It neither reads nor sets the mask register, and only the register cores use `mask`."""
    sources = _sources(session, counts, given)
    selected: Mask | None = width_of(sources)
    if ascendc_abilities(session.machine.chip).register_instructions:
        require(reserved, "a comparison by the mask register is not modelled", "unsupported")
        is_bits, (low, high) = (1, mask) if isinstance(mask, tuple) else (0, (mask, 0))
        selected = mask_of(MaskRegister(0, is_bits, low, high, 0), sources)
    if selected is None or not repeats:
        return nothing
    lanes = Lanes(selected, repeats, *strides_of(given)).of(*range(1, len(sources) + 1))
    return _compare(session, lanes, **given)


for _head, _strides in (
    (f"Compare{_TENSORS}", BINARY),
    (f"CompareScalar{_WITH_SCALAR}", UNARY),
    (f"Compares{_WITH_SCALAR}", UNARY),
):
    declare(f"<T, U> {_head}, uint32_t count, Mode counts)", _compare_count, FAMILY)
    for _mask in ("uint64_t mask", "uint64_t mask[2]"):
        declare(
            f"<T, U{_RESERVED}> {_head}, {_mask}, uint8_t repeats, {_strides}, Mode counts)",
            _compare_repeats,
            FAMILY,
        )


@planned(FAMILY, f"<T, U> opbuild::WholeCompare{_TENSORS}, Mode counts)")
def _compare_whole(session: Session, **given: Any) -> Action:
    return _compare_count(session, given["src0"].size, **given)


def _register(session: Session) -> Local:
    chip, register = session.machine.chip, session.on_chip.compare_mask
    message = f"on {chip.name} a kernel cannot use the compare mask"
    require(bool(chip.intrinsics["vcmp"]), message, "unsupported-on-soc")
    return Local(register, 0, register.size_bytes, "uint8", 1)


def _leaving(session: Session, action: Action, *, is_spent: bool) -> Action:
    def act() -> None:
        action()
        session.core.is_compare_mask_spent = is_spent

    return act


def _reading_register(session: Session, action: Action) -> Action:
    def act() -> None:
        require(not session.core.is_compare_mask_spent, _SPENT, "unsupported")
        action()

    return act


_INTO_REGISTER = "<T, bool set_mask = true> Compare(Local<T> src0, Local<T> src1, CMPMODE mode"


@planned(
    FAMILY,
    f"{_INTO_REGISTER}, Lanes<uint64_t> mask, {BINARY})",
    f"{_INTO_REGISTER}, Bits mask, {BINARY})",
)
def _compare_into_register(
    session: Session, src0: Local, src1: Local, mode: str, mask: MaskRegister, **given: Any
) -> Action:
    selected = mask_of(mask, [src0])
    if selected is None:
        return nothing
    if (count := counted(selected)) is not None:
        message = "a comparison of several repeats into the compare mask is not modelled"
        require(count <= width_of([src0]), message, "unsupported")
        selected = count
    lanes = Lanes(selected, 1, *strides_of(given)).of(1, 2)
    compare = step(session, f"vcmp_{mode.lower()}", (_register(session), src0, src1), tuple(lanes))
    return _leaving(session, compare, is_spent=False)


@planned(FAMILY, "<T> GetCmpMask(Local<T> dst)")
def _get_mask(session: Session, dst: Local) -> Action:
    return _reading_register(session, step(session, "move_cmpmask", (dst, _register(session))))


@planned(FAMILY, "<T> SetCmpMask(Local<T> src)")
def _set_mask(session: Session, src: Local) -> Action:
    move = step(session, "move_cmpmask", (_register(session), src))
    return _leaving(session, move, is_spent=False)


def _selection(
    session: Session,
    lanes: Lanes,
    dst: Local,
    bits: Local,
    src0: Local,
    src1: Local | Value,
    mode: str,
) -> Action:
    lanes = _with_bits(lanes, bits)
    if isinstance(src1, Value):
        require(mode == _SCALAR_MODE, f"Select with a scalar takes {_SCALAR_MODE}, not {mode}")
        return step(session, "vsel_scalar", (dst, bits, src0), (*lanes.of(0, 1), True), (src1,))
    require(mode != _SCALAR_MODE, f"Select with two tensors cannot take {mode}")
    return step(session, "vsel", (dst, bits, src0, src1), (*lanes, mode != _FIXED_MODE))


_SELECT = f"<T, U{_RESERVED}> Select(Local<T> dst, Local<U> bits, Local<T> src0"


@lanewise(
    FAMILY, f"{_SELECT}, Local<T> src1, SELMODE mode", BINARY, "uint32_t", count_drops=_RESERVED
)
@lanewise(FAMILY, f"{_SELECT}, T src1, SELMODE mode", BINARY, "uint32_t", count_drops=_RESERVED)
def _select(session: Session, mode: str, reserved: bool = True, **given: Any) -> Action:
    select = _selection(session, mode=mode, **given)
    if mode != _FIXED_MODE and ascendc_abilities(session.machine.chip).select_uses_scratch:
        _check_scratch(session)
    return _leaving(session, select, is_spent=True)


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
    register, selected = _register(session), mask_of(mask, [dst])
    if selected is None:
        return nothing
    lanes = Lanes(selected, repeats, *strides_of(given))
    if "bits" in given:
        scalar = Value(register.buffer.memory.data.view(dst.dtype), 0, is_word=False)
        select = _selection(session, lanes, dst, given["bits"], src0, scalar, _SCALAR_MODE)
        return _reading_register(session, in_turn(session.require_alone, select))
    if given["mode"] == "VSEL_TENSOR_TENSOR_MODE":
        raise Fault("unsupported", "Select by an address in the compare mask is not modelled")
    select = _selection(session, lanes, dst, register, src0, given["src1"], given["mode"])
    return _reading_register(session, select)


def _check_scratch(session: Session) -> None:
    if session.free_bytes < _SELECT_SCRATCH_BYTES:
        message = (
            f"this mode of Select needs {_SELECT_SCRATCH_BYTES} bytes of the unified buffer left "
            f"free, and the buffers leave {session.free_bytes}"
        )
        session.machine.report("ub-overflow", "warning", "Select", message)
