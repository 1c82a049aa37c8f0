"""Finds the header that a repository's own build would give for an `#include`."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence

from opbuild.importers.file_names import nearness, project_of
from opbuild.importers.source_tree import ImportedTree

# Projects carry copies of these, which must not replace the toolkit's.
_TOOLKIT_HEADERS = (
    *("graph/", "register/", "exe_graph/", "platform/", "acl/"),
    *("tiling/platform/", "tiling/tiling_api.h"),
)
_LEADING_DOTS = re.compile(r"^(\.\.?/)+")


class HeaderSearch:
    def __init__(
        self, tree: ImportedTree, code_files: Collection[str], projects: Collection[str]
    ) -> None:
        """`projects` are the folders of Ascend C operators. What lies in one is private to it."""
        self._tree = tree
        self._code_files = code_files
        self._projects = projects

    def find(self, name: str, includer: str, project: str, include: Sequence[str]) -> str | None:
        """Where there is none beside the includer: the first in `include`, or else the nearest."""
        if name.startswith((*_TOOLKIT_HEADERS, "/")):
            return None
        stated = (posixpath.normpath(posixpath.join(folder, name)) for folder in include)
        if header := next(filter(self._tree.__contains__, stated), None):
            return header
        candidates = list(self._as_installed(name, includer)) or [
            header
            for header in self._ending_in(_LEADING_DOTS.sub("", name))
            if self._is_in_reach(header, name, (project, self.owner(includer)))
            if not _is_host_header_of_kernel(header, includer, name)
        ]
        return max(
            candidates, key=lambda each: (nearness(each, includer), -len(each)), default=None
        )

    def _as_installed(self, name: str, includer: str) -> Iterator[str]:
        """The build puts all op_kernel folders side by side, each under its operator's name."""
        _, is_kernel, inner = f"/{includer}".rpartition("/op_kernel/")
        path = posixpath.normpath(posixpath.join(posixpath.dirname(inner), name))
        sibling = re.fullmatch(r"\.\./(\w[^/]*)/(.+)", path)
        if is_kernel and sibling:
            yield from self._ending_in(f"{sibling[1]}/op_kernel/{sibling[2]}")

    def _ending_in(self, tail: str) -> Iterator[str]:
        for header in self._tree.by_name.get(posixpath.basename(tail), ()):
            # The path may start above the source, as at the root of its repository.
            path = f"{self._tree.absolute_root}/{header}"
            if path.endswith(f"/{tail}") and header in self._code_files:
                yield header

    def _is_in_reach(self, header: str, name: str, own: Collection[str | None]) -> bool:
        """Another operator's header must be asked for by that operator's folder."""
        owner = self.owner(header)
        return owner is None or owner in own or posixpath.basename(owner) in name.split("/")

    def owner(self, file: str) -> str | None:
        """The operator's folder in which a file lies."""
        folder = posixpath.dirname(file)
        while folder and folder not in self._projects:
            folder = posixpath.dirname(folder)
        return folder or None


def _is_host_header_of_kernel(header: str, includer: str, name: str) -> bool:
    """The vendor's build does not search op_host for the headers of a kernel."""
    is_for_kernel = project_of(includer, "kernel") is not None
    return is_for_kernel and project_of(header, "host") is not None and "op_host/" not in name
