"""Runs an operator's inference functions as the graph engine does."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from msgspec.structs import replace

from opbuild.native.host.calls import Calls
from opbuild.native.host.definition import CoreConfig
from opbuild.native.host.enums import dtype_name
from opbuild.native.host.records import (
    HandleSpec,
    Node,
    Port,
    ShapeRange,
    TensorSpec,
    all_tensors,
    tensors_of,
)
from opbuild.native.host.requests import from_graph_tensor, refilled, slots
from opbuild.native.host.stand_in import text

_UNKNOWN_RANK = (-2,)
_DEPEND_SHAPE_RANGE = 3


def infer_all(calls: Calls, node: Node) -> Node:
    if "infer_graph" in calls.op.parts:
        return infer_graph(calls, node)
    node = infer_shape(calls, infer_dtype(calls, node))
    # OutputShapeDependOnCompute counts on this route alone.
    node = replace(node, has_computed_shapes=bool(calls.op.computed_outputs))
    unknown = [tensor for tensor in all_tensors(node.inputs) if min(tensor.shape, default=0) < 0]
    if unknown and all(tensor.shape_range for tensor in unknown):
        return infer_range(calls, node)
    return node


def infer_graph(calls: Calls, node: Node) -> Node:
    reply = calls.call("infer_graph", in_origin_layout(node), None)
    handles = [
        tuple(HandleSpec(tuple(shape), dtype_name(dtype)) for shape, dtype in port)
        for port in reply["handles"]
    ]
    outputs = []
    for index, (given, raw) in enumerate(zip(slots(node.outputs), reply["outputs"], strict=True)):
        tensor = replace(
            from_graph_tensor(raw), handles=handles[index] if index < len(handles) else ()
        )
        if tensor.origin_format == "ND":
            # Few functions set it, and the two formats are still the same at this stage.
            tensor = replace(tensor, origin_format=None)
        if given.origin_format not in (None, given.format):
            tensor = replace(tensor, format=given.format, origin_format=given.origin_format)
        outputs.append(tensor)
    return replace(
        node,
        outputs=refilled(node.outputs, outputs, as_slots=True),
        marks=tuple(map(text, reply["marks"])),
        has_computed_shapes=reply["unknown_shape_type"] == _DEPEND_SHAPE_RANGE,
    )


def infer_format(calls: Calls, node: Node) -> Node:
    if "infer_format" not in calls.op.parts:
        return _spread_format(node)
    reply = calls.call("infer_format", node, None)

    def formatted(ports: Sequence[Port], results: list[dict[str, Any]]) -> tuple[Port, ...]:
        tensors = (
            replace(given, format=result.format, origin_format=result.origin_format)
            for given, result in zip(slots(ports), map(from_graph_tensor, results), strict=True)
        )
        return refilled(ports, tensors, as_slots=True)

    inputs = formatted(node.inputs, reply["inputs"])
    return replace(node, inputs=inputs, outputs=formatted(node.outputs, reply["outputs"]))


def infer_dtype(calls: Calls, node: Node) -> Node:
    if "infer_dtype" not in calls.op.parts:
        return _dtypes_from_columns(calls, node)
    results = calls.call("infer_dtype", node, ())["outputs"]
    return _with_outputs(node, results, lambda raw: {"dtype": dtype_name(raw["dtype"])})


def infer_shape(calls: Calls, node: Node) -> Node:
    definition = calls.op.definition
    if "infer_shape" not in calls.op.parts and definition is not None:
        followed = [output.shape_of for output in definition.base.outputs]
        inputs = dict(zip((port.name for port in calls.op.inputs), node.inputs, strict=True))
        sources = [inputs.get(name or "") for name in followed]
        shapes = [source.shape for source in sources if isinstance(source, TensorSpec)]
        if len(shapes) == len(followed) == len(all_tensors(node.outputs)):
            return _with_outputs(node, shapes, lambda shape: {"shape": shape})

    # A function starts from scalars, whatever the node held.
    scalars = (replace(tensor, shape=(), shape_range=None) for tensor in all_tensors(node.outputs))
    blank = replace(node, outputs=refilled(node.outputs, scalars))
    results = calls.call("infer_shape", in_origin_layout(blank), calls.op.infer_values)["outputs"]
    return _with_outputs(node, results, lambda raw: {"shape": tuple(raw["shape"])})


def infer_range(calls: Calls, node: Node) -> Node:
    """Without a function for it, the shape function runs on the minima and on the maxima."""
    inputs = [replace(tensor, shape_range=_range_of(tensor)) for tensor in all_tensors(node.inputs)]
    bounded = replace(node, inputs=refilled(node.inputs, inputs))
    if "infer_range" in calls.op.parts:
        reply = calls.call("infer_range", in_origin_layout(bounded), calls.op.infer_values)
        bounds = [(raw["min"], raw["max"]) for raw in reply["outputs"]]
    else:
        minima, maxima = (
            all_tensors(infer_shape(calls, _at_bound(bounded, end)).outputs) for end in (0, 1)
        )
        bounds = [(low.shape, high.shape) for low, high in zip(minima, maxima, strict=True)]

    ranges = []
    for low, high in bounds:
        pairs = tuple(zip(low, high, strict=False))
        if len(low) != len(high) or any(0 <= most < least for least, most in pairs):
            calls.fail("refused", f"{list(low)} to {list(high)} is no shape range", "infer_range")
        ranges.append(None if tuple(low) == _UNKNOWN_RANK else pairs)
    return _with_outputs(node, ranges, lambda pairs: {"shape_range": pairs})


def in_origin_layout(node: Node) -> Node:
    """A graph has no blocked formats yet when it is verified and inferred."""

    def converted(ports: Sequence[Port]) -> tuple[Port, ...]:
        tensors = (
            replace(tensor, format=tensor.origin_format or tensor.format, storage_shape=None)
            for tensor in all_tensors(ports)
        )
        return refilled(ports, tensors)

    return replace(node, inputs=converted(node.inputs), outputs=converted(node.outputs))


def _with_outputs(
    node: Node, results: Iterable[Any], changes: Callable[[Any], dict[str, Any]]
) -> Node:
    pairs = zip(all_tensors(node.outputs), results, strict=True)
    outputs = (replace(tensor, **changes(result)) for tensor, result in pairs)
    return replace(node, outputs=refilled(node.outputs, outputs))


def _range_of(tensor: TensorSpec) -> ShapeRange | None:
    if tuple(tensor.shape) == _UNKNOWN_RANK:
        return None
    return tensor.shape_range or tuple((dim, dim) if dim >= 0 else (0, -1) for dim in tensor.shape)


def _at_bound(node: Node, end: int) -> Node:
    inputs = (
        replace(tensor, shape=tuple(pair[end] for pair in tensor.shape_range), shape_range=None)
        if tensor.shape_range
        else tensor
        for tensor in all_tensors(node.inputs)
    )
    return replace(node, inputs=refilled(node.inputs, inputs))


def _spread_format(node: Node) -> Node:
    """Every ND tensor takes the first other origin format, an output's before an input's."""
    outputs_first = all_tensors((*node.outputs, *node.inputs))
    origins = (tensor.origin_format or tensor.format for tensor in outputs_first)
    chosen = next((origin for origin in origins if origin != "ND"), "ND")

    def spread(ports: Sequence[Port]) -> tuple[Port, ...]:
        tensors = (
            replace(tensor, format=chosen, origin_format=chosen)
            if (tensor.origin_format or tensor.format) == "ND"
            else tensor
            for tensor in all_tensors(ports)
        )
        return refilled(ports, tensors)

    return replace(node, inputs=spread(node.inputs), outputs=spread(node.outputs))


def _dtypes_from_columns(calls: Calls, node: Node) -> Node:
    """An output with no dtype gets the one that all the OpDef's columns for these inputs give."""
    definition = calls.op.definition
    if definition is None:
        return node
    configs = list(definition.configs.values()) or [definition.base]
    dtypes = []
    for index, port in enumerate(node.outputs):
        choices = {dtype for config in configs for dtype in _output_dtypes(config, node, index)}
        only = choices.pop() if len(choices) == 1 else None
        dtypes += [tensor.dtype or only for tensor in tensors_of(port)]
    return _with_outputs(node, dtypes, lambda dtype: {"dtype": dtype})


def _output_dtypes(config: CoreConfig, node: Node, index: int) -> Iterable[str]:
    given = [
        (param.dtypes, tensor.dtype)
        for param, port in zip(config.inputs, node.inputs, strict=False)
        for tensor in tensors_of(port)
        if param.dtypes
    ]
    produced = config.outputs[index].dtypes if index < len(config.outputs) else ()
    for column, dtype in enumerate(produced):
        if all(dtypes[column] == wanted for dtypes, wanted in given):
            yield dtype
