"""Spreads opbuild's own work over this process and forked copies of it.

A process pool would take longer to start than some of this work takes to do, and would leave this
process waiting.
"""

import fcntl
import os
import pickle
import select
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO, Generic, TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")

# Each has a number of one byte.
_MAX_PARTS = 128
# Room for a helper's results while this process is busy with a part of its own.
_PIPE_BYTES = 2**20


def core_count() -> int:
    """Of those that this process may use, which in a container are often not all."""
    return len(os.sched_getaffinity(0))


@contextmanager
def forked_map(
    function: Callable[[Item], Value], items: Sequence[Item], jobs: int, items_per_job: int = 32
) -> Iterator[Iterator[Value]]:
    """Gives the values in order. Helpers start at once, and this process joins in as it iterates.

    The values must pickle. A helper is worth starting only for `items_per_job`. Work that fails
    is done again here in its turn, so the exception that is raised is the one that `map` raises.
    """
    jobs = min(jobs, len(items) // items_per_job, _MAX_PARTS)
    # Forking is safe only while this process has no other thread.
    if jobs <= 1 or threading.active_count() > 1:
        yield map(function, items)
        return
    with ExitStack() as cleanup:
        team = _Team(function, items, cleanup)
        for _ in range(jobs - 1):
            team.start_helper()
        yield team.values()


class _Team(Generic[Item, Value]):
    def __init__(
        self, function: Callable[[Item], Value], items: Sequence[Item], cleanup: ExitStack
    ) -> None:
        self._function = function
        length = -(-len(items) // _MAX_PARTS)
        self._parts = [items[start : start + length] for start in range(0, len(items), length)]
        self._cleanup = cleanup
        self._done: dict[int, list[Value]] = {}
        self._helpers: list[BinaryIO] = []
        # Whoever reads a part's number from this pipe does that part.
        self._numbers, sink = os.pipe()
        cleanup.callback(os.close, self._numbers)
        os.write(sink, bytes(range(len(self._parts))))
        os.close(sink)

    def start_helper(self) -> None:
        source, sink = os.pipe()
        stream = self._cleanup.enter_context(open(source, "rb"))  # noqa: SIM115
        with open(sink, "wb") as results:
            with suppress(PermissionError):
                fcntl.fcntl(sink, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
            if (process := os.fork()) == 0:
                try:
                    # Its next write then fails if this process is killed, and ends it too.
                    stream.close()
                    self._help(results)
                finally:
                    os._exit(0)
        self._cleanup.callback(_stop, process)
        self._helpers.append(stream)

    def values(self) -> Iterator[Value]:
        for wanted in range(len(self._parts)):
            while wanted not in self._done:
                if self._receive(wait_seconds=0):
                    continue
                if taken := os.read(self._numbers, 1):
                    # An earlier part may fail too, so a failure waits for its turn.
                    with suppress(Exception):
                        self._done[taken[0]] = self._do(taken[0])
                elif not (self._helpers and self._receive(wait_seconds=None)):
                    self._done[wanted] = self._do(wanted)
            yield from self._done.pop(wanted)

    def _help(self, results: BinaryIO) -> None:
        while taken := os.read(self._numbers, 1):
            pickle.dump((taken[0], self._do(taken[0])), results)
            results.flush()

    def _do(self, number: int) -> list[Value]:
        return list(map(self._function, self._parts[number]))

    def _receive(self, wait_seconds: float | None) -> bool:
        """Whether any helper had a part to give, or has ended."""
        ready, _, _ = select.select(self._helpers, [], [], wait_seconds)
        for stream in ready:
            try:
                number, values = pickle.load(stream)
                self._done[number] = values
            except (EOFError, pickle.UnpicklingError):
                self._helpers.remove(stream)
        return bool(ready)


def _stop(process: int) -> None:
    # Where SIGCHLD is ignored, a process that has ended is gone already.
    with suppress(ProcessLookupError, ChildProcessError):
        os.kill(process, signal.SIGKILL)
        os.waitpid(process, 0)
