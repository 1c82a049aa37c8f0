"""Generated cases as a source of tests: workers plan them, run them and shrink what fails.

A second round of cases aims at what the runs of the first have shown.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from opbuild.reports.results import CaseResult, first_error_code
from opbuild.runtime.failure import blame
from opbuild.testing.cases.named_cases import run_cases
from opbuild.testing.context import TestContext
from opbuild.testing.generated.budgets import PREFIX, case_name, plan_requests
from opbuild.testing.generated.plan_jobs import DrawJob, ShrinkJob
from opbuild.testing.generated.plans import Observation, Plan, PlanRequest
from opbuild.testing.generated.refusals import (
    all_refused,
    is_refused,
    skipped_if_refused,
    without_cases,
)
from opbuild.testing.plan import Selection
from opbuild.testing.runner import Runner

Planned = list[tuple[PlanRequest, Plan]]

_MAX_TIMEOUTS = 2


def run_generated_cases(context: TestContext, runner: Runner) -> list[CaseResult]:
    selection = context.selection
    is_wanted = not selection.cases or any(name.startswith(PREFIX) for name in selection.cases)
    if not context.is_st or not is_wanted or context.suite.generation.count == 0:
        return []
    jobs = [
        job
        for job in plan_requests(context)
        if selection.has_chip(context.chips, job.run.soc) and selection.has_variant(job.run.variant)
    ]
    planned = _planned(list(map(DrawJob, jobs)), runner)
    first = _Round(planned, selection, runner)
    # What needs all of a column's cases is left to one shard.
    own = list(selection.share(planned))
    aim_jobs = [
        DrawJob(job, plan, first.observations(job, plan))
        for job, plan in own
        if job.budget.aimed and plan.drawn and _wants_second_round(job, selection)
        if not first.has_failing_probe(job, plan)
    ]
    aimed = _planned(aim_jobs, runner)
    second = _Round(aimed, replace(selection, shard=(0, 1)), runner)

    whole = [first.verdict_on_whole(job, plan) for job, plan in own]
    whole += [without_cases(job, plan, runner) for job, plan in aimed if plan.objection]
    results = list(map(skipped_if_refused, (*first.results, *second.results)))
    _shrink_failures([*planned, *aimed], results, runner)
    return [*filter(None, whole), *results]


def _planned(jobs: Sequence[DrawJob], runner: Runner) -> Planned:
    planned = []
    for job, outcome in zip(jobs, runner.run(jobs) if jobs else [], strict=True):
        root, at = job.origin.context.root, job.origin.run.case.location
        planned.append((job.origin, outcome.value or Plan(objection=blame(outcome, root, at))))
    return planned


def _wants_second_round(job: PlanRequest, selection: Selection) -> bool:
    first = job.first_number + job.budget.first_round
    names = map(case_name, range(first, first + job.budget.aimed))
    return not selection.cases or not {PREFIX, *names}.isdisjoint(selection.cases)


class _Round:
    """Runs the selected cases, and then any other whose result is needed, without reporting it."""

    def __init__(self, planned: Planned, selection: Selection, runner: Runner) -> None:
        self._selection = selection
        self._runner = runner
        self._known: dict[tuple[str, str], list[CaseResult]] = {}
        self.results = self._run(planned, selection)

    def has_failing_probe(self, job: PlanRequest, plan: Plan) -> bool:
        """Larger cases would then only show the same fault again, and slowly."""
        results = self._results_of(job, plan, plan.probes)
        return any(result["status"] == "failed" and not is_refused(result) for result in results)

    def observations(self, job: PlanRequest, plan: Plan) -> tuple[Observation, ...]:
        sketches = {case.name: sketch for sketch, case in plan.drawn}
        return tuple(
            Observation(
                sketches[result["name"]],
                sum(work["instructions_per_core"]),
                max(len(work["instructions_per_core"]), 1),
                work["tile_bytes"],
                work["has_strided_copies"],
            )
            for result in self._results_of(job, plan, plan.probes)
            if (work := result.get("work")) and not first_error_code(result)
        )

    def verdict_on_whole(self, job: PlanRequest, plan: Plan) -> CaseResult | None:
        """Only for a column in which nothing was compared."""
        if not plan.drawn:
            return without_cases(job, plan, self._runner)
        # A pass on an empty tensor compares nothing.
        names = [case.name for sketch, case in plan.drawn if 0 not in sketch.sizes]
        known = (each for name in names for each in self._known.get((job.run.soc, name), []))
        if not self._selection.has_case(PREFIX) or not all(map(is_refused, known)):
            return None
        results = self._results_of(job, plan, names)
        return (
            all_refused(job, results[0], self._runner)
            if results and all(map(is_refused, results))
            else None
        )

    def _results_of(self, job: PlanRequest, plan: Plan, names: Sequence[str]) -> list[CaseResult]:
        if missing := tuple(name for name in names if (job.run.soc, name) not in self._known):
            with self._runner.unwatched():
                self._run([(job, plan)], Selection(cases=missing))
        return [result for name in names for result in self._known.get((job.run.soc, name), [])]

    def _run(self, planned: Planned, selection: Selection) -> list[CaseResult]:
        contexts = [_context_of(job, plan, selection) for job, plan in planned if plan.drawn]
        results = run_cases(contexts, self._runner, max_timeouts=_MAX_TIMEOUTS) if contexts else []
        for result in results:
            self._known.setdefault((result["soc"], result["name"]), []).append(result)
        return results


def _context_of(job: PlanRequest, plan: Plan, selection: Selection) -> TestContext:
    context, run = job.context, job.run
    configs = (replace(c, chips=(run.soc,) * (c.soc == run.family)) for c in context.operator.socs)
    operator = replace(context.operator, socs=tuple(configs))
    suite = replace(context.suite, cases=tuple(case for _, case in plan.drawn))
    project = replace(context.project, operators=(operator,))
    return replace(context, project=project, suite=suite, selection=selection)


def _shrink_failures(planned: Planned, results: list[CaseResult], runner: Runner) -> None:
    origins = {
        (job.run.soc, case.name): (job, plan) for job, plan in planned for _, case in plan.drawn
    }
    groups: dict[tuple[str, str, str], tuple[ShrinkJob, list[CaseResult]]] = {}
    for result in results:
        code = first_error_code(result)
        if result["status"] == "failed" and code and code not in ("timeout", "compile-error"):
            job, plan = origins[result["soc"], result["name"]]
            key = (job.run.soc, plan.drawn[0][1].name, code)
            groups.setdefault(key, (ShrinkJob(job, plan, code), []))[1].append(result)
    outcomes = runner.run([job for job, _ in groups.values()])
    for (_, failures), outcome in zip(groups.values(), outcomes, strict=True):
        for result in failures if outcome.value else ():
            result["shrunk"] = outcome.value
