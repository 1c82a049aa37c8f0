"""Runs cases under a debugger or with their tensors saved, and all other jobs as usual."""

import pickle
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from opbuild.model.diagnostic import UserError
from opbuild.reports.results import CaseResult, Stage, case_title
from opbuild.testing.case_jobs import AnyCaseJob
from opbuild.testing.debugging.gdb import gdb_command
from opbuild.testing.debugging.jobs import Watched, WithoutBreakpoints, identity_of
from opbuild.testing.generated.plan_jobs import ShrinkJob
from opbuild.testing.runner import Job, Runner
from opbuild.workers.outcome import Outcome

_FOREGROUND = (sys.executable, "-m", "opbuild.testing.debugging.foreground")


@dataclass
class DebugOptions:
    """What the author asked for. All steps of a run share it."""

    root: Path
    # "pdb", "gdb" or nothing.
    debugger: str
    dump: Path | None
    has_quit: bool = False


class InspectingRunner(Runner):
    def __init__(
        self, workers: int, timeout_seconds: float, inspection: DebugOptions, stage: Stage
    ) -> None:
        super().__init__(workers, timeout_seconds)
        self._inspection = inspection
        self._stage = stage
        self._is_watching = True

    @contextmanager
    def unwatched(self) -> Iterator[None]:
        self._is_watching = False
        try:
            yield
        finally:
            self._is_watching = True

    def run_until_stuck(self, jobs: Sequence[Job], max_timeouts: int | None) -> dict[int, Outcome]:
        """The jobs of one call are of one kind."""
        watched = (job for job in jobs if self._is_watching and isinstance(job, AnyCaseJob))
        cases = list(map(self._watched, watched))
        if not self._inspection.debugger:
            return super().run_until_stuck(cases or jobs, max_timeouts)
        if cases:
            return dict(enumerate(map(self._debug, cases)))
        if any(isinstance(job, ShrinkJob) for job in jobs):
            return dict.fromkeys(range(len(jobs)), Outcome(None, "", ()))
        # Drawing generated cases calls golden too, with no terminal to stop at.
        return super().run_until_stuck(list(map(WithoutBreakpoints, jobs)), max_timeouts)

    def _watched(self, job: AnyCaseJob) -> Watched:
        watched = Watched(job, self._inspection.dump and self._inspection.dump / self._stage)
        if folder := watched.folder:
            folder.mkdir(parents=True, exist_ok=True)
            print(f"tensors: {folder}", file=sys.stderr, flush=True)
        return watched

    def _debug(self, watched: Watched) -> Outcome:
        inspection, case = self._inspection, identity_of(watched.job)
        if inspection.has_quit:
            case["status"], case["reason"] = "skipped", "the debugger was quit"
            return Outcome(case, "", ())
        title = f"{case['op']} {case_title(case)} on {case['soc']}"
        print(f"{inspection.debugger}: {title}", file=sys.stderr, flush=True)
        result, wants_more = self._in_foreground(watched)
        inspection.has_quit = not wants_more
        if result is None:
            return Outcome(
                None, "", (), "crash", f"the case did not end under {inspection.debugger}"
            )
        return Outcome(result, "", ())

    def _in_foreground(self, watched: Watched) -> tuple[CaseResult | None, bool]:
        """A process of its own, with the terminal and without limits."""
        debugger = self._inspection.debugger
        if debugger == "gdb" and shutil.which("gdb") is None:
            raise UserError("debug=gdb needs gdb on the PATH")
        with TemporaryDirectory(prefix="opbuild-debug-") as scratch:
            job_file, result_file = Path(scratch, "job"), Path(scratch, "result")
            job_file.write_bytes(pickle.dumps(watched))
            command = [*_FOREGROUND, debugger, str(job_file), str(result_file)]
            if debugger == "gdb":
                command = gdb_command(self._inspection.root, watched.job, command)
            status = _wait_for(subprocess.Popen(command))
            if not result_file.exists():
                return None, False
            return pickle.loads(result_file.read_bytes()), status == 0


def _wait_for(process: "subprocess.Popen[bytes]") -> int:
    """Ctrl-C is meant for the debugger."""
    while True:
        with suppress(KeyboardInterrupt):
            return process.wait()
