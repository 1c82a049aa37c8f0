"""Everything that tests one operator in one stage."""

from collections.abc import Callable

from opbuild.reports.results import CaseResult
from opbuild.testing.cases.named_cases import run_named_cases
from opbuild.testing.cases.node_cases import run_node_cases
from opbuild.testing.context import TestContext
from opbuild.testing.generated.jobs import run_generated_cases
from opbuild.testing.msopst.jobs import run_msopst_files
from opbuild.testing.oput.jobs import run_oput_files
from opbuild.testing.runner import Runner
from opbuild.testing.shipped.jobs import run_shipped_cases

# Each kind of test picks its own stages, and applies the context's selection.
_SOURCES: tuple[Callable[[TestContext, Runner], list[CaseResult]], ...] = (
    run_named_cases,
    run_node_cases,
    run_oput_files,
    run_msopst_files,
    run_shipped_cases,
    run_generated_cases,
)


def run_suite(context: TestContext, runner: Runner) -> list[CaseResult]:
    with runner.sharing_workers():
        return [result for source in _SOURCES for result in source(context, runner)]
