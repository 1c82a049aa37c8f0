"""Reads an ONNX model, and maps its nodes through the project's plugins."""

import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import external_data_helper, helper, inliner, numpy_helper

from opbuild.model.diagnostic import UserError
from opbuild.model.plugins import ONNX_DOMAIN, FrameworkNode
from opbuild.registry import OperatorError
from opbuild.registry.plugins import PluginTable
from opbuild.testing.networks.flow import Flow, NetworkNode, Values
from opbuild.testing.networks.onnx_runtime import Runtime, subgraphs, tensors_read

_LFS_POINTER_START = b"version https://git-lfs"
_CONSTANT_DTYPES = {
    **dict.fromkeys(("value_float", "value_floats"), np.float32),
    **dict.fromkeys(("value_int", "value_ints"), np.int64),
}


def load_model(path: Path, files_read: set[str]) -> onnx.ModelProto:
    """Adds the files that hold the weights to `files_read`, even if one is missing."""
    try:
        # ONNX calls its text format experimental each time that it reads it.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            model = onnx.load(path, load_external_data=False)
        for tensor in _tensors(model.graph):
            if external_data_helper.uses_external_data(tensor):
                location = external_data_helper.ExternalDataInfo(tensor).location
                files_read.add(str(path.parent / location))
        onnx.load_external_data_for_model(model, str(path.parent))
    except OSError as error:
        raise UserError(f"cannot read {error.filename or path}: {error.strerror}") from error
    except Exception as error:  # each of ONNX's formats has its own
        hint = "; it is a Git LFS pointer, so run `git lfs pull`" if _is_lfs_pointer(path) else ""
        raise UserError(f"{path} is not a valid ONNX model: {error}{hint}") from error
    if not model.graph.output:
        raise UserError(f"{path} is not a valid ONNX model: it has no outputs")
    return model


def flow_of(model: onnx.ModelProto, feeds: Values, plugins: PluginTable) -> Flow:
    opsets = {_short(entry.domain): entry.version for entry in model.opset_import}
    model = _with_functions_inlined(model, plugins)
    constants: dict[str, Any] = {each.name: _array(each) for each in model.graph.initializer}
    constants |= {each.values.name: _dense(each) for each in model.graph.sparse_initializer}
    computing = []
    for node in model.graph.node:
        node.domain = _short(node.domain)
        if (value := _constant(node)) is not None:
            constants[node.output[0]] = value
        else:
            computing.append(node)
    given = constants | dict(feeds)
    constants = {name: value for name, value in constants.items() if name not in feeds}

    outputs = tuple(output.name for output in model.graph.output)
    mapper = _NodeMapper(plugins, opsets, constants, Runtime(opsets, model.functions))
    return Flow(tuple(_in_order(list(map(mapper.node, computing)), given, outputs)), given, outputs)


class _NodeMapper:
    def __init__(
        self, plugins: PluginTable, opsets: dict[str, int], constants: Values, runtime: Runtime
    ) -> None:
        self._plugins = plugins
        self._opsets = opsets
        self._constants = constants
        self._runtime = runtime

    def node(self, proto: onnx.NodeProto) -> NetworkNode:
        described = self._described(proto)
        outputs = tuple(filter(None, proto.output))
        mapped, reason = None, None
        try:
            mapped = self._plugins.map(described, self._constants)
        except OperatorError as error:
            reason = error.message
        if hidden := sorted(set(self._mapped_inside(proto))):
            reason = f"{reason}; its subgraphs run in onnxruntime, with their {', '.join(hidden)}"
        return NetworkNode(
            name=proto.name or next(iter(outputs), proto.op_type),
            type=f"{proto.domain}::{proto.op_type}" if proto.domain else proto.op_type,
            inputs=tuple(tensors_read(proto)),
            outputs=outputs,
            run=partial(self._runtime.run, proto),
            operator=self._plugins.candidate(described),
            mapped=mapped,
            reason=reason,
        )

    def _described(self, proto: onnx.NodeProto) -> FrameworkNode:
        return FrameworkNode(
            framework="onnx",
            op_type=proto.op_type,
            domain=proto.domain or ONNX_DOMAIN,
            opset=self._opsets.get(_short(proto.domain), 0),
            attrs={
                each.name: _decoded(helper.get_attribute_value(each)) for each in proto.attribute
            },
            inputs=tuple(proto.input),
            outputs=tuple(proto.output),
        )

    def _mapped_inside(self, proto: onnx.NodeProto) -> Iterator[str]:
        for inner in (node for graph in subgraphs(proto) for node in graph.node):
            if self._plugins.candidate(self._described(inner)):
                yield inner.op_type
            yield from self._mapped_inside(inner)


def _in_order(nodes: list[NetworkNode], given: Values, outputs: Sequence[str]) -> list[NetworkNode]:
    """ONNX wants its nodes sorted, but some tools do not comply, and onnxruntime accepts that."""
    producers = {name: index for index, node in enumerate(nodes) for name in node.outputs}
    for name in (*(name for node in nodes for name in node.inputs), *outputs):
        if name not in producers and name not in given:
            raise UserError(f"the model reads the tensor '{name}', which nothing provides")
    needs = {
        index: [producers[name] for name in node.inputs if name in producers]
        for index, node in enumerate(nodes)
    }
    if all(source < index for index, sources in needs.items() for source in sources):
        return nodes
    try:
        return [nodes[index] for index in TopologicalSorter(needs).static_order()]
    except CycleError as error:
        raise UserError(f"the model has a cycle through {nodes[error.args[1][0]].name}") from error


def _with_functions_inlined(model: onnx.ModelProto, plugins: PluginTable) -> onnx.ModelProto:
    """A function that a plugin maps stays whole, and its body is the reference."""
    if not model.functions:
        return model
    names = ((function.domain, function.name) for function in model.functions)
    kept = [(d, name) for d, name in names if plugins.candidate(FrameworkNode("onnx", name, d))]
    return inliner.inline_selected_functions(model, kept, exclude=True)


def _constant(node: onnx.NodeProto) -> Any:
    if node.op_type != "Constant" or node.domain or len(node.attribute) != 1:
        return None
    [attribute] = node.attribute
    if attribute.name in _CONSTANT_DTYPES:
        return np.array(helper.get_attribute_value(attribute), _CONSTANT_DTYPES[attribute.name])
    return _array(attribute.t) if attribute.name == "value" else None


def _array(tensor: onnx.TensorProto) -> Any:
    try:
        return numpy_helper.to_array(tensor)
    except (ValueError, TypeError, KeyError) as error:
        raise UserError(f"the model's constant '{tensor.name}' is damaged: {error}") from error


def _dense(sparse: onnx.SparseTensorProto) -> Any:
    """Its indices are either flat positions or rows of coordinates."""
    values, indices = _array(sparse.values), _array(sparse.indices)
    try:
        dense = np.zeros(tuple(sparse.dims), values.dtype)
        if indices.ndim == 2:
            dense[tuple(indices.T)] = values
        else:
            dense.flat[indices] = values
    except (ValueError, IndexError) as error:
        message = f"the model's constant '{sparse.values.name}' is damaged: {error}"
        raise UserError(message) from error
    return dense


def _tensors(graph: onnx.GraphProto) -> Iterator[onnx.TensorProto]:
    yield from graph.initializer
    for node in graph.node:
        yield from (attribute.t for attribute in node.attribute if attribute.HasField("t"))
        for inner in subgraphs(node):
            yield from _tensors(inner)


def _decoded(value: Any) -> Any:
    if isinstance(value, list):
        return [_decoded(item) for item in value]
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _short(domain: str) -> str:
    return "" if domain == ONNX_DOMAIN else domain


def _is_lfs_pointer(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(_LFS_POINTER_START)) == _LFS_POINTER_START
