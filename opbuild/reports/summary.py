"""The operator-by-SoC table that ends a run."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from opbuild.reports.results import STATUSES, CaseResult, Stage, Status, fails_build, warnings_in

MAX_ROWS = 30

Tally = Counter[Status]


def summary(results: Mapping[Stage, Sequence[CaseResult]], *, strict: bool = False) -> str:
    """A long table keeps the operators that need attention."""
    every_case = [case for cases in results.values() for case in cases]
    tested = {case["op"] for case in every_case}
    operators = sorted(tested)
    if len(operators) > MAX_ROWS:
        operators = sorted({c["op"] for c in every_case if fails_build(c, strict=strict)})
        del operators[MAX_ROWS:]

    cells: dict[str, dict[str, Tally]] = {name: defaultdict(Counter) for name in operators}
    for case in every_case:
        if case["op"] in cells:
            cells[case["op"]][case["soc"]][case["status"]] += 1
    socs = sorted({soc for name in operators for soc in cells[name]})
    rows = [[name, *(_describe(cells[name][soc]) for soc in socs)] for name in operators]
    lines = _aligned([["operator", *socs], *rows]) if rows else []
    if hidden := len(tested) - len(operators):
        lines.append(f"({hidden} operators are not listed)")
    for stage, cases in results.items():
        tally = Counter(case["status"] for case in cases)
        lines.append(f"{stage}: {_describe(tally)}{_reservations(cases)}")
    return "\n".join(lines)


def _reservations(cases: Sequence[CaseResult]) -> str:
    """What a count of passed cases would otherwise hide."""
    findings = [case["findings"] for case in cases if case["findings"]]
    counts = {
        "warnings": sum(bool(warnings_in(own)) for own in findings),
        "waived errors": sum(any(f.get("waived") == "error" for f in own) for own in findings),
    }
    parts = ", ".join(f"{count} with {what}" for what, count in counts.items() if count)
    return f" ({parts})" if parts else ""


def _describe(tally: Tally) -> str:
    return ", ".join(f"{tally[status]} {status}" for status in STATUSES if tally[status]) or "-"


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
