"""Gives a sketch data that golden.py takes."""

from collections.abc import Iterator

from msgspec.structs import replace

from opbuild.model.cases import Case, TensorData
from opbuild.model.diagnostic import Finding
from opbuild.model.dtypes import DTYPES
from opbuild.testing.cases.planned import PlannedCase
from opbuild.testing.cases.trial import Trial
from opbuild.testing.context import TestContext
from opbuild.testing.failure import CaseFailure
from opbuild.testing.generated.domains import INDEX, LEVELS, Domain, Domains, domain_at, wider_than
from opbuild.testing.generated.drafting import Drafter
from opbuild.testing.generated.hints import Hints
from opbuild.testing.generated.repeats import updated_tensors, without_harmful_repeats
from opbuild.testing.generated.sketch import Sketch
from opbuild.testing.generated.slots import SlotMaker, Slots
from opbuild.testing.generated.space import Space
from opbuild.testing.generated.usable import check_usable
from opbuild.testing.generated.values import FLAVOURS
from opbuild.testing.plan import Run

Inputs = dict[str, tuple[TensorData, ...]]

_DRAWS_PER_RANGE = 2
# Once golden has taken smaller cases, one this large is not worth computing twice.
_UNSCREENED_ELEMENTS = 200_000
# No bound on the data mends these.
_SCRIPT_MISTAKES = (ImportError, SyntaxError, NameError, AttributeError, TypeError)
# Past the end of any tensor in a first case, and harmless as a count.
_NO_INDEX = Domain((100_003, 100_003))


class Screen:
    def __init__(
        self,
        context: TestContext,
        run: Run,
        space: Space,
        drafter: Drafter,
        hints: Hints,
        domains: Domains | None,
    ) -> None:
        self._context = context.without_cases()
        self._run = run
        self._space = space
        self._drafter = drafter
        self._hints = hints
        self._slots = SlotMaker(run, space, drafter, context.suite.generation, hints.values)
        self._dtypes = self._slots.dtypes
        # Settled on the first sketch for which there is usable data.
        self.domains = domains
        # Why data was last turned down.
        self._failure: CaseFailure | None = None

    @property
    def objection(self) -> Finding | None:
        if self._failure is None:
            return None
        finding = self._failure.finding
        if finding.code != "golden" or isinstance(self._failure.__cause__, _SCRIPT_MISTAKES):
            return finding
        advice = "no generated data was usable, so bound it under `generate` in tests.yaml"
        return replace(finding, message=f"{finding.message}; {advice}")

    def case(self, sketch: Sketch, name: str, seed: int) -> Case | None:
        """Raises OperatorError if the operator refuses the sketch whatever the data."""
        if self.domains is None:
            self.domains = self._settle(replace(sketch, values="ordinary"), seed)
        if self.domains is None:
            return None
        contents = self._drafter.contents(sketch, self._hints.prefilled)
        has_indices = INDEX in self.domains.values()
        is_large = self._space.elements(sketch) > _UNSCREENED_ELEMENTS
        for inputs, is_unusual in self._attempts(sketch, self.domains):
            case = self._drafter.case(sketch, name, seed, inputs | contents)
            if is_large and not (has_indices or is_unusual):
                return self._without_harmful_repeats(case, self.domains)
            for draw in range(1 if is_unusual else _DRAWS_PER_RANGE):
                if self._is_usable(drawn := replace(case, seed=seed + draw), is_unusual=is_unusual):
                    return self._without_harmful_repeats(drawn, self.domains)
        return None

    def _without_harmful_repeats(self, case: Case, domains: Domains) -> Case | None:
        """An input with a stated range has no domain."""
        names = [
            n for n in self._dtypes if self._may_be_index(n) and domains.get(n, INDEX) == INDEX
        ]
        prototype = self._context.operator.prototype
        if not (names and prototype and updated_tensors(prototype)):
            return case
        try:
            return without_harmful_repeats(self._trial(case), case, names)
        except CaseFailure:
            # The run of the case reports it.
            return case

    def _trial(self, case: Case) -> Trial:
        return Trial(PlannedCase(self._context, replace(self._run, case=case)))

    def _attempts(self, sketch: Sketch, domains: Domains) -> Iterator[tuple[Inputs, bool]]:
        """Each with whether it has unusual values."""
        for slots in self._slots.choices(sketch, domains):
            for inputs in _flavoured(slots, sketch.values):
                yield inputs, True
        if sketch.values not in ("ordinary", "wide"):
            return
        # A long product, say, needs narrower values than the first case did.
        narrower = (self._no_wider_than(domains, level) for level in range(LEVELS))
        for each in {repr(each): each for each in narrower}.values():
            yield from ((_ordinary(slots), False) for slots in self._slots.choices(sketch, each))

    def _no_wider_than(self, domains: Domains, level: int) -> Domains:
        limits = {name: domain_at(level, self._dtypes[name]) for name in domains}
        return {
            name: limits[name] if own in wider_than(limits[name], self._dtypes[name]) else own
            for name, own in domains.items()
        }

    def _settle(self, sketch: Sketch, seed: int) -> Domains | None:
        """Finds narrow ranges that golden takes, and then widens each as far as it goes alone."""

        def takes(domains: Domains) -> bool:
            choices = self._slots.choices(sketch, domains)
            cases = (
                self._drafter.case(sketch, "", seed, _with_ends(slots, domains))
                for slots in choices
            )
            return any(self._is_usable(case, is_unusual=False) for case in cases)

        free = [name for name in self._dtypes if name not in self._context.suite.generation.ranges]
        starts = [{n: domain_at(level, self._dtypes[n]) for n in free} for level in range(LEVELS)]
        starts += [start | self._shown_domains(free) for start in starts]
        domains = next(filter(takes, {repr(start): start for start in starts}.values()), None)
        if domains is None:
            return None
        for name in free:
            if self._may_be_index(name) and not takes(domains | {name: _NO_INDEX}):
                is_index = self._failure and isinstance(self._failure.__cause__, IndexError)
                if is_index and takes(domains | {name: INDEX}):
                    domains[name] = INDEX
                    continue
            wider = (
                domains | {name: each} for each in wider_than(domains[name], self._dtypes[name])
            )
            domains = next(filter(takes, wider), domains)
        return domains

    def _may_be_index(self, name: str) -> bool:
        dtype = DTYPES[self._dtypes[name]]
        return (
            dtype.kind in ("int", "uint")
            and dtype.bits >= 32
            and name not in self._space.value_inputs
        )

    def _shown_domains(self, names: list[str]) -> Domains:
        """The last resort, since a named case is often one special case."""
        return {
            name: Domain(data.range)
            for case in reversed(self._space.examples)
            for name in names
            for data in case.inputs.get(name, ())
            if data.range
        }

    def _is_usable(self, case: Case, *, is_unusual: bool) -> bool:
        try:
            check_usable(self._trial(case), case, is_unusual=is_unusual)
        except CaseFailure as failure:
            self._failure = failure
            return False
        return True


def _ordinary(slots: Slots) -> Inputs:
    return {name: tuple(slot.data for slot in items) for name, items in slots.items()}


def _with_ends(slots: Slots, domains: Domains) -> Inputs:
    """So that golden meets the ends of each range that is on trial, or else an integer's 0."""

    def with_ends(data: TensorData) -> TensorData:
        return (
            data if data.value else replace(data, mix=tuple(map(str, data.range or [0])), share=0)
        )

    inputs = _ordinary(slots)
    return inputs | {
        name: tuple(map(with_ends, inputs[name])) for name in inputs if name in domains
    }


def _flavoured(slots: Slots, flavour: str) -> Iterator[Inputs]:
    """Each tensor goes through its attempts in step with the others, and stays at its last."""
    flat = [slot for items in slots.values() for slot in items]
    attempts = [list(FLAVOURS[flavour].attempts(slot)) for slot in flat]
    seen = [[slot.data for slot in flat]]
    for step in range(max(map(len, attempts), default=0)):
        chosen = [own[min(step, len(own) - 1)] if own else None for own in attempts]
        data = [each or slot.data for each, slot in zip(chosen, flat, strict=True)]
        if data not in seen:
            seen.append(data)
            rest = iter(data)
            yield {name: tuple(next(rest) for _ in items) for name, items in slots.items()}
