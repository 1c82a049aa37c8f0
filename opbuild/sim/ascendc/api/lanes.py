"""The three forms of a vector call: with a count, with a number of lanes, and with a bit mask."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from opbuild.sim.ascendc.bridge.arguments import Local, MaskRegister
from opbuild.sim.ascendc.bridge.table import Action, Planner, declare, struct
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import nothing
from opbuild.sim.machine.faults import Fault
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, REPEAT_BYTES
from opbuild.sim.machine.operations.lanes import COUNTER, Mask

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
    if register.is_counter:
        return counter(register.low, tensors)
    if not register.is_bits:
        return register.low or None
    # The register has 128 bits, of which wider elements use the first.
    bits = (register.high << 64 | register.low) & ((1 << width_of(tensors)) - 1)
    return divmod(bits, 1 << 64) if bits else None


def counter(count: int, tensors: Sequence[Local]) -> Mask | None:
    # Planning for so many elements would take long, only to find that they do not fit.
    if count > 8 * max(len(tensor.buffer.memory.data) for tensor in tensors):
        shown = count - (1 << 64) if count >> 63 else count
        raise Fault("out-of-bounds", f"a count of {shown} elements does not fit the unified buffer")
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


def declare_forms(
    family: str, head: str, strides: str, plan: Planner, count: str = "int32_t", tail: str = ""
) -> None:
    """`head` is the signature up to the mask, and `tail` what follows the strides.

    `plan` gets `lanes` in place of them. It describes the tensors named dst and src, src0 or src1.
    """

    def planner(session: Session, mask: MaskRegister, **given: Any) -> Action:
        tensors = [
            t for name in ("dst", "src", "src0", "src1") if type(t := given.get(name)) is Local
        ]
        selected, repeats = mask_of(mask, tensors), given.pop("repeats", None)
        if selected is None or (repeats == 0 and not mask.is_counter):
            return nothing
        if repeats is None:
            return plan(session, lanes=packed(selected, tensors), **given)
        lanes = Lanes(selected, repeats, *strides_of(given))
        return plan(session, lanes=lanes, **given)

    declare(f"{head}, Count<{count}> mask)", planner, family)
    for mask in ("Lanes<uint64_t>", "Bits"):
        declare(f"{head}, {mask} mask, uint8_t repeats, {strides}{tail})", planner, family)


def lanewise(
    family: str, head: str, strides: str, count: str = "int32_t", tail: str = ""
) -> Callable[[Planner], Planner]:
    def register(plan: Planner) -> Planner:
        declare_forms(family, head, strides, plan, count, tail)
        return plan

    return register
