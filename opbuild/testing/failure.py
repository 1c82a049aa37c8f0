"""Ends a case early."""

import traceback

from opbuild.model.diagnostic import Finding, Location
from opbuild.reports.results import ErrorMap
from opbuild.runtime.failure import RunFailure
from opbuild.testing import evidence
from opbuild.workers.user_modules import is_installed


class MappedFinding(Finding, frozen=True):
    map: ErrorMap


class CaseFailure(RunFailure):
    """The case cannot go on. Unlike a refusal, this never satisfies its `error:`."""

    def __init__(self, code: str, at: Location, message: str) -> None:
        super().__init__(code, at, message)
        evidence.note_error(self)


def unsupported_at(at: Location, message: str) -> CaseFailure:
    return CaseFailure("unsupported", at, message)


def is_authors(file: str) -> bool:
    return not file.startswith("<") and not is_installed(file)


def authors_line(error: BaseException, fallback: Location) -> Location:
    """The innermost one on the way to the error."""
    if isinstance(error, SyntaxError) and error.filename:
        return Location(error.filename, error.lineno or 1)
    steps = traceback.walk_tb(error.__traceback__)
    places = [Location(frame.f_code.co_filename, line) for frame, line in steps]
    return next((place for place in reversed(places) if is_authors(place.file)), fallback)
