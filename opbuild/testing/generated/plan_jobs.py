"""The jobs that draw and shrink generated cases. Only workers load the code that does so."""

from opbuild.model.record import Record
from opbuild.reports.results import Shrunk
from opbuild.testing.cases.planned import PlannedCase
from opbuild.testing.generated.plans import Observation, Plan, PlanRequest


class DrawJob(Record, frozen=True):
    origin: PlanRequest
    # For the second round: the first round's plan, and what its runs showed.
    earlier: Plan | None = None
    seen: tuple[Observation, ...] = ()

    def perform(self) -> Plan:
        from opbuild.testing.cases.trial import findings_of
        from opbuild.testing.generated.planner import Planner

        def draw() -> Plan:
            if self.earlier is None:
                return Planner(self.origin).plan()
            return Planner(self.origin, self.earlier.domains).aim(self.earlier, self.seen)

        plan, findings = findings_of(PlannedCase(self.origin.context, self.origin.run), draw)
        return plan or Plan(objection=findings[0])


class ShrinkJob(Record, frozen=True):
    origin: PlanRequest
    plan: Plan
    code: str

    def perform(self) -> Shrunk | None:
        from opbuild.testing.generated.shrinking import shrink

        return shrink(self.origin, self.plan, self.code)
