"""Sums up the nodes of a run, for the terminal and the HTML report alike."""

from collections import Counter
from typing import NamedTuple

from opbuild.reports.networks.results import NodeResult, RunResult


class Row(NamedTuple):
    """The nodes of one type that fared alike."""

    type: str
    operator: str
    status: str
    nodes: int
    own_error: float | None
    # Why they were not taken, or what was inserted round them.
    remark: str


def mapped_rows(run: RunResult) -> list[Row]:
    groups: dict[tuple[str, str, str, str], list[NodeResult]] = {}
    for node in run["nodes"]:
        if node["status"] != "foreign" and (node["operator"] or node["status"] != "skipped"):
            remark = node["reason"] or ", ".join(node["inserted"])
            key = (node["type"], node["operator"] or "-", node["status"], remark)
            groups.setdefault(key, []).append(node)
    return [
        Row(node_type, operator, status, len(nodes), _largest_own_error(nodes), remark)
        for (node_type, operator, status, remark), nodes in sorted(groups.items())
    ]


def foreign_types(run: RunResult) -> str:
    counts = Counter(node["type"] for node in run["nodes"] if node["status"] == "foreign")
    return ", ".join(f"{count} {name}" for name, count in counts.most_common())


def headline(run: RunResult) -> str:
    taken = sum(node["taken"] for node in run["nodes"])
    reason = f"; {run['reason']}" if run["reason"] else ""
    return f"{run['status']}, {taken} of {len(run['nodes'])} nodes taken{reason}"


def error_text(error: float | None) -> str:
    if error is None:
        return "-"
    return f"{error:.1e}" if error else "0"


def _largest_own_error(nodes: list[NodeResult]) -> float | None:
    errors = (node["own_error"] for node in nodes)
    return max((error for error in errors if error is not None), default=None)
