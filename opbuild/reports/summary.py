"""The operator-by-SoC table that ends a run."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from opbuild.reports.causes import cause_lines, progress_line, progress_of
from opbuild.reports.results import STATUSES, TOO_LARGE, CaseResult, Stage, fails_build, warnings_in

MAX_ROWS = 30
_MANY_FAILING = 5


def summary(results: Mapping[Stage, Sequence[CaseResult]], *, strict: bool = False) -> str:
    """A long table keeps the operators that need attention."""
    every_case = [case for cases in results.values() for case in cases]
    tested = {case["op"] for case in every_case}
    failing = {case["op"] for case in every_case if fails_build(case, strict=strict)}
    operators = sorted(failing if len(tested) > MAX_ROWS else tested)[:MAX_ROWS]

    # Where tests ran too, the table is about them.
    shown = [case for stage, cases in results.items() if stage != "compile" for case in cases]
    describe = _describe if shown else progress_of
    cells: dict[str, dict[str, list[CaseResult]]] = {name: defaultdict(list) for name in operators}
    for case in shown or every_case:
        if case["op"] in cells:
            cells[case["op"]][case["soc"]].append(case)
    socs = sorted({soc for name in operators for soc in cells[name]})
    rows = [[name, *(describe(cells[name][soc]) for soc in socs)] for name in operators]
    lines = _aligned([["operator", *socs], *rows]) if rows else []
    if hidden := len(tested) - len(operators):
        lines.append(f"({hidden} operators are not listed)")
    if "compile" in results or len(failing) >= _MANY_FAILING:
        lines += cause_lines(every_case)
    for stage, cases in results.items():
        counts = progress_line(cases) if stage == "compile" else _describe(cases)
        lines.append(f"{stage}: {counts}{_reservations(cases)}")
    return "\n".join(lines)


def _reservations(cases: Sequence[CaseResult]) -> str:
    """What a count of passed cases would otherwise hide."""
    findings = [case["findings"] for case in cases if case["findings"]]
    counts = {
        "warnings": sum(bool(warnings_in(own)) for own in findings),
        "waived errors": sum(any(f.get("waived") == "error" for f in own) for own in findings),
    }
    parts = [f"{count} with {what}" for what, count in counts.items() if count]
    if large := sum(case.get("reason") == TOO_LARGE for case in cases):
        parts.append(f"{large} large cases were left out; elements=N sets the limit")
    return f" ({', '.join(parts)})" if parts else ""


def _describe(cases: Sequence[CaseResult]) -> str:
    tally = Counter(case["status"] for case in cases)
    return ", ".join(f"{tally[status]} {status}" for status in STATUSES if tally[status]) or "-"


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
