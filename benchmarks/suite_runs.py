"""Runs doit in a project, and reads the cases of its report."""

import json
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from opbuild.reports.results import CaseResult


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
