"""Reports the hazards that `order` finds. Two copies to the same bytes are judged by value."""

from collections.abc import Callable

import numpy as np

from opbuild.model.diagnostic import Severity
from opbuild.sim.machine.checks.order import PIPES, READ, Hazard
from opbuild.sim.machine.faults import Restart
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.buffers import Operand
from opbuild.sim.machine.memory.patterns import Pattern
from opbuild.sim.machine.numbers.conversion import Array


def run_and_report(
    machine: Machine,
    hazards: list[Hazard],
    run: Callable[[], object],
    target: tuple[Operand, Pattern] | None,
) -> None:
    """Runs the instruction that met `hazards`. `target` is what it writes, if that is known."""
    if hazards and machine.attempt.is_optimistic:
        raise Restart  # The run cannot count any more.
    found = hazards.copy()
    hazards.clear()
    shared = [_shared_bytes(hazard, target) for hazard in found]
    before = [None if places is None else _values(target, places) for places in shared]
    run()
    for hazard, places, old in zip(found, shared, before, strict=True):
        is_harmless = places is not None and bool(np.all(old == _values(target, places)))
        _report(machine, hazard, is_harmless)


def _shared_bytes(hazard: Hazard, target: tuple[Operand, Pattern] | None) -> Array | None:
    """The bytes that two writes of one copying pipe share, inside their buffer."""
    earlier, later = hazard.earlier, hazard.later
    if target is None or earlier is not later or not PIPES[later.pipe].startswith("MTE"):
        return None
    (buffer, offset), pattern = target
    written = _bytes(pattern) + offset
    shared = written[np.isin(written, _bytes(hazard.earlier_pattern) + hazard.earlier_start)]
    inside = (shared >= 0) & (shared < buffer.size_bytes)
    return np.asarray(shared[inside & (buffer.start_bytes + shared < len(buffer.memory.data))])


def _bytes(pattern: Pattern) -> Array:
    starts, length = pattern.runs
    return (starts[:, None] + np.arange(length)).ravel()


def _values(target: tuple[Operand, Pattern] | None, places: Array) -> Array:
    assert target is not None
    buffer = target[0][0]
    return np.asarray(buffer.memory.data[buffer.start_bytes + places])


def _report(machine: Machine, hazard: Hazard, is_harmless: bool) -> None:
    earlier, later = hazard.earlier, hazard.later
    first, second = PIPES[earlier.pipe], PIPES[later.pipe]
    name = later.history.buffer.name
    # S issues every instruction, and V starts its own in order, so such a read comes first.
    follows_read = earlier.manner == READ and (first == "S" or first == second == "V")
    severity: Severity = "warning" if is_harmless or follows_read else "error"
    if machine.findings.has("missing-sync", severity, machine.site, name):
        return
    if first == second:
        remedy = f"put PipeBarrier<PIPE_{first}>() between them"
    elif "S" in (first, second) and machine.order is not None and machine.order.auto_sync:
        remedy = (
            "automatic synchronization does not see raw pointers, so use GetValue and SetValue, "
            f"or set and await HardEvent::{first}_{second}"
        )
    else:
        remedy = f"pass the buffer through a queue, or set and await HardEvent::{first}_{second}"
    line = machine.findings.mention(hazard.earlier_site, machine.site)
    message = (
        f"{hazard.describe(first, second, line)}, and their order is not guaranteed; "
        f"{'both write the same values' if is_harmless else remedy}"
    )
    machine.report("missing-sync", severity, name, message)
