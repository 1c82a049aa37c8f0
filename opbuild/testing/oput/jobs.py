"""The cases of OpUT files, as jobs for workers: one to list each file, and one for each case."""

import os.path
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from opbuild.model.diagnostic import Location, closest
from opbuild.model.operator import Operator, SocConfig
from opbuild.model.soc import Chip, ChipTable
from opbuild.reports.results import CaseResult, case_result
from opbuild.runtime.failure import blame, error_at
from opbuild.spec.vendor_tests import OPUT_FILES
from opbuild.testing.case_jobs import results_of
from opbuild.testing.context import TestContext
from opbuild.testing.oput.planned import ListedCase, Listing, OputCase, OputFile
from opbuild.testing.runner import Runner
from opbuild.testing.vendor.files import CaseNames, files_matching
from opbuild.testing.verdict import judged

if TYPE_CHECKING:
    from opbuild.spec.context import ProjectContext


class ListJob(OputFile, frozen=True):
    def perform(self) -> Listing:
        # Imported here, so that only workers load NumPy and the simulator.
        from opbuild.testing.oput.trial import list_cases

        return list_cases(self)


class OputJob(OputCase, frozen=True):
    def perform(self) -> CaseResult:
        from opbuild.testing.oput.trial import run_trial

        return run_trial(self)


def undeclared_operators(
    root: Path, project: "ProjectContext", folder: str
) -> tuple[Operator, ...]:
    """Stands for the operator of a folder that has OpUT files but no op.yaml."""
    files = files_matching(root, folder, OPUT_FILES)
    if not files:
        return ()
    at = Location(files[0])
    socs = tuple(SocConfig(soc, at, {}, chips=chips) for soc, chips in project.families.items())
    return (Operator(os.path.basename(folder), folder, at, None, socs),)


def run_oput_files(context: TestContext, runner: Runner) -> list[CaseResult]:
    is_ut = not context.is_st
    files = files_matching(context.root, context.operator.folder, OPUT_FILES) if is_ut else []
    if not files:
        return []
    chips, wanted = context.chips, context.selection
    socs = [soc for config in context.operator.socs for soc in config.chips if chips.find(soc)]
    sources = [
        ListJob(context.without_cases(), file, soc)
        for file in files
        for soc in socs
        if wanted.has_chip(chips, soc)
    ]
    plan = _Plan(context, socs)
    for source, outcome in zip(sources, runner.run(sources), strict=True):
        listing = outcome.value
        if outcome.failure is not None:
            listing = Listing(findings=(blame(outcome, context.root, Location(source.file)),))
        plan.add(source, listing, outcome.output)

    return [*wanted.share(plan.settled()), *results_of(wanted.share(plan.jobs), runner)]


class _Plan:
    """Sorts what the files list into jobs, and results that need no worker."""

    def __init__(self, context: TestContext, socs: list[str]) -> None:
        self.jobs: list[OputJob] = []
        self._context = context
        self._chips = context.chips
        self._socs = socs
        taken = [case.name for case in context.suite.cases]
        self._names = {soc: CaseNames(taken) for soc in socs}
        self._broken_files: list[CaseResult] = []
        self._misspelt: list[CaseResult] = []
        # By name, so that each is reported on one chip only.
        self._skipped: dict[str, CaseResult] = {}

    def add(self, source: ListJob, listing: Listing, output: str) -> None:
        context, stem = self._context, Path(source.file).stem
        if listing.findings:
            clean = case_result(context.operator.type, source.soc, stem)
            result = judged(context, clean, listing.findings, completed=False)
            if output:
                result["output"] = output
            self._broken_files.append(result)
        elif not listing.cases:
            self._skip(source, stem, f"{stem}.py adds no case to an OpUT")
        namesakes = Counter[str]()
        for index, case in enumerate(listing.cases):
            position = namesakes[case.name] if case.kind == "custom" else index
            namesakes[case.name] += 1
            name = self._names[source.soc].claim(case.name)
            if is_named(self._chips, case.socs, source.soc):
                self.jobs += self._selected(source, position, name, case)
            elif misspelt := _misspelling(case.socs, source.chip, self._chips):
                self._refuse(source, name, case, misspelt)
            elif not any(is_named(self._chips, case.socs, soc) for soc in self._socs):
                named, tested = ", ".join(case.socs), ", ".join(map(self._full_name, self._socs))
                self._skip(source, name, f"support_soc names {named}, but not {tested}")

    def settled(self) -> list[CaseResult]:
        """A file that does not load counts if it may hold a case that the filter asks for."""
        wanted = self._context.selection.cases
        found = {*(job.name for job in self.jobs), *self._skipped}
        found |= {case.name for case in self._context.suite.cases}
        found |= {result["name"] for result in (*self._broken_files, *self._misspelt)}
        may_hold_it = not wanted or not found.intersection(wanted)
        broken = [r for r in self._broken_files if may_hold_it or r["name"] in wanted]
        return [*broken, *self._misspelt, *self._skipped.values()]

    def _selected(
        self, source: ListJob, position: int, name: str, case: ListedCase
    ) -> Iterator[OputJob]:
        for core in case.cores or [None]:
            job = OputJob(source, position, name, case, core)
            if self._context.selection.has(self._chips, source.soc, name, job.variant):
                yield job

    def _refuse(self, source: ListJob, name: str, case: ListedCase, misspelt: str) -> None:
        if self._context.selection.has(self._chips, source.soc, name, {}):
            message = f"'{misspelt}' in support_soc is no chip; did you mean '{source.chip.name}'?"
            clean = case_result(self._context.operator.type, source.soc, name)
            mistake = error_at("bad-case", case.location, message)
            self._misspelt.append(judged(self._context, clean, [mistake], completed=False))

    def _skip(self, source: ListJob, name: str, reason: str) -> None:
        if self._context.selection.has(self._chips, source.soc, name, {}):
            result = case_result(self._context.operator.type, source.soc, name, "skipped", reason)
            self._skipped.setdefault(name, result)

    def _full_name(self, soc: str) -> str:
        chip = self._chips.find(soc)
        return chip.name if chip else soc


def _misspelling(support_soc: Iterable[str], chip: Chip, chips: ChipTable) -> str | None:
    """An unknown name with other digits, such as Ascend710, may be a chip of another release."""
    for name in support_soc:
        alike = [own for own in (chip.name, chip.short_name) if _digits(own) == _digits(name)]
        if not chips.find(name) and closest(name, alike):
            return name
    return None


def _digits(name: str) -> list[str]:
    return sorted(filter(str.isdigit, name))


def is_named(chips: ChipTable, support_soc: Iterable[str], soc: str) -> bool:
    """A short name covers its family, but exactly `Ascend910B` is the first-generation chip."""
    chip = chips.find(soc)
    assert chip is not None
    for name in support_soc:
        is_family = name.lower() == chip.family and not chips.is_ambiguous(name)
        if name.lower() == "all" or is_family or chips.find(name) == chip:
            return True
    return False
