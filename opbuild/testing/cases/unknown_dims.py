"""Checks that inference with unknown dims admits the shapes that known dims give."""

import copy
from collections.abc import Iterator

from msgspec.structs import replace

from opbuild.model.diagnostic import Finding
from opbuild.registry import Instance, OperatorError, TensorDesc
from opbuild.registry.descriptions import UNBOUNDED, UNKNOWN_DIM, UNKNOWN_RANK, tensors_of
from opbuild.runtime.failure import error_at


def check_unknown_dims(op: Instance, seed: int) -> Iterator[Finding]:
    """`op` has been inferred. The seed's bits choose the dims to hide."""
    vague = copy.copy(op)
    vague.inputs = {}
    for name, port in op.inputs.items():
        is_constant = name in op.declaration.dependencies.infer
        descs = [desc if is_constant else _hidden(desc, seed) for desc in tensors_of(port)]
        vague.inputs[name] = descs if isinstance(port, list) else next(iter(descs), None)
    try:
        outputs = vague.infer()
    except OperatorError:
        # An operator need not support dynamic shapes. It must only not answer wrongly.
        return
    for output in op.declaration.prototype.outputs:
        pairs = zip(
            tensors_of(outputs[output.name]), tensors_of(op.outputs[output.name]), strict=False
        )
        for guess, real in pairs:
            if not real.ranges and not _admits(guess, tuple(real.shape)):
                given = {
                    name: [list(d.shape) for d in tensors_of(p)] for name, p in vague.inputs.items()
                }
                ranges = f" in {list(guess.ranges)}" if guess.ranges else ""
                message = (
                    f"for inputs {given}, {output.name} is inferred as {list(guess.shape)}{ranges},"
                    f" but it can be {list(real.shape)}"
                )
                yield error_at("bad-inference", output.location, message)


def _hidden(desc: TensorDesc, seed: int) -> TensorDesc:
    hide = [bool(seed >> axis & 1) or seed % 4 == 0 for axis in range(len(desc.shape))]
    if not any(hide):
        return desc
    pairs = list(zip(desc.shape, hide, strict=True))
    shape = [UNKNOWN_DIM if hidden else dim for dim, hidden in pairs]
    ranges = [(min(dim, 1), 2 * dim + 1) if hidden else (dim, dim) for dim, hidden in pairs]
    return replace(desc, shape=tuple(shape), ranges=tuple(ranges), value=None)


def _admits(guess: TensorDesc, shape: tuple[int, ...]) -> bool:
    if tuple(guess.shape) == UNKNOWN_RANK:
        return True
    if len(guess.shape) != len(shape):
        return False
    ranges = guess.ranges or [(0, UNBOUNDED)] * len(shape)
    return all(
        dim == real or (dim == UNKNOWN_DIM and low <= real and (high == UNBOUNDED or real <= high))
        for dim, real, (low, high) in zip(guess.shape, shape, ranges, strict=True)
    )
