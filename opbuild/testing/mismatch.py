"""Turns wrong elements into a finding: what they are, where they lie, and what wrote them."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from opbuild.model.diagnostic import Finding, Location
from opbuild.reports.results import ErrorMap
from opbuild.runtime.writers import Writers
from opbuild.sim.kernel import Array
from opbuild.sim.work import Writer
from opbuild.testing import evidence
from opbuild.testing.clusters import describe_cluster, map_rows
from opbuild.testing.comparison.values import distances
from opbuild.testing.failure import MappedFinding

BY_STANDARD = "that is beyond the vendor's acceptance standard"

# Finding one element's writer searches the whole log of writes.
_MAX_TRACED = 64
_MAX_NAMED_CORES = 4


def mismatches(
    name: str,
    actual: Array,
    expected: Array,
    wrong: Array,
    fallback: Location,
    writers: Writers | None,
    remark: str = "",
) -> Iterator[Finding]:
    """At most one, at the line that stored most of the wrong elements if that is known."""
    evidence.note_tensor("output", name, actual)
    evidence.note_tensor("golden", name, expected)
    if not wrong.any():
        return
    positions = np.flatnonzero(wrong)
    picks = np.linspace(0, len(positions) - 1, min(len(positions), _MAX_TRACED)).astype(int)
    traced = writers.of(positions[picks]) if writers else []
    lines = Counter((writer.file, writer.line) for writer in traced if writer)
    file, line = max(lines, key=lines.__getitem__, default=(fallback.file, fallback.line))

    cluster = describe_cluster(wrong)
    parts = (
        describe_mismatch(name, actual, expected, wrong),
        cluster and f"they lie {cluster}",
        _describe_writers(traced, is_sample=len(picks) < len(positions)),
        remark,
    )
    error_map = ErrorMap(tensor=name, shape=list(wrong.shape), rows=map_rows(wrong))
    yield MappedFinding("mismatch", "error", file, line, "; ".join(filter(None, parts)), error_map)


def ill_conditioned(name: str, count: int, total: int, dtype: str, at: Location) -> Finding:
    message = (
        f"{name} misses the vendor's acceptance standard in {count} of {total} elements,"
        f" as rounding to {dtype} on the way explains; compute in float32, or state a tolerance"
    )
    return Finding("ill-conditioned", "warning", at.file, at.line, message)


def describe_mismatch(
    name: str, actual: Array, expected: Array, wrong: Array, source: str = "golden"
) -> str:
    positions = np.flatnonzero(wrong)
    errors = distances(actual.flat[positions], expected.flat[positions])
    first, worst = 0, int(np.argmax(errors))

    def element(number: int) -> str:
        position = positions[number]
        index = ", ".join(map(str, np.unravel_index(position, wrong.shape)))
        return f"{name}[{index}] is {actual.flat[position]!s}, not {expected.flat[position]!s}"

    text = f"{len(positions)} of {wrong.size} elements of {name} differ from {source}"
    text += f"; first, {element(first)}"
    if worst != first:
        text += f"; worst, {element(worst)}"
    if np.isfinite(largest := errors[worst]):
        text += (
            f"; the largest error is {format(largest, '.3g' if errors.dtype.kind == 'f' else 'd')}"
        )
    return text


def _describe_writers(traced: list[Writer | None], *, is_sample: bool) -> str:
    if not traced:
        return ""
    cores = sorted({writer.core for writer in traced if writer})
    if len(cores) > _MAX_NAMED_CORES:
        who = f"{len(cores)} cores from {cores[0]} to {cores[-1]}"
    else:
        who = f"core{'s' * (len(cores) > 1)} {', '.join(map(str, cores))}"
    ways = [f"written by {who}"] * bool(cores) + ["never written"] * (None in traced)
    return " or ".join(ways) + f" (of {len(traced)} traced)" * is_sample
