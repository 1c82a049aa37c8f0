"""Lets a kernel's `op_select_format` decide the columns in which each named case runs."""

from collections.abc import Iterator

from msgspec.structs import replace

from opbuild.model.cases import Case
from opbuild.model.info import with_columns
from opbuild.model.operator import SocConfig
from opbuild.model.record import Record
from opbuild.reports.results import CaseResult
from opbuild.runtime.failure import blame
from opbuild.testing.cases.planned import Offer
from opbuild.testing.context import TestContext
from opbuild.testing.plan import Run, plan_runs
from opbuild.testing.runner import Runner
from opbuild.testing.verdict import judged


class TableJob(Record, frozen=True):
    context: TestContext
    # One case on one chip, in each declared column.
    runs: tuple[Run, ...]

    def perform(self) -> Offer | None:
        """None if the kernel has no such function."""
        from opbuild.testing.cases.format_table import ask_kernel

        return ask_kernel(self.context, self.runs)


def plan_selected_runs(
    context: TestContext, runner: Runner
) -> tuple[list[tuple[TestContext, Run]], list[CaseResult]]:
    """Each run with the context that has its column, and the results that are known already."""
    planned = [(context, run) for run in _plan(context) if not _selects_formats(context, run)]
    settled: list[CaseResult] = []
    jobs = list(_table_jobs(context))
    for job, outcome in zip(jobs, runner.run(jobs) if jobs else [], strict=True):
        config, offer = _config_of(context, job.runs[0]), outcome.value
        wanted = [run for run in job.runs if context.selection.has_variant(run.variant)]
        if outcome.failure is not None:
            offer = Offer(findings=(blame(outcome, context.root, config.kernels[0].location),))
        if offer is None:
            planned += [(context, run) for run in wanted]
        elif offer.findings:
            results = (run.result("passed") for run in wanted or job.runs)
            settled += [judged(context, each, offer.findings, completed=False) for each in results]
        else:
            reason = "op_select_format does not offer these dtypes for the case's shapes"
            settled += [r.result("skipped", reason) for r in wanted if r.column in offer.declined]
            if offer.columns:
                entry = with_columns(config.entry, offer.columns)
                config = replace(config, entry=entry, chips=(job.runs[0].soc,))
                narrowed = _narrowed(context, config, job.runs[0].case)
                planned += [(narrowed, run) for run in _plan(narrowed)]
    return planned, settled


def _plan(context: TestContext) -> list[Run]:
    return plan_runs(context.operator, context.suite, context.chips, context.selection)


def _table_jobs(context: TestContext) -> Iterator[TableJob]:
    if not any(config.may_select_formats for config in context.operator.socs):
        return
    # The filter may name a dtype or format that only the table has.
    unfiltered = replace(context, selection=replace(context.selection, variants=()))
    groups: dict[tuple[str, str], list[Run]] = {}
    for run in _plan(unfiltered):
        if _selects_formats(context, run):
            groups.setdefault((run.soc, run.case.name), []).append(run)
    for runs in groups.values():
        yield TableJob(context.without_cases(), tuple(runs))


def _selects_formats(context: TestContext, run: Run) -> bool:
    return not run.skipped and _config_of(context, run).may_select_formats


def _config_of(context: TestContext, run: Run) -> SocConfig:
    config = context.operator.config_for(run.family)
    assert config is not None
    return config


def _narrowed(context: TestContext, config: SocConfig, case: Case) -> TestContext:
    project = replace(context.project, operators=(replace(context.operator, socs=(config,)),))
    return replace(context, project=project, suite=replace(context.suite, cases=(case,)))
