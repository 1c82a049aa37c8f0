"""Finds the smallest case that still shows a fault. This happens inside a worker."""

from collections.abc import Iterator

from msgspec.structs import replace

from opbuild.model.cases import SPECIAL_KINDS, Case
from opbuild.reports.results import CaseResult, Shrunk, first_error_code
from opbuild.testing.cases.named_cases import CaseJob
from opbuild.testing.generated.entry import tests_yaml_entry
from opbuild.testing.generated.planner import Planner
from opbuild.testing.generated.plans import Plan, PlanRequest
from opbuild.testing.generated.sketch import Sketch
from opbuild.testing.generated.values import FLAVOURS

# The budget never counts seconds, so that the result is repeatable.
_MAX_TRIALS = 80
_MAX_ELEMENTS = 6_000_000
_MAX_INSTRUCTIONS = 400_000


def shrink(origin: PlanRequest, plan: Plan, code: str) -> Shrunk | None:
    """Starts from the column's first case with this fault, whichever of them this run selected."""
    shrinker = _Shrinker(origin, plan, code)
    for sketch, case in plan.drawn:
        if result := shrinker.failure(case):
            return shrinker.smallest(sketch, case, result)
    return None


class _Shrinker:
    def __init__(self, origin: PlanRequest, plan: Plan, code: str) -> None:
        self._origin = origin
        self._code = code
        self._planner = Planner(origin, plan.domains)
        self._trials_left = _MAX_TRIALS
        self._elements_left = _MAX_ELEMENTS
        self._instructions_left = _MAX_INSTRUCTIONS
        self._tried: set[str] = set()

    def failure(self, case: Case) -> CaseResult | None:
        origin = self._origin
        result = CaseJob(origin.context, replace(origin.run, case=case)).perform()
        if "work" in result:
            self._instructions_left -= sum(result["work"]["instructions_per_core"])
        return result if first_error_code(result) == self._code else None

    def smallest(self, sketch: Sketch, case: Case, result: CaseResult) -> Shrunk:
        self._instructions_left = _MAX_INSTRUCTIONS
        while smaller := self._smaller(sketch, case):
            sketch, case, result = smaller
        prototype, soc = self._planner.space.prototype, self._origin.run.soc
        entry = tests_yaml_entry(case, prototype, soc, f"{self._code}_found")
        if kind := FLAVOURS[sketch.values].kind:
            entry += f"\n  # {_advice(kind)}"
        elif 0 in sketch.sizes:
            entry += (
                "\n  # If the operator need not take empty tensors, refuse them under `verify`."
            )
        return Shrunk(entry=entry, findings=result["findings"])

    def _smaller(self, sketch: Sketch, case: Case) -> tuple[Sketch, Case, CaseResult] | None:
        planner = self._planner
        for proposal in _simplifications(sketch, planner.space.ranks):
            if planner.drafter.route(proposal) is None:
                continue
            candidate = planner.drafter.bounded(proposal)
            elements = planner.space.elements(candidate)
            is_new = repr(candidate) not in self._tried and candidate != sketch
            if not is_new or elements > min(self._elements_left, planner.space.elements(sketch)):
                continue
            if self._trials_left == 0 or self._instructions_left < 0:
                return None
            self._tried.add(repr(candidate))
            self._trials_left -= 1
            self._elements_left -= elements
            drawn = planner.case(candidate, case.name, case.seed or 0)
            if drawn and (result := self.failure(drawn)):
                return candidate, drawn, result
        return None


def _advice(kind: str) -> str:
    others = ", ".join(other for other in SPECIAL_KINDS if other != kind)
    return (
        "If the operator need not take such values, give the input a range under `generate`,"
        f" or write `special: [{others}]` there."
    )


def _simplifications(sketch: Sketch, ranks: list[int]) -> Iterator[Sketch]:
    """The boldest first."""
    if sketch.stretches or sketch.uneven_axis is not None:
        yield replace(sketch, stretches={}, uneven_axis=None)
    if sketch.values != "ordinary":
        yield replace(sketch, values="ordinary")
    if len(sketch.run) > 1 and not sketch.stretches and len(sketch.run) - 1 in ranks:
        yield replace(sketch, run=sketch.run[1:])
        yield replace(sketch, run=(sketch.run[0] * sketch.run[1], *sketch.run[2:]))
    if sketch.count > 1:
        yield from (replace(sketch, count=count) for count in (sketch.count // 2, sketch.count - 1))
    sizes = sorted(enumerate(sketch.sizes), key=lambda item: -item[1])
    for position, size in sizes:
        yield from (sketch.resized(position, small) for small in (1, 2) if small < size)
    for position, size in sizes:
        # Faults often depend on a remainder, so some candidates keep it.
        leaps = (size % 64, size // 16 | 1, size // 128 * 64 + size % 64)
        steps = (size - max(size // part, 1) for part in (2, 8, 32, 128))
        yield from (sketch.resized(position, s) for s in (*leaps, *steps) if 2 < s < size)
