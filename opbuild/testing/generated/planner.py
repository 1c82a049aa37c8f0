"""Draws the cases of one column on one chip. This happens inside a worker."""

import random
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from msgspec.structs import replace

from opbuild.model.cases import Case
from opbuild.model.dtypes import DTYPES
from opbuild.registry import OperatorError
from opbuild.testing.generated.aiming import Aimer
from opbuild.testing.generated.budgets import case_name
from opbuild.testing.generated.domains import Domains
from opbuild.testing.generated.drafting import Drafter
from opbuild.testing.generated.hazards import Hazards, flavours_for
from opbuild.testing.generated.hints import read_hints
from opbuild.testing.generated.plans import Observation, Plan, PlanRequest
from opbuild.testing.generated.screening import Screen
from opbuild.testing.generated.sizes import Sizes
from opbuild.testing.generated.sketch import Sketch
from opbuild.testing.generated.space import Space
from opbuild.testing.generated.strategies import Strategies, in_turn

Drawn = list[tuple[Sketch, Case]]

_FIRST_GUESSES = 300
_PROPOSALS_PER_CASE = 12
# Rows and instructions have a budget too, which follows from that for elements.
_ELEMENTS_PER_ROW = 400
_SPARE_ROWS = 800
_FEW_ROWS = 16
_ELEMENTS_PER_INSTRUCTION = 6
# How much more the second round may cost where only large cases can show a fault.
_NARROW_ELEMENTS, _NARROW_INSTRUCTIONS = 10, 3
_WIDE_EVERY = 4
# Fewer elements could all be small by chance.
_WIDE_ELEMENTS = range(64, 50_000)
# After this many sketches without usable data, golden.py will not take any.
_MAX_OBJECTIONS = 12
# Smaller cases show nothing of a kernel's tiles or its cost.
_PROBE_ELEMENTS, _PROBE_ROWS = 2000, 64


class Planner:
    def __init__(self, job: PlanRequest, domains: Domains | None = None) -> None:
        context, run = job.context, job.run
        config = context.operator.config_for(run.family)
        assert config is not None
        self._job = job
        self._is_tbe = any(kernel.mode in ("dsl", "tik") for kernel in config.kernels)
        self._hints = read_hints(context, config)
        self.space = Space(context.operator, context.suite, config, run.column, job.shape_example)
        self.drafter = Drafter(context, run, self.space)
        self._screen = Screen(context, run, self.space, self.drafter, self._hints, domains)

        identity = f"{context.seed} {run.op_type} {run.soc} {run.variant}"
        self._chance = random.Random(zlib.crc32(identity.encode()))
        cells = (*run.column.inputs, *run.column.outputs)
        itemsize = next((DTYPES[cell.dtype].itemsize for cell in cells if cell.dtype), 4)
        self._chip = context.chips.find(run.soc)
        self._sizes = Sizes(self._chip, max(itemsize, 1), self.space.constants)
        self._bounds = context.suite.generation
        route = self.drafter.route
        self._strategies = Strategies(self.space, self._sizes, self._bounds, route, self._chance)
        self._tried: set[str] = set()
        # CANN calls neither tiling nor kernel when all outputs are empty, and the vendor's own
        # operators rely on that. Tiling in op.yaml is held to what op.yaml admits.
        is_declared = "tiling" not in context.operator.host.provides and all(
            kernel.tiling or kernel.mode == "aicpu" for kernel in config.kernels
        )
        is_asked = self._bounds.empty or self._hints.launches_when_empty
        self._may_rely_on_skipping = not (is_declared or is_asked)

    def plan(self) -> Plan:
        budget = self._job.budget
        guesses = islice(self._strategies.first_guesses(), _FIRST_GUESSES)
        base = next(filter(self._strategies.is_accepted, guesses), None)
        if base is None:
            return Plan()
        base = self.drafter.bounded(base)
        boundaries = list(self._strategies.boundaries(base))
        proposals = self._strategies.proposals(base, boundaries, with_bulk=budget.with_bulk)
        sizes = self._affordable(
            proposals, budget.elements, _PROPOSALS_PER_CASE * budget.first_round + 50
        )

        drawn: Drawn = []
        self._draw(drawn, self._now_and_then_wide(sizes), budget.sizes, self._job.first_number)
        if not drawn:
            return Plan(objection=self._screen.objection)
        hazards = self._hazards(base, boundaries)
        most = len(drawn) + budget.hazards
        self._draw(
            drawn, chain(hazards, sizes if budget.is_stated else ()), most, self._job.first_number
        )
        probes = tuple(case.name for sketch, case in drawn if self._is_probe(sketch))
        return Plan(tuple(drawn), None, base, self._screen.domains, probes)

    def aim(self, first: Plan, seen: Sequence[Observation]) -> Plan:
        """The second round."""
        assert first.base is not None
        budget = self._job.budget
        self._tried = {repr(sketch) for sketch, _ in first.drawn}
        aimer = Aimer(self.space, self._sizes, self._strategies, self._hints, seen)
        drawn: Drawn = []
        number = self._job.first_number + budget.first_round
        self._draw(drawn, self._worth_aiming_at(aimer, first.base), budget.aimed, number)
        return replace(first, drawn=tuple(drawn), probes=())

    def case(self, sketch: Sketch, name: str, seed: int) -> Case | None:
        with suppress(OperatorError):
            return self._screen.case(sketch, name, seed)
        return None

    def _draw(self, drawn: Drawn, sketches: Iterator[Sketch], most: int, first_number: int) -> None:
        objections = 0
        while len(drawn) < most and (drawn or objections < _MAX_OBJECTIONS):
            if (sketch := next(sketches, None)) is None:
                return
            name = case_name(first_number + len(drawn))
            if case := self.case(sketch, name, self._chance.randrange(10**6)):
                drawn.append((sketch, case))
            else:
                objections += 1

    def _new(self, proposals: Iterable[Sketch]) -> Iterator[Sketch]:
        """Those that the operator accepts, inside the author's bounds."""
        for sketch in map(self.drafter.bounded, filter(self._strategies.is_accepted, proposals)):
            if repr(sketch) not in self._tried:
                self._tried.add(repr(sketch))
                yield sketch

    def _affordable(
        self, proposals: Iterable[Sketch], elements_left: int, most_proposals: int | None = None
    ) -> Iterator[Sketch]:
        rows_left = elements_left // _ELEMENTS_PER_ROW + _SPARE_ROWS
        for sketch in self._new(islice(proposals, most_proposals)):
            elements, rows = self.drafter.extent(sketch)
            if elements <= elements_left and (rows <= rows_left or rows <= _FEW_ROWS):
                elements_left -= elements
                rows_left -= rows
                yield sketch

    def _now_and_then_wide(self, sketches: Iterable[Sketch]) -> Iterator[Sketch]:
        for turn, sketch in enumerate(sketches):
            is_wide = turn % _WIDE_EVERY == 1 and self.space.elements(sketch) in _WIDE_ELEMENTS
            yield replace(sketch, values="wide") if is_wide else sketch

    def _hazards(self, base: Sketch, boundaries: list[Sketch]) -> Iterator[Sketch]:
        bounds, budget = self._bounds, self._job.budget
        hazards = Hazards(self.space, self._sizes, bounds, self.drafter.route, self._strategies)
        chip = self._chip
        has_infinity = not (chip and chip.is_simulated and chip.abilities.saturates)
        flavours = flavours_for(bounds, has_infinity=has_infinity)
        empty = hazards.empty(base)
        if self._may_rely_on_skipping:
            # A kernel that is built for each shape cannot even declare an empty tensor.
            empty = iter(()) if self._is_tbe else filter(self.drafter.has_output, empty)
        shapes = [empty, hazards.attributes(base, flavours)]
        if budget.leads:
            lists = hazards.lists(base, is_tbe=self._is_tbe)
            shapes += [lists, hazards.widths(base, boundaries), hazards.medium(base)]
        elements = bounds.elements // 3 + 4096
        values = self._affordable(hazards.values(base, boundaries, flavours), elements)
        # What is listed twice gives two sketches in each turn.
        return in_turn(values, values, self._affordable(in_turn(*shapes), elements))

    def _is_probe(self, sketch: Sketch) -> bool:
        is_large = self.space.elements(sketch) >= _PROBE_ELEMENTS
        is_large = is_large or self.space.rows(sketch) >= _PROBE_ROWS
        return is_large and sketch.values in ("ordinary", "wide") and not sketch.stretches

    def _worth_aiming_at(self, aimer: Aimer, base: Sketch) -> Iterator[Sketch]:
        elements_left = self._job.budget.elements // 2
        instructions_left = self._job.budget.elements / _ELEMENTS_PER_INSTRUCTION
        if aimer.needs_large_cases:
            elements_left *= _NARROW_ELEMENTS
            instructions_left *= _NARROW_INSTRUCTIONS
        for sketch in self._new(aimer.proposals(base)):
            elements, instructions = self.drafter.extent(sketch)[0], aimer.instructions(sketch)
            if elements <= elements_left and instructions <= instructions_left:
                elements_left -= elements
                instructions_left -= instructions
                yield sketch
