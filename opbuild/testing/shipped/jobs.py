"""Finds the case lists in an operator's own tests folder, and runs the small cases."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from opbuild.model.info import Cell, Column
from opbuild.model.operator import SocConfig
from opbuild.model.prototype import Prototype
from opbuild.model.variants import variant_of
from opbuild.reports.results import TOO_LARGE, CaseResult, case_result, errors_in
from opbuild.testing.case_jobs import result_of
from opbuild.testing.cases.named_cases import AFTER_TIMEOUTS, CaseJob
from opbuild.testing.context import TestContext
from opbuild.testing.failure import CaseFailure
from opbuild.testing.plan import Run, why_not_run
from opbuild.testing.runner import Runner
from opbuild.testing.shipped.atk import read_atk_file
from opbuild.testing.shipped.listed import ListedCase
from opbuild.testing.shipped.ttk import read_ttk_file
from opbuild.testing.vendor.files import CaseNames
from opbuild.testing.verdict import judged

_TTK_FILES, _ATK_FILES = "ttk_*.csv", "atk_*.json"
_MAX_TIMEOUTS = 2
# A list serves every chip, and an aclnn function has other kernels for what this one turns down.
_REFUSALS = (
    "refused",
    "no-rule",
    "not-registered",
    "bad-data",
    "bad-shape",
    "missing-attr",
    "missing-input",
)


def tests_folder(context: TestContext) -> str | None:
    home = context.operator.home
    return None if home is None or context.is_st else f"{home}/tests".removeprefix("./")


def run_shipped_cases(context: TestContext, runner: Runner) -> list[CaseResult]:
    folder, selection = tests_folder(context), context.selection
    if folder is None:
        return []
    runner.files_read.add(str(context.root / folder))
    names = CaseNames(case.name for case in context.suite.cases)
    settled: list[CaseResult] = []
    runs: list[Run] = []
    columns = {config.soc: config.columns() for config in context.operator.socs}
    for listed in _listed_cases(context, folder):
        if isinstance(listed, CaseFailure):
            settled += _unreadable(context, names, listed)
        else:
            named = replace(listed, case=replace(listed.case, name=names.claim(listed.case.name)))
            runs += _runs(context, named, columns)
    runs = [r for r in runs if selection.has(context.chips, r.soc, r.case.name, r.variant)]
    settled += (run.result("skipped", run.skipped) for run in runs if run.skipped)
    jobs = [CaseJob(context.without_cases(), run) for run in runs if not run.skipped]
    jobs = list(selection.share(jobs))
    outcomes = runner.run_until_stuck(jobs, _MAX_TIMEOUTS) if jobs else {}
    results = [
        _unless_refused(result_of(job, outcomes[index]))
        if index in outcomes
        else job.run.result("skipped", AFTER_TIMEOUTS)
        for index, job in enumerate(jobs)
    ]
    return [*selection.share(settled), *results]


def _listed_cases(context: TestContext, folder: str) -> Iterator[ListedCase | CaseFailure]:
    operator = context.operator
    prototype = operator.prototype or Prototype()
    for file, text in _texts(context.root, folder, _TTK_FILES):
        yield from read_ttk_file(file, text, prototype)
    for file, text in _texts(context.root, folder, _ATK_FILES):
        yield from read_atk_file(file, text, operator.type, prototype)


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
    if not has_column:
        return f"{config.soc} has no kernel for these dtypes in a plain format"
    is_asked_for = listed.case.name in context.selection.cases
    return None if is_asked_for or listed.elements <= context.max_elements else TOO_LARGE


def _unless_refused(result: CaseResult) -> CaseResult:
    for error in errors_in(result["findings"])[:1]:
        if error["code"] in _REFUSALS or error["code"].startswith("unsupported-dtype"):
            result["status"], result["reason"] = "skipped", error["message"]
            result["findings"] = []
    return result
