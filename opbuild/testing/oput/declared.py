"""What op.yaml adds to a precision case: which outputs are in place, and the tiling.

A case's params are the kernel's arguments, so they follow the prototype's order.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from opbuild.model.prototype import Prototype
from opbuild.registry import Launch, TensorDesc
from opbuild.runtime.ports import as_port
from opbuild.sim.kernel import Array
from opbuild.testing.context import TestContext
from opbuild.testing.failure import CaseFailure
from opbuild.testing.launches import registry_of
from opbuild.testing.oput.tensors import OputTensor


def declared_aliases(
    context: TestContext, inputs: Sequence[OputTensor], outputs: Sequence[OputTensor]
) -> dict[int, int] | None:
    """The place of each aliased output with that of its input; None without an op.yaml."""
    prototype = context.operator.prototype
    if prototype is None:
        return None
    positions = {tensor.name: position for position, tensor in enumerate(prototype.inputs)}
    aliases: dict[int, int] = {}
    for position, output in enumerate(prototype.outputs, len(prototype.inputs)):
        if output.alias is not None:
            sources = _places(inputs, positions[output.alias])
            aliases.update(zip(_places(outputs, position), sources, strict=False))
    return aliases


def declared_writes(
    context: TestContext, inputs: Sequence[OputTensor], outputs: Sequence[OputTensor]
) -> tuple[list[int], list[int]]:
    """The places of the in-place inputs, and those of the prefilled outputs."""
    prototype = context.operator.prototype or Prototype()
    in_place, prefilled = [], []
    for position, tensor in enumerate(prototype.inputs):
        in_place += _places(inputs, position) if tensor.in_place else []
    for position, output in enumerate(prototype.outputs, len(prototype.inputs)):
        prefilled += _places(outputs, position) if output.prefilled else []
    return in_place, prefilled


def declared_launch(
    context: TestContext,
    soc: str,
    params: Sequence[Any],
    inputs: Sequence[tuple[OputTensor, Array]],
    outputs: Sequence[OputTensor],
    compile_info: Mapping[str, Any],
) -> Launch | None:
    """None if the operator declares no tiling for this chip."""
    prototype, chip = context.operator.prototype, context.chips.find(soc)
    config = context.operator.config_for(chip.family) if chip else None
    in_cpp = "tiling" in context.operator.host.provides
    if prototype is None or config is None or not (in_cpp or any(k.tiling for k in config.kernels)):
        return None
    op = registry_of(context).create("test", context.operator.type)
    for position, declared in enumerate(prototype.inputs):
        descs = [_described(t, values) for t, values in inputs if t.position == position]
        op.set_input(declared.name, as_port(declared, descs))
    for position, output in enumerate(prototype.outputs, len(prototype.inputs)):
        if descs := [_described(tensor) for tensor in outputs if tensor.position == position]:
            first, count = descs[0], len(descs) if output.kind == "dynamic" else None
            op.set_output(
                output.name, format=first.format, dtype=first.dtype, shape=first.shape, count=count
            )
    attrs = (attr for attr in prototype.attrs if not attr.private)
    values = params[len(prototype.inputs) + len(prototype.outputs) :]
    for attr, value in zip(attrs, values, strict=False):
        if value is not None:
            op.set_attr(attr.name, value)
    op.infer()
    launch = op.tile(soc, compile_info)
    return launch if launch.kernel.tiling or in_cpp else None


def _places(tensors: Sequence[OputTensor], position: int) -> list[int]:
    return [place for place, tensor in enumerate(tensors) if tensor.position == position]


def _described(tensor: OputTensor, value: Array | None = None) -> TensorDesc:
    desc = tensor.described(value)
    if desc is None:
        message = f"tiling needs an ori_shape and ori_format that give {tensor.argument} its shape"
        raise CaseFailure("bad-case", tensor.at, message)
    return desc
