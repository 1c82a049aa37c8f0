"""The cases of tests.yaml, as jobs for workers."""

from collections.abc import Sequence

from opbuild.reports.results import CaseResult
from opbuild.testing.case_jobs import result_of
from opbuild.testing.cases.format_selection import plan_selected_runs
from opbuild.testing.cases.planned import PlannedCase
from opbuild.testing.context import TestContext
from opbuild.testing.plan import Selection
from opbuild.testing.runner import Runner

# Why a case is skipped that the kernel never got.
AFTER_TIMEOUTS = "the cases before it timed out"


class CaseJob(PlannedCase, frozen=True):
    def perform(self) -> CaseResult:
        # Imported here, so that only workers load NumPy and the simulator.
        from opbuild.testing.cases.trial import run_trial

        return run_trial(self)


def run_named_cases(context: TestContext, runner: Runner) -> list[CaseResult]:
    return run_cases([context], runner)


def run_cases(
    contexts: Sequence[TestContext], runner: Runner, max_timeouts: int | None = None
) -> list[CaseResult]:
    """The contexts are of one operator and share their selection."""
    planned, settled = [], []
    for context in contexts:
        its_runs, its_results = plan_selected_runs(context, runner)
        planned += its_runs
        settled += its_results
    selection = contexts[0].selection if contexts else Selection()
    runs, results = selection.share(planned), list(selection.share(settled))
    jobs = [CaseJob(context.without_cases(), run) for context, run in runs if not run.skipped]
    results += [run.result("skipped", run.skipped) for _, run in runs if run.skipped]
    return [*results, *run_case_jobs(jobs, runner, max_timeouts)]


def run_case_jobs(
    jobs: Sequence[CaseJob], runner: Runner, max_timeouts: int | None
) -> list[CaseResult]:
    outcomes = runner.run_until_stuck(jobs, max_timeouts)
    return [
        result_of(job, outcomes[index])
        if index in outcomes
        else job.run.result("skipped", AFTER_TIMEOUTS)
        for index, job in enumerate(jobs)
    ]
