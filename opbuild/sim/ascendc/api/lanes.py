"""The three forms of a vector call: with a count, with a number of lanes, and with a bit mask."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

from opbuild.sim.ascendc.bridge.arguments import Local, MaskRegister, signed
from opbuild.sim.ascendc.bridge.table import Action, Planner, declare, struct
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import nothing
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, REPEAT_BYTES
from opbuild.sim.machine.operations.lanes import COUNTER, Mask, active_lanes, counted

struct(
    "UnaryRepeatParams",
    """uint16_t dstBlkStride = 1, uint16_t srcBlkStride = 1, uint8_t dstRepStride = 8,
    uint8_t srcRepStride = 8, bool halfBlock, uint32_t blockNumber = 8, bool repeatStrideMode,
    bool strideSizeMode""",
    4,
    5,
)
struct(
    "BinaryRepeatParams",
    """uint8_t dstBlkStride = 1, uint8_t src0BlkStride = 1, uint8_t src1BlkStride = 1,
    uint8_t dstRepStride = 8, uint8_t src0RepStride = 8, uint8_t src1RepStride = 8,
    uint32_t blockNumber = 8, bool repeatStrideMode, bool strideSizeMode""",
    6,
)

UNARY = "UnaryRepeatParams strides"
BINARY = "BinaryRepeatParams strides"
SINGLE = "uint16_t block_stride, uint8_t repeat_stride"
SETS_MASK = ", bool set_mask = true"

_LANES_AS_COUNT = (
    "the mask was given as {0} lanes, which the library stores as {0} set bits, and counter mode "
    "reads those bits as the count; use SetVectorMask<T, MaskMode::COUNTER>, or a mask array"
)


class Lanes(NamedTuple):
    """The first four parameters of the machine's vector instructions."""

    mask: Mask
    repeats: int
    block_strides: tuple[int, ...]
    repeat_strides: tuple[int, ...]

    def of(self, *numbers: int) -> "Lanes":
        """For an instruction that takes only these operands of the call."""
        return self._replace(
            block_strides=tuple(self.block_strides[number] for number in numbers),
            repeat_strides=tuple(self.repeat_strides[number] for number in numbers),
        )


def width_of(tensors: Sequence[Local]) -> int:
    return REPEAT_BYTES // max(tensor.itemsize for tensor in tensors)


def mask_of(register: MaskRegister, tensors: Sequence[Local]) -> Mask | None:
    """None if it selects nothing, which makes an instruction do nothing."""
    if not register.is_bits:
        require(not register.low >> 31, f"a mask cannot be {signed(register.low)} lanes")
        if not register.is_counter:
            return min(register.low, width_of(tensors)) or None
        require(register.low <= 1, _LANES_AS_COUNT.format(register.low))
    if register.is_counter:
        return counter(register.low, tensors)
    # The register has 128 bits, of which wider elements use the first.
    bits = (register.high << 64 | register.low) & ((1 << width_of(tensors)) - 1)
    return divmod(bits, 1 << 64) if bits else None


def counter(count: int, tensors: Sequence[Local]) -> Mask | None:
    # Planning for so many elements would take long, only to find that they do not fit.
    if count > 8 * max(len(tensor.buffer.memory.data) for tensor in tensors):
        message = f"a count of {signed(count)} elements does not fit the unified buffer"
        raise Fault("out-of-bounds", message)
    return (COUNTER, count) if count else None


def packed(mask: Mask, tensors: Sequence[Local]) -> Lanes:
    """Elements that lie end to end in each tensor."""
    width = width_of(tensors)
    strides = tuple(width * tensor.itemsize // BLOCK_BYTES for tensor in tensors)
    return Lanes(mask, 1, (1,) * len(tensors), strides)


def strides_of(given: dict[str, Any]) -> tuple[tuple[int, ...], tuple[int, ...]]:
    if "block_stride" in given:
        return (given.pop("block_stride"),), (given.pop("repeat_stride"),)
    fields = vars(given.pop("strides"))
    if fields.get("repeatStrideMode") or fields.get("strideSizeMode") or fields.get("halfBlock"):
        raise Fault("unsupported", "repeatStrideMode, strideSizeMode or halfBlock is not modelled")
    numbers = list(fields.values())
    count = 3 if "src1BlkStride" in fields else 2
    return tuple(numbers[:count]), tuple(numbers[count : 2 * count])


def as_used(session: Session, form: str, mask: MaskRegister) -> MaskRegister:
    """Register instructions take a count, or a number of lanes, straight from the argument."""
    chip = session.machine.chip
    if not ascendc_abilities(chip).register_instructions:
        is_offered = chip.abilities.counter_mask or form == "Count" or not mask.is_counter
        require(is_offered, f"{chip.name} has no counter mode", "unsupported-on-soc")
        return mask
    if form == "Bits":
        message = f"a mask array in counter mode is not modelled on {chip.name}"
        require(not mask.is_counter, message, "unsupported")
        return mask
    if form == "Lanes" and mask.low and not mask.argument:
        message = f"on {chip.name} this form ignores SetVectorMask, so with mask 0 it does nothing"
        raise Fault("unsupported-on-soc", message)
    is_count = form == "Count"
    return mask._replace(is_counter=is_count, is_bits=is_count, low=mask.argument, high=0)


def _check_destination(session: Session, lanes: Lanes, dst: Local, width: int) -> None:
    if lanes.block_strides[0]:
        return
    count = counted(lanes.mask)
    first, last = (0, count - 1) if count else active_lanes(lanes.mask, width)[[0, -1]]
    if first * dst.itemsize // BLOCK_BYTES != last * dst.itemsize // BLOCK_BYTES:
        message = "the result is undefined when several blocks have a destination stride of 0"
        session.machine.report("bad-argument", "warning", "block stride", message)


def _planner(
    plan: Planner, form: str, session: Session, mask: MaskRegister, **given: Any
) -> Action:
    tensors = [t for name in ("dst", "src", "src0", "src1") if type(t := given.get(name)) is Local]
    mask, width = as_used(session, form, mask), width_of(tensors)
    selected = mask_of(mask, tensors)
    if selected is None:
        return nothing
    if form != "Count":
        lanes = Lanes(selected, given.pop("repeats"), *strides_of(given))
        _check_destination(session, lanes, tensors[0], width)
    elif mask.is_counter or session.machine.chip.abilities.counter_mask:
        lanes = packed(selected, tensors)
    else:
        # With no counter mode, the library still takes the number of repeats from the count.
        lanes = packed(selected, tensors)._replace(repeats=-(-mask.argument // width))
    return plan(session, lanes=lanes, **given) if lanes.repeats or mask.is_counter else nothing


def declare_forms(
    family: str,
    head: str,
    strides: str,
    plan: Planner,
    count: str = "const int32_t &",
    tail: str = "",
    count_drops: str = SETS_MASK,
    bits: str = "MutableBits",
) -> None:
    """`head` is the signature up to the mask, and `tail` what follows the strides.

    `plan` gets `lanes` in place of them. It describes the tensors named dst and src, src0 or src1.
    `count_drops` is the part of the template that the form with a count lacks.
    """
    counting = f"{head.replace(count_drops, '')}, Count<{count}> mask)"
    declare(counting, partial(_planner, plan, "Count"), family)
    for form, mask in (("Lanes", "Lanes<uint64_t>"), ("Bits", bits)):
        signature = f"{head}, {mask} mask, uint8_t repeats, {strides}{tail})"
        declare(signature, partial(_planner, plan, form), family)


def lanewise(
    family: str, head: str, strides: str, count: str = "int32_t", **options: str
) -> Callable[[Planner], Planner]:
    def register(plan: Planner) -> Planner:
        declare_forms(family, head, strides, plan, count, **options)
        return plan

    return register
