"""Runs a front end's program on a machine, and turns what happened into a result."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from opbuild.model.diagnostic import Finding
from opbuild.model.soc import Chip
from opbuild.sim.kernel import Result
from opbuild.sim.machine.attempt import Attempt
from opbuild.sim.machine.faults import Site
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.numbers.saturation import watching_overflow
from opbuild.sim.machine.operations.operation import Operation
from opbuild.sim.machine.reruns import Program, Reruns
from opbuild.sim.source import SourceLine
from opbuild.sim.work import Work, Writer

_UFUNC_BUFFER_ELEMENTS = 1024
_SEVERITY_ORDER = {"error": 0, "warning": 1, "note": 2}


def launch(
    chip: Chip,
    program: Program,
    resolve: Callable[[Site], SourceLine],
    earlier_findings: Iterable[Finding] = (),
    attempt: Attempt | None = None,
) -> Result:
    """`program` binds the tensors and runs every core, as `machine.attempt` says.

    It may be called again with a new machine, and must then bind the same tensors in the same
    order. `resolve` turns one of its sites into a line.
    """
    with watching_overflow():
        # NumPy copies rows that are shorter than its buffer. This lasts to the end of the block.
        np.setbufsize(_UFUNC_BUFFER_ELEMENTS)
        machine, findings = Reruns(chip, program, cache(resolve)).judge(attempt or Attempt())
    ordered = sorted([*earlier_findings, *findings], key=lambda f: _SEVERITY_ORDER[f.severity])
    return Result(tuple(ordered), _work(machine), "".join(machine.printed), machine.halted)


def _work(machine: Machine) -> Work:
    instructions: Counter[str] = Counter()
    moved: Counter[str] = Counter()
    loads: Counter[int] = Counter()
    has_gaps = False
    lanes_used = lanes_offered = 0
    cores = [machine.cores[index] for index in sorted(machine.cores)]
    # An operation with no name only checks or marks memory, and is no instruction.
    counts = [{op: count for op, count in core.executed.items() if op.name} for core in cores]
    executed: Counter[Operation] = Counter()
    for of_core in counts:
        executed.update(of_core)
    for operation, count in executed.items():
        instructions[operation.name] += count
        lanes_used += count * operation.lanes_used
        lanes_offered += count * operation.lanes_offered
        if operation.moved_bytes:
            moved[operation.route] += count * operation.moved_bytes
        if operation.route.startswith("GM"):
            loads[operation.moved_bytes] += count * operation.moved_bytes
        has_gaps = has_gaps or (operation.has_gaps and "GM" in operation.route)

    # Only the logs stay alive with the result, not the tensors.
    authors, line_of = machine.authors, machine.findings.line_of
    logs = [(b.writes, b.array.itemsize) for b in machine.outputs if b.array is not None]

    def last_writer(output: int, element: int) -> Writer | None:
        # A kernel can be stopped before its outputs are bound.
        if output >= len(logs):
            return None
        log, itemsize = logs[output]
        author = log.last_author(element * itemsize, authors)
        return None if author is None else Writer(author.core, *line_of(author.site))

    return Work(
        peak_bytes={space: size for space, size in machine.peak_bytes.items() if space != "REG"},
        moved_bytes=dict(moved),
        tile_bytes=max((size for size in loads if 8 * loads[size] >= loads.total()), default=0),
        has_strided_copies=has_gaps,
        instructions=dict(instructions),
        lanes_used=lanes_used,
        lanes_offered=lanes_offered,
        instructions_per_core=tuple(sum(of_core.values()) for of_core in counts),
        batched_iterations=machine.batched_iterations,
        lines_not_run=machine.lines_not_run,
        lines_run=machine.lines_run,
        memory_uses=[b.use for b in machine.outputs if b.use is not None],
        last_writer=last_writer,
    )
