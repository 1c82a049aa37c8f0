"""Names for paths that stay the same when a project, a cache or opbuild itself moves."""

import os
import re
from pathlib import Path

PACKAGE = str(Path(__file__).resolve().parents[1])

# The compiler is told that this is its working folder, so objects do not record the real one.
WORKING_FOLDER = "/proc/self/cwd"
PACKAGE_ALIAS = "/.opbuild"
CACHE_ALIAS = "/.opbuild-cache"

_NOT_THE_AUTHORS = (
    f"{PACKAGE}/",
    f"{PACKAGE_ALIAS}/",
    f"{CACHE_ALIAS}/",
    "/usr/include/",
    "/usr/lib",
)
# A compiler's own headers, or those of an opbuild that shares the cache from another place.
_LIBRARY_FOLDER = re.compile(
    r"/(include/c\+\+|sysroot|lib/gcc|lib/clang|ziglang/lib|opbuild/(native|sim))/"
)


class Places:
    def __init__(self, project: Path, cache: Path) -> None:
        self.project = os.path.realpath(project)
        self.cache = os.path.realpath(cache)
        self.project_as_given = os.path.abspath(project)
        self.aliases = {self.cache: CACHE_ALIAS, PACKAGE: PACKAGE_ALIAS}

    def spelled(self, path: Path | str) -> str:
        """How a path is given to the compiler: relative, if it is the project's own."""
        text = os.fspath(path)
        if text.startswith(tuple(f"{folder}/" for folder in self.aliases)):
            return text
        for root in (self.project, self.project_as_given):
            if f"{text}/".startswith(f"{root}/"):
                text = text[len(root) + 1 :] or "."
                break
        return f"./{text}" if text.startswith(("-", "@")) else text

    def portable(self, argument: str) -> str:
        """A path, or an argument that holds one, as it enters a key or a manifest."""
        for folder, alias in self.aliases.items():
            argument = argument.replace(f"{folder}/", f"{alias}/")
        return f"{argument}/".replace(f"{self.project}/", "./")[:-1]

    def actual(self, portable: str) -> str:
        for folder, alias in self.aliases.items():
            if portable.startswith(f"{alias}/"):
                return folder + portable[len(alias) :]
        return portable if portable.startswith("/") else f"{self.project}/{portable}"

    def author_path(self, path: str) -> str | None:
        return author_path(self.portable(path))


def author_path(path: str) -> str | None:
    """The name to show for a file that a compile read, or None if it is not the author's."""
    path = os.path.normpath(path.removeprefix(f"{WORKING_FOLDER}/"))
    if _LIBRARY_FOLDER.search(path) or path.startswith(("?", "<", *_NOT_THE_AUTHORS)):
        return None
    return path
