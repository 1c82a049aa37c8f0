"""What the jobs that draw and shrink generated cases take and give."""

from opbuild.model.cases import Case
from opbuild.model.diagnostic import Finding
from opbuild.model.record import Record
from opbuild.testing.context import TestContext
from opbuild.testing.generated.domains import Domains
from opbuild.testing.generated.sketch import Sketch
from opbuild.testing.plan import Run


class Budget(Record, frozen=True):
    """For one column on one chip. It counts cases and elements, never seconds."""

    sizes: int
    hazards: int
    aimed: int
    elements: int
    # Whether this is the first column of its element size, and so gets the extreme shapes.
    leads: bool
    with_bulk: bool
    # Whether `sizes` and `hazards` together are the number of cases that the author asked for.
    is_stated: bool

    @property
    def first_round(self) -> int:
        return self.sizes + self.hazards


class Observation(Record, frozen=True):
    """What the run of one case showed."""

    sketch: Sketch
    instructions: int
    cores: int
    tile_bytes: int
    is_strided: bool


class Plan(Record, frozen=True):
    drawn: tuple[tuple[Sketch, Case], ...] = ()
    # Why nothing could be drawn, unless the operator just refused all shapes.
    objection: Finding | None = None
    # What the first round found out, for the next and for shrinking.
    base: Sketch | None = None
    domains: Domains | None = None
    # The names of the cases from whose runs the second round learns.
    probes: tuple[str, ...] = ()


class PlanRequest(Record, frozen=True):
    context: TestContext
    # The column and the chip. Its case stands for all of them.
    run: Run
    # The named case that shows how the inputs' shapes are related.
    shape_example: Case | None
    first_number: int
    budget: Budget
