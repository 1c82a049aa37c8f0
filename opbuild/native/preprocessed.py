"""Reads what the preprocessor has left of an author's files."""

import os
import re
from collections.abc import Iterator

from opbuild.native.places import author_path
from opbuild.native.source_lines import Line

_LINE_MARKER = re.compile(r'^# (\d+) "(.*)"([ \d]*)$', re.MULTILINE)
_LITERAL_OR_WORD = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|(\w+)""")
_SYSTEM_HEADER = "3"


def authors_words(preprocessed: str) -> Iterator[str]:
    """Names, keywords and numbers, with macros expanded and without dead branches and strings."""
    for _, code in _authors_stretches(preprocessed):
        yield from filter(None, _LITERAL_OR_WORD.findall(code))


def authors_lines(preprocessed: str) -> dict[Line, str]:
    """The code that each line has become, without its spaces."""
    return {
        Line(start.file, number): "".join(text.split())
        for start, code in _authors_stretches(preprocessed)
        for number, text in enumerate(code.split("\n"), start.line)
        if text.strip()
    }


def _authors_stretches(preprocessed: str) -> Iterator[tuple[Line, str]]:
    parts = _LINE_MARKER.split(preprocessed)[1:]
    for number, path, flags, code in zip(*(parts[i::4] for i in range(4)), strict=True):
        if _SYSTEM_HEADER not in flags and (file := author_path(_unescaped(path))):
            yield Line(file, int(number)), code.removeprefix("\n")


def _unescaped(path: str) -> str:
    """clang writes each byte that is not ASCII in octal."""
    return os.fsdecode(os.fsencode(path).decode("unicode_escape").encode("latin-1"))
