"""Runs a network on one SoC, node by node, and finds where it leaves the reference."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from opbuild.reports.networks.results import Divergence, NodeResult, OutputResult, RunResult
from opbuild.reports.results import Status
from opbuild.testing.networks.distance import cosine, largest_error
from opbuild.testing.networks.flow import Flow
from opbuild.testing.networks.simulation import Simulation
from opbuild.testing.networks.visit import Tensors, Visit

NO_MATCH = "no operator takes any node"


@dataclass(frozen=True)
class NetworkRun:
    result: RunResult
    # The network's outputs, with the operators in it. One without data has no item.
    outputs: dict[str, Any]


def walk(
    flow: Flow,
    simulation: Simulation,
    soc: str,
    tolerance: float,
    node_tolerance: float | None = None,
    advance: Callable[[], None] = lambda: None,
) -> NetworkRun:
    tensors = Tensors(dict(flow.given), dict(flow.given))
    last_use = {name: node for node in flow.nodes for name in (*node.outputs, *node.inputs)}
    kept = set(flow.outputs)
    nodes = []
    for node in flow.nodes:
        nodes.append(Visit(node, tensors, simulation, soc, node_tolerance).run())
        for name in (*node.inputs, *node.outputs):
            if last_use[name] is node and name not in kept:
                tensors.expected.pop(name, None)
                tensors.actual.pop(name, None)
        advance()

    outputs = [
        OutputResult(
            name=name,
            error=largest_error(tensors.actual, tensors.expected, [name]),
            cosine=cosine(tensors.actual.get(name), tensors.expected.get(name)),
        )
        for name in flow.outputs
    ]
    divergence = _first_divergence(nodes, outputs, tolerance)
    status, reason = _verdict(nodes, divergence)
    result = RunResult(
        soc=soc,
        status=status,
        reason=reason,
        first_divergence=divergence,
        outputs=outputs,
        nodes=nodes,
    )
    return NetworkRun(result, {n: tensors.actual[n] for n in flow.outputs if n in tensors.actual})


def _first_divergence(
    nodes: Sequence[NodeResult], outputs: Sequence[OutputResult], tolerance: float
) -> Divergence | None:
    """The first node at fault. If none is and yet an output is off, where the error grew."""
    for index, node in enumerate(nodes):
        if node["status"] == "failed":
            errors = [each for each in node["findings"] if each["severity"] == "error"]
            return _divergence(index, node, errors[0]["message"] if errors else str(node["reason"]))
    if any((output["error"] or 0) > tolerance for output in outputs):
        for index, node in enumerate(nodes):
            if (error := node["error"] or 0) > tolerance:
                reason = f"no node is at fault, but here the error has grown to {error:.3g}"
                return _divergence(index, node, f"{reason}, and the outputs may have {tolerance:g}")
    return None


def _divergence(index: int, node: NodeResult, reason: str) -> Divergence:
    operator = node["operator"] if node["taken"] else None
    return Divergence(index=index, name=node["name"], operator=operator, reason=reason)


def _verdict(
    nodes: Sequence[NodeResult], divergence: Divergence | None
) -> tuple[Status, str | None]:
    if divergence is not None:
        return "failed", f"first divergence: {divergence['name']}"
    by_status = {node["status"]: node for node in reversed(nodes)}
    if node := by_status.get("unsupported"):
        reasons = (each["message"] for each in node["findings"] if each["severity"] == "error")
        return "unsupported", f"{node['name']}: {next(reasons, node['reason'])}"
    if not any(node["taken"] for node in nodes):
        return "failed", NO_MATCH
    if node := by_status.get("unchecked") or by_status.get("skipped"):
        return "unchecked", f"{node['name']}: {node['reason']}"
    return "passed", None
