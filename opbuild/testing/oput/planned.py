"""What the build and its workers both know of an OpUT file and its cases."""

from collections.abc import Iterable

from opbuild.model.diagnostic import Finding, Location
from opbuild.model.record import Record
from opbuild.model.soc import Chip
from opbuild.reports.results import CaseResult, Status, case_result
from opbuild.testing.context import TestContext
from opbuild.testing.verdict import judged


class ListedCase(Record, frozen=True):
    name: str
    kind: str
    # The kernel's module.
    module: str
    location: Location
    socs: tuple[str, ...]
    cores: tuple[str, ...]


class Listing(Record, frozen=True):
    cases: tuple[ListedCase, ...] = ()
    # Why the file does not load.
    findings: tuple[Finding, ...] = ()


class OputFile(Record, frozen=True):
    """A file is listed for each chip, since it may ask which one it is."""

    context: TestContext
    file: str
    soc: str

    @property
    def chip(self) -> Chip:
        chip = self.context.chips.find(self.soc)
        assert chip is not None
        return chip


class OputCase(Record, frozen=True):
    source: OputFile
    # Among the cases of its file, or for a test function among those of its name.
    position: int
    # The name in reports, which no other case of the operator has.
    name: str
    case: ListedCase
    core: str | None

    @property
    def location(self) -> Location:
        return self.case.location

    def verdict(
        self, findings: Iterable[Finding], *, completed: bool, unchecked: str | None = None
    ) -> CaseResult:
        status: Status = "unchecked" if unchecked else "passed"
        op_type, soc = self.context.operator.type, self.source.soc
        clean = case_result(op_type, soc, self.name, status, unchecked, self.variant)
        return judged(self.context, clean, findings, completed=completed)

    @property
    def context(self) -> TestContext:
        return self.source.context

    @property
    def variant(self) -> dict[str, str]:
        return {"core": self.core} if self.core else {}
