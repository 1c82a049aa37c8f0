"""Words a network's result for the terminal."""

from collections.abc import Iterator
from pathlib import Path

from opbuild.model.diagnostic import Location
from opbuild.reports.networks.results import NetworkResult, RunResult
from opbuild.reports.networks.tally import error_text, foreign_types, headline, mapped_rows
from opbuild.reports.results import FindingResult, finding_text
from opbuild.spec.display import Excerpts

_MAX_ROWS = 30
_MAX_FINDINGS = 5


def describe(root: Path, result: NetworkResult) -> str:
    text = "\n".join(_lines(root, result))
    # A model's names must not steer the terminal.
    return "".join(c if c.isprintable() or c in "\n\t" else "?" for c in text)


def _lines(root: Path, result: NetworkResult) -> Iterator[str]:
    if result["reason"] is not None:
        yield f"{result['name']}: error: {result['reason']}"
        return
    dims = ", ".join(f"{name}={size}" for name, size in result["dims"].items())
    title = f"{result['name']} ({dims})" if dims else result["name"]
    for run in result["runs"]:
        yield f"{title} on {run['soc']}: {headline(run)}"
        if run["status"] != "skipped":
            yield from _table(run)
            yield from _outputs(run)
            yield from _problems(Excerpts(root), run)


def _table(run: RunResult) -> Iterator[str]:
    rows = mapped_rows(run)
    cells = [("node", "operator", "status", "count", "own error", "")] if rows else []
    for row in rows[:_MAX_ROWS]:
        figures = (str(row.nodes), error_text(row.own_error))
        cells.append((row.type, row.operator, row.status, *figures, row.remark))
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for line in cells:
        yield f"  {'  '.join(map(str.ljust, line, widths))}".rstrip()
    if len(rows) > _MAX_ROWS:
        yield f"  and {len(rows) - _MAX_ROWS} more rows in the report"
    if foreign := foreign_types(run):
        yield f"  no plugin maps: {foreign}"


def _outputs(run: RunResult) -> Iterator[str]:
    for output in run["outputs"]:
        cosine = "" if output["cosine"] is None else f", cosine {output['cosine']:.8f}"
        yield f"  output {output['name']}: error {error_text(output['error'])}{cosine}"


def _problems(excerpts: Excerpts, run: RunResult) -> Iterator[str]:
    if divergence := run["first_divergence"]:
        node = run["nodes"][divergence["index"]]
        own, inherited = error_text(node["own_error"]), error_text(node["inherited_error"])
        what = f"{node['name']} ({divergence['operator'] or node['type']})"
        yield f"first divergence: {what}, own error {own}, inherited {inherited}"
        if not any(finding["severity"] == "error" for finding in node["findings"]):
            yield f"  {divergence['reason']}"
    # One fault in a kernel shows at many nodes.
    distinct: dict[object, tuple[str, FindingResult]] = {}
    for node in run["nodes"]:
        for finding in node["findings"]:
            if finding["severity"] != "note":
                place = (finding["code"], finding["file"], finding["line"])
                distinct.setdefault(place, (node["name"], finding))
    errors_first = sorted(distinct.values(), key=lambda pair: pair[1]["severity"] != "error")
    for name, finding in errors_first[:_MAX_FINDINGS]:
        yield f"{finding_text(finding)} (at node {name})"
        excerpt = excerpts.at(Location(finding["file"], finding["line"]), caret=False)
        if excerpt and finding["severity"] == "error":
            yield excerpt.rstrip("\n")
