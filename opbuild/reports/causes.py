"""Tells how far each operator got, and which causes stop the most operators."""

from collections import Counter
from collections.abc import Iterator, Sequence

from opbuild.reports.results import HOST, READING, CaseResult, errors_in, fails_build

MAX_CAUSES = 15
_MAX_NAMED = 4
_MAX_CAUSE_CHARACTERS = 110
# The message of any other finding is about one kernel's data.
_CODES_WITH_A_TOPIC = ("unsupported", "compile-error", "missing-module")


def progress_of(cases: Sequence[CaseResult]) -> str:
    """For the results of `doit compile` on one operator, or on one of its chips."""
    stopped = {case["name"] for case in cases if fails_build(case, strict=False)}
    if READING in stopped:
        return "could not be read"
    if stopped:
        return "stopped in host code" if HOST in stopped else "stopped in a kernel"
    if any(case["status"] == "passed" for case in cases):
        return "compiled"
    return "skipped" if cases else "-"


def progress_line(cases: Sequence[CaseResult]) -> str:
    by_operator: dict[str, list[CaseResult]] = {}
    for case in cases:
        by_operator.setdefault(case["op"], []).append(case)
    counts = Counter(map(progress_of, by_operator.values()))
    parts = ", ".join(f"{count} {state}" for state, count in counts.most_common())
    return f"of {len(by_operator)} operator{'s' * (len(by_operator) != 1)}, {parts or 'none'}"


def cause_lines(cases: Sequence[CaseResult]) -> Iterator[str]:
    """Each case counts for its first error."""
    operators: dict[str, dict[str, None]] = {}
    for case in cases:
        for error in errors_in(case["findings"])[:1]:
            cause = error["code"]
            if cause in _CODES_WITH_A_TOPIC:
                cause += f": {error['message'].partition('; ')[0]}"
            operators.setdefault(cause[:_MAX_CAUSE_CHARACTERS], {})[case["op"]] = None
    ranked = sorted(operators.items(), key=lambda item: (-len(item[1]), item[0]))
    if ranked:
        yield "causes, by the number of operators:"
    for cause, stopped in ranked[:MAX_CAUSES]:
        names = sorted(stopped)
        more = f" and {len(names) - _MAX_NAMED} more" if names[_MAX_NAMED:] else ""
        yield f"{len(names):>5}  {cause} ({', '.join(names[:_MAX_NAMED])}{more})"
    if rest := len(ranked[MAX_CAUSES:]):
        yield f"       and {rest} other causes, which the JSON report has"
