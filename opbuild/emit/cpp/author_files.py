"""The authors' host code, with the headers that it includes."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from opbuild.model.compile_options import levels_outside, packaged_path
from opbuild.model.diagnostic import UserError
from opbuild.model.operator import HostCode

# Authors' files keep their project paths below this folder of build/host/.
AUTHOR_FOLDER = "project"

# The group is the name with its quotes or brackets.
INCLUDE = re.compile(
    rb'^(?:\xef\xbb\xbf)?[ \t]*#[ \t]*include[ \t]*("[^"\n\0]+"|<[^>\n\0]+>)', re.MULTILINE
)


def tree_path(path: str) -> str:
    return posixpath.normpath(f"{AUTHOR_FOLDER}/{packaged_path(path)}")


def author_sources(root: Path, hosts: Iterable[HostCode]) -> dict[str, bytes]:
    """The content of each file by its path in the tree."""
    sought = {file for host in hosts for file in sought_files(root, host)}
    found = (file for file in sorted(sought) if (root / file).is_file())
    return {tree_path(file): (root / file).read_bytes() for file in found}


def sought_files(root: Path, host: HostCode) -> set[str]:
    """The listed files, and every place of the author's where the compiler looks for a header."""
    sought = set(host.files)
    pending = list(host.files)
    while pending:
        file = pending.pop()
        for name in INCLUDE.findall((root / file).read_bytes()):
            for place in search_places(root, host, file, name):
                if place not in sought and (root / place).is_file():
                    pending.append(place)
                sought.add(place)
    return sought


def search_places(root: Path, host: HostCode, file: str, written: bytes) -> Iterator[str]:
    """Where an #include in `file` looks, up to the place that has the header."""
    name = os.fsdecode(written[1:-1])
    beside = [posixpath.dirname(file)] if written.startswith(b'"') else []
    for folder in () if posixpath.isabs(name) else (*beside, *host.compile.include):
        place = posixpath.normpath(posixpath.join(folder, name))
        if not (root / place).is_file():
            yield place
        elif levels_outside(place) == levels_outside(folder):
            yield place
            return
        else:
            raise UserError(
                f"host code uses {place}, which lies outside the project; move it in, or list its "
                f"folder under `compile.include` and name it from there in {file}"
            )
