"""What a call asks beyond the rules of its instructions: alignment, mask mode and work tensors."""

from collections.abc import Sequence

from opbuild.sim.ascendc.bridge.arguments import Local
from opbuild.sim.ascendc.bridge.table import Action
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import in_turn, step
from opbuild.sim.machine.faults import Fault
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.overlap import assess
from opbuild.sim.machine.operations.table import Parameters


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


def require_apart(first: tuple[str, Local, int], second: tuple[str, Local, int]) -> None:
    """Each is a role, a tensor and the number of bytes that the call uses."""
    (role, tensor, size_bytes), (other_role, other, other_bytes) = first, second
    if -other_bytes < address_of(other) - address_of(tensor) < size_bytes:
        raise Fault("overlap", f"{role} overlaps {other_role}, in {tensor.buffer.name}")


def without_feedback(
    session: Session, name: str, tensors: Sequence[Local], parameters: Parameters
) -> Action:
    """A step that may work in place, as long as no repeat overwrites a later one's source."""
    action = step(session, name, tensors, parameters)
    operation = session.planned_steps[-1].operation
    if not isinstance(operation, Computation):
        return action
    dst, written = tensors[0], operation.target
    for source, read in zip(tensors[1:], operation.sources, strict=True):
        distance = address_of(source) - address_of(dst)
        meets = -read.extent_bytes < distance < written.extent_bytes
        if meets and assess(written, read, distance, "free", False).feeds_later_repeat:
            message = f"a repeat overwrites the source of a later one, in {dst.buffer.name}"
            raise Fault("overlap", message)
    return action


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
