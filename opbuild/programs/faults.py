"""Where in a program a call was made, and how a call is turned down."""

from collections.abc import Iterable
from pathlib import Path

from opbuild.native.source_lines import first_author_lines
from opbuild.sim.source import SourceLine

INVALID_PARAMETER = 107000

# The calls that led to a request, as offsets into the program's file.
Stack = tuple[int, ...]


class Refused(Exception):
    """The call does nothing, returns `status`, and is an error at its line."""

    def __init__(self, code: str, message: str, status: int = INVALID_PARAMETER) -> None:
        super().__init__(message)
        self.code, self.message, self.status = code, message, status


class Lines:
    def __init__(self, program: Path, main_file: str) -> None:
        self._program = program
        self._fallback = SourceLine(main_file, 1)

    def of(self, stack: Stack) -> SourceLine:
        return self.of_each([stack])[0]

    def of_each(self, stacks: Iterable[Stack]) -> list[SourceLine]:
        lines = first_author_lines(self._program, list(stacks))
        return [SourceLine(*line) if line else self._fallback for line in lines]

    def mention(self, stack: Stack) -> str:
        return "{}:{}".format(*self.of(stack))
