"""Shares each SoC's budget among its columns, whichever of them a filter selects."""

from collections.abc import Iterator

from msgspec.structs import replace

from opbuild.model.cases import Case, Generation
from opbuild.model.dtypes import DTYPES
from opbuild.testing.context import TestContext
from opbuild.testing.generated.plans import Budget, PlanRequest
from opbuild.testing.generated.space import shape_examples
from opbuild.testing.plan import Run, Selection, plan_runs

PREFIX = "generated"

# Without a `count`: the cases of sizes for a SoC, and the least of them for a column.
_SIZES, _LEAST_SIZES = 60, 10
# The most that a column has besides.
_HAZARDS, _AIMED = 120, 40
# A smaller `count` for a column leaves no room for a second round.
_COUNT_WITH_AIMED = 80
# Each further way in which named cases relate the shapes gets this part of a budget.
_PART_FOR_OTHER_SHAPES = 3


def case_name(number: int) -> str:
    return f"{PREFIX}-{number:02}"


def plan_requests(context: TestContext) -> Iterator[PlanRequest]:
    kernel = next((kernel for config in context.operator.socs for kernel in config.kernels), None)
    if kernel is None:
        return
    # No file has these cases, so what has no line of its own is reported at the kernel.
    suite = replace(context.suite, cases=(Case(PREFIX, kernel.location),))
    by_soc: dict[str, list[Run]] = {}
    for run in plan_runs(context.operator, suite, context.chips, Selection()):
        if not run.skipped and all(cell.dtype for cell in run.column.inputs):
            by_soc.setdefault(run.soc, []).append(run)
    examples = shape_examples(context.operator, context.suite)
    for runs in by_soc.values():
        number = 1
        for index, example in enumerate(examples):
            for run in runs:
                budget = _budget(context.suite.generation, runs, run)
                budget = _part_of(budget) if index else budget
                yield PlanRequest(context, run, example, number, budget)
                number += budget.first_round + budget.aimed


def _budget(bounds: Generation, runs: list[Run], run: Run) -> Budget:
    # The widest dtype fills the chip with the fewest elements.
    is_widest = run is max(runs, key=_itemsize)
    leads = run is next(other for other in runs if _itemsize(other) == _itemsize(run))
    elements = max(bounds.elements // 4 // len(runs) + bounds.elements * 3 // 4 * is_widest, 4096)
    if bounds.count is None:
        sizes = max(-(-_SIZES // len(runs)), _LEAST_SIZES)
        return Budget(sizes, _HAZARDS, _AIMED * leads, elements, leads, is_widest, False)
    count = -(-bounds.count // len(runs))
    aimed = min(count // 5, _AIMED) if leads and count >= _COUNT_WITH_AIMED else 0
    hazards = min((count - aimed) // 2, _HAZARDS)
    return Budget(count - aimed - hazards, hazards, aimed, elements, leads, is_widest, True)


def _part_of(budget: Budget) -> Budget:
    part = _PART_FOR_OTHER_SHAPES
    sizes, hazards = -(-budget.sizes // part), min(budget.hazards, _HAZARDS // 8)
    return Budget(sizes, hazards, 0, budget.elements // part, False, False, budget.is_stated)


def _itemsize(run: Run) -> int:
    sizes = (DTYPES[cell.dtype].itemsize for cell in run.column.inputs if cell.dtype)
    return min(next(sizes, 0), 4)
