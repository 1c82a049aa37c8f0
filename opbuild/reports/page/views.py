"""Sorts the reports by operator, into what the templates show."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from opbuild.model.operator import Kernel, Operator
from opbuild.model.project import Project
from opbuild.reports.kernel_work import Lines, lines_never_run, summed
from opbuild.reports.results import (
    CaseResult,
    FindingResult,
    KernelWork,
    Report,
    Shrunk,
    Stage,
    Status,
    alike,
    errors_in,
    fails_build,
)
from opbuild.reports.stages import CONTEXT_LINES

# Skipped cases take nothing from those that passed.
_WORST_FIRST: tuple[Status, ...] = ("failed", "unsupported", "unchecked", "passed", "skipped")


class Tally(Counter[Status]):
    @classmethod
    def of(cls, cases: Iterable[CaseResult]) -> "Tally":
        return cls(case["status"] for case in cases)

    @property
    def worst(self) -> Status:
        return next((status for status in _WORST_FIRST if self[status]), "skipped")

    def __str__(self) -> str:
        return ", ".join(f"{self[status]:,} {status}" for status in _WORST_FIRST if self[status])


class AlikeFailures(NamedTuple):
    """Cases that fail alike."""

    cases: list[CaseResult]

    @property
    def first(self) -> CaseResult:
        return self.cases[0]

    @property
    def errors(self) -> list[FindingResult]:
        return errors_in(self.first["findings"])

    @property
    def shrunk(self) -> Shrunk | None:
        return next((case["shrunk"] for case in self.cases if "shrunk" in case), None)


class Remark(NamedTuple):
    """A warning or note, and how many cases had one at that place."""

    finding: FindingResult
    cases: int


class KernelView(NamedTuple):
    file: str
    entry: str
    is_dsl: bool
    by_soc: list[KernelWork]

    @property
    def is_aicpu(self) -> bool:
        return "written_bytes_per_block" in self.by_soc[0]

    def keys(self, counts: str) -> list[str]:
        """The memories, routes or instructions of any SoC, the largest first."""
        total: Counter[str] = Counter()
        for work in self.by_soc:
            total.update(work[counts])  # type: ignore[literal-required]
        return [key for key, count in total.most_common() if count]


@dataclass
class OperatorView:
    name: str
    sources: Mapping[str, Mapping[str, str]]
    spec: Operator | None = None
    by_stage: dict[Stage, list[CaseResult]] = field(default_factory=lambda: defaultdict(list))
    works: list[KernelWork] = field(default_factory=list)

    @cached_property
    def cases(self) -> list[CaseResult]:
        return [case for cases in self.by_stage.values() for case in cases]

    @cached_property
    def tally(self) -> Tally:
        return Tally.of(self.cases)

    @cached_property
    def matrix(self) -> dict[str, dict[str, Tally]]:
        """By SoC and variant."""
        matrix: dict[str, dict[str, Tally]] = defaultdict(lambda: defaultdict(Tally))
        for case in self.cases:
            variant = " ".join(dict.fromkeys(case["variant"].values()))
            matrix[case["soc"]][variant][case["status"]] += 1
        return {soc: dict(sorted(matrix[soc].items())) for soc in sorted(matrix)}

    @property
    def variants(self) -> list[str]:
        return sorted({variant for cell in self.matrix.values() for variant in cell})

    def worst_first(self, soc: str) -> list[tuple[str, Tally]]:
        cell = self.matrix.get(soc, {})
        return sorted(cell.items(), key=lambda item: _WORST_FIRST.index(item[1].worst))

    def worst_variants(self, soc: str) -> tuple[Status, int]:
        variants = Tally(tally.worst for tally in self.matrix[soc].values())
        return variants.worst, variants[variants.worst]

    @cached_property
    def faults(self) -> list[AlikeFailures]:
        return list(
            map(AlikeFailures, alike(c for c in self.cases if fails_build(c, strict=False)))
        )

    @property
    def not_compared(self) -> list[list[CaseResult]]:
        return alike(case for case in self.cases if case["status"] in ("unchecked", "skipped"))

    @property
    def remarks(self) -> list[Remark]:
        by_place: dict[tuple[bool, str, int, str], list[FindingResult]] = defaultdict(list)
        for case in self.cases:
            own = {_place(each): each for each in case["findings"] if each["severity"] != "error"}
            for place, finding in own.items():
                by_place[place].append(finding)
        return [Remark(found[0], len(found)) for _, found in sorted(by_place.items())]

    @property
    def kernels(self) -> list[KernelView]:
        kernels: dict[tuple[str, str, bool], list[KernelWork]] = defaultdict(list)
        for work in summed(self.works):
            kernels[work["file"], work["entry"], "elements" in work].append(work)
        return [KernelView(*kernel, works) for kernel, works in kernels.items()]

    @property
    def never_run(self) -> Lines:
        """Of all kernels together, since they may share a file."""
        return lines_never_run(self.works)

    @property
    def kernels_never_run(self) -> list[tuple[str, str]]:
        """The file and entry of each."""
        counted = (each for each in self._declared_kernels() if each.mode != "aicpu")
        launched = {(work["file"], work["entry"]) for work in self.works}
        return sorted({(kernel.file, kernel.entry) for kernel in counted} - launched)

    def _declared_kernels(self) -> list[Kernel]:
        return [each for config in self.spec.socs for each in config.kernels] if self.spec else []

    def excerpt(self, file: str, line: int, context: int = CONTEXT_LINES) -> list[tuple[int, str]]:
        return self.lines(file, range(line - context, line + context + 1))

    def lines(self, file: str, numbers: Iterable[int]) -> list[tuple[int, str]]:
        known = self.sources.get(file, {})
        return [(number, known[str(number)]) for number in numbers if str(number) in known]


def operator_views(reports: Mapping[Stage, Report], project: Project | None) -> list[OperatorView]:
    """Those with faults come first."""
    sources: dict[str, dict[str, str]] = defaultdict(dict)
    specs = {operator.type: operator for operator in project.operators} if project else {}
    names = {*specs, *(case["op"] for report in reports.values() for case in report["cases"])}
    views = {name: OperatorView(name, sources, specs.get(name)) for name in sorted(names)}
    for stage, report in reports.items():
        for case in report["cases"]:
            views[case["op"]].by_stage[stage].append(case)
        for work in report["kernels"]:
            views[work["op"]].works.append(work)
        for file, lines in report["sources"].items():
            sources[file].update(lines)
    return sorted(views.values(), key=lambda view: not view.faults)


def _place(finding: FindingResult) -> tuple[bool, str, int, str]:
    return finding["severity"] == "note", finding["file"], finding["line"], finding["code"]
