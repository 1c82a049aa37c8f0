"""A network as the verifier walks it, whether it came from a model or was built in Python."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from opbuild.registry import ShapeAndType, TensorDesc
from opbuild.registry.descriptions import StatedOutput
from opbuild.registry.plugins import MappedNode

# By tensor name: an array, or a sequence or an optional of ONNX's. One without data has no item.
Values = Mapping[str, Any]


class CannotRun(Exception):
    """The reference has no answer for a node."""


class UnknownToRuntime(CannotRun):
    """The framework has no kernel for a node, so golden.py may stand in."""


@dataclass(frozen=True)
class NetworkNode:
    name: str
    type: str
    # All the tensors that it reads and writes.
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    # The framework's own answer. It raises `CannotRun`.
    run: Callable[[Values], dict[str, Any]] | None = None
    # The operator that has a plugin for this type, and what that made of the node.
    operator: str | None = None
    mapped: MappedNode | None = None
    # Why it is not mapped.
    reason: str | None = None
    stated_outputs: Mapping[str, StatedOutput] = field(default_factory=dict)


@dataclass(frozen=True)
class Flow:
    # Each node comes after those that it reads.
    nodes: tuple[NetworkNode, ...]
    # Inputs and constants.
    given: Values
    outputs: tuple[str, ...]


@dataclass(frozen=True)
class Inferred:
    """What an operator's inference says of one of its outputs."""

    desc: TensorDesc
    handles: tuple[ShapeAndType, ...] = ()
    marks: tuple[str, ...] = ()
