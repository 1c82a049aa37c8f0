"""Builds a network from a registry's operators, with no framework."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy as np

from opbuild.model.diagnostic import suggest
from opbuild.model.networks import DEFAULT_TOLERANCE
from opbuild.registry import Instance, OperatorError, Registry
from opbuild.registry.instance import Functions
from opbuild.registry.plugins import MappedNode
from opbuild.registry.resolution import find_chip
from opbuild.testing.networks.flow import Flow, NetworkNode
from opbuild.testing.networks.simulation import Simulation
from opbuild.testing.networks.walk import NetworkRun, walk
from opbuild.testing.runner import Runner


@dataclass(frozen=True)
class GraphTensor:
    """An input of a graph, or an output of one of its nodes."""

    name: str


class Graph:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._given: dict[str, Any] = {}
        self._nodes: dict[str, NetworkNode] = {}
        self._tensors: dict[str, GraphTensor] = {}

    def input(self, name: str, data: Any) -> GraphTensor:
        tensor = self._new_tensor(name)
        self._given[name] = np.array(data, order="C")
        return tensor

    def add(self, op: Instance | str, /, **arguments: Any) -> Any:
        """Adds an operator, or a new one of a type, with its inputs and attributes by name.

        Gives its output, or a tuple of them; a dynamic one is a list.
        """
        if isinstance(op, str):
            op = self._registry.create(f"{op}_{len(self._nodes)}", op)
        self._check_addable(op)
        prototype = op.declaration.prototype
        kinds = {tensor.name: tensor.kind for tensor in prototype.inputs}
        known = [*kinds, *(attr.name for attr in prototype.attrs)]
        inputs = {}
        for name, value in arguments.items():
            if name not in known:
                message = f"{op.type} has no input or attribute '{name}'; {suggest(name, known)}"
                raise OperatorError("unknown-name", message, op.operator.location)
            if name not in kinds:
                op.set_attr(name, value)
            elif value is not None:
                tensors = value if kinds[name] == "dynamic" else [value]
                inputs[name] = [self._own(tensor) for tensor in tensors]

        outputs = {port: list(map(self._new_tensor, names)) for port, names in _output_names(op)}
        names = {port: [tensor.name for tensor in tensors] for port, tensors in outputs.items()}
        self._nodes[op.name] = NetworkNode(
            name=op.name,
            type=op.type,
            inputs=tuple(name for each in inputs.values() for name in each),
            outputs=tuple(name for each in names.values() for name in each),
            operator=op.type,
            mapped=MappedNode(op.type, dict(op.attrs), inputs, names),
            stated_outputs=dict(op.stated_outputs),
        )
        results = tuple(
            outputs[output.name] if output.kind == "dynamic" else outputs[output.name][0]
            for output in prototype.outputs
        )
        return results[0] if len(results) == 1 else results

    def run(
        self,
        soc: str | None = None,
        outputs: Sequence[GraphTensor] | None = None,
        *,
        tolerance: float = DEFAULT_TOLERANCE,
        node_tolerance: float | None = None,
        timeout_seconds: float = 60,
    ) -> NetworkRun:
        """By default on the project's first SoC, for the tensors that no node reads."""
        registry, nodes = self._registry, tuple(self._nodes.values())
        soc = soc or registry.project.settings.socs[0]
        find_chip(registry.chips, soc)
        read = {name for node in nodes for name in node.inputs}
        ends = [name for node in nodes for name in node.outputs if name not in read]
        flow = Flow(nodes, self._given, tuple(ends if outputs is None else map(self._own, outputs)))
        simulation = Simulation(registry.project, registry.root, None, Runner(1, timeout_seconds))
        with _script_hidden(), simulation:
            return walk(flow, simulation, soc, tolerance, node_tolerance)

    def _check_addable(self, op: Instance) -> None:
        if op.name in self._nodes:
            raise OperatorError("bad-input", f"the graph already has a node '{op.name}'")
        declared = self._registry.operator(op.type)
        if declared.hooks is None and self._registry.functions(op.type) != Functions():
            message = f"functions registered for {op.type} cannot reach a worker; use `hooks:`"
            raise OperatorError("hook-failed", message, declared.location)

    def _new_tensor(self, name: str) -> GraphTensor:
        if name in self._tensors:
            raise OperatorError("bad-input", f"the graph already has a tensor '{name}'")
        self._tensors[name] = GraphTensor(name)
        return self._tensors[name]

    def _own(self, tensor: object) -> str:
        if not isinstance(tensor, GraphTensor) or self._tensors.get(tensor.name) is not tensor:
            message = "an input must come from this graph's `input` or `add`"
            raise OperatorError("bad-input", message)
        return tensor.name


def _output_names(op: Instance) -> Iterator[tuple[str, list[str]]]:
    for output in op.declaration.prototype.outputs:
        name, stated = f"{op.name}:{output.name}", op.stated_outputs.get(output.name)
        if output.kind != "dynamic":
            yield output.name, [name]
        elif stated is not None and stated.count is not None:
            yield output.name, [f"{name}{index}" for index in range(stated.count)]
        else:
            message = f"say how many tensors {name} has, with set_output('{output.name}', count=N)"
            raise OperatorError("no-rule", message, output.location)


@contextmanager
def _script_hidden() -> Iterator[None]:
    """multiprocessing would run the caller's script again in each worker."""
    script = sys.modules["__main__"]
    sys.modules["__main__"] = ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = script
