"""A built TIK kernel, and the turns of its cores."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opbuild.model.diagnostic import Finding
from opbuild.model.tiling import MAX_BLOCK_DIM, TilingData
from opbuild.sim.kernel import Array, Flowtable, Kernel, Result
from opbuild.sim.machine.cores.schedule import Scheduler
from opbuild.sim.machine.cores.waits import Wait
from opbuild.sim.machine.faults import Fault
from opbuild.sim.machine.launch import launch
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.taint import Origin, Tainted
from opbuild.sim.machine.numbers.reciprocals import ESTIMATE, estimate_note
from opbuild.sim.machine.operations.operation import Observer
from opbuild.sim.machine.operations.table import check_range
from opbuild.sim.source import SourceLine
from opbuild.sim.tbe.tik.arguments import Given, Signature, bind
from opbuild.sim.tbe.tik.compiler import Compiler, Return
from opbuild.sim.tbe.tik.pauses import Pauser
from opbuild.sim.tbe.tik.program import MACHINE, RUN, Barrier, Call, Frame, Statement, bodies
from opbuild.sim.tbe.tik.run_state import RunState
from opbuild.sim.tbe.tik.tracer import Tracer
from opbuild.sim.tbe.tik.unreached import Unreached

_NO_VALUE = "an InputScalar that BuildCCE does not list, or a global Scalar that was never set"
_UNSET = Tainted(0, Origin(None, "", _NO_VALUE))
_ESTIMATES = {
    "vrec": estimate_note("vrec", "use vec_rec_high_preci or vdiv"),
    "vrsqrt": estimate_note("vrsqrt", "use vec_rsqrt_high_preci"),
}


class TikKernel(Kernel):
    def __init__(self, tracer: Tracer, signature: Signature) -> None:
        super().__init__()
        self.signature = signature
        # Turning it off changes nothing but the speed.
        self.batching = True
        self._build = tracer.build
        self._slots = tracer.slots
        self._has_barrier = tracer.has_barrier
        self._body = list(tracer.root.body)
        self._compiler = Compiler(tracer.chip, signature.tiling_tensor, tracer.has_aliases)
        self._unreached = Unreached(self._compiler.prepared)
        self._pauser = Pauser(self._compiler, self._body)
        self._estimates = list(_estimate_notes(self._body))

    def run(
        self,
        inputs: Sequence[Array],
        outputs: Sequence[Array],
        flowtable: Flowtable | None = None,
        *,
        block_dim: int | None = None,
        tiling_key: int = 0,
        workspace_bytes: Sequence[int] = (),
        padding: Sequence[NDArray[np.bool_] | None] = (),
        prefilled: Collection[int] = (),
        in_place: Sequence[Array] = (),
    ) -> Result:
        given = Given(inputs, [*outputs, *in_place], flowtable, workspace_bytes, padding, prefilled)
        return self.launch(given, block_dim)

    def launch(self, given: Given, block_dim: int | None, debugging: bool = False) -> Result:
        tiling = given.flowtable if isinstance(given.flowtable, TilingData) else None

        def program(machine: Machine) -> None:
            state = RunState(block_dim, tiling, self.batching and not machine.watcher, debugging)
            self._run_cores(machine, state, given)
            if not machine.halted:
                machine.findings.extend(self._unreached.findings(self._body, state.entered))
                machine.findings.extend(
                    note for block, note in self._estimates if block in state.entered
                )

        return launch(self._build.chip, program, _line_of, self._build.findings)

    def _run_cores(self, machine: Machine, state: RunState, given: Given) -> None:
        frame: Frame = [_UNSET] * self._slots
        frame[MACHINE], frame[RUN] = machine, state
        machine.lines_not_run = partial(_lines, self._body, state.entered, were_run=False)
        machine.lines_run = partial(_lines, self._body, state.entered, were_run=True)
        bind(frame, self.signature, given)
        machine.site = self.signature.site
        check_range("block_dim", state.blocks, range(1, MAX_BLOCK_DIM + 1))
        machine.may_poll = self._pauser.may_poll

        def start(cores: range) -> _Block:
            own = frame.copy()
            return _Block(cores, own, self._pauser.run(self._body, own))

        scheduler = Scheduler(machine, state.blocks or 1, start, "block_barrier")
        while (block := scheduler.next()) is not None:
            _take_turn(block, scheduler)
            if machine.halted and self._has_barrier:
                return


@dataclass
class _Block:
    cores: range
    frame: Frame
    pauses: Iterator[Barrier | Wait]
    # The watch over a scope with disable_sync, in which the block has given way.
    observer: Observer | None = None


def _take_turn(block: _Block, scheduler: Scheduler[_Block]) -> None:
    machine, state = block.frame[MACHINE], block.frame[RUN]
    machine.switch_to(block.cores[0])
    machine.observer, block.observer = block.observer, None
    machine.loop_indices = partial(_loop_indices, block.frame)
    try:
        try:
            pause = next(block.pauses, None)
        finally:
            # The count may become known only while the first block runs.
            scheduler.core_count = state.blocks or 1
        if isinstance(pause, Barrier):
            scheduler.wait_at_barrier(block)
            return
        if pause is not None:
            block.observer = machine.observer
            scheduler.give_way(block, pause)
            return
    except Return:
        pass
    except Fault as fault:
        machine.halt(fault)
    _end_core(block.frame, block.cores[0])


def _end_core(frame: Frame, index: int) -> None:
    machine, state = frame[MACHINE], frame[RUN]
    for key, site in state.last_waits.items():
        if key[0] == index and state.flags[key] < 0 and not machine.halted:
            machine.site = site
            pipe, waiting, event = key[1]
            machine.halt(
                Fault("deadlock", f"{waiting} waits for event {event}, which {pipe} never sets")
            )
    machine.retire_core()


def _line_of(site: Any) -> SourceLine:
    line: SourceLine = site.line
    return line


def _loop_indices(frame: Frame) -> str:
    loops = (loop for loop in frame[MACHINE].site.loops if not loop.over_blocks)
    return ", ".join(f"{loop.name}={frame[loop.slot]}" for loop in loops)


def _estimate_notes(block: Sequence[Statement]) -> Iterator[tuple[int, Finding]]:
    """Each with the id of the block that holds its statement."""
    for statement in block:
        if isinstance(statement, Call) and statement.instruction in _ESTIMATES:
            message = _ESTIMATES[statement.instruction]
            yield id(block), statement.site.line.finding(ESTIMATE, message, "note")
        for body in bodies(statement):
            yield from _estimate_notes(body)


def _lines(body: list[Statement], entered: set[int], *, were_run: bool) -> list[SourceLine]:
    lines: dict[bool, set[SourceLine]] = {True: set(), False: set()}
    pending = [body]
    while pending:
        block = pending.pop()
        for statement in block:
            lines[id(block) in entered].add(statement.site.line)
            pending.extend(bodies(statement))
    return sorted(lines[True] if were_run else lines[False] - lines[True])
