"""Finds cores that write the same cache line of global memory with the scalar unit.

Such writes wait in a cache of the core's own and go back a whole line at a time, so each core
overwrites the other's elements with stale ones.
"""

from collections.abc import Iterable
from typing import NamedTuple

from opbuild.sim.ascendc.bridge.buffers import NativeView
from opbuild.sim.machine.checks.scalar_cache import LINE_BYTES
from opbuild.sim.machine.faults import Site
from opbuild.sim.machine.machine import Machine


class _Written(NamedTuple):
    """What one core writes in one line."""

    byte: int
    site: Site
    # A bit for each byte.
    mask: int


def check_cache_lines(machine: Machine, views: Iterable[NativeView]) -> None:
    if machine.attempt.shared is not None:
        return  # An earlier run has done it, and may have known the hand-offs.
    for view in views:
        for (_, line), writers in _writers_by_line(view).items():
            (rival, rivals), *others = writers.items()
            for core, own in others:
                # Cores that write the same bytes have a plain race, or none.
                if own.mask != rivals.mask:
                    _report(machine, view, line, (core, own), (rival, rivals))


def _writers_by_line(view: NativeView) -> dict[tuple[int, int], dict[int, _Written]]:
    """Only the ends of a run can share a line without sharing bytes."""
    lines: dict[tuple[int, int], dict[int, _Written]] = {}
    for core, epoch, start, end, site in view.scalar_writes:
        for byte in (start, end - 1):
            line = byte // LINE_BYTES
            first, last = (
                max(start - line * LINE_BYTES, 0),
                min(end - line * LINE_BYTES, LINE_BYTES),
            )
            writers = lines.setdefault((epoch, line), {})
            known = writers.get(core) or _Written(byte, site, 0)
            writers[core] = known._replace(mask=known.mask | (1 << last) - (1 << first))
    return lines


def _report(
    machine: Machine,
    view: NativeView,
    line: int,
    later: tuple[int, _Written],
    earlier: tuple[int, _Written],
) -> None:
    (core, own), (rival, rivals), name = later, earlier, view.buffer.name
    if machine.findings.has("race", "error", own.site, name):
        return
    if not _are_handed_over(machine, view, line * LINE_BYTES):
        message = (
            f"core {core} writes byte {own.byte} of {name} and core {rival} byte "
            f"{rivals.byte} ({machine.findings.mention(rivals.site, own.site)}) with the "
            f"scalar unit; they share a {LINE_BYTES}-byte cache line, so one "
            "write can undo the other"
        )
        machine.findings.add("race", "error", own.site, name, message)


def _are_handed_over(machine: Machine, view: NativeView, start: int) -> bool:
    watcher, end = machine.watcher, start + LINE_BYTES
    return watcher is not None and watcher.orders_scalar_writes(view.buffer, start, end)
