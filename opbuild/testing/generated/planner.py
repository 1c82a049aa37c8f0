"""Draws the cases of one column on one chip. This happens inside a worker."""

import random
import zlib
from contextlib import suppress
from itertools import islice

from msgspec.structs import replace

from opbuild.model.cases import Case
from opbuild.model.dtypes import DTYPES
from opbuild.registry import OperatorError
from opbuild.testing.generated.drafting import Drafter
from opbuild.testing.generated.jobs import Plan, PlanJob
from opbuild.testing.generated.screening import Screen
from opbuild.testing.generated.sizes import Sizes
from opbuild.testing.generated.sketch import Sketch
from opbuild.testing.generated.space import Space
from opbuild.testing.generated.strategies import Strategies

_FIRST_GUESSES = 300
_PROPOSALS_PER_CASE = 12
# Rows have a budget too, which follows from that for elements.
_ELEMENTS_PER_ROW = 400
_SPARE_ROWS = 800
_FEW_ROWS = 16
_WIDE_EVERY = 4
_MAX_WIDE_ELEMENTS = 50_000
# After this many sketches without usable data, golden.py will not take any.
_MAX_OBJECTIONS = 12


class Planner:
    def __init__(self, job: PlanJob) -> None:
        bench, run = job.bench, job.run
        config = bench.operator.config_for(run.family)
        assert config is not None
        self._job = job
        self.space = Space(bench.operator, bench.suite, config, run.column)
        self.drafter = Drafter(bench, run, self.space)
        self.screen = Screen(bench, run, self.drafter)

        identity = f"{bench.seed} {run.op_type} {run.soc} {run.variant}"
        self._chance = random.Random(zlib.crc32(identity.encode()))
        cells = (*run.column.inputs, *run.column.outputs)
        itemsize = next((DTYPES[cell.dtype].itemsize for cell in cells if cell.dtype), 4)
        sizes = Sizes(bench.chips.find(run.soc), max(itemsize, 1), self.space.constants)
        bounds = bench.suite.generation
        self._strategies = Strategies(self.space, sizes, bounds, self.drafter.route, self._chance)

    def plan(self) -> Plan:
        job = self._job
        guesses = islice(self._strategies.first_guesses(), _FIRST_GUESSES)
        base = next((guess for guess in guesses if self.drafter.route(guess) is not None), None)
        if base is None:
            return Plan()

        drawn: list[tuple[Sketch, Case]] = []
        tried: set[str] = set()
        elements_left, rows_left = job.elements, job.elements // _ELEMENTS_PER_ROW + _SPARE_ROWS
        objections = 0
        proposals = self._strategies.proposals(self.drafter.bounded(base), with_bulk=job.with_bulk)
        for proposal in islice(proposals, _PROPOSALS_PER_CASE * job.count + 50):
            if len(drawn) == job.count or (not drawn and objections >= _MAX_OBJECTIONS):
                break
            if self.drafter.route(proposal) is None:
                continue
            sketch = self.drafter.bounded(proposal)
            elements, rows = self.space.elements(sketch), self.space.rows(sketch)
            is_affordable = elements <= elements_left and (rows <= rows_left or rows <= _FEW_ROWS)
            if repr(sketch) in tried or not is_affordable:
                continue
            tried.add(repr(sketch))
            # Never the first case, on which the screen settles its ranges.
            is_wide = len(drawn) % _WIDE_EVERY == 1 and elements <= _MAX_WIDE_ELEMENTS
            if is_wide and sketch.values == "ordinary":
                sketch = replace(sketch, values="wide")
            name = f"generated-{job.first_number + len(drawn):02}"
            if case := self.case(sketch, name, self._chance.randrange(10**6)):
                drawn.append((sketch, case))
                elements_left -= elements
                rows_left -= rows
            else:
                objections += 1
        return Plan(tuple(drawn), None if drawn else self.screen.objection)

    def case(self, sketch: Sketch, name: str, seed: int) -> Case | None:
        with suppress(OperatorError):
            return self.screen.case(sketch, name, seed, self.space.elements(sketch))
        return None
