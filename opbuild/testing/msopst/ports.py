"""Gives the tensors of a case to those of the prototype. Both are in the same order."""

import re
from collections.abc import Sequence

from opbuild.model.diagnostic import Location
from opbuild.model.info import Cell, Column
from opbuild.model.prototype import Prototype, Tensor
from opbuild.model.record import Record
from opbuild.model.variants import Variant, variant_of
from opbuild.testing.failure import CaseFailure
from opbuild.testing.msopst.model import MsopstTensor, SubCase

# For each declared tensor: none if it is absent, and several if it is dynamic.
Grouped = dict[str, list[MsopstTensor]]


class Ports(Record, frozen=True):
    inputs: Grouped
    outputs: Grouped

    @classmethod
    def of(cls, prototype: Prototype, case: SubCase) -> "Ports":
        return cls(
            _grouped(prototype.inputs, case.inputs, "input_desc", case.location),
            _grouped(prototype.outputs, case.outputs, "output_desc", case.location),
        )

    def variant(self, prototype: Prototype) -> Variant:
        """The values that the case gives to the variants of op.yaml."""
        inputs, outputs = (
            tuple(Cell(ts[0].dtype, ts[0].format) if ts else Cell(None, None) for ts in side)
            for side in (self.inputs.values(), self.outputs.values())
        )
        variant = variant_of(prototype, Column(inputs, outputs))
        return {name: value for name, value in variant.items() if "." not in name}


def _grouped(
    declared: Sequence[Tensor], given: Sequence[MsopstTensor | None], key: str, at: Location
) -> Grouped:
    groups: Grouped = {}
    rest = list(given)
    for position, tensor in enumerate(declared):
        later = declared[position + 1 :]
        count = _dynamic_count(tensor, later, rest) if tensor.kind == "dynamic" else 1
        groups[tensor.name], rest = list(filter(None, rest[:count])), rest[count:]
        if tensor.kind == "required" and not groups[tensor.name]:
            raise CaseFailure("bad-case", at, f"{key} lacks {tensor.name}, which is required")
    if surplus := next(filter(None, rest), None):
        names = ", ".join(groups) or "none"
        message = f"{key} has more tensors than the operator, which has {names}"
        raise CaseFailure("bad-case", surplus.location, message)
    return groups


def _dynamic_count(
    tensor: Tensor, later: Sequence[Tensor], rest: Sequence[MsopstTensor | None]
) -> int:
    """Those named x0, x1 and so on; otherwise an even share of what the others leave."""
    numbered = re.compile(rf"{re.escape(tensor.name)}_?\d+")
    is_other = [not (each and numbered.fullmatch(each.name)) for each in rest]
    if count := [*is_other, True].index(True):
        return count
    dynamic = sum(other.kind == "dynamic" for other in later)
    return max(len(rest) - (len(later) - dynamic), 0) // (dynamic + 1)
