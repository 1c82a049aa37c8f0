"""Mistakes in a project's files, and what running a kernel found."""

from collections.abc import Iterable
from typing import Literal

from opbuild.model.record import Record

Severity = Literal["error", "warning", "note"]


class Location(Record, frozen=True, order=True, array_like=True):
    """A place in a file. The path is relative to the project; lines and columns count from 1."""

    file: str
    line: int = 1
    column: int = 1

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


class Diagnostic(Record, frozen=True):
    """A mistake seen without running anything. `code` is stable: `allow:` lists name it."""

    code: str
    location: Location
    message: str
    hint: str
    severity: Severity = "error"

    def __str__(self) -> str:
        return f"{self.location}: {self.severity}[{self.code}]: {self.message}"


class Finding(Record, frozen=True):
    """Something seen while a kernel was traced or run, at a line of the author's source."""

    code: str
    severity: Severity
    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.severity}[{self.code}]: {self.message}"


class Waiver(Record, frozen=True):
    """Waives one code at one line."""

    code: str
    file: str
    line: int
    # Where the waiver is written: in op.yaml, or on that line.
    location: Location

    @property
    def place(self) -> tuple[str, str, int]:
        return self.code, self.file, self.line

    def unused(self) -> Diagnostic:
        message = f"there is no {self.code} at {self.file}:{self.line} to waive"
        hint = "remove the waiver, or move it to the line that the finding names"
        return Diagnostic("unused-waiver", self.location, message, hint, "warning")


class UserError(Exception):
    """A mistake of the user's, or of their environment. It is shown without a traceback."""


def closest(word: str, known: Iterable[str]) -> str | None:
    """The known word that `word` most likely misspells."""
    import difflib  # every run imports this module, and few have a mistake

    by_lower_case = {candidate.lower(): candidate for candidate in known}
    matches = difflib.get_close_matches(word.lower(), by_lower_case, n=1)
    return by_lower_case[matches[0]] if matches else None


def suggest(word: str, known: Iterable[str]) -> str:
    """A hint for an unknown word: the closest known one, or else the choices."""
    choices = list(known)
    if match := closest(word, choices):
        return f"did you mean '{match}'?"
    if not choices:
        return "none is declared"
    more = ", ..." if len(choices) > 20 else ""
    return f"choose from {', '.join(choices[:20])}{more}"
