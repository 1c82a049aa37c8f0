"""Asks the preprocessor whether a source uses some words, even if its headers are not modelled."""

import re
from collections.abc import Sequence
from pathlib import Path

from opbuild.native.cache import CompileCache
from opbuild.native.compile_errors import CompileError
from opbuild.native.host.vendor_headers import missing_header
from opbuild.native.preprocessed import authors_words

# All blank headers have this text, so they share a folder, and later builds find them there.
_BLANK = "// Stands for a header that has no stand-in.\n"
# Any other name could lead out of that folder.
_PLAIN_NAME = re.compile(r"\w[\w.+-]*(?:/\w[\w.+-]*)*")


def has_live_words(
    cache: CompileCache,
    source: Path | str,
    words: Sequence[str],
    flags: Sequence[str],
    include_dirs: Sequence[Path | str],
) -> bool:
    """Whether they follow each other, outside comments, strings and dead branches.

    The preprocessor runs only if the first word is in the file. A file that it refuses has none.
    """
    if words[0].encode() not in Path(cache.places.project, source).read_bytes():
        return False
    live = authors_words(_preprocessed(cache, source, flags, include_dirs))
    return f" {' '.join(words)} " in f" {' '.join(live)} "


def _preprocessed(
    cache: CompileCache,
    source: Path | str,
    flags: Sequence[str],
    include_dirs: Sequence[Path | str],
) -> str:
    folders = (*include_dirs, cache.generated("blank.h", _BLANK).parent)
    supplied: set[str] = set()
    while True:
        try:
            output = cache.compile(source, (*flags, "-E"), include_dirs=folders)
            return output.path.read_text(errors="replace")
        except CompileError as error:
            names = (missing_header(finding.message) or "" for finding in error.findings)
            missing = set(filter(_PLAIN_NAME.fullmatch, names)) - supplied
        if not missing:
            return ""
        for name in missing:
            cache.generated(name, _BLANK)
        supplied |= missing
