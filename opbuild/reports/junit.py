"""Writes results as JUnit XML, which CI services display."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from xml.etree import ElementTree

from opbuild.reports.results import (
    WARNINGS_FAIL,
    CaseResult,
    FindingResult,
    Stage,
    case_result,
    case_title,
    causes,
    fails_build,
    finding_text,
)

# XML 1.0 cannot hold these at all, not even escaped.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def junit_xml(
    stage: Stage,
    results: Sequence[CaseResult],
    warnings: Sequence[FindingResult] = (),
    *,
    strict: bool,
) -> bytes:
    """`warnings` belong to no case. Where they fail the build, each is shown as one."""
    results = [*results, *(map(_as_case, warnings) if strict else ())]
    root = ElementTree.Element("testsuites", _totals(results, strict), name=stage)
    for op_type, group in groupby(results, key=lambda result: result["op"]):
        cases = list(group)
        name = f"{stage}.{op_type}"
        suite = ElementTree.SubElement(root, "testsuite", _totals(cases, strict), name=name)
        for result in cases:
            _add_case(suite, f"{name}.{result['soc']}", result, strict)
    ElementTree.indent(root)
    text = _NOT_XML.sub("\ufffd", ElementTree.tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{text}\n'.encode()


def _as_case(warning: FindingResult) -> CaseResult:
    result = case_result("project", "warnings", "{file}:{line}: {code}".format(**warning))
    result["findings"] = [warning]
    return result


def _add_case(suite: ElementTree.Element, group: str, result: CaseResult, strict: bool) -> None:
    case = ElementTree.SubElement(suite, "testcase", classname=group, name=case_title(result))
    if tag := _tag(result, strict):
        kind: str = result["status"]
        message = next((each["message"] for each in causes(result)), result.get("reason", ""))
        if kind == "passed":
            kind, message = "warning", f"{WARNINGS_FAIL}: {message}"
        element = ElementTree.SubElement(case, tag, type=kind, message=message)
        element.text = "\n".join(_details(result))
    if "output" in result:
        ElementTree.SubElement(case, "system-out").text = result["output"]


def _details(result: CaseResult) -> Iterator[str]:
    yield from map(finding_text, result["findings"])
    if "shrunk" in result:
        yield f"the smallest case found, for tests.yaml:\n{result['shrunk']['entry']}"
    if "rerun" in result:
        yield f"rerun: {result['rerun']}"


def _tag(result: CaseResult, strict: bool) -> str | None:
    if result["status"] == "unsupported":
        return "error"
    if fails_build(result, strict=strict):
        return "failure"
    return None if result["status"] == "passed" else "skipped"


def _totals(results: Sequence[CaseResult], strict: bool) -> dict[str, str]:
    tags = Counter(_tag(result, strict) for result in results)
    return {
        "tests": str(len(results)),
        "failures": str(tags["failure"]),
        "errors": str(tags["error"]),
        "skipped": str(tags["skipped"]),
    }
