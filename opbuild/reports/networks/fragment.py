"""Shows a network's JSON report as HTML that needs no script, style sheet or other file."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape

from opbuild.reports.networks.plot import error_plot
from opbuild.reports.networks.results import NetworkResult, NodeResult, RunResult
from opbuild.reports.networks.tally import error_text, foreign_types, headline, mapped_rows
from opbuild.reports.results import finding_text

_SUMMARY_COLUMNS = ("Node type", "Operator", "Status", "Nodes", "Largest own error", "Remark")
_NODE_COLUMNS = ("#", "Node", "Type", "Status", "Own error", "Inherited error", "Remark")


def network_fragment(result: NetworkResult) -> str:
    """One `<section>`, to stand in any page."""
    inputs = ", ".join(
        f"{each['name']} {each['dtype']}{each['shape']}" for each in result["inputs"]
    )
    parts = [
        _element("h3", f"{result['name']}: {result['status']}"),
        _element("p", result["reason"] or f"{result['model']}, seed {result['seed']}: {inputs}"),
        *(part for run in result["runs"] for part in _run_parts(run, result["tolerance"])),
    ]
    return '<section class="network">\n' + "\n".join(parts) + "\n</section>\n"


def _run_parts(run: RunResult, tolerance: float) -> Iterator[str]:
    yield _element("h4", f"{run['soc']}: {headline(run)}")
    if first := run["first_divergence"]:
        yield _element("p", f"First divergence at {first['name']}: {first['reason']}")
    if any(node["taken"] for node in run["nodes"]):
        yield error_plot(run, tolerance)
    outputs = (
        (
            each["name"],
            error_text(each["error"]),
            "-" if each["cosine"] is None else f"{each['cosine']:.8f}",
        )
        for each in run["outputs"]
    )
    yield _table(("Output", "Error", "Cosine"), outputs)
    rows = mapped_rows(run)
    yield _table(_SUMMARY_COLUMNS, ((*r[:4], error_text(r.own_error), r.remark) for r in rows))
    if foreign := foreign_types(run):
        yield _element("p", f"No plugin maps: {foreign}")
    nodes = _table(_NODE_COLUMNS, map(_node_row, range(len(run["nodes"])), run["nodes"]))
    yield f"<details><summary>All nodes</summary>{nodes}</details>"


def _node_row(index: int, node: NodeResult) -> Sequence[object]:
    remarks = (node["reason"], *node["inserted"], *map(finding_text, node["findings"]))
    errors = (error_text(node["own_error"]), error_text(node["inherited_error"]))
    return (
        index,
        node["name"],
        node["type"],
        node["status"],
        *errors,
        "; ".join(filter(None, remarks)),
    )


def _table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = ["".join(_element("th", column) for column in columns)]
    lines += ["".join(_element("td", str(cell)) for cell in row) for row in rows]
    return "<table>\n" + "".join(f"<tr>{line}</tr>\n" for line in lines) + "</table>"


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{escape(text)}</{tag}>"
