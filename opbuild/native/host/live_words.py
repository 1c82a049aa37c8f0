"""Asks the preprocessor whether a source uses some words, even if its headers are not modelled."""

from collections.abc import Sequence
from pathlib import Path

from opbuild.native.cache import Built, CompileCache
from opbuild.native.compile_errors import CompileError
from opbuild.native.preprocessed import authors_words
from opbuild.native.supplied_headers import SuppliedHeaders

_BLANK = "// Stands for a header that has no stand-in.\n"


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
    def preprocess(supplied: Sequence[Path]) -> Built:
        return cache.compile(source, (*flags, "-E"), include_dirs=(*include_dirs, *supplied))

    try:
        output = SuppliedHeaders(cache, lambda _: _BLANK, usual=["blank.h"]).compiled(preprocess)
    except CompileError:
        return ""
    return output.path.read_text(errors="replace")
