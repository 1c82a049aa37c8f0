"""What a call asks beyond the rules of its instructions: alignment, mask mode and work tensors."""

from opbuild.sim.ascendc.bridge.arguments import Local
from opbuild.sim.ascendc.bridge.table import Action
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn, step
from opbuild.sim.machine.faults import Fault


def address_of(tensor: Local) -> int:
    return tensor.buffer.start_bytes + tensor.offset


def misalignment(role: str, tensor: Local, alignment_bytes: int) -> str | None:
    if address_of(tensor) % alignment_bytes == 0:
        return None
    return (
        f"{role} starts at byte {tensor.offset} of {tensor.buffer.name}, "
        f"which is not on a {alignment_bytes}-byte boundary of UB"
    )


def require_aligned(role: str, tensor: Local, alignment_bytes: int) -> None:
    if problem := misalignment(role, tensor, alignment_bytes):
        raise Fault("misaligned", problem)


def require_normal_mode(session: Session, is_counter_mode: bool) -> None:
    """For a call that puts bits into the mask register, which counter mode reads as a count."""
    if is_counter_mode and not ascendc_abilities(session.machine.chip).register_instructions:
        raise Fault(
            "bad-argument", "this call does not work in counter mode: call SetMaskNorm first"
        )


def use_work_tensor(
    session: Session, work: Local, size_bytes: int, result: Local, result_bytes: int
) -> Action:
    """Leaves so many bytes of `work` as garbage, except where the call's result lies in them."""
    room_bytes = work.buffer.size_bytes - work.offset
    if size_bytes > room_bytes:
        raise Fault(
            "out-of-bounds",
            f"this call needs {size_bytes} bytes in its work tensor, "
            f"and {work.buffer.name} has {room_bytes} from there on",
        )
    start = address_of(result) - address_of(work)
    parts = ((0, min(start, size_bytes)), (max(start + result_bytes, 0), size_bytes))
    return in_turn(
        *(
            step(session, "spoil", (work.moved(first),), (end - first,))
            for first, end in parts
            if first < end
        )
    )
