"""A declared tensor stands for one value, for none if it is absent, or for a list if dynamic."""

from typing import TypeVar

from opbuild.model.prototype import Input, Tensor
from opbuild.registry import Instance, TensorDesc
from opbuild.registry.descriptions import tensors_of
from opbuild.sim.kernel import Array

Item = TypeVar("Item")
# The arrays of each tensor by its name: none if it is absent, and several if it is dynamic.
Arrays = dict[str, list[Array]]


def as_port(tensor: Tensor, items: list[Item]) -> Item | list[Item] | None:
    return items if tensor.kind == "dynamic" else next(iter(items), None)


def descs_of(op: Instance, tensor: Tensor) -> list[TensorDesc]:
    ports = op.inputs if isinstance(tensor, Input) else op.outputs
    return list(tensors_of(ports.get(tensor.name)))


def compared_tensors(op: Instance) -> list[tuple[Tensor, list[TensorDesc]]]:
    """The outputs, then the inputs that the kernel changes in place."""
    return [(tensor, descs_of(op, tensor)) for tensor in op.declaration.prototype.results]
