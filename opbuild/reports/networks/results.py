"""What verifying a network found, in the shape that its JSON report has."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, TypedDict

from opbuild.reports.results import (
    WARNINGS_FAIL,
    FindingResult,
    Status,
    first_at_each_place,
    warnings_in,
)
from opbuild.store import places
from opbuild.store.atomic import write_atomically

REPORTS = f"{places.REPORTS}/networks"

# Besides a test's: an operator `declined` the node, or none maps it and it is `foreign`.
NodeStatus = Status | Literal["declined", "foreign"]


class TensorResult(TypedDict):
    name: str
    dtype: str
    shape: list[int]


class NodeResult(TypedDict):
    name: str
    type: str
    # The operator that has a plugin for this type.
    operator: str | None
    # Whether its kernel was given the node.
    taken: bool
    status: NodeStatus
    # Why the node was not taken, or not checked.
    reason: str | None
    # The SoC, or `aicpu`.
    ran_on: str | None
    # Each Cast and TransData round the operator.
    inserted: list[str]
    # As the operator inferred them.
    outputs: list[TensorResult]
    own_error: float | None
    inherited_error: float | None
    error: float | None
    findings: list[FindingResult]
    # What the author's code printed.
    printed: str


class OutputResult(TypedDict):
    name: str
    # None where there was nothing to compare.
    error: float | None
    cosine: float | None


class Divergence(TypedDict):
    # The position in `nodes`.
    index: int
    name: str
    operator: str | None
    reason: str


class RunResult(TypedDict):
    soc: str
    status: Status
    # Why it has not passed.
    reason: str | None
    first_divergence: Divergence | None
    outputs: list[OutputResult]
    nodes: list[NodeResult]


class NetworkResult(TypedDict):
    name: str
    model: str
    status: Status
    # Why the model could not be run at all.
    reason: str | None
    seed: int
    tolerance: float
    dims: dict[str, int]
    inputs: list[TensorResult]
    runs: list[RunResult]


def worst(statuses: Iterable[Status]) -> Status:
    """A SoC that was skipped takes nothing from those that passed."""
    order: tuple[Status, ...] = ("failed", "unsupported", "unchecked", "passed", "skipped")
    return min(statuses, key=order.index)


def why_it_fails(result: NetworkResult, *, strict: bool) -> str | None:
    if result["status"] in ("failed", "unsupported") or (strict and result["status"] != "passed"):
        return result["status"]
    nodes = (node for run in result["runs"] if run["status"] != "skipped" for node in run["nodes"])
    if strict and any(node["status"] == "declined" for node in nodes):
        return "has declined nodes"
    if strict and network_warnings(result):
        return f"has warnings; {WARNINGS_FAIL}"
    return None


def nodes_of(result: NetworkResult) -> list[NodeResult]:
    return [node for run in result["runs"] for node in run["nodes"]]


def network_warnings(result: NetworkResult) -> list[FindingResult]:
    findings = (each for node in nodes_of(result) for each in node["findings"])
    return first_at_each_place(warnings_in(findings))


def report_path(name: str) -> str:
    return f"{REPORTS}/{name}.json"


def write_result(root: Path, result: NetworkResult) -> None:
    text = json.dumps(result, indent=1, allow_nan=False)
    write_atomically(root / report_path(result["name"]), f"{text}\n".encode())
