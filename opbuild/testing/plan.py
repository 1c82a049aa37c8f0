"""Multiplies an operator's cases by its chips and variants."""

import re
from collections.abc import Sequence
from typing import TypeVar

from opbuild.model.cases import Case, Suite
from opbuild.model.info import Column
from opbuild.model.operator import AICPU, Operator, SocConfig
from opbuild.model.prototype import Prototype
from opbuild.model.record import Record
from opbuild.model.soc import ChipTable
from opbuild.model.variants import Variant, canonical_variant, variant_of
from opbuild.reports.results import ALL_CASES, CaseResult, Status, case_result

Item = TypeVar("Item")

# What msopst or generation appends to a name. The name without it selects all such cases.
_SUB_CASE = re.compile(r"_(sub_|fuzz_)?case_\d{3,}_[A-Z](?!.*_case_\d)\w*$|(?<=^generated)-\d+$")


class Selection(Record, frozen=True):
    """The filters of a command line. An empty one lets everything through."""

    socs: tuple[str, ...] = ()
    cases: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()
    # Which of how many, from 0.
    shard: tuple[int, int] = (0, 1)

    def share(self, selected: Sequence[Item]) -> Sequence[Item]:
        """This shard's part of a list that is the same in every shard."""
        index, count = self.shard
        return selected[index::count]

    def has(self, chips: ChipTable, soc: str, case: str, variant: Variant) -> bool:
        return self.has_case(case) and self.has_chip(chips, soc) and self.has_variant(variant)

    def has_case(self, case: str) -> bool:
        return not self.cases or case in self.cases or _SUB_CASE.sub("", case) in self.cases

    def has_chip(self, chips: ChipTable, soc: str) -> bool:
        chip = chips.find(soc)
        spellings = {chip.family, chip.name.lower()} if chip else {soc}
        return not self.socs or any(chips.key(word) in spellings for word in self.socs)

    def has_variant(self, variant: Variant) -> bool:
        """Each word is an alternative, and `float16+ND` asks for both."""
        values = set(variant.values())
        wishes = ({canonical_variant(part) for part in word.split("+")} for word in self.variants)
        return not self.variants or any(wish <= values for wish in wishes)


class Run(Record, frozen=True):
    """One case, on one chip, in one column of the information library."""

    op_type: str
    family: str
    soc: str  # the chip, as reports name it
    case: Case
    column: Column
    variant: Variant
    # Why it cannot run, where that is known beforehand.
    skipped: str | None = None

    def result(self, status: Status, reason: str | None = None) -> CaseResult:
        return case_result(self.op_type, self.soc, self.case.name, status, reason, self.variant)


def plan_runs(
    operator: Operator, suite: Suite, chips: ChipTable, selection: Selection
) -> list[Run]:
    return [
        run
        for config in operator.socs
        for soc in config.chips
        for run in _runs_on(operator, suite, config, soc, why_not_run(config, soc, chips))
        if selection.has(chips, soc, run.case.name, run.variant)
    ]


def why_not_run(config: SocConfig, soc: str, chips: ChipTable) -> str | None:
    if not config.kernels:
        return "the operator has no kernel"
    if soc != AICPU and chips.find(soc) is None:
        return f"{soc} is not simulated; describe it under `chips:` in opbuild.yaml"
    return None


def _runs_on(
    operator: Operator, suite: Suite, config: SocConfig, soc: str, obstacle: str | None
) -> list[Run]:
    prototype = operator.prototype or Prototype()
    cases = [case for case in suite.cases if case.runs_on(config.soc, soc)]
    columns = [(c, variant_of(prototype, c)) for c in config.columns()] if cases else []
    runs = []
    for case in cases:
        skipped = obstacle or _omitted_here(prototype, config, case)
        for column, variant in columns:
            if case.admits(variant) and _agrees_with_attrs(prototype, case, variant):
                runs.append(Run(operator.type, config.soc, soc, case, column, variant, skipped))
    if runs:
        return runs
    reason = obstacle or "tests.yaml has no case for this SoC"
    everything = Case(ALL_CASES, operator.location)
    return [Run(operator.type, config.soc, soc, everything, Column((), ()), {}, reason)]


def _agrees_with_attrs(prototype: Prototype, case: Case, variant: Variant) -> bool:
    """A case that sets a `type` attribute picks the columns of that dtype."""
    names = [attr.name for attr in prototype.attrs if attr.type == "type" and attr.name in variant]
    is_refusal = case.error is not None
    return is_refusal or all(case.attrs.get(name, variant[name]) == variant[name] for name in names)


def _omitted_here(prototype: Prototype, config: SocConfig, case: Case) -> str | None:
    """An INI may leave out optional inputs and attributes. Its kernel then never gets them."""
    if config.soc == AICPU or case.error is not None:
        return None
    for index, tensor in enumerate(prototype.inputs):
        if tensor.name in case.inputs and f"input{index}" not in config.entry:
            return f"{config.soc} has no input {tensor.name}"
    for attr in prototype.attrs:
        is_set = case.attrs.get(attr.name, attr.default) != attr.default
        if is_set and not attr.private and f"attr_{attr.name}" not in config.entry:
            return f"{config.soc} has no attribute {attr.name}"
    return None
