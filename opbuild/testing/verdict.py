"""Turns the findings of a case into its status."""

from collections.abc import Callable, Iterable
from functools import cache, partial

from opbuild.model.diagnostic import Finding
from opbuild.reports.results import CaseResult, FindingResult, place_of
from opbuild.runtime.waivers import Waivers
from opbuild.testing import evidence
from opbuild.testing.context import TestContext
from opbuild.testing.failure import MappedFinding
from opbuild.testing.installed import files_of
from opbuild.testing.missing_files import missing_files


def judged(
    context: TestContext, clean: CaseResult, findings: Iterable[Finding], *, completed: bool
) -> CaseResult:
    """`clean` is the result that the case has if no finding is an error.

    A waiver cannot pass a case that was not `completed`, since nothing was compared. Nor can it
    pass one whose results differ from the expected ones.
    """
    source_of = cache(partial(files_of(context).source_of, context.operator))
    result = clean.copy()
    findings = (*findings, *missing_files(context))
    result["findings"] = [as_result(finding, source_of) for finding in findings]
    waived = _waive(context, result["findings"], completed)
    if launch := evidence.current().launch:
        result["work"] = launch.counted(result, context, source_of)
    if errors := {each["code"] for each in result["findings"] if each["severity"] == "error"}:
        result["status"] = "unsupported" if errors == {"unsupported"} else "failed"
        result.pop("reason", None)
    elif "mismatch" in waived and result["status"] == "passed":
        result["status"] = "unchecked"
        result["reason"] = "the results differ from the expected ones, and `mismatch` is waived"
    return result


def _waive(context: TestContext, findings: list[FindingResult], completed: bool) -> set[str]:
    """Makes notes of the findings that a waiver covers, and gives their codes."""
    waivers = Waivers(context.project.settings, context.operator)
    for finding in findings:
        if waivers.cover(place_of(finding), finding["severity"], completed=completed):
            finding["waived"], finding["severity"] = finding["severity"], "note"
    return {finding["code"] for finding in findings if "waived" in finding}


def as_result(finding: Finding, source_of: Callable[[str], str]) -> FindingResult:
    result = FindingResult(
        code=finding.code,
        severity=finding.severity,
        file=source_of(finding.file),
        line=finding.line,
        message=finding.message,
    )
    if isinstance(finding, MappedFinding):
        result["map"] = finding.map
    return result
