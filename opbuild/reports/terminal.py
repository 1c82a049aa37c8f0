"""Words the cases of one operator that need attention."""

from collections import Counter
from collections.abc import Iterable, Sequence

from opbuild.reports.results import (
    READING,
    WARNINGS_FAIL,
    CaseResult,
    FindingResult,
    Report,
    alike,
    case_title,
    case_warnings,
    causes,
    errors_in,
    fails_build,
    finding_text,
    place_of,
)

_MAX_FINDINGS = 5
_MAX_OUTPUT_LINES = 20
_MAX_NAMED_REPEATS = 6

_DEBUG_HINT = "add debug=pdb or debug=gdb to stop in it, or dump=DIR to save its tensors"


def describe_problems(report: Report, *, strict: bool) -> str:
    groups = alike(case for case in report["cases"] if fails_build(case, strict=strict))
    blocks = [_describe_group(report, group) for group in groups]
    shown = {place_of(each) for group in groups for each in causes(group[0])[:_MAX_FINDINGS]}
    warnings = (each for each in case_warnings(report["cases"]) if place_of(each) not in shown)
    return "\n".join([*blocks, *map(finding_text, warnings)])


def describe_failure(cases: Iterable[CaseResult], *, strict: bool) -> str | None:
    """Why these cases fail the build, in a few words."""
    counts = Counter(case["status"] for case in cases if fails_build(case, strict=strict))
    warned = counts.pop("passed", 0)
    parts = [f"{count} {status}" for status, count in counts.items()]
    parts += [f"{warned} with warnings; {WARNINGS_FAIL}"] * bool(warned)
    return ", ".join(parts) or None


def _describe_group(report: Report, group: Sequence[CaseResult]) -> str:
    first, *others = group
    verdict = "WARNINGS" if first["status"] == "passed" else first["status"].upper()
    text = f"{verdict} {first['op']} {_name(first)}\n"
    if "reason" in first:
        text += f"  {first['reason']}\n"
    for finding in causes(first)[:_MAX_FINDINGS]:
        text += _describe_finding(report, finding)
    if printed := first.get("output", "").splitlines()[-_MAX_OUTPUT_LINES:]:
        text += "  it printed:\n" + "".join(f"    | {line[:200]}\n" for line in printed)
    if shrunk := next((result["shrunk"] for result in group if "shrunk" in result), None):
        smallest = errors_in(shrunk["findings"])[0]["message"].replace("; ", "\n    ")
        text += f"  the smallest case found: {smallest}\n  for tests.yaml:\n{shrunk['entry']}\n"
    if others:
        names = ", ".join(map(_name, others[:_MAX_NAMED_REPEATS]))
        more = len(others) - _MAX_NAMED_REPEATS
        text += f"  likewise: {names}{f' and {more} more' if more > 0 else ''}\n"
    if "rerun" in first:
        is_run = first["name"] != READING and not first["rerun"].startswith("doit compile")
        text += f"  rerun: {first['rerun']}\n"
        text += f"  {_DEBUG_HINT}\n" if first["status"] == "failed" and is_run else ""
    return text


def _describe_finding(report: Report, finding: FindingResult) -> str:
    """The clauses of a mismatch go on lines of their own, after the source."""
    text = finding_text(finding)
    heading, *clauses = text.split("; ") if "map" in finding else [text]
    source = report["sources"].get(finding["file"], {}).get(str(finding["line"]))
    excerpt = f"{finding['line']:>5} | {source}\n" if source else ""
    return f"{heading}\n{excerpt}" + "".join(f"    {clause}\n" for clause in clauses)


def _name(result: CaseResult) -> str:
    return f"{case_title(result)} on {result['soc']}"
