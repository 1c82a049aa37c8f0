"""Outputs whose shape or count op.yaml leaves to the caller."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from opbuild.model.cases import Shape
from opbuild.model.prototype import Output
from opbuild.registry import Instance
from opbuild.runtime.ports import descs_of


def is_left_open(output: Output) -> bool:
    return _lacks_shape(output) or _lacks_count(output)


def state_shapes(op: Instance, output: Output, shapes: Sequence[Shape]) -> None:
    """Before inference. There is a shape for each of the output's tensors."""
    count = len(shapes) if _lacks_count(output) else None
    op.set_output(output.name, shape=next(iter(shapes), None), count=count)


def shape_lists(op: Instance, stated: Mapping[str, Sequence[Shape]]) -> None:
    """After inference, which takes one shape for a dynamic output whose tensors may differ."""
    if "infer" in op.operator.host.provides or op.operator.hooks:
        return
    for output in op.declaration.prototype.outputs:
        descs, shapes = descs_of(op, output), stated.get(output.name, ())
        if output.kind == "dynamic" and _lacks_shape(output) and len(descs) == len(shapes):
            pairs = zip(descs, shapes, strict=True)
            op.outputs[output.name] = [replace(desc, shape=shape) for desc, shape in pairs]


def _lacks_shape(output: Output) -> bool:
    return not (output.shape or output.max_shape or output.alias)


def _lacks_count(output: Output) -> bool:
    return output.kind == "dynamic" and output.count is None
