"""Runs jobs in child processes, so that a crash or an endless loop costs only its own job."""

import multiprocessing
import os
import signal
import sys
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from multiprocessing import forkserver, resource_tracker
from multiprocessing.connection import wait
from tempfile import TemporaryFile
from types import ModuleType
from typing import Any

from opbuild.workers.child import serve
from opbuild.workers.outcome import Limits, Outcome

_OUTPUT_TAIL_BYTES = 16 * 1024
# How long a child that is past its time gets to print its stack.
_GRACE_SECONDS = 0.5


def start_server(preload: Sequence[str]) -> None:
    """Returns at once, so that the server's imports overlap with the caller's next steps."""
    forkserver.set_forkserver_preload(["opbuild.workers.fork_server", serve.__module__, *preload])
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
        self._idle: list[_Worker] = []
        self._preload = preload

    def run(self, jobs: Sequence[Any], workers: int) -> Generator[tuple[int, Outcome], None, None]:
        """Yields each job's index and outcome as it ends."""
        waiting = deque(enumerate(jobs))
        busy: list[_Worker] = []
        idle = self._idle
        if jobs:
            start_server(self._preload)
        try:
            while waiting or busy:
                while waiting and len(busy) < workers:
                    worker = idle.pop() if idle else _Worker(self._function, self._limits)
                    busy.append(worker)
                    worker.begin(*waiting.popleft())
                for worker in _wait_for_any(busy):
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


def _wait_for_any(busy: list["_Worker"]) -> list["_Worker"]:
    soonest = min(worker.deadline for worker in busy)
    handles = [handle for worker in busy for handle in (worker.pipe, worker.process.sentinel)]
    ready = wait(handles, timeout=soonest - time.monotonic())
    now = time.monotonic()
    return [w for w in busy if w.pipe in ready or w.process.sentinel in ready or w.deadline <= now]


class _Worker:
    def __init__(self, function: Callable[[Any], Any], limits: Limits) -> None:
        self._limits = limits
        self._output = TemporaryFile()  # noqa: SIM115
        self._stack = TemporaryFile()  # noqa: SIM115
        context = multiprocessing.get_context("forkserver")
        self.pipe, theirs = context.Pipe()
        # The files have no name, so not even a killed build leaves them behind.
        files = [f"/proc/{os.getpid()}/fd/{file.fileno()}" for file in (self._output, self._stack)]
        self.process = context.Process(target=serve, args=(function, theirs, limits, *files))
        with _without_main_script(), _interrupts_held():
            self.process.start()
        theirs.close()
        self.index = 0
        self.deadline = 0.0

    def begin(self, index: int, job: Any) -> None:
        self.index = index
        self.deadline = time.monotonic() + self._limits.seconds
        self._output.truncate(0)
        # If the child is dead, `finish` says so.
        with suppress(OSError):
            self.pipe.send(job)

    def finish(self) -> Outcome:
        if self.pipe.poll():
            try:
                value, files_read, probes, bug = self.pipe.recv()
            except (EOFError, OSError):
                return self._death()
            if isinstance(bug, OSError):
                raise bug
            if bug is not None:
                raise RuntimeError(f"a worker failed:\n{bug}")
            return Outcome(value, self._printed(), files_read, probes=probes)
        if not self.process.is_alive():
            return self._death()
        self._signal(signal.SIGALRM)
        self.process.join(_GRACE_SECONDS)
        reason = f"no result after {self._limits.seconds:g} s"
        return Outcome(None, self._printed(), (), "timeout", reason, self._last_stack())

    def stop(self) -> None:
        # The child leads a process group, so a compiler that it started goes with it.
        self._signal(signal.SIGKILL)
        self.process.kill()
        self.process.join()
        self.process.close()
        for resource in (self.pipe, self._output, self._stack):
            resource.close()

    def _signal(self, number: int) -> None:
        assert self.process.pid is not None
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, number)

    def _death(self) -> Outcome:
        self.process.join(_GRACE_SECONDS)
        status = self.process.exitcode or 0
        reason = f"the process exited with status {status}"
        if status < 0:
            reason = f"the process was ended by signal {-status} ({signal.strsignal(-status)})"
        return Outcome(None, self._printed(), (), "crash", reason, self._last_stack())

    def _printed(self) -> str:
        size = os.fstat(self._output.fileno()).st_size
        skipped = max(0, size - _OUTPUT_TAIL_BYTES)
        tail = os.pread(self._output.fileno(), _OUTPUT_TAIL_BYTES, skipped).decode(errors="replace")
        return f"[{skipped} earlier bytes left out]\n{tail}" if skipped else tail

    def _last_stack(self) -> str:
        return os.pread(self._stack.fileno(), 2**16, 0).decode(errors="replace")
