"""What the runners of whole projects share: a run of doit, and a tally of its cases by cause."""

import json
import re
import shlex
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from opbuild.testing.results import CaseResult, errors_in, finding_text

MAX_FOLDERS_PER_CAUSE = 48


class NoReport(Exception):
    """doit stopped before its report. The text is the end of what it printed."""


def run_doit(project: Path, stage: str, arguments: Sequence[str]) -> list[CaseResult]:
    report = project / "build" / "reports" / f"{stage}.json"
    report.unlink(missing_ok=True)
    log = project / "doit.log"
    with log.open("w") as stream:
        command = [sys.executable, "-m", "doit", *arguments]
        subprocess.run(command, cwd=project, stdout=stream, stderr=stream, check=False)
    if not report.is_file():
        raise NoReport(log.read_text(errors="replace")[-600:])
    cases: list[CaseResult] = json.loads(report.read_text())["cases"]
    return cases


def tally(results: Sequence[CaseResult]) -> str:
    counts = Counter(result["status"] for result in results)
    statuses = ", ".join(f"{count} {status}" for status, count in counts.most_common())
    return f"{len(results)} cases: {statuses} ({counts['passed'] / max(len(results), 1):.1%} pass)"


def by_cause(stage: str, results: Sequence[tuple[str, CaseResult]]) -> str:
    """Markdown on the cases that did not pass, each given with its folder."""
    causes: dict[str, dict[str, list[CaseResult]]] = defaultdict(lambda: defaultdict(list))
    counts: Counter[str] = Counter()
    for folder, result in results:
        if result["status"] != "passed":
            cause = _cause(result)
            causes[cause][folder].append(result)
            counts[cause] += 1
    lines = []
    for cause, count in counts.most_common():
        lines.append(f"\n### {count} x {cause}")
        for folder, cases in list(causes[cause].items())[:MAX_FOLDERS_PER_CAUSE]:
            first = cases[0]
            filters = shlex.join([f"soc={first['soc']}", f"case={first['name']}"])
            lines.append(f"- {len(cases)} in {folder}: `doit {stage}:{folder} {filters}`")
            errors = errors_in(first["findings"])
            lines += [f"  {finding_text(finding)[:400]}" for finding in errors[:2]]
    return "\n".join(lines)


def _cause(result: CaseResult) -> str:
    errors = errors_in(result["findings"])
    if not errors:
        reason = re.sub("names .*", "names no tested chip", result["reason"])
        return f"{result['status']}: {reason}"
    error = errors[0]
    if error["code"] in ("unsupported", "missing-module"):
        return f"{error['code']}: {error['message'][:100]}"
    return error["code"]
