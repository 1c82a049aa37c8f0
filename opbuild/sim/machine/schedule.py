"""Decides which cores run next, and finds waits that can never end.

Of the cores that can run, the lowest goes first, and keeps going until it ends or must wait. So
the findings of a launch come in one order, however many cores take a turn together.
"""

import heapq
from collections.abc import Callable, Sequence
from typing import Generic, Protocol, TypeVar

from opbuild.sim.machine.faults import Fault, Site
from opbuild.sim.machine.machine import Machine


class Runner(Protocol):
    """One core, or several that have done the same so far, in rising order."""

    @property
    def cores(self) -> Sequence[int]: ...


_Runner = TypeVar("_Runner", bound=Runner)


class Scheduler(Generic[_Runner]):
    """`start` makes a runner of the next cores, of which it gets up to `together`."""

    def __init__(
        self,
        machine: Machine,
        core_count: int,
        start: Callable[[range], _Runner],
        together: int = 1,
    ) -> None:
        self._machine = machine
        self._core_count = core_count
        self._start = start
        self._together = together
        self._started = 0
        self._ready: list[tuple[int, _Runner]] = []
        self._at_barrier: list[tuple[_Runner, Site]] = []

    def next(self) -> _Runner | None:
        """The runner must then end, or be given to `add` or to `wait_at_barrier`."""
        if not self._ready and self._started < self._core_count:
            cores = range(self._started, self._core_count)[: self._together]
            self._started = cores.stop
            return self._start(cores)
        if not self._ready and self._at_barrier:
            self._open_barrier()
        return heapq.heappop(self._ready)[1] if self._ready else None

    def add(self, runner: _Runner) -> None:
        heapq.heappush(self._ready, (runner.cores[0], runner))

    def wait_at_barrier(self, runner: _Runner) -> None:
        """The barrier is at the machine's site."""
        chip = self._machine.chip
        if self._core_count > chip.cores:
            raise Fault(
                "deadlock",
                f"SyncAll waits for {self._core_count} blocks, but {chip.name} runs "
                f"only {chip.cores} at a time",
            )
        self._at_barrier.append((runner, self._machine.site))

    def _open_barrier(self) -> None:
        machine, waiting = self._machine, self._at_barrier
        self._at_barrier = []
        ended = set(range(self._core_count)).difference(*(runner.cores for runner, _ in waiting))
        if not ended:
            machine.pass_barrier()
            for runner, _ in waiting:
                self.add(runner)
        elif not machine.halted:
            runner, machine.site = waiting[0]
            machine.switch_to(runner.cores[0])
            message = (
                f"SyncAll waits for ever, because core {min(ended)} has ended without reaching it"
            )
            machine.halt(Fault("deadlock", message))
