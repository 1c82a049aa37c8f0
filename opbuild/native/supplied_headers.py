"""Repeats a compile until it has a file for each missing header that may be supplied."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from opbuild.native.cache import Built, CompileCache
from opbuild.native.compile_errors import CompileError
from opbuild.native.missing_names import missing_header


class SuppliedHeaders:
    """Files of equal text share a folder, so later builds find them without a failed compile."""

    def __init__(
        self, cache: CompileCache, text_of: Callable[[str], str | None], usual: Iterable[str]
    ) -> None:
        """`text_of` gives None for a header that must stay missing."""
        self._cache = cache
        self._text_of = text_of
        self._folders: dict[str, Path] = {}
        for header in usual:
            self._supply(header)

    def compiled(self, attempt: Callable[[Sequence[Path]], Built]) -> Built:
        """`attempt` takes the folders to search last."""
        while True:
            try:
                return attempt(list(dict.fromkeys(self._folders.values())))
            except CompileError as error:
                missing = filter(None, (missing_header(each.message) for each in error.findings))
                if not any(map(self._supply, missing)):
                    raise

    def _supply(self, header: str) -> bool:
        # Such a name would lead out of the folder.
        leaves_folder = not {"", ".", ".."}.isdisjoint(header.split("/"))
        if leaves_folder or header in self._folders or (text := self._text_of(header)) is None:
            return False
        self._folders[header] = self._cache.generated(header, text).parents[header.count("/")]
        return True
