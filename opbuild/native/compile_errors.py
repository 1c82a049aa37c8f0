"""Turns what a compiler or a linker printed into findings at the author's lines."""

import os
import re
from collections.abc import Callable

from opbuild.model.diagnostic import Finding

MAX_FINDINGS = 20

_ERROR = re.compile(r"(.+?):(\d+):(?:\d+:)? (?:fatal |internal compiler )?error: (.*)")
_CONTEXT = re.compile(
    r"(?:In file included from |\s+from )?(.+?):(\d+)(?::\d+)?"
    r"(?:[,:]$|:\s+required from|: note: in )"
)
_LINK_PROBLEM = re.compile(r"(?:undefined reference to|multiple definition of) [`'].*?'")
_LINK_PLACE = re.compile(r"(?:\S*\bld\S*: )?(.+?):(\d+):")


class CompileError(Exception):
    """C++ that does not compile or link. `output` is all that the compiler printed."""

    def __init__(self, findings: tuple[Finding, ...], output: str) -> None:
        super().__init__(findings, output)
        self.findings = findings
        self.output = output

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))


def compile_error(
    output: str, source: str, author_path: Callable[[str], str | None]
) -> CompileError:
    """`author_path` gives the name to show for a file of the author's, and None for others."""
    lines = output.splitlines()
    findings = []
    for index, line in enumerate(lines):
        if problem := _LINK_PROBLEM.search(line):
            place = _LINK_PLACE.match(line)
            file, number = (author_path(place[1]), int(place[2])) if place else (None, 1)
            findings.append(_finding(file or source, number if file else 1, problem[0]))
        elif error := _ERROR.match(line):
            if file := author_path(error[1]):
                findings.append(_finding(file, int(error[2]), error[3]))
            else:
                file, number = _nearest_use(lines, index, author_path) or (source, 1)
                inside = f"{os.path.basename(error[1])}:{error[2]}"
                findings.append(_finding(file, number, f"{error[3]} (in {inside})"))
    if not findings:
        findings.append(_finding(source, 1, output.strip()[-500:] or "the compiler was killed"))
    return CompileError(tuple(dict.fromkeys(findings))[:MAX_FINDINGS], output)


def blames_source(output: str) -> bool:
    """Whether the errors are the code's alone, rather than those of a full disk or a kill."""
    is_fatal = re.search(r"fatal error:|internal compiler error:", output, re.IGNORECASE)
    return not is_fatal and any(map(_ERROR.match, output.splitlines()))


def _nearest_use(
    lines: list[str], index: int, author_path: Callable[[str], str | None]
) -> tuple[str, int] | None:
    """The author's line that expanded, instantiated or included what failed in a header."""
    end = next((i for i in range(index + 1, len(lines)) if _ERROR.match(lines[i])), len(lines))
    notes = [line for line in lines[index + 1 : end] if ": note: in " in line]
    for line in (*notes, *reversed(lines[:index])):
        context = _CONTEXT.match(line)
        if context and (file := author_path(context[1])):
            return file, int(context[2])
    return None


def _finding(file: str, line: int, message: str) -> Finding:
    return Finding("compile-error", "error", file, line, message)
