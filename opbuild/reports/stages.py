"""Makes a stage's report from results or from its parts, and writes it as JSON and JUnit."""

import json
import shlex
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from opbuild.model.diagnostic import UserError
from opbuild.reports.junit import junit_xml
from opbuild.reports.kernel_work import summed
from opbuild.reports.results import (
    ALL_CASES,
    CaseResult,
    KernelWork,
    Report,
    Stage,
    fails_build,
    in_report_order,
    project_warnings,
)
from opbuild.spec.display import Excerpts
from opbuild.store.atomic import write_atomically

# How many lines are kept on each side of a finding's.
CONTEXT_LINES = 2

Shape = TypeVar("Shape")


def report_of(root: Path, command: Sequence[str], results: Sequence[CaseResult]) -> Report:
    """`command` ran the cases; with filters added, it reruns one."""
    cases = in_report_order(results)
    works = [case.pop("work") for case in cases if "work" in case]
    for case in cases:
        needs_attention = case["status"] != "skipped" and fails_build(case, strict=True)
        if needs_attention and case["name"] != ALL_CASES:
            case["rerun"] = shlex.join([*command, *_filters(case)])
    return _with_sources(cases, summed(works), Excerpts(root).text)


def merged(parts: Sequence[Report]) -> Report:
    """The same report however the cases were split."""
    cases = in_report_order([case for part in parts for case in part["cases"]])
    kernels = summed(work for part in parts for work in part["kernels"])
    known: dict[str, dict[str, str]] = {}
    for part in parts:
        for file, lines in part["sources"].items():
            known.setdefault(file, {}).update(lines)
    report = _with_sources(cases, kernels, lambda file, line: known.get(file, {}).get(str(line)))
    if warnings := project_warnings(parts):
        report["warnings"] = warnings
    return report


def write_report(folder: Path, stage: Stage, report: Report, *, strict: bool) -> None:
    """A line for each case: Python's indenting encoder is many times slower than its plain one."""
    cases, kernels = (",\n".join(map(json.dumps, report[key])) for key in ("cases", "kernels"))
    sources = json.dumps(report["sources"])
    warnings = report.get("warnings", [])
    text = f'{{"cases": [\n{cases}\n],\n"kernels": [\n{kernels}\n],\n"sources": {sources}'
    text += f',\n"warnings": {json.dumps(warnings)}}}\n' if warnings else "}\n"
    write_atomically(folder / f"{stage}.json", text.encode())
    xml = junit_xml(stage, report["cases"], warnings, strict=strict)
    write_atomically(folder / f"{stage}.xml", xml)


def read_json(file: Path, shape: type[Shape]) -> Shape:
    import msgspec

    try:
        # msgspec's own parser refuses the escapes that stand for a file name's stray bytes.
        return msgspec.convert(json.loads(file.read_bytes()), shape)
    except ValueError as error:
        raise UserError(f"{file} is not a report of opbuild's: {error}") from error


def _filters(case: CaseResult) -> list[str]:
    filters = [f"soc={case['soc']}", f"case={case['name']}"]
    if case["variant"]:
        filters.append(f"variant={'+'.join(dict.fromkeys(case['variant'].values()))}")
    return filters


def _with_sources(
    cases: list[CaseResult], kernels: list[KernelWork], text_of: Callable[[str, int], str | None]
) -> Report:
    sources: dict[str, dict[str, str]] = {}
    for file, line in sorted(set(_places_shown(cases, kernels))):
        if (text := text_of(file, line)) is not None:
            sources.setdefault(file, {})[str(line)] = text
    return Report(cases=cases, kernels=kernels, sources=sources)


def _places_shown(cases: list[CaseResult], works: list[KernelWork]) -> Iterator[tuple[str, int]]:
    for case in cases:
        shrunk = case["shrunk"]["findings"] if "shrunk" in case else []
        for finding in (*case["findings"], *shrunk):
            around = range(finding["line"] - CONTEXT_LINES, finding["line"] + CONTEXT_LINES + 1)
            yield from ((finding["file"], line) for line in around)
    for work in works:
        yield from ((f, line) for f, lines in work["lines_not_run"].items() for line in lines)
