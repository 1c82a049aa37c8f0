"""What the build and its workers both know of an msopst case."""

from collections.abc import Iterable, Iterator

from opbuild.model.diagnostic import Finding, Location, suggest
from opbuild.model.record import Record
from opbuild.model.variants import Variant
from opbuild.reports.results import CaseResult, case_result
from opbuild.testing.context import TestContext
from opbuild.testing.msopst.model import SubCase
from opbuild.testing.msopst.ports import Ports
from opbuild.testing.verdict import judged


class MsopstCase(Record, frozen=True):
    context: TestContext
    family: str
    soc: str
    # The name in reports, which no other case of the operator has.
    name: str
    variant: Variant
    case: SubCase
    ports: Ports

    @property
    def location(self) -> Location:
        return self.case.location

    def verdict(self, findings: Iterable[Finding], *, completed: bool) -> CaseResult:
        case = self.case
        clean = case_result(self.context.operator.type, self.soc, self.name, variant=self.variant)
        if not (case.expect_function or case.expects_failure or self.context.suite.golden):
            clean["status"] = "unchecked"
            clean["reason"] = "there is no calc_expect_func_file and no golden.py"
        findings = [*findings, *case.warnings, *self._unknown_attrs()]
        return judged(self.context, clean, findings, completed=completed)

    def _unknown_attrs(self) -> Iterator[Finding]:
        """Shipped cases set attributes that only the graph engine and the expect function read."""
        prototype, at = self.context.operator.prototype, self.case.location
        declared = [attr.name for attr in prototype.attrs] if prototype else []
        for name in (name for name in self.case.attrs if name not in declared):
            message = f"the kernel does not get the attribute '{name}'; {suggest(name, declared)}"
            yield Finding("unknown-name", "warning", at.file, at.line, message)
