"""One child process as its parent sees it: a job goes in, and an outcome comes back."""

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from tempfile import TemporaryFile
from typing import Any, Protocol

from opbuild.workers.outcome import Limits, Outcome

_OUTPUT_TAIL_BYTES = 16 * 1024
# How long a child that is past its time gets to print its stack.
_GRACE_SECONDS = 0.5


class Process(Protocol):
    """The part of `multiprocessing.Process` that supervision needs."""

    @property
    def pid(self) -> int | None: ...
    @property
    def sentinel(self) -> int: ...
    @property
    def exitcode(self) -> int | None: ...
    def is_alive(self) -> bool: ...
    def join(self, timeout: float | None = None) -> None: ...
    def kill(self) -> None: ...
    def close(self) -> None: ...


# Starts a process that calls `child.serve` with these: its pipe, its limits, and the files for
# its output and its stack.
Start = Callable[[Connection, Limits, str, str], Process]


class Worker:
    def __init__(self, start: Start, limits: Limits) -> None:
        self._limits = limits
        self._output = TemporaryFile()  # noqa: SIM115
        self._stack = TemporaryFile()  # noqa: SIM115
        self.pipe, theirs = Pipe()
        # The files have no name, so not even a killed build leaves them behind.
        output, stack = (path_of(file.fileno()) for file in (self._output, self._stack))
        with theirs:
            self.process = start(theirs, limits, output, stack)
        self.index = 0
        self.deadline = 0.0
        # Of all its jobs so far. The child names each once.
        self._files_read: tuple[str, ...] = ()

    def perform(self, job: Any) -> Outcome:
        self.begin(0, job)
        while not wait_for_any([self]):
            pass
        return self.finish()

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
                value, new_files, probes, bug = self.pipe.recv()
            except (EOFError, OSError):
                return self._death()
            self._files_read += new_files
            if isinstance(bug, OSError):
                raise bug
            if bug is not None:
                raise RuntimeError(f"a worker failed:\n{bug}")
            return Outcome(value, self._printed(), self._files_read, probes=probes)
        # A process closes its files a moment before it counts as dead.
        if time.monotonic() < self.deadline or not self.process.is_alive():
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
        self.close()

    def close(self) -> None:
        """Gives up this process's hold on the child, and does not end it."""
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


def wait_for_any(busy: list[Worker]) -> list[Worker]:
    soonest = min(worker.deadline for worker in busy)
    handles = [handle for worker in busy for handle in (worker.pipe, worker.process.sentinel)]
    ready = wait(handles, timeout=soonest - time.monotonic())
    now = time.monotonic()
    return [w for w in busy if w.pipe in ready or w.process.sentinel in ready or w.deadline <= now]


def path_of(descriptor: int) -> str:
    """The name under which a child opens a file of this process."""
    return f"/proc/{os.getpid()}/fd/{descriptor}"
