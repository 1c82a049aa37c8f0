"""Runs one OpUT case from its file to its verdict. This happens inside a worker."""

import importlib
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from opbuild.model.diagnostic import Finding, Location, suggest
from opbuild.reports.results import CaseResult
from opbuild.runtime.errors import EARLY_ENDS, findings_in, require_simulated
from opbuild.runtime.failure import error_at
from opbuild.sim import BuildContext, Kernel, KernelError, OpMode, Unsupported
from opbuild.sim.kernel import keeping_unsupported
from opbuild.sim.tbe.build import call_entry
from opbuild.sim.tbe.build_context import current_build
from opbuild.sim.tbe.standins.context import OpInfo, get_context
from opbuild.sim.tbe.standins.platform import set_current_compile_soc_info
from opbuild.testing import evidence
from opbuild.testing.failure import CaseFailure
from opbuild.testing.oput import frame
from opbuild.testing.oput.loading import KeptFile, kernel_environment, loaded_cases
from opbuild.testing.oput.planned import ListedCase, Listing, OputCase, OputFile
from opbuild.testing.oput.precision_run import PrecisionRun
from opbuild.testing.vendor.scripts import blaming_script, script_failure, seed_generators

_MODES: dict[str, OpMode] = {"pre_static": "pre-static", "static": "static", "dynamic": "dynamic"}
_MAX_KERNEL_NAME = 200

# A worker serves one operator.
_kept_file = KeptFile()


def list_cases(job: OputFile) -> Listing:
    try:
        with loaded_cases(job.context, job.file, job.chip) as cases:
            return Listing(tuple(map(_listed, cases)))
    except (Unsupported, CaseFailure, KernelError, MemoryError) as error:
        return Listing(findings=findings_in(error, Location(job.file)))


def run_trial(job: OputCase) -> CaseResult:
    try:
        require_simulated(job.source.chip, job.case.location)
        with _isolated(job) as cases:
            if job.position >= len(cases) or _listed(cases[job.position]) != job.case:
                message = "the file adds other cases each time that it loads"
                raise CaseFailure("bad-test-file", job.case.location, message)
            return _Trial(job, cases[job.position]).verdict()
    except EARLY_ENDS as error:
        evidence.note_error(error)
        return job.verdict(findings_in(error, job.case.location), completed=False)
    finally:
        # A patch that was started and never stopped would reach the next case.
        if mock := sys.modules.get("unittest.mock"):
            mock.patch.stopall()


@contextmanager
def _isolated(job: OputCase) -> Iterator[list[frame.RecordedCase]]:
    """So that a case gives the same result alone as among the others."""
    context, file, chip = job.source.context, job.source.file, job.source.chip
    if job.case.kind == "custom":
        # A function may change anything that its file has imported.
        _kept_file.drop()
        with loaded_cases(context, file, chip, job.case.name) as cases:
            yield cases
        return
    cases = _kept_file.cases(context, file, chip)
    with kernel_environment(context, chip):
        yield cases


def _listed(case: frame.RecordedCase) -> ListedCase:
    module = case.suite.op_module_name
    return ListedCase(case.name, case.kind, module, Location(*case.source), case.socs, case.cores)


class _Trial:
    def __init__(self, job: OputCase, case: frame.RecordedCase) -> None:
        self._job = job
        self._case = case
        self._at = job.case.location
        self._expect = case.fields.get("expect") or frame.SUCCESS

    def verdict(self) -> CaseResult:
        job, case = self._job, self._case
        seed_generators(job.source.context.seed, job.name)
        if case.kind == "custom":
            return job.verdict(self._call_test_function(), completed=True)

        with self._build(self._op_mode()) as build:
            entry = self._entry()
            try:
                call_entry(entry, case.fields["params"], self._keywords())
            except KernelError as error:
                evidence.note_error(error)
                return job.verdict(self._judge_error(error), completed=False)
            if self._expect != frame.SUCCESS:
                message = f"the case expects {self._expected_error()}, but none is raised"
                return job.verdict([error_at("not-refused", self._at, message)], completed=False)
        if case.kind == "compile":
            return job.verdict(build.findings, completed=True, unchecked="add_case only compiles")

        return PrecisionRun(job, case, entry, self._kernel_of(build), self._keywords()).verdict()

    @contextmanager
    def _build(self, op_mode: OpMode) -> Iterator[BuildContext]:
        """A build of its own, untouched by what the file did while it loaded."""
        build = BuildContext(self._job.source.chip, op_mode)
        token = current_build.set(build)
        try:
            set_current_compile_soc_info(build.chip.name, self._job.core)
            op_type = self._case.suite.op_type
            get_context().add_op_info(OpInfo(op_type, op_type))
            yield build
        finally:
            current_build.reset(token)

    def _call_test_function(self) -> list[Finding]:
        with self._build("pre-static") as build:
            build.state["switches_chips"] = True
            with blaming_script("test-function", self._case.name, self._at):
                self._case.fields["test_func"](build.chip.name)
        return build.findings

    def _op_mode(self) -> OpMode:
        is_dynamic = ".dynamic." in self._case.suite.op_module_name
        stated = self._case.fields.get("op_imply_type")
        name = getattr(stated, "value", stated) or ("dynamic" if is_dynamic else "pre_static")
        if name not in _MODES:
            message = f"op_imply_type cannot be {name!r}; {suggest(str(name), _MODES)}"
            raise CaseFailure("bad-case", self._at, message)
        return _MODES[name]

    def _entry(self) -> Callable[..., Any]:
        """A kernel that does not load never counts as the error that a case expects."""
        name, function = self._case.suite.op_module_name, self._case.suite.op_func_name
        try:
            with keeping_unsupported():
                module = importlib.import_module(name)
        except Unsupported:
            raise
        except (Exception, SystemExit) as error:
            if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
                message = f"there is no {name}: it belongs beside this file or in an impl folder"
                raise CaseFailure("no-kernel", self._at, message) from error
            raise script_failure(error, "crash", f"loading {name}", self._at) from error
        entry: Callable[..., Any] | None = vars(module).get(function)
        if not callable(entry):
            hint = suggest(
                function, [key for key, value in vars(module).items() if callable(value)]
            )
            raise CaseFailure("no-kernel", self._at, f"{name} has no function '{function}'; {hint}")
        return entry

    def _keywords(self) -> dict[str, Any]:
        words = f"{self._case.suite.op_type}_{self._job.name}"
        kernel_name = re.sub(r"\W", "_", words, flags=re.ASCII)[:_MAX_KERNEL_NAME]
        return {**(self._case.fields.get("addition_params") or {}), "kernel_name": kernel_name}

    def _kernel_of(self, build: BuildContext) -> Kernel:
        if not build.kernels:
            name = self._case.suite.op_func_name
            message = f"'{name}' returned without calling BuildCCE, build or cce_build_code"
            raise CaseFailure("no-kernel", self._at, message)
        kernel = build.kernels[-1]
        kernel.compile_info.update(build.compile_info)
        return kernel

    def _judge_error(self, error: KernelError) -> list[Finding]:
        # What the simulator refuses by itself, the vendor's compiler raises as a RuntimeError.
        raised = error.__cause__ or RuntimeError()
        if isinstance(raised, ModuleNotFoundError):
            return [script_failure(raised, "crash", "the kernel", self._at).finding]
        if self._expect == frame.SUCCESS:
            return list(error.findings)
        if self._is_expected(raised):
            return []
        message = f"the case expects {self._expected_error()}, but got {type(raised).__name__}"
        return [error_at("not-refused", self._at, message), *error.findings]

    def _is_expected(self, raised: BaseException) -> bool:
        kinds = type(raised).__mro__
        matches = (frame.FAILED, *kinds, *(kind.__name__ for kind in kinds))
        wanted = self._expect if isinstance(self._expect, tuple) else (self._expect,)
        return any(each in matches for each in wanted)

    def _expected_error(self) -> str:
        if self._expect == frame.FAILED:
            return "an error"
        return str(getattr(self._expect, "__name__", repr(self._expect)))
