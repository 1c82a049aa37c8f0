"""Runs the statements in which a core may stop for others: barriers, and loops that may poll."""

from collections.abc import Iterator, Sequence
from functools import cache

from opbuild.sim.machine.cores.waits import Rereads, Wait, bookmarks, wait_for_reads
from opbuild.sim.tbe.tik.compiler import Break, Compiler, Continue, branch_condition, loop_indices
from opbuild.sim.tbe.tik.pipe_order import uses
from opbuild.sim.tbe.tik.program import (
    MACHINE,
    RUN,
    Barrier,
    Branch,
    Frame,
    Jump,
    Loop,
    Statement,
    assigns_its_end,
    walk,
)

_ITERATIONS_BETWEEN_LOOKS = 32
_REREADS_TO_GIVE_WAY = 32


class Pauser:
    def __init__(self, compiler: Compiler, body: Sequence[Statement]) -> None:
        self._compiler = compiler
        self._polls = _loops_that_may_poll(body)
        self.may_poll = bool(self._polls)
        self._pauses_in = cache(self._can_pause)
        self._condition, self._indices = cache(branch_condition), cache(loop_indices)

    def _can_pause(self, statement: Statement) -> bool:
        return any(type(part) is Barrier or part in self._polls for part in walk([statement]))

    def run(self, statements: Sequence[Statement], frame: Frame) -> Iterator[Barrier | Wait]:
        frame[RUN].entered.add(id(statements))
        machine, step, pauses_in = frame[MACHINE], self._compiler.step, self._pauses_in
        for statement in statements:
            machine.site = statement.site
            if not pauses_in(statement):
                step(statement)(frame)
            elif isinstance(statement, Barrier):
                yield statement
            elif isinstance(statement, Branch):
                taken = self._condition(statement)(frame)
                yield from self.run(statement.then if taken else statement.otherwise, frame)
            elif isinstance(statement, Loop):
                yield from self._run_loop(statement, frame)

    def _run_loop(self, loop: Loop, frame: Frame) -> Iterator[Barrier | Wait]:
        machine = frame[MACHINE]
        rereads = Rereads(machine) if loop in self._polls else None
        since = None
        for done, index in enumerate(self._indices(loop)(frame), 1):
            frame[loop.slot] = index
            try:
                yield from self.run(loop.body, frame)
            except Continue:
                pass
            except Break:
                break
            if rereads is None or done % _ITERATIONS_BETWEEN_LOOKS:
                continue
            # The loop has an end, so it never waits for ever.
            wait = since and wait_for_reads(machine, since, is_proved=False)
            if rereads.update() >= _REREADS_TO_GIVE_WAY and wait:
                yield wait
                rereads.skip()
            since = bookmarks(machine) if rereads.count else None


def _loops_that_may_poll(body: Sequence[Statement]) -> set[Statement]:
    """Those that can end early, and read a tensor in GM that the kernel also writes."""
    exits = [
        loop
        for loop in walk(body)
        if isinstance(loop, Loop) and not loop.over_blocks and any(map(_is_exit, walk(loop.body)))
    ]
    if not exits:
        return set()
    written = {
        t for part in walk(body) for t, _, writes in uses(part) if writes and t.space == "GM"
    }
    # Only a compiled loop reports that it changes its own end.
    kept_whole = set(walk([loop for loop in exits if assigns_its_end(loop)]))
    return {
        loop
        for loop in exits
        if loop not in kept_whole
        and any(t in written and not writes for s in walk(loop.body) for t, _, writes in uses(s))
    }


def _is_exit(statement: Statement) -> bool:
    return isinstance(statement, Jump) and statement.kind != "continue"
