"""What the jobs of all kinds of test share, such as a verdict when their worker is lost."""

from collections.abc import Iterable, Sequence
from typing import Protocol, runtime_checkable

from opbuild.model.diagnostic import Finding, Location
from opbuild.reports.results import CaseResult
from opbuild.runtime.failure import blame
from opbuild.testing.context import TestContext
from opbuild.testing.runner import Runner
from opbuild.workers.outcome import Outcome


@runtime_checkable
class AnyCaseJob(Protocol):
    """Runs one case."""

    @property
    def context(self) -> TestContext: ...

    @property
    def location(self) -> Location:
        """What to blame for a failure that has no line of its own."""

    def perform(self) -> CaseResult: ...

    def verdict(self, findings: Iterable[Finding], *, completed: bool) -> CaseResult: ...


def results_of(jobs: Sequence[AnyCaseJob], runner: Runner) -> list[CaseResult]:
    return list(map(result_of, jobs, runner.run(jobs)))


def result_of(job: AnyCaseJob, outcome: Outcome) -> CaseResult:
    result: CaseResult = outcome.value
    if outcome.failure is not None:
        result = job.verdict([blame(outcome, job.context.root, job.location)], completed=False)
    if outcome.output:
        result["output"] = outcome.output
    return result
