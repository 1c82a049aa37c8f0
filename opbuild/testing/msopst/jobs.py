"""The cases of msopst files, as jobs for workers."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta

from opbuild.model.diagnostic import Finding
from opbuild.model.record import Record
from opbuild.model.variants import Variant
from opbuild.reports.results import CaseResult, case_result
from opbuild.runtime.failure import blame
from opbuild.spec.vendor_tests import MSOPST_FILES
from opbuild.testing.case_jobs import results_of
from opbuild.testing.context import TestContext
from opbuild.testing.failure import CaseFailure
from opbuild.testing.msopst.case_file import Value, read_case_file
from opbuild.testing.msopst.expansion import case_name, expand, named_function
from opbuild.testing.msopst.model import ScriptFunction, SubCase
from opbuild.testing.msopst.planned import MsopstCase
from opbuild.testing.msopst.ports import Ports
from opbuild.testing.plan import why_not_run
from opbuild.testing.runner import Runner
from opbuild.testing.vendor.files import CaseNames, files_matching
from opbuild.testing.verdict import judged

MAX_FUZZ_ROUNDS = 2000


class FuzzJob(Record, frozen=True):
    context: TestContext
    case: Value
    function: ScriptFunction
    rounds: int

    def perform(self) -> list[Any] | Finding:
        # Imported here, so that only workers load NumPy and the simulator.
        from opbuild.sim import Unsupported
        from opbuild.testing.msopst.functions import fuzzed_cases

        try:
            root, seed = self.context.root, self.context.seed
            return fuzzed_cases(root, self.case, self.function, self.rounds, seed)
        except (CaseFailure, Unsupported) as failure:
            return failure.finding


class MsopstJob(MsopstCase, frozen=True):
    def perform(self) -> CaseResult:
        from opbuild.testing.msopst.trial import run_trial

        return run_trial(self)


def run_msopst_files(context: TestContext, runner: Runner) -> list[CaseResult]:
    operator = context.operator
    files = files_matching(context.root, operator.folder, MSOPST_FILES) if context.is_st else []
    if not files:
        return []
    if context.installed is None:
        reason = "msopst files test a package, and this operator is in none"
        socs = context.selection.share([soc for config in operator.socs for soc in config.chips])
        return [case_result(operator.type, soc, "msopst", "skipped", reason) for soc in socs]
    plan = _Plan(context)
    for file in files:
        plan.read(file)
    plan.fuzz(runner)

    return [
        *context.selection.share(plan.settled),
        *results_of(context.selection.share(plan.jobs), runner),
    ]


class _Plan:
    """Sorts what the files hold into jobs, and results that need no worker."""

    def __init__(self, context: TestContext) -> None:
        self.jobs: list[MsopstJob] = []
        self.settled: list[CaseResult] = []
        self._context = context.without_cases()
        self._chips = context.chips
        self._socs = [
            (config, soc)
            for config in context.operator.socs
            for soc in config.chips
            if context.selection.has_chip(self._chips, soc)
        ]
        self._names = CaseNames(case.name for case in context.suite.cases)
        self._fuzz_jobs: list[FuzzJob] = []

    def read(self, file: str) -> None:
        """A mistake costs its own case, and the others still run."""
        try:
            cases = read_case_file(self._context.root, file)
        except CaseFailure as failure:
            self._reject(Path(file).stem, failure.finding)
            return
        if not cases and (self._context.root / file).stat().st_size == 0:
            self._skip_empty(file)
        for case in cases:
            name = f"{Path(file).stem}_line_{case.start.line}"
            try:
                name = case_name(case)
                self._read_case(case)
            except CaseFailure as failure:
                self._reject(name, failure.finding)

    def fuzz(self, runner: Runner) -> None:
        outcomes = runner.run(self._fuzz_jobs) if self._fuzz_jobs else []
        for job, outcome in zip(self._fuzz_jobs, outcomes, strict=True):
            answer, name = outcome.value, case_name(job.case)
            if outcome.failure is not None:
                answer = blame(outcome, self._context.root, job.function.location)
            if isinstance(answer, Finding):
                self._reject(name, answer)
                continue
            for number, data in enumerate(answer, 1):
                try:
                    self._add(expand(replace(job.case, data=data), number))
                except CaseFailure as failure:
                    self._reject(f"{name}_fuzz_case_{number:03d}", failure.finding)

    def _read_case(self, case: Value) -> None:
        operator, named = self._context.operator, case.get("op")
        if named.typed(str, "the operator's type") != operator.type:
            # A folder with only INI files may declare several operators.
            if operator.prototype is None:
                return
            raise named.mistake(f"the case is for {named.data}, but this is {operator.type}")
        function = named_function(case.get("fuzz_impl"), "fuzz_branch")
        if function is None:
            self._add(expand(case))
            return
        count = Annotated[int, Meta(ge=1, le=MAX_FUZZ_ROUNDS)]
        rounds = case.get("fuzz_case_num").typed(count, f"a number from 1 to {MAX_FUZZ_ROUNDS}")
        self._fuzz_jobs.append(FuzzJob(self._context, case, function, rounds))

    def _add(self, sub_cases: Iterator[SubCase]) -> None:
        context, prototype = self._context, self._context.operator.prototype
        # All are checked before any is added.
        checked = [(case, prototype and Ports.of(prototype, case)) for case in sub_cases]
        for case, ports in checked:
            name = self._names.claim(case.name)
            variant = ports.variant(prototype) if ports and prototype else {}
            for config, soc in self._socs:
                if not context.selection.has(self._chips, soc, name, variant):
                    continue
                if reason := why_not_run(config, soc, self._chips):
                    self._skip(soc, name, reason, variant)
                elif ports:
                    self.jobs.append(
                        MsopstJob(context, config.soc, soc, name, variant, case, ports)
                    )

    def _skip(self, soc: str, name: str, reason: str, variant: Variant) -> None:
        op_type = self._context.operator.type
        self.settled.append(case_result(op_type, soc, name, "skipped", reason, variant))

    def _skip_empty(self, file: str) -> None:
        """Nothing says whether it once held cases, so it is shown but fails nothing."""
        context, name = self._context, self._names.claim(Path(file).stem)
        for _, soc in self._socs[:1]:
            if context.selection.has(self._chips, soc, name, {}):
                self._skip(soc, name, f"{file} is empty", {})

    def _reject(self, name: str, finding: Finding) -> None:
        """The mistake is the same on every chip, so it is reported on the first."""
        context, name = self._context, self._names.claim(name)
        wanted = context.selection.cases
        # A filter may ask for one of the sub-cases that the mistake kept from being made.
        is_wanted = not wanted or any(word.startswith(name) for word in wanted)
        if is_wanted and self._socs:
            clean = case_result(context.operator.type, self._socs[0][1], name)
            self.settled.append(judged(context, clean, [finding], completed=False))
