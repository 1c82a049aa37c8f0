"""Findings as GitHub Actions workflow commands, which it shows beside the source."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from opbuild.reports.ci_log import print_command
from opbuild.reports.networks.results import NetworkResult, network_warnings, nodes_of, why_it_fails
from opbuild.reports.results import (
    WARNINGS_FAIL,
    CaseResult,
    FindingResult,
    alike,
    case_title,
    case_warnings,
    errors_in,
    fails_build,
)

if TYPE_CHECKING:
    from opbuild.model.diagnostic import Diagnostic

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_IN_MESSAGE = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


class Annotation(NamedTuple):
    severity: str
    title: str
    message: str
    # Relative to the project.
    file: str = ""
    line: int = 0
    column: int = 0

    def as_finding(self) -> FindingResult:
        return FindingResult(
            code=self.title,
            severity=self.severity,
            file=self.file,
            line=self.line,
            message=self.message,
        )


def annotate(root: Path, annotations: Iterable[Annotation], *, strict: bool = False) -> None:
    """Does nothing anywhere else."""
    if os.environ.get("GITHUB_ACTIONS") == "true":
        for annotation in annotations:
            if strict and annotation.severity == "warning":
                message = f"{annotation.message}\n{WARNINGS_FAIL}"
                annotation = annotation._replace(severity="error", message=message)
            print_command(_command(root, annotation))


def diagnostic_annotation(diagnostic: "Diagnostic") -> Annotation:
    at, message = diagnostic.location, f"{diagnostic.message}\nhint: {diagnostic.hint}"
    return Annotation(diagnostic.severity, diagnostic.code, message, at.file, at.line, at.column)


def case_annotations(cases: Sequence[CaseResult], *, strict: bool) -> Iterator[Annotation]:
    """One for each fault, since GitHub shows only a few for each step."""
    for first, *others in alike(case for case in cases if fails_build(case, strict=strict)):
        where = f"{first['op']} {case_title(first)} on {first['soc']}"
        where += f" and {len(others)} more" if others else ""
        rerun = f"\nrerun: {first['rerun']}" if "rerun" in first else ""
        if "reason" in first:
            yield Annotation("error", f"{first['status']}: {where}", first["reason"])
        places = {(f["code"], f["file"], f["line"]): f for f in errors_in(first["findings"])}
        for (code, file, line), finding in places.items():
            yield Annotation("error", f"{code}: {where}", finding["message"] + rerun, file, line)
    yield from map(_warning, case_warnings(cases))


def network_annotations(network: NetworkResult, *, strict: bool) -> Iterator[Annotation]:
    nodes = nodes_of(network)
    first_at_place = {
        (each["code"], each["file"], each["line"]): (node["name"], each["message"])
        for node in reversed(nodes)
        for each in errors_in(node["findings"])
    }
    for (code, source, line), (node, message) in first_at_place.items():
        yield Annotation("error", f"{code}: {node} in {network['name']}", message, source, line)
    yield from map(_warning, network_warnings(network))
    if status := why_it_fails(network, strict=strict):
        reasons = filter(None, [network["reason"], *(run["reason"] for run in network["runs"])])
        yield Annotation("error", f"{status}: {network['name']}", next(reasons, status))


def _warning(each: FindingResult) -> Annotation:
    return Annotation("warning", each["code"], each["message"], each["file"], each["line"])


def _command(root: Path, annotation: Annotation) -> str:
    # GitHub counts from the top of the checkout, of which the project may be one folder.
    checkout = os.path.realpath(os.environ.get("GITHUB_WORKSPACE") or root)
    file = annotation.file and os.path.relpath(root.resolve() / annotation.file, checkout)
    properties = {"file": file, "line": annotation.line, "col": annotation.column}
    properties["title"] = annotation.title
    spelt = (f"{key}={str(v).translate(_IN_PROPERTY)}" for key, v in properties.items() if v)
    message = annotation.message.translate(_IN_MESSAGE)
    return f"::{_COMMANDS[annotation.severity]} {','.join(spelt)}::{message}"
