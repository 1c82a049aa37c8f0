"""Puts what the machine counted in one launch into the shape of the reports."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from opbuild.model.soc import Chip
from opbuild.reports.results import CaseResult, KernelWork, case_title
from opbuild.sim import Result
from opbuild.sim.aicpu import AicpuResult
from opbuild.sim.work import Work
from opbuild.testing.context import TestContext
from opbuild.testing.instruction_lines import instruction_spans


@dataclass(frozen=True)
class CountedLaunch:
    file: str
    entry: str
    work: Work
    is_graph: bool
    written_bytes_per_block: tuple[int, ...] = ()

    def counted(
        self, case: CaseResult, context: TestContext, source_of: Callable[[str], str]
    ) -> KernelWork:
        work = self.work
        run, not_run = _by_file(work.lines_run()), _by_file(work.lines_not_run())
        for file, lines in run.items():
            for span in instruction_spans(context.root / file):
                is_run = not lines.isdisjoint(span)
                (lines if is_run else not_run.setdefault(file, set())).add(span.start)
        counts = KernelWork(
            op=case["op"],
            soc=case["soc"],
            file=source_of(self.file),
            entry=self.entry,
            runs=1,
            peak_bytes={str(memory): int(size) for memory, size in work.peak_bytes.items()},
            capacity_bytes=_capacities(context.chips.find(case["soc"])),
            moved_bytes={route: int(size) for route, size in work.moved_bytes.items()},
            instructions={name: int(count) for name, count in work.instructions.items()},
            lanes_used=int(work.lanes_used),
            lanes_offered=int(work.lanes_offered),
            largest_case=case_title(case),
            instructions_per_core=list(map(int, work.instructions_per_core)),
            tile_bytes=int(work.tile_bytes),
            has_strided_copies=bool(work.has_strided_copies),
            lines_run={source_of(file): sorted(lines) for file, lines in run.items()},
            lines_not_run={source_of(file): sorted(lines) for file, lines in not_run.items()},
        )
        if self.is_graph:
            counts["elements"] = {call: int(count) for call, count in work.elements.items()}
        if self.written_bytes_per_block:
            counts["written_bytes_per_block"] = list(self.written_bytes_per_block)
        return counts


def counted_launch(file: str, entry: str, result: Result) -> CountedLaunch | None:
    if work := result.work or result.graph_work:
        return CountedLaunch(file, entry, work, work is result.graph_work)
    if isinstance(result, AicpuResult) and (written := result.written_bytes):
        by_output = {f"output {number}": size for number, size in enumerate(written.by_output)}
        work = Work(moved_bytes=by_output, instructions={})
        return CountedLaunch(file, entry, work, False, written.by_block)
    return None


def _by_file(places: Iterable[tuple[str, int]]) -> dict[str, set[int]]:
    lines: dict[str, set[int]] = {}
    for file, line in places:
        lines.setdefault(file, set()).add(line)
    return lines


def _capacities(chip: Chip | None) -> dict[str, int]:
    if chip is None:
        return {}
    cube = {"L0A": chip.l0a_bytes, "L0B": chip.l0b_bytes, "L0C": chip.l0c_bytes}
    return {"UB": chip.ub_bytes, "L1": chip.l1_bytes, **cube}
