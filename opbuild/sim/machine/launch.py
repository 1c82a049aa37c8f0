"""Runs a front end's program on a machine, and turns what happened into a result."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from opbuild.model.diagnostic import Finding
from opbuild.model.soc import Chip
from opbuild.sim.kernel import Result
from opbuild.sim.machine.checks.outputs import check_input, check_output
from opbuild.sim.machine.checks.races import find_shared_bytes, sites_of
from opbuild.sim.machine.faults import Fault, Site
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.numbers.saturation import watching_overflow
from opbuild.sim.source import SourceLine
from opbuild.sim.work import Work, Writer

_SEVERITY_ORDER = {"error": 0, "warning": 1, "note": 2}


def launch(
    chip: Chip,
    program: Callable[[Machine], None],
    resolve: Callable[[Site], SourceLine],
    earlier_findings: Iterable[Finding] = (),
) -> Result:
    """`program` binds the tensors and runs every core.

    It is called again, with a new machine, when cores touched the same bytes; it must then bind
    the same tensors in the same order. `resolve` turns one of its sites into a line.
    """
    resolve = cache(resolve)
    with watching_overflow():
        machine = Machine(chip, resolve)
        findings = _run(machine, program)
        # For each tensor, the lines that have a race already. Another run could add nothing there.
        racing: defaultdict[int, set[tuple[str, int]]] = defaultdict(set)
        for shared in find_shared_bytes(machine):
            known = racing[shared.buffer_number]
            if known and known.issuperset(map(resolve, sites_of(machine, shared))):
                continue
            for buffer in machine.outputs:
                buffer.restore()
            rerun = Machine(chip, resolve, shared)
            checked = _run(rerun, program)
            _release(rerun)
            races = [finding for finding in checked if finding.code == "race"]
            new = [race for race in races if (race.file, race.line) not in known]
            if lines := {(race.file, race.line) for race in races if race.severity == "error"}:
                known |= lines
                findings = _without_early_reads(findings, checked)
            findings += [race for race in new if race not in findings]
    _release(machine)
    ordered = sorted([*earlier_findings, *findings], key=lambda f: _SEVERITY_ORDER[f.severity])
    return Result(tuple(ordered), _work(machine), "".join(machine.printed), machine.halted)


def _run(machine: Machine, program: Callable[[Machine], None]) -> list[Finding]:
    try:
        program(machine)
    except Fault as fault:
        machine.halt(fault)
    for buffer in machine.globals:
        if buffer.role == "input":
            check_input(buffer)
        elif buffer.role != "workspace":
            check_output(buffer)
    for buffer in machine.globals:
        if buffer.race_checker is not None:
            buffer.race_checker.judge()
        buffer.write_back()
    for origin in machine.origins.by_key.values():
        if origin.noteworthy and origin.effect is None and not machine.halted:
            message = f"{origin}; that has no effect"
            machine.findings.add("uninitialized", "note", origin.site, origin.subject, message)
    return machine.findings.all()


def _release(machine: Machine) -> None:
    """A machine is full of cycles, so its large arrays would wait for the garbage collector."""
    for buffer in machine.globals:
        buffer.memory.replace(np.zeros(0, np.uint8), None)
        buffer.race_checker = buffer.original = None


def _without_early_reads(findings: list[Finding], checked: list[Finding]) -> list[Finding]:
    """Bytes that another core had yet to write are reported as a race, not as unwritten."""
    lasting = {(f.file, f.line) for f in checked if f.code == "uninitialized"}
    return [f for f in findings if f.code != "uninitialized" or (f.file, f.line) in lasting]


def _work(machine: Machine) -> Work:
    instructions: Counter[str] = Counter()
    moved: Counter[str] = Counter()
    loads: Counter[int] = Counter()
    has_gaps = False
    lanes_used = lanes_offered = 0
    for core in machine.cores.values():
        for operation, count in core.executed.items():
            instructions[operation.name] += count
            lanes_used += count * operation.lanes_used
            lanes_offered += count * operation.lanes_offered
            if operation.moved_bytes:
                moved[operation.route] += count * operation.moved_bytes
            if operation.route.startswith("GM"):
                loads[operation.moved_bytes] += count * operation.moved_bytes
            has_gaps = has_gaps or (operation.has_gaps and "GM" in operation.route)

    # Only the logs stay alive with the result, not the tensors.
    authors, line_of = machine.authors.all, machine.findings.line_of
    logs = [(b.writes, b.array.itemsize) for b in machine.outputs if b.array is not None]

    def last_writer(output: int, element: int) -> Writer | None:
        # A kernel can be stopped before its outputs are bound.
        if output >= len(logs):
            return None
        log, itemsize = logs[output]
        number = log.last_author(element * itemsize)
        if number is None:
            return None
        return Writer(authors[number].core, *line_of(authors[number].site))

    return Work(
        peak_bytes={space: size for space, size in machine.peak_bytes.items() if space != "REG"},
        moved_bytes=dict(moved),
        tile_bytes=max((size for size in loads if 8 * loads[size] >= loads.total()), default=0),
        has_strided_copies=has_gaps,
        instructions=dict(instructions),
        lanes_used=lanes_used,
        lanes_offered=lanes_offered,
        instructions_per_core=tuple(sum(c.executed.values()) for c in machine.cores.values()),
        batched_iterations=machine.batched_iterations,
        lines_not_run=machine.lines_not_run,
        lines_run=machine.lines_run,
        last_writer=last_writer,
    )
