"""Adds up what was counted for each kernel, to the same sums however the cases were shared out."""

from collections import Counter
from collections.abc import Iterable

from opbuild.reports.results import KernelWork

Lines = dict[str, list[int]]


def summed(works: Iterable[KernelWork]) -> list[KernelWork]:
    groups: dict[tuple[str, str, str, str, bool], list[KernelWork]] = {}
    for work in works:
        # One entry function may use the DSL for some shapes, and TIK for others.
        key = (work["op"], work["file"], work["entry"], work["soc"], "elements" in work)
        groups.setdefault(key, []).append(work)
    return [_sum(groups[key]) for key in sorted(groups)]


def lines_never_run(works: Iterable[KernelWork]) -> Lines:
    """One case may trace a line that another does not, so "not run in all" would miss lines."""
    works = list(works)
    run = _union(work["lines_run"] for work in works)
    not_run = _union(work["lines_not_run"] for work in works)
    left = {
        file: sorted(set(lines).difference(run.get(file, ()))) for file, lines in not_run.items()
    }
    return {file: lines for file, lines in left.items() if lines}


def _sum(works: list[KernelWork]) -> KernelWork:
    total = min(works, key=_largest_first).copy()
    memories = sorted({memory for work in works for memory in work["peak_bytes"]})
    total["runs"] = sum(work["runs"] for work in works)
    total["peak_bytes"] = {m: max(work["peak_bytes"].get(m, 0) for work in works) for m in memories}
    total["moved_bytes"] = _added(work["moved_bytes"] for work in works)
    total["instructions"] = _added(work["instructions"] for work in works)
    if "elements" in total:
        total["elements"] = _added(work["elements"] for work in works)
    total["lanes_used"] = sum(work["lanes_used"] for work in works)
    total["lanes_offered"] = sum(work["lanes_offered"] for work in works)
    total["lines_run"] = _union(work["lines_run"] for work in works)
    total["lines_not_run"] = lines_never_run(works)
    return total


def _largest_first(work: KernelWork) -> tuple[int, str]:
    shares = work.get("written_bytes_per_block", work["instructions_per_core"])
    return -sum(shares), work["largest_case"]


def _added(counts: Iterable[dict[str, int]]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for each in counts:
        total.update(each)
    return dict(sorted(total.items()))


def _union(all_lines: Iterable[Lines]) -> Lines:
    union: dict[str, set[int]] = {}
    for lines in all_lines:
        for file, numbers in lines.items():
            union.setdefault(file, set()).update(numbers)
    return {file: sorted(union[file]) for file in sorted(union)}
