"""Generated cases as a source of tests: workers plan them, run them and shrink what fails."""

from collections.abc import Iterator

from msgspec.structs import replace

from opbuild.model.cases import Case
from opbuild.model.diagnostic import Finding
from opbuild.model.dtypes import DTYPES
from opbuild.model.record import Record
from opbuild.testing.bench import Bench
from opbuild.testing.generated.sketch import Sketch
from opbuild.testing.named_cases import CaseJob, run_cases
from opbuild.testing.plan import Run, Selection, plan_runs
from opbuild.testing.results import CaseResult, Shrunk, errors_in, first_error_code
from opbuild.testing.runner import Runner, blame

PREFIX = "generated"

_MAX_TIMEOUTS = 2
_NO_SHAPE = (
    "the operator refused every generated case;"
    " give its inputs shape patterns, or tests.yaml a case or `generate` bounds"
)


class Plan(Record, frozen=True):
    drawn: tuple[tuple[Sketch, Case], ...] = ()
    # Why nothing could be drawn, unless the operator just refused all shapes.
    objection: Finding | None = None


class PlanJob(Record, frozen=True):
    bench: Bench
    # The column and the chip. Its case stands for all of them.
    run: Run
    first_number: int
    count: int
    elements: int
    with_bulk: bool

    def perform(self) -> Plan:
        from opbuild.testing.generated.planner import Planner
        from opbuild.testing.trial import findings_of

        plan, findings = findings_of(CaseJob(self.bench, self.run), lambda: Planner(self).plan())
        return plan or Plan(objection=findings[0])


class ShrinkJob(Record, frozen=True):
    origin: PlanJob
    plan: Plan
    code: str

    def perform(self) -> Shrunk | None:
        from opbuild.testing.generated.shrinking import shrink

        return shrink(self)


def run_generated_cases(bench: Bench, runner: Runner) -> list[CaseResult]:
    selection = bench.selection
    is_wanted = not selection.cases or any(name.startswith(PREFIX) for name in selection.cases)
    if bench.installed is None or not is_wanted or bench.suite.generation.count == 0:
        return []
    jobs = [
        job
        for job in _plan_jobs(bench)
        if selection.has_chip(bench.chips, job.run.soc) and selection.has_variant(job.run.variant)
    ]
    plans = [
        outcome.value or Plan(objection=blame(outcome, bench.root, job.run.case.location))
        for job, outcome in zip(jobs, runner.run(jobs), strict=True)
    ]
    empty = [
        _without_cases(job, plan) for job, plan in zip(jobs, plans, strict=True) if not plan.drawn
    ]
    benches = [_bench_of(job, plan) for job, plan in zip(jobs, plans, strict=True) if plan.drawn]
    results = run_cases(benches, runner, max_timeouts=_MAX_TIMEOUTS)
    results = [_skipped_if_refused(result) for result in results]
    _shrink_failures(list(zip(jobs, plans, strict=True)), results, runner)
    return [*selection.share(empty), *results]


def _plan_jobs(bench: Bench) -> Iterator[PlanJob]:
    """Each SoC's budget is split among its columns, whichever of them a filter selects."""
    bounds = bench.suite.generation
    kernel = next((kernel for config in bench.operator.socs for kernel in config.kernels), None)
    if kernel is None:
        return
    # No file has these cases, so what has no line of its own is reported at the kernel.
    stand_in = Case(PREFIX, kernel.location)
    by_soc: dict[str, list[Run]] = {}
    suite = replace(bench.suite, cases=(stand_in,))
    for run in plan_runs(bench.operator, suite, bench.chips, Selection()):
        if not run.skipped and all(cell.dtype for cell in run.column.inputs):
            by_soc.setdefault(run.soc, []).append(run)
    for runs in by_soc.values():
        count = -(-bounds.count // len(runs))
        # The widest dtype fills the chip with the fewest elements.
        widest = max(runs, key=_itemsize)
        for index, run in enumerate(runs):
            share = bounds.elements // 4 // len(runs) + bounds.elements * 3 // 4 * (run is widest)
            yield PlanJob(bench, run, 1 + index * count, count, max(share, 4096), run is widest)


def _itemsize(run: Run) -> int:
    sizes = (DTYPES[cell.dtype].itemsize for cell in run.column.inputs if cell.dtype)
    return min(next(sizes, 0), 4)


def _bench_of(job: PlanJob, plan: Plan) -> Bench:
    bench, run = job.bench, job.run
    configs = (replace(c, chips=(run.soc,) * (c.soc == run.family)) for c in bench.operator.socs)
    operator = replace(bench.operator, socs=tuple(configs))
    cases = tuple(case for _, case in plan.drawn)
    project = replace(bench.project, operators=(operator,))
    return replace(bench, project=project, suite=replace(bench.suite, cases=cases))


def _without_cases(job: PlanJob, plan: Plan) -> CaseResult:
    if plan.objection is None:
        return job.run.result("skipped", _NO_SHAPE)
    return CaseJob(job.bench, job.run).verdict([plan.objection], completed=False)


def _skipped_if_refused(result: CaseResult) -> CaseResult:
    """A kernel may turn down on purpose what op.yaml admits. That is neither fault nor pass."""
    if first_error_code(result) == "refused":
        result["status"], result["reason"] = "skipped", errors_in(result["findings"])[0]["message"]
        result["findings"] = []
    return result


def _shrink_failures(
    planned: list[tuple[PlanJob, Plan]], results: list[CaseResult], runner: Runner
) -> None:
    origins = {
        (job.run.soc, case.name): (job, plan) for job, plan in planned for _, case in plan.drawn
    }
    groups: dict[tuple[str, int, str], tuple[ShrinkJob, list[CaseResult]]] = {}
    for result in results:
        code = first_error_code(result)
        if result["status"] == "failed" and code and code not in ("timeout", "compile-error"):
            job, plan = origins[result["soc"], result["name"]]
            key = (job.run.soc, job.first_number, code)
            groups.setdefault(key, (ShrinkJob(job, plan, code), []))[1].append(result)
    outcomes = runner.run([job for job, _ in groups.values()])
    for (_, failures), outcome in zip(groups.values(), outcomes, strict=True):
        for result in failures if outcome.value else ():
            result["shrunk"] = outcome.value
