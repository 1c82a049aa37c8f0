"""Finds cores that write the same cache line of global memory with the scalar unit.

Such writes wait in a cache of the core's own and go back a whole line at a time, so each core
overwrites the other's elements with stale ones.
"""

from collections.abc import Iterable

from opbuild.sim.ascendc.bridge.buffers import NativeView
from opbuild.sim.machine.checks.scalar_cache import LINE_BYTES
from opbuild.sim.machine.faults import Site
from opbuild.sim.machine.machine import Machine


def check_cache_lines(machine: Machine, views: Iterable[NativeView]) -> None:
    if machine.attempt.shared is not None:
        return  # An earlier run has done it, and may have known the hand-offs.
    for view in views:
        # Only the ends of a run can share a line without sharing bytes, which is a plain race.
        writers: dict[tuple[int, int], tuple[int, int, Site]] = {}
        for core, epoch, start, end, site in view.scalar_writes:
            for byte in (start, end - 1):
                line = epoch, byte // LINE_BYTES
                rival, rival_byte, rival_site = writers.setdefault(line, (core, byte, site))
                name = view.buffer.name
                is_apart = not start <= rival_byte < end
                if (
                    rival != core
                    and is_apart
                    and not machine.findings.has("race", "error", site, name)
                    and not _are_handed_over(machine, view, byte)
                ):
                    message = (
                        f"core {core} writes byte {byte} of {name} and core {rival} byte "
                        f"{rival_byte} ({machine.findings.mention(rival_site, site)}) with the "
                        f"scalar unit; they share a {LINE_BYTES}-byte cache line, so one "
                        "write can undo the other"
                    )
                    machine.findings.add("race", "error", site, name, message)


def _are_handed_over(machine: Machine, view: NativeView, byte: int) -> bool:
    start = byte - byte % LINE_BYTES
    watcher, end = machine.watcher, start + LINE_BYTES
    return watcher is not None and watcher.orders_scalar_writes(view.buffer, start, end)
