"""Checks a node against its prototype, and puts it in the form that the runtime reads."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

import msgspec

from opbuild.model.diagnostic import suggest
from opbuild.native.host.attributes import encode_attr, guess_type
from opbuild.native.host.enums import dtype_name, dtype_number, format_name, format_number
from opbuild.native.host.records import Node, Port, TensorSpec, tensors_of
from opbuild.native.host.registered import HostOperator, PortDeclaration


class NodeError(ValueError):
    """The node does not fit the prototype."""


def completed(op: HostOperator, node: Node) -> Node:
    """The node with a port for each of the prototype's."""
    if not op.has_prototype:
        return node
    inputs = _completed_ports(op.inputs, node.inputs, "input", None)
    outputs = _completed_ports(op.outputs, node.outputs, "output", TensorSpec())
    return msgspec.structs.replace(node, inputs=inputs, outputs=outputs)


def node_request(
    op: HostOperator, node: Node, visible_values: Collection[int] | None
) -> dict[str, Any]:
    """For a `gert` context give the inputs whose values it sees; for a ge::Operator, None."""
    is_graph = visible_values is None
    inputs = [
        _port(op.inputs, index, port, visible_values is None or index in visible_values)
        for index, port in enumerate(node.inputs)
    ]
    request: dict[str, Any] = {
        "type": node.op_type,
        "name": node.name,
        "deterministic": int(node.is_deterministic),
        "inputs": inputs,
        "outputs": [
            _port(op.outputs, index, port, True) for index, port in enumerate(node.outputs)
        ],
        "attrs": _attrs(op, node, is_graph),
    }
    if is_graph:
        handles = [
            [(handle.shape, dtype_number(handle.dtype)) for handle in tensor.handles]
            for tensor in slots(node.inputs)
        ]
        request |= {"marks": node.marks, "handles": handles if any(handles) else []}
    return request


def slots(ports: Iterable[Port]) -> Iterator[TensorSpec]:
    """The tensors as a ge::Operator indexes them: an absent one keeps its place."""
    for port in ports:
        yield from (TensorSpec(),) if port is None else tensors_of(port)


def refilled(
    ports: Iterable[Port], tensors: Iterable[TensorSpec], *, as_slots: bool = False
) -> tuple[Port, ...]:
    """`tensors`, grouped as `ports` are."""
    remaining = iter(tensors)
    result: list[Port] = []
    for port in ports:
        if port is None:
            result.append(None)
            if as_slots:
                next(remaining)
        elif isinstance(port, TensorSpec):
            result.append(next(remaining))
        else:
            result.append(tuple(next(remaining) for _ in port))
    return tuple(result)


def from_graph_tensor(raw: dict[str, Any]) -> TensorSpec:
    """A ge::TensorDesc. Its plain shape counts, since few functions set the origin one as well."""
    return TensorSpec(
        dtype=dtype_name(raw["dtype"]),
        shape=tuple(raw["storage_shape"]),
        format=format_name(raw["format"]),
        origin_format=format_name(raw["origin_format"]),
        shape_range=tuple((low, high) for low, high in raw["range"]) or None,
    )


def _completed_ports(
    declared: Sequence[PortDeclaration], given: Sequence[Port], direction: str, blank: Port
) -> tuple[Port, ...]:
    if len(given) > len(declared):
        raise NodeError(f"{len(given)} {direction}s were given, but there are only {len(declared)}")
    ports: list[Port] = []
    for index, declaration in enumerate(declared):
        is_dynamic = declaration.kind == "dynamic"
        left_out = None if is_dynamic else blank
        tensors = tensors_of(given[index] if index < len(given) else left_out)
        if is_dynamic:
            ports.append(tensors)
        elif len(tensors) > 1:
            raise NodeError(f"{direction} {declaration.name} is not dynamic")
        elif not tensors and declaration.kind == "required":
            raise NodeError(f"{direction} {declaration.name} is required")
        else:
            ports.append(tensors[0] if tensors else None)
    return tuple(ports)


def _port(
    declared: Sequence[PortDeclaration], index: int, port: Port, with_value: bool
) -> dict[str, Any]:
    return {
        "name": declared[index].name if index < len(declared) else str(index),
        "dynamic": isinstance(port, tuple | list),
        "tensors": [_tensor(tensor, with_value) for tensor in tensors_of(port)],
    }


def _tensor(tensor: TensorSpec, with_value: bool) -> dict[str, Any]:
    return {
        "dtype": dtype_number(tensor.dtype),
        "shape": tensor.shape,
        "storage_shape": tensor.shape if tensor.storage_shape is None else tensor.storage_shape,
        "format": format_number(tensor.format),
        "origin_format": format_number(tensor.origin_format or tensor.format),
        "range": tensor.shape_range,
        "value": tensor.value if with_value else None,
    }


def _attrs(op: HostOperator, node: Node, is_graph: bool) -> list[dict[str, Any]]:
    declared = {attr.name: attr for attr in op.attrs}
    undeclared = [name for name in node.attrs if name not in declared]
    if undeclared and op.has_prototype:
        raise NodeError(
            f"there is no attribute {undeclared[0]}: {suggest(undeclared[0], declared)}"
        )

    encoded = []
    for name in (*undeclared, *declared):
        attr = declared.get(name)
        value = node.attrs.get(name)
        if value is None and attr is not None:
            value = attr.default
        if value is None:
            # A ge::Operator may lack one: finding that out is its verifier's work.
            if is_graph:
                continue
            raise NodeError(f"attribute {name} is required")
        attr_type = attr.type if attr and attr.type else _guessed_type(value)
        try:
            encoded.append(
                {"name": name, "type": attr_type, "value": _attr_value(attr_type, value)}
            )
        except (TypeError, ValueError, OverflowError):
            raise NodeError(
                f"attribute {name} has the type {attr_type}, and cannot be {value!r}"
            ) from None
    return encoded


def _guessed_type(value: Any) -> str:
    return "tensor" if isinstance(value, TensorSpec) else guess_type(value)


def _attr_value(attr_type: str, value: Any) -> Any:
    if attr_type == "list_tensor":
        return [_attr_value("tensor", item) for item in value]
    if attr_type == "tensor" and isinstance(value, TensorSpec | dict):
        # A REG_OP's default is still in the runtime's own form.
        return value if isinstance(value, dict) else _tensor(value, True)
    return encode_attr(attr_type, value)
