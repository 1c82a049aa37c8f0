"""Reads what the preprocessor has left of an author's files."""

import re
from collections.abc import Iterator

from opbuild.native.places import author_path

_LINE_MARKER = re.compile(r'^# \d+ "(.*)"([ \d]*)$', re.MULTILINE)
_LITERAL_OR_WORD = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|(\w+)""")
_SYSTEM_HEADER = "3"


def authors_words(preprocessed: str) -> Iterator[str]:
    """Names, keywords and numbers, with macros expanded and without dead branches and strings."""
    parts = _LINE_MARKER.split(preprocessed)[1:]
    for file, flags, code in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if _SYSTEM_HEADER not in flags and author_path(file):
            yield from filter(None, _LITERAL_OR_WORD.findall(code))
