"""Decides which cores run next, and finds waits that can never end.

Of the cores that can run, the lowest goes first, and keeps going until it ends or must wait. So
the findings of a launch come in one order, however many cores take a turn together. A core that
polls global memory goes behind the others.
"""

import heapq
from collections.abc import Callable, Sequence
from typing import Generic, Protocol, TypeVar

from opbuild.sim.machine.cores.deadlocks import who_waits
from opbuild.sim.machine.cores.waits import Wait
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
        barrier_name: str,
        together: int = 1,
    ) -> None:
        # A front end may raise it while the first core runs.
        self.core_count = core_count
        self.together = together
        self._machine = machine
        self._start = start
        self._barrier_name = barrier_name
        self._started_low = self._started_high = 0
        self._ready: list[tuple[int, _Runner]] = []
        self._at_barrier: list[tuple[_Runner, Site]] = []
        # Oldest first.
        self._behind: list[tuple[_Runner, Wait | None]] = []

    def next(self) -> _Runner | None:
        """The runner must then end, or be given to `add`, `give_way` or `wait_at_barrier`."""
        watcher = self._machine.watcher
        if watcher and watcher.hurries_hand_offs and (runner := self._take(_is_answered)):
            return runner
        if self._ready:
            return heapq.heappop(self._ready)[1]
        # A core that waits keeps its place on the chip.
        has_room = len(self._behind) + len(self._at_barrier) < self._machine.chip.cores
        if self._unstarted and has_room:
            return self._start(self._take_unstarted())
        if runner := self._take(_is_answered) or self._take(_may_end_by_itself):
            return runner
        if sum(len(runner.cores) for runner, _ in self._at_barrier) == self.core_count:
            self._open_barrier()
            return self.next()
        if (self._behind or self._at_barrier) and not self._machine.halted:
            self._report_deadlock()
        return None

    def add(self, runner: _Runner) -> None:
        rank = -runner.cores[0] if self._is_reversed else runner.cores[0]
        heapq.heappush(self._ready, (rank, runner))

    def give_way(self, runner: _Runner, wait: Wait | None = None) -> None:
        """The runner goes behind all others that can run."""
        self._behind.append((runner, wait))

    def wait_at_barrier(self, runner: _Runner) -> None:
        """The barrier is at the machine's site."""
        chip = self._machine.chip
        if self.core_count > chip.cores:
            raise Fault(
                "deadlock",
                f"{self._barrier_name} waits for {self.core_count} blocks, but {chip.name} runs "
                f"only {chip.cores} at a time",
            )
        self._at_barrier.append((runner, self._machine.site))

    def who_waits(self) -> str:
        """Every runner must have been given back."""
        polling = {runner.cores[0]: wait for runner, wait in self._behind if wait is not None}
        at_barrier = {core: site for runner, site in self._at_barrier for core in runner.cores}
        return who_waits(self._machine, polling, at_barrier, self._barrier_name, self._unstarted)

    @property
    def _unstarted(self) -> range:
        return range(self._started_low, self.core_count - self._started_high)

    def _take_unstarted(self) -> range:
        unstarted = self._unstarted
        # A single core counts as the lowest, since `core_count` may yet rise.
        if self._is_reversed and self.core_count > 1:
            self._started_high += 1
            return unstarted[-1:]
        cores = unstarted[: self.together]
        self._started_low = cores.stop
        return cores

    @property
    def _is_reversed(self) -> bool:
        machine = self._machine
        fits_on_chip = self.core_count <= machine.chip.cores
        return machine.watcher is not None and machine.watcher.reverses_cores and fits_on_chip

    def _take(self, can_go_on: Callable[[Wait | None], bool]) -> _Runner | None:
        for position, (_, wait) in enumerate(self._behind):
            if can_go_on(wait):
                return self._behind.pop(position)[0]
        return None

    def _open_barrier(self) -> None:
        self._machine.pass_barrier()
        for runner, _ in self._at_barrier:
            self.add(runner)
        self._at_barrier.clear()

    def _report_deadlock(self) -> None:
        """At a poll if there is one, since it is what keeps the others at their barrier."""
        machine = self._machine
        polls = [(runner, wait.site) for runner, wait in self._behind if wait is not None]
        runner, machine.site = min(polls or self._at_barrier, key=lambda pair: pair[0].cores[0])
        machine.switch_to(runner.cores[0])
        machine.loop_indices = str
        machine.halt(Fault("deadlock", f"no core can go on: {self.who_waits()}"))


def _is_answered(wait: Wait | None) -> bool:
    return wait is None or wait.is_answered


def _may_end_by_itself(wait: Wait | None) -> bool:
    return wait is None or not wait.is_proved
