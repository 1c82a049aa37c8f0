"""Finds the case lists in an operator's own tests folder, and runs the small cases."""

import posixpath
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from opbuild.model.info import Cell, Column
from opbuild.model.operator import SocConfig
from opbuild.model.prototype import Prototype
from opbuild.model.variants import variant_of
from opbuild.reports.results import TOO_LARGE, CaseResult, case_result
from opbuild.spec.reading import project_path
from opbuild.spec.vendor_tests import ATK_FILES, TTK_FILES
from opbuild.testing.cases.named_cases import CaseJob, run_case_jobs
from opbuild.testing.context import TestContext
from opbuild.testing.failure import CaseFailure
from opbuild.testing.plan import Run, why_not_run
from opbuild.testing.runner import Runner
from opbuild.testing.shipped.atk import read_atk_file
from opbuild.testing.shipped.listed import ListedCase
from opbuild.testing.shipped.meaning import as_meant
from opbuild.testing.shipped.ttk import read_ttk_file
from opbuild.testing.vendor.files import CaseNames
from opbuild.testing.verdict import judged

_MAX_TIMEOUTS = 2
_ROOM_FOR_SMALLEST = 64
_PREPARES_DATA = "def init_by_input_data"


def run_shipped_cases(context: TestContext, runner: Runner) -> list[CaseResult]:
    home, selection = context.operator.home, context.selection
    if home is None or context.is_st:
        return []
    folder = project_path(home, "tests")
    runner.files_read.add(str(context.root / folder))
    names = CaseNames(case.name for case in context.suite.cases)
    columns = {config.soc: config.columns() for config in context.operator.socs}
    settled: list[CaseResult] = []
    cases: dict[str, ListedCase] = {}
    for listed in _listed_cases(context, folder):
        if isinstance(listed, CaseFailure):
            settled += _unreadable(context, names, listed)
        else:
            name = names.claim(listed.case.name)
            cases[name] = replace(listed, case=replace(listed.case, name=name))
    runs = [run for listed in cases.values() for run in _runs(context, listed, columns)]
    limit = _element_limit(context, [cases[run.case.name] for run in runs if not run.skipped])
    jobs = []
    for run in runs:
        if not selection.has(context.chips, run.soc, run.case.name, run.variant):
            continue
        is_large = cases[run.case.name].elements > limit and run.case.name not in selection.cases
        if run.skipped or is_large:
            settled.append(run.result("skipped", run.skipped or TOO_LARGE))
        else:
            jobs.append(CaseJob(context.without_cases(), run))
    results = run_case_jobs(selection.share(jobs), runner, _MAX_TIMEOUTS)
    meant = (as_meant(context, each, cases[each["name"]]) for each in results)
    return [*selection.share(settled), *meant]


def _element_limit(context: TestContext, runnable: list[ListedCase]) -> int:
    """An operator that has no small case still runs its smallest, unless that is huge."""
    smallest = min((each.elements for each in runnable), default=0)
    return max(context.max_elements, min(smallest, _ROOM_FOR_SMALLEST * context.max_elements))


def _listed_cases(context: TestContext, folder: str) -> Iterator[ListedCase | CaseFailure]:
    operator = context.operator
    prototype = operator.prototype or Prototype()
    for file, text in _texts(context.root, folder, TTK_FILES):
        yield from read_ttk_file(file, text, prototype)
    for file, text in _texts(context.root, folder, ATK_FILES):
        executors = _texts(context.root, posixpath.dirname(file), "*.py")
        is_prepared = any(_PREPARES_DATA in code for _, code in executors)
        yield from read_atk_file(file, text, operator.type, prototype, is_prepared=is_prepared)


def _texts(root: Path, folder: str, pattern: str) -> Iterator[tuple[str, str]]:
    for path in sorted(filter(Path.is_file, (root / folder).rglob(pattern))):
        # Remarks are often GBK.
        yield f"{folder}/{path.relative_to(root / folder)}", path.read_text("utf-8-sig", "replace")


def _unreadable(context: TestContext, names: CaseNames, failure: CaseFailure) -> list[CaseResult]:
    at = failure.finding
    name = names.claim(f"{Path(at.file).stem}-line-{at.line}")
    socs = (soc for config in context.operator.socs for soc in config.chips)
    wanted = [soc for soc in socs if context.selection.has(context.chips, soc, name, {})]
    clean = (case_result(context.operator.type, soc, name) for soc in wanted[:1])
    return [judged(context, each, [failure.finding], completed=False) for each in clean]


def _runs(
    context: TestContext, listed: ListedCase, by_family: dict[str, list[Column]]
) -> Iterator[Run]:
    operator = context.operator
    prototype = operator.prototype or Prototype()
    for config in operator.socs:
        columns = listed.columns_among(prototype, by_family[config.soc])
        column = _with_open_outputs(columns) if columns and not listed.skipped else Column((), ())
        for soc in config.chips:
            reason = _why_skipped(context, listed, config, soc, has_column=bool(columns))
            variant = variant_of(prototype, column)
            yield Run(operator.type, config.soc, soc, listed.case, column, variant, reason)


def _with_open_outputs(columns: list[Column]) -> Column:
    """Where the case does not say which of them it means, inference does."""
    first = columns[0]
    alike = [each.outputs for each in columns if each.inputs == first.inputs]
    outputs = (
        cells[0] if len(set(cells)) == 1 else Cell(None, cells[0].format)
        for cells in zip(*alike, strict=True)
    )
    return Column(first.inputs, tuple(outputs))


def _why_skipped(
    context: TestContext, listed: ListedCase, config: SocConfig, soc: str, *, has_column: bool
) -> str | None:
    if reason := listed.skipped or why_not_run(config, soc, context.chips):
        return reason
    if listed.families and config.soc not in listed.families:
        return "soc_series names another chip"
    return None if has_column else f"{config.soc} has no kernel for these dtypes in a plain format"
