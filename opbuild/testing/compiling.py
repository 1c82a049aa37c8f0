"""`doit compile`: one result for an operator's host code on each chip, and one for each kernel."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from opbuild.model.diagnostic import Finding, Location
from opbuild.model.info import Column
from opbuild.model.operator import Kernel, SocConfig
from opbuild.model.project import Settings
from opbuild.model.prototype import Prototype
from opbuild.model.record import Record
from opbuild.model.sources import Unread
from opbuild.model.variants import variant_of
from opbuild.reports.results import HOST, KERNEL, READING, CaseResult, case_result
from opbuild.testing.case_jobs import results_of
from opbuild.testing.context import TestContext
from opbuild.testing.plan import Selection, why_not_run
from opbuild.testing.runner import Runner
from opbuild.testing.verdict import as_result, judged

_TENSOR_MACRO = re.compile(rb"(DTYPE|FORMAT)_(\w*)")


class CompileJob(Record, frozen=True):
    context: TestContext
    config: SocConfig
    soc: str
    # None for the host code.
    kernel: Kernel | None = None
    column: Column = Column((), ())

    @property
    def location(self) -> Location:
        return self.kernel.location if self.kernel else self.context.operator.location

    def perform(self) -> CaseResult:
        # Imported here, so that only workers load NumPy and the simulator.
        from opbuild.runtime.compiling import compile_host, compile_kernel
        from opbuild.runtime.errors import EARLY_ENDS, findings_in

        project, root = self.context.project, self.context.root
        try:
            if self.kernel is None:
                compile_host(project, root, self.context.operator, self.config.soc)
            else:
                chip = self.context.chips.find(self.soc)
                compile_kernel(project, root, self.config, self.kernel, chip, self.column)
        except EARLY_ENDS as error:
            return self.verdict(findings_in(error, self.location), completed=False)
        return self.verdict((), completed=True)

    def verdict(self, findings: Iterable[Finding], *, completed: bool) -> CaseResult:
        return judged(self.context, self.result(), findings, completed=completed)

    def result(self) -> CaseResult:
        operator, name = self.context.operator, HOST
        if self.kernel is not None:
            position = self.config.kernels.index(self.kernel)
            name = f"{KERNEL}-{position + 1}" if self.config.kernels[1:] else KERNEL
        variant = variant_of(operator.prototype or Prototype(), self.column)
        return case_result(operator.type, self.soc, name, variant=variant)


def compile_operator(context: TestContext, runner: Runner) -> list[CaseResult]:
    context = context.without_cases()
    # The kernels need the host code's structs, so a shard takes a whole operator.
    jobs = list(_jobs(context)) if context.selection.share([context]) else []
    with runner.sharing_workers():
        hosts = results_of([job for job in jobs if job.kernel is None], runner)
        is_tiled_by_hand = "tiling" in context.operator.host.provides
        stopped = {each["soc"] for each in hosts if each["status"] != "passed" and is_tiled_by_hand}
        groups: dict[object, list[CompileJob]] = {}
        results = []
        for job in jobs:
            if job.kernel is None:
                continue
            if reason := _why_skipped(job, job.kernel, is_stopped=job.soc in stopped):
                results.append(job.result() | {"status": "skipped", "reason": reason})
            else:
                groups.setdefault(_what_it_sees(job, job.kernel), []).append(job)
        verdicts = results_of([first for first, *_ in groups.values()], runner)
    for verdict, group in zip(verdicts, groups.values(), strict=True):
        results += (verdict | {"variant": job.result()["variant"]} for job in group)
    return [*hosts, *results]


def unread_results(unread: Unread, settings: Settings, selection: Selection) -> list[CaseResult]:
    """Its SoCs are not known, so it fails on the first that is asked for."""
    chips = settings.chip_table()
    socs = [soc for soc in settings.socs if selection.has_chip(chips, soc)][:1]
    is_ours = all(each.code == "unsupported" for each in unread.findings)
    status: CaseResult = case_result(
        unread.type, "", READING, "unsupported" if is_ours else "failed"
    )
    findings = [as_result(each, str) for each in unread.findings]
    return [status | {"soc": soc, "findings": findings} for soc in selection.share(socs)]


def _jobs(context: TestContext) -> Iterator[CompileJob]:
    operator, selection, chips = context.operator, context.selection, context.chips
    targets = [(config, soc) for config in operator.socs for soc in config.chips]
    for config, soc in targets:
        if operator.host.files and selection.has_chip(chips, soc):
            yield CompileJob(context, config, soc)
        for kernel in config.kernels:
            for column in config.columns():
                job = CompileJob(context, config, soc, kernel, column)
                result = job.result()
                if selection.has(chips, soc, result["name"], result["variant"]):
                    yield job


def _why_skipped(job: CompileJob, kernel: Kernel, *, is_stopped: bool) -> str | None:
    if kernel.mode in ("dsl", "tik"):
        return "a DSL or TIK kernel is built for the shapes of a case"
    if is_stopped:
        return "it needs the tiling struct of the host code"
    return why_not_run(job.config, job.soc, job.context.chips)


def _what_it_sees(job: CompileJob, kernel: Kernel) -> object:
    """Columns that differ only in macros which the kernel never names are compiled once."""
    prototype = job.context.operator.prototype or Prototype()
    named = _tensor_macros(
        job.context.root, (kernel.file, *kernel.helpers), kernel.compile.macro_lines
    )
    cells = [
        *zip(prototype.inputs, job.column.inputs, strict=False),
        *zip(prototype.outputs, job.column.outputs, strict=False),
    ]
    seen = tuple(
        value
        for tensor, cell in cells
        for kind, value in (("DTYPE", cell.dtype), ("FORMAT", cell.format))
        # A name that stops short is pasted together in a macro.
        if not named.isdisjoint((kind, name) for name in ("", tensor.name.upper()))
    )
    return job.soc, job.config.kernels.index(kernel), seen


@lru_cache(maxsize=8)
def _tensor_macros(root: Path, files: tuple[str, ...], macros: str) -> set[tuple[str, str]]:
    texts = [macros.encode(), *((root / file).read_bytes() for file in files)]
    return {
        (kind.decode(), name.decode().removesuffix("_REF"))
        for text in texts
        for kind, name in _TENSOR_MACRO.findall(text)
    }
