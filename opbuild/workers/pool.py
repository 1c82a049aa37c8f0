"""Runs jobs in child processes, so that a crash or an endless loop costs only its own job."""

import multiprocessing
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from multiprocessing import forkserver, resource_tracker
from multiprocessing.connection import Connection
from types import ModuleType
from typing import Any

from opbuild.workers.child import serve_forked
from opbuild.workers.outcome import Limits, Outcome
from opbuild.workers.worker import Process, Worker, wait_for_any


def start_server(preload: Sequence[str]) -> None:
    """Returns at once, so that the server's imports overlap with the caller's next steps."""
    forkserver.set_forkserver_preload(
        ["opbuild.workers.fork_server", serve_forked.__module__, *preload]
    )
    # Starting this helper unblocks the signal, so it goes first.
    resource_tracker.ensure_running()
    with _interrupts_held():
        forkserver.ensure_running()


class Pool:
    """Children that serve one `run` after another until `close`. One that fails is replaced.

    They fork from a server that imports `preload` once for the whole build, so they start in
    milliseconds and inherit nothing from other pools. `function` and the jobs must pickle.
    """

    def __init__(
        self, function: Callable[[Any], Any], limits: Limits, preload: Sequence[str] = ()
    ) -> None:
        self._function = function
        self._limits = limits
        self._idle: list[Worker] = []
        self._preload = preload

    def run(self, jobs: Sequence[Any], workers: int) -> Generator[tuple[int, Outcome], None, None]:
        """Yields each job's index and outcome as it ends."""
        waiting = deque(enumerate(jobs))
        busy: list[Worker] = []
        idle = self._idle
        if jobs:
            start_server(self._preload)
        try:
            while waiting or busy:
                while waiting and len(busy) < workers:
                    worker = idle.pop() if idle else Worker(self._start, self._limits)
                    busy.append(worker)
                    worker.begin(*waiting.popleft())
                for worker in wait_for_any(busy):
                    outcome = worker.finish()
                    busy.remove(worker)
                    if outcome.failure is None:
                        idle.append(worker)
                    else:
                        worker.stop()
                    yield worker.index, outcome
        finally:
            for worker in busy:
                worker.stop()

    def close(self) -> None:
        while self._idle:
            self._idle.pop().stop()

    def _start(self, pipe: Connection, limits: Limits, output: str, stack: str) -> Process:
        context = multiprocessing.get_context("forkserver")
        arguments = (self._function, pipe, limits, output, stack)
        process = context.Process(target=serve_forked, args=arguments)
        with _without_main_script(), _interrupts_held():
            process.start()
        return process


def run_jobs(
    function: Callable[[Any], Any],
    jobs: Sequence[Any],
    *,
    workers: int,
    limits: Limits,
    preload: Sequence[str] = (),
) -> Generator[tuple[int, Outcome], None, None]:
    """Runs them in a pool of their own, so no child outlives the call."""
    with closing(Pool(function, limits, preload)) as pool:
        yield from pool.run(jobs, workers)


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """A process that starts meanwhile never sees Ctrl-C, at which it would print a traceback."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _without_main_script() -> Iterator[None]:
    """Otherwise multiprocessing runs the script, and so imports doit, again in every child."""
    script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = script
