"""What all tests of one operator share in one stage."""

from pathlib import Path

from msgspec.structs import replace

from opbuild.model.cases import Suite
from opbuild.model.operator import Operator
from opbuild.model.project import Project
from opbuild.model.record import Record
from opbuild.model.soc import ChipTable
from opbuild.reports.results import SMALL_CASE_ELEMENTS
from opbuild.testing.plan import Selection


class TestContext(Record, frozen=True):
    # pytest would take the name for that of a class of tests.
    __test__ = False

    root: Path
    # The project's settings, with this operator alone.
    project: Project
    suite: Suite
    selection: Selection = Selection()
    seed: int = 0
    # The installed vendor folder. None for UT, and for an operator that is not packaged.
    installed: Path | None = None
    is_st: bool = False
    max_elements: int = SMALL_CASE_ELEMENTS

    @property
    def operator(self) -> Operator:
        return self.project.operators[0]

    @property
    def chips(self) -> ChipTable:
        return self.project.settings.chip_table()

    def without_cases(self) -> "TestContext":
        """For jobs. Each is pickled with its context, so its size must not grow with the suite."""
        return replace(self, suite=replace(self.suite, cases=(), nodes=()))
