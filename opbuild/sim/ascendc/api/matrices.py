"""What the library's calls on matrices share: an operand with its view, and the step on them."""

from collections.abc import Sequence
from itertools import combinations, permutations
from typing import Any, NamedTuple

from opbuild.sim.ascendc.api.operands import require_aligned
from opbuild.sim.ascendc.api.working_space import OWN_SCRATCH, RESETS_MASK, bytes_of, shared
from opbuild.sim.ascendc.bridge.arguments import Local, Value
from opbuild.sim.ascendc.bridge.table import Action
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import step
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.instructions.library_matrices import View
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, whole_blocks

FLOATS = ("float16", "float32")


class Matrix(NamedTuple):
    role: str
    tensor: Local
    view: View

    @property
    def used_bytes(self) -> range:
        rows, length, pitch, element_step = self.view
        return bytes_of(self.tensor, (rows - 1) * pitch + length * element_step)


class Result(NamedTuple):
    """The arguments of a `result_step`."""

    name: str
    operands: Sequence[Matrix | Value]
    options: tuple[Any, ...] = ()

    def overwrites(self, other: "Result") -> bool:
        dst, sources = self.operands[0], other.operands[1:]
        assert isinstance(dst, Matrix)
        return any(isinstance(m, Matrix) and shared(dst.used_bytes, m.used_bytes) for m in sources)


def both_forms(head: str, tensors: str, rest: str) -> list[str]:
    """The signatures of one of our own calls, without and with a scratch tensor."""
    template, name = head.split("> ")
    return [
        f"{template}, S = uint8_t> opbuild::{name}({tensors}{scratch}, {rest}){RESETS_MASK}"
        for scratch in OWN_SCRATCH
    ]


def require_tiled(call: str, size: int) -> None:
    require(size, f"the tiling of {call} takes no row: its function failed, or was not called")


def require_split_chip(session: Session, call: str) -> None:
    chip = session.machine.chip
    require(chip.split, f"the library of {chip.name} has no {call}", "unsupported-on-soc")


def matrix(role: str, tensor: Local, rows: int, length: int, pitch: int | None = None) -> Matrix:
    require_aligned(role, tensor, BLOCK_BYTES)
    return Matrix(role, tensor, View(rows, length, length if pitch is None else pitch))


def padded(tensor: Local, length: int) -> int:
    """The length rounded up to whole blocks."""
    return whole_blocks(length * tensor.itemsize) // tensor.itemsize


def used_by(*operands: Matrix) -> dict[str, range]:
    return {each.role: each.used_bytes for each in operands}


def require_disjoint(call: str, dst: Matrix, src: Matrix) -> None:
    message = f"the {dst.role} of {call} overlaps its {src.role}"
    require(not shared(dst.used_bytes, src.used_bytes), message, "overlap")


def result_step(
    session: Session, result: str, operands: Sequence[Matrix | Value], *options: Any
) -> Action:
    """The destination comes first, and scalars last."""
    matrices = [each for each in operands if isinstance(each, Matrix)]
    scalars = [each for each in operands if isinstance(each, Value)]
    parameters = result, tuple(each.view for each in matrices), options
    return step(session, "of_matrix", [each.tensor for each in matrices], parameters, scalars)


def in_safe_order(session: Session, call: str, *results: Result) -> list[Action]:
    """The steps of a call whose results may replace its sources."""
    for order in permutations(results):
        if not any(first.overwrites(later) for first, later in combinations(order, 2)):
            return [result_step(session, name, used, *options) for name, used, options in order]
    message = f"{call} with results that replace each other's sources is not modelled"
    raise Fault("unsupported", message)
