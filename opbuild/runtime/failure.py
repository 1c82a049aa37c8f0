"""Failures that are no verdict of the operator's. The build imports this, so it stays light."""

from pathlib import Path

from opbuild.model.diagnostic import Finding, Location
from opbuild.workers.outcome import Outcome
from opbuild.workers.user_modules import is_installed


class RunFailure(Exception):
    """The run cannot go on, although the operator has not refused its inputs."""

    def __init__(self, code: str, at: Location, message: str) -> None:
        super().__init__(message)
        self.finding = error_at(code, at, message)


def error_at(code: str, at: Location, message: str) -> Finding:
    return Finding(code, "error", at.file, at.line, message)


def blame(outcome: Outcome, root: Path, fallback: Location) -> Finding:
    """The finding for a worker that died or timed out, at the author's innermost line."""
    from opbuild.native.guard import crash_in

    assert outcome.failure is not None
    if fault := crash_in(outcome.output):
        return fault.finding(fallback.file)
    places = (
        Location(file, line)
        for file, line in outcome.frames()
        if file.startswith(f"{root}/") and not is_installed(file)
    )
    return error_at(outcome.failure, next(places, fallback), outcome.reason)
