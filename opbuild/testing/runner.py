"""Runs jobs in supervised workers, and keeps track of the files that they read."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from typing import Protocol

from opbuild.store.probes import Probe
from opbuild.testing import evidence
from opbuild.testing.preload import PRELOAD, limit_threads
from opbuild.workers.outcome import MEMORY_LIMIT_BYTES, Limits, Outcome
from opbuild.workers.pool import Pool

# Takes the number of jobs, and gives a function to call after each.
Progress = Callable[[int], AbstractContextManager[Callable[[], None]]]


class Job(Protocol):
    def perform(self) -> object:
        """Runs in a worker. The job and its result must pickle."""


class Runner:
    def __init__(
        self,
        workers: int,
        timeout_seconds: float,
        progress: Progress = lambda total: nullcontext(lambda: None),
    ) -> None:
        self._workers = workers
        self._limits = Limits(timeout_seconds, MEMORY_LIMIT_BYTES)
        self.progress = progress
        # The authors' files, by absolute path.
        self.files_read: set[str] = set()
        self.probes: set[Probe] = set()
        self._shared_pool: Pool | None = None
        limit_threads()

    @contextmanager
    def sharing_workers(self) -> Iterator[None]:
        """The runs inside it use the same workers, which keep what they imported and built."""
        with self._pool() as self._shared_pool:
            try:
                yield
            finally:
                self._shared_pool = None

    def unwatched(self) -> AbstractContextManager[None]:
        """For cases that the author did not select: no debugger stops in them."""
        return nullcontext()

    def run(self, jobs: Sequence[Job]) -> list[Outcome]:
        """The outcomes in the order of the jobs."""
        outcomes = self.run_until_stuck(jobs, None)
        return [outcomes[index] for index in range(len(jobs))]

    def run_until_stuck(self, jobs: Sequence[Job], max_timeouts: int | None) -> dict[int, Outcome]:
        """The outcomes by position. After `max_timeouts`, the other jobs are dropped."""
        outcomes: dict[int, Outcome] = {}
        timeouts = 0
        with (
            self._pool() as pool,
            self.progress(len(jobs)) as advance,
            closing(pool.run(jobs, self._workers)) as ended,
        ):
            for index, outcome in ended:
                outcomes[index] = outcome
                self._note_reads(outcome)
                advance()
                timeouts += _timed_out(outcome)
                if timeouts == max_timeouts:
                    break
        return outcomes

    @contextmanager
    def one_at_a_time(self) -> Iterator[Callable[[Job], Outcome]]:
        """For jobs that each depend on the outcome of the last. They share one worker."""
        with self._pool() as pool:

            def run(job: Job) -> Outcome:
                [(_, outcome)] = pool.run([job], 1)
                self._note_reads(outcome)
                return outcome

            yield run

    def _note_reads(self, outcome: Outcome) -> None:
        self.files_read.update(outcome.files_read)
        self.probes.update(outcome.probes)

    def _pool(self) -> AbstractContextManager[Pool]:
        if self._shared_pool:
            return nullcontext(self._shared_pool)
        return closing(Pool(_perform, self._limits, PRELOAD))


def _timed_out(outcome: Outcome) -> bool:
    """C++ that runs too long is stopped inside its worker, which lives to report it."""
    findings = outcome.value.get("findings", ()) if isinstance(outcome.value, dict) else ()
    return outcome.failure == "timeout" or any(each["code"] == "timeout" for each in findings)


def _perform(job: Job) -> object:
    sys.breakpointhook = _refuse_breakpoint
    with evidence.collecting():
        return job.perform()


def _refuse_breakpoint(*arguments: object, **keywords: object) -> None:
    raise RuntimeError("breakpoint() needs a terminal: run this case with debug=pdb")
