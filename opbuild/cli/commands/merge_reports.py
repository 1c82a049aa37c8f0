"""Merge the reports of several shards into one.

Inside a project, the page also has each operator's reference. The exit status is that of the
whole run: non-zero if any case or network failed.
"""

import argparse
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from opbuild.cli.project_option import add_project_option, open_project, project_root
from opbuild.model.diagnostic import UserError
from opbuild.parallel import core_count
from opbuild.reports.results import (
    REPORTED_STAGES,
    STAGES,
    WARNINGS_FAIL,
    Report,
    Stage,
    finding_text,
    project_warnings,
)
from opbuild.store import places

if TYPE_CHECKING:
    from opbuild.model.project import Project


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", type=Path, help="each shard's build/reports")
    parser.add_argument("--into", type=Path, default=Path(places.REPORTS), metavar="DIR")
    parser.add_argument("--strict", action="store_true", help="as `strict=1` for doit")
    add_project_option(parser)


def run(arguments: argparse.Namespace) -> int:
    from opbuild.reports.page import PAGE, write_page
    from opbuild.reports.stages import merged, read_json, write_report
    from opbuild.reports.summary import summary
    from opbuild.store.atomic import write_atomically

    parts: dict[Stage, list[Report]] = {}
    for folder in arguments.folders:
        stages = [stage for stage in REPORTED_STAGES if (folder / f"{stage}.json").is_file()]
        if not stages:
            raise UserError(f"{folder} has no ut.json, st.json or compile.json")
        for stage in stages:
            parts.setdefault(stage, []).append(read_json(folder / f"{stage}.json", Report))
    reports = {stage: merged(parts[stage]) for stage in REPORTED_STAGES if stage in parts}
    tests = {stage: report for stage, report in reports.items() if stage in STAGES}
    project = _project(arguments)

    into: Path = arguments.into
    for stage, report in reports.items():
        write_report(into, stage, report, strict=arguments.strict)
    networks = {
        into / file.relative_to(folder): file
        for folder in arguments.folders
        for file in folder.glob("networks/*.json")
    }
    for copy, file in networks.items():
        write_atomically(copy, file.read_bytes())
    write_page(into, tests, project, sorted(networks), strict=arguments.strict, jobs=core_count())

    cases = {stage: report["cases"] for stage, report in reports.items()}
    print(f"{summary(cases, strict=arguments.strict)}\nreport: {into / PAGE}")
    failures = list(_failures(reports, networks, strict=arguments.strict))
    for failure in failures:
        print(failure, file=sys.stderr)
    return int(bool(failures))


def _failures(
    reports: Mapping[Stage, Report], networks: Iterable[Path], *, strict: bool
) -> Iterator[str]:
    from opbuild.reports.networks.results import NetworkResult, why_it_fails
    from opbuild.reports.stages import read_json
    from opbuild.reports.terminal import describe_failure

    for stage, report in reports.items():
        if failure := describe_failure(report["cases"], strict=strict):
            yield f"{stage} failed: {failure}"
    for network in (read_json(file, NetworkResult) for file in networks):
        if failure := why_it_fails(network, strict=strict):
            yield f"networks failed: {network['name']} {failure}"
    if strict and (warnings := project_warnings(reports.values())):
        yield from map(finding_text, warnings)
        yield f"error: {WARNINGS_FAIL}"


def _project(arguments: argparse.Namespace) -> "Project | None":
    """A job that only merges need not check the project out."""
    try:
        root = project_root(arguments)
    except UserError:
        if arguments.project != Path():
            raise
        return None
    return open_project(root)
