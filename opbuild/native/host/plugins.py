"""Tells the source of a framework plugin from other host code.

A plugin needs the parser's headers, which have no stand-ins. No run of an operator uses it.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from opbuild.native.cache import CompileCache
from opbuild.native.compile_errors import CompileError
from opbuild.native.host.vendor_headers import missing_header
from opbuild.native.preprocessed import authors_words

_REGISTRATION = "REGISTER_CUSTOM_OP"
# All blank headers have this text, so they share a folder, and later builds find them there.
_BLANK = "// Stands for a header that a plugin may need.\n"
# Any other name could lead out of that folder.
_PLAIN_NAME = re.compile(r"\w[\w.+-]*(?:/\w[\w.+-]*)*")


def is_plugin(
    cache: CompileCache,
    source: Path | str,
    flags: Sequence[str],
    include_dirs: Sequence[Path | str],
) -> bool:
    """The preprocessor decides. It need not run if the word is nowhere in the file."""
    if _REGISTRATION.encode() not in Path(cache.places.project, source).read_bytes():
        return False
    folders = (*include_dirs, cache.generated("blank.h", _BLANK).parent)
    supplied: set[str] = set()
    while True:
        try:
            preprocessed = cache.compile(source, (*flags, "-E"), include_dirs=folders)
        except CompileError as error:
            names = (missing_header(finding.message) or "" for finding in error.findings)
            missing = set(filter(_PLAIN_NAME.fullmatch, names)) - supplied
            if not missing:
                # The build will report this error.
                return False
            for name in missing:
                cache.generated(name, _BLANK)
            supplied |= missing
        else:
            return _REGISTRATION in authors_words(preprocessed.path.read_text(errors="replace"))
