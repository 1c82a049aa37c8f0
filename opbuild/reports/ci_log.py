"""Keeps a CI service from taking authors' text in the build's output for one of its commands."""

import re
import sys
from functools import partial
from typing import TextIO

# GitHub obeys `::name::` after any blanks at the start of a line, where a lone CR also ends a line.
_AT_LINE_START = re.compile(r"(?<![^\r\n])[^\S\r\n]*(?=::)")
# It obeys `##[name]` anywhere in a line, and Azure Pipelines does the same with `##vso[name]`.
_ANYWHERE = re.compile(r"##(?=(?:vso)?\[)")


def guard_output() -> None:
    """Changes the streams themselves, since doit holds them already.

    It does so outside CI too, because a build in a container often cannot tell where it runs.
    """
    for stream in filter(None, (sys.stdout, sys.stderr)):
        stream.write = partial(_write_as_text, stream)  # type: ignore[method-assign]


def print_command(command: str) -> None:
    """For opbuild's own commands."""
    type(sys.stdout).write(sys.stdout, _ANYWHERE.sub("## ", command) + "\n")
    sys.stdout.flush()


def _write_as_text(stream: TextIO, text: str) -> int:
    type(stream).write(stream, _ANYWHERE.sub("## ", _AT_LINE_START.sub(r"\g<0>| ", text)))
    return len(text)
