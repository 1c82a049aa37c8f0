"""The checks on global memory that wait until the kernel has ended."""

import math
from collections.abc import Iterator

import numpy as np

from opbuild.sim.machine.memory.access_log import Author
from opbuild.sim.machine.memory.global_memory import GlobalBuffer, bytes_of
from opbuild.sim.machine.memory.intervals import depth
from opbuild.sim.machine.memory.taint import UNWRITTEN, per_element
from opbuild.sim.machine.numbers.conversion import Array
from opbuild.sim.work import MemoryUse


def check_input(buffer: GlobalBuffer) -> None:
    if not buffer.is_copy:
        return
    assert buffer.array is not None
    before, after = bytes_of(buffer.array), buffer.memory.data[: buffer.size_bytes]
    word = f"u{math.gcd(buffer.size_bytes, 8)}"
    if np.array_equal(before.view(word), after.view(word)):
        return
    for first, author in _first_changes(buffer, np.flatnonzero(before != after)):
        message = (
            f"changes input {buffer.name}, first at element {first // buffer.array.itemsize}, "
            "and no output shares its memory"
        )
        if author is not None:
            message += f" ({buffer.first_writes.get(author.site, f'core {author.core}')})"
        site = buffer.site if author is None else author.site
        buffer.ledger.findings.add("input-modified", "error", site, buffer.name, message)


def _first_changes(buffer: GlobalBuffer, changed: Array) -> Iterator[tuple[int, Author | None]]:
    """For each site that wrote to changed bytes, the first of them. A raw pointer has no author."""
    starts, ends, numbers = buffer.writes.rows().T
    firsts = np.append(changed, np.iinfo(np.int64).max)[changed.searchsorted(starts)]
    hits = np.flatnonzero(firsts < ends)
    hits = hits[firsts[hits].argsort(kind="stable")]
    for row in hits[np.sort(np.unique(numbers[hits], return_index=True)[1])]:
        yield int(firsts[row]), buffer.ledger.authors.all[numbers[row]]
    unlogged = changed[depth(starts, ends, changed) == 0]
    if len(unlogged):
        yield int(unlogged[0]), None


def check_output(buffer: GlobalBuffer) -> None:
    _check_marks(buffer)
    if buffer.leftovers is None:
        return
    line_of = buffer.ledger.findings.line_of
    causes = {
        mark: line_of(site).finding("uninitialized", message)
        for mark, (site, message) in buffer.leftovers.items()
    }
    shadow = buffer.memory.shadow
    marks = None if shadow is None else shadow[: buffer.size_bytes].copy()
    buffer.use = MemoryUse(buffer.reads.ranges(), buffer.writes.ranges(), marks, causes)


def _check_marks(buffer: GlobalBuffer) -> None:
    assert buffer.array is not None
    is_untracked = buffer.memory.shadow is None
    if is_untracked and (buffer.role == "updated" or not len(buffer.unwritten_ranges()[0])):
        return
    shadow = buffer.track()[: buffer.size_bytes]
    if not np.count_nonzero(shadow):
        return
    itemsize = buffer.array.itemsize
    if itemsize <= 8:
        marks = per_element(shadow.view(f"u{itemsize}"))
    else:
        marks = shadow.reshape(-1, itemsize).max(axis=1)
    if buffer.padding is not None:
        marks = marks * ~buffer.padding.reshape(-1)
    while mark := int(marks.max()):
        chosen = marks == mark
        if mark != UNWRITTEN:
            _report_garbage(buffer, mark, chosen)
        elif not buffer.ledger.halted and buffer.leftovers is None:
            message = f"{_elements(buffer, chosen)} never written"
            buffer.ledger.findings.add(
                "unwritten-output", "error", buffer.site, buffer.name, message
            )
        marks = marks * ~chosen


def _report_garbage(buffer: GlobalBuffer, mark: int, chosen: Array) -> None:
    assert buffer.array is not None
    findings, origin = buffer.ledger.findings, buffer.ledger.origins[mark]
    byte = int(chosen.argmax()) * buffer.array.itemsize
    author = buffer.writes.last_author(byte, buffer.ledger.authors)
    store = buffer.site if author is None else author.site
    site = store if origin.site is None else origin.site
    where = findings.mention(store, site)
    origin.effect = origin.effect or f"output {buffer.name} at {where}"
    if not origin.racy:
        if author is not None and not origin.position:
            where += f" (core {author.core})"
        if buffer.leftovers is not None:
            buffer.leftovers[mark] = site, f"{origin}; the result is stored at {where}"
            return
        message = f"{origin}; as a result {_elements(buffer, chosen)} garbage, stored at {where}"
        findings.add("uninitialized", "error", site, origin.subject, message)


def _elements(buffer: GlobalBuffer, chosen: Array) -> str:
    count, first = np.count_nonzero(chosen), int(chosen.argmax())
    if count == 1:
        return f"element {first} of output {buffer.name} is"
    return f"{count} of {len(chosen)} elements of output {buffer.name}, from element {first}, are"
