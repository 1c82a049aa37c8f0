"""What the build and its workers both know of a case."""

from collections.abc import Iterable

from opbuild.model.diagnostic import Finding, Location
from opbuild.model.info import Column
from opbuild.model.record import Record
from opbuild.reports.results import CaseResult
from opbuild.testing.context import TestContext
from opbuild.testing.plan import Run
from opbuild.testing.verdict import judged


class PlannedCase(Record, frozen=True):
    context: TestContext
    run: Run

    def verdict(self, findings: Iterable[Finding], *, completed: bool) -> CaseResult:
        clean = self.run.result("passed")
        if self.context.suite.golden is None and self.run.case.error is None:
            clean = self.run.result("unchecked", "there is no golden.py")
        return judged(self.context, clean, findings, completed=completed)

    @property
    def location(self) -> Location:
        config = self.context.operator.config_for(self.run.family)
        assert config is not None
        return config.kernels[0].location


class Offer(Record, frozen=True):
    """What a kernel answers for one case on one chip."""

    columns: tuple[Column, ...] = ()
    # The declared columns whose dtypes the answer lacks.
    declined: tuple[Column, ...] = ()
    # Why there is no answer.
    findings: tuple[Finding, ...] = ()
