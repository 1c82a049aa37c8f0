"""What lies after the end of a tensor in global memory, and how bad it is to touch that."""

from opbuild.model.diagnostic import Severity
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, whole_blocks

_PYTORCH_UNIT_BYTES = 512


def padded_size(size_bytes: int) -> int:
    """aclrtMalloc rounds a request up to whole blocks and adds one more."""
    return whole_blocks(size_bytes) + BLOCK_BYTES


def reachable_size(size_bytes: int) -> int:
    """PyTorch's allocator gives the most: it adds a block, and rounds up to its unit."""
    return -(-(size_bytes + BLOCK_BYTES) // _PYTORCH_UNIT_BYTES) * _PYTORCH_UNIT_BYTES


def judge_read(size_bytes: int, end_bytes: int) -> tuple[Severity, str]:
    """The bytes are garbage, so a read that has an effect is an error of its own."""
    if end_bytes <= padded_size(size_bytes):
        return "note", "that is inside the allocator's padding"
    return "warning", "PyTorch's allocator leaves that much padding, but aclrtMalloc does not"


def judge_write(size_bytes: int, end_bytes: int, is_avoidable: bool) -> tuple[Severity, str]:
    """A caller may pass a part of a larger tensor, and then no padding follows it."""
    if end_bytes > whole_blocks(size_bytes):
        return "error", f"that is past its last {BLOCK_BYTES}-byte block"
    if is_avoidable:
        harm = "that overwrites other data if the tensor is a view of a larger one"
        return "warning", f"{harm}, and this chip can write the exact number of bytes"
    return "note", "that is inside the allocator's padding"
