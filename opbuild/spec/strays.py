"""Reports the files of an operator's folder that look like specs or tests, but are not read."""

import os
import re
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Literal

from opbuild.model.diagnostic import Location, Severity
from opbuild.spec.document import YAML_SUFFIXES
from opbuild.spec.reading import Reading
from opbuild.spec.vendor_tests import MSOPST_FILES, OPUT_FILES, looks_like_msopst, looks_like_oput
from opbuild.store.places import is_ignored

Kind = Literal["golden", "tests", "oput", "msopst"]

SPEC_SUFFIXES = (".ini", *YAML_SUFFIXES)
_TESTS_FILES = tuple(f"tests{suffix}" for suffix in YAML_SUFFIXES)
_CHECKED_ELSEWHERE = ("soc", *(f"op{suffix}" for suffix in YAML_SUFFIXES))
_BACKUPS = ("~", ".bak", ".orig", ".rej")
_HEAD_BYTES = 2**18

_DEFINES_GOLDEN = re.compile(rb"^def golden\(", re.MULTILINE)
_HAS_CASES = re.compile(rb"^(?:\xef\xbb\xbf)?(?:cases|nodes|generate) *:", re.MULTILINE)
_RIGHT_NAMES: dict[Kind, str] = {
    "golden": "golden.py",
    "tests": "tests.yaml",
    "oput": OPUT_FILES,
    "msopst": MSOPST_FILES,
}


def report_strays(
    reading: Reading, folder: str, names: Collection[str], sources: Collection[str]
) -> None:
    """For a folder with op.yaml. `sources` are the files that op.yaml names, and their helpers."""
    others = [name for name in names if name not in _CHECKED_ELSEWHERE]
    if not others:
        return
    listing = _Listing(reading, folder, others)
    for file in listing.unread_files():
        at = Location(f"{folder}/{file}")
        if at.file in sources:
            continue
        kind = listing.kind_of(file)
        if kind is not None and not listing.is_used(file):
            hint = f"it is read only as {_RIGHT_NAMES[kind]}, directly in {folder}"
            message = "opbuild does not read this file"
            message += "" if listing.has(kind) else ", so nothing is compared with it"
            severity: Severity = "warning" if listing.has(kind) else "error"
            reading.report("stray-file", at, message, hint, severity)
        elif "/" not in file and file.lower().endswith(SPEC_SUFFIXES):
            hint = "specs are op.yaml, tests.yaml and soc/<soc>.yaml or .ini"
            reading.report("stray-file", at, "opbuild does not read this file", hint, "warning")
    for name in others:
        if name.lower() in ("soc", "socs"):
            at = Location(f"{folder}/{name}")
            reading.report("stray-file", at, "no overlay is read from here", "rename it to soc")


def tests_without_spec(reading: Reading, folder: str, names: Collection[str]) -> list[str]:
    """The test files of a folder without op.yaml, unless it has OpUT files, which need none."""
    listing = _Listing(reading, folder, names)
    if any(_kind_by_name(name) == "oput" for name in names):
        return []
    files = [*listing.read_files, *listing.unread_files()]
    return sorted(f"{folder}/{file}" for file in files if listing.kind_of(file))


def _kind_by_name(name: str) -> Kind | None:
    """The kind of file that a name is read as, if it lies beside op.yaml."""
    if name == "golden.py":
        return "golden"
    if name in _TESTS_FILES:
        return "tests"
    if fnmatchcase(name.lower(), OPUT_FILES):
        return "oput"
    return "msopst" if fnmatchcase(name.lower(), MSOPST_FILES) else None


class _Listing:
    """The paths in it are relative to the folder."""

    def __init__(self, reading: Reading, folder: str, names: Collection[str]) -> None:
        self._path = os.path.join(reading.root, folder)
        self.read_files: list[str] = []
        self._unread: list[str] = []
        for name in names:
            path = os.path.join(self._path, name)
            if _kind_by_name(name) is None or os.path.isdir(path):
                self._unread.append(name)
            elif os.path.isfile(path):
                self.read_files.append(name)
            else:
                message, hint = "this link leads to no file", "mend the link, or remove it"
                reading.report("unreadable", Location(f"{folder}/{name}"), message, hint)

    def unread_files(self) -> Iterator[str]:
        for name in self._unread:
            if not is_ignored(name):
                yield name
                yield from self._files_below(name)

    def kind_of(self, file: str) -> Kind | None:
        """What its author probably meant it to be."""
        name = os.path.basename(file).lower()
        stem, _, suffixes = name.partition(".")
        if name.endswith(_BACKUPS):
            return None
        if re.search(r"\.ya?ml\b", name):
            is_named = get_close_matches(stem, ["tests"], cutoff=0.8)
            return "tests" if is_named or _HAS_CASES.search(self._head(file)) else None
        if ".json" in name:
            return "msopst" if looks_like_msopst(self._head(file)) else None
        if suffixes and not re.search(r"\.py\b", name):
            return None
        content = self._head(file)
        if fnmatchcase(name, OPUT_FILES) or looks_like_oput(content):
            return "oput"
        is_named = get_close_matches(stem, ["golden"], cutoff=0.8)
        return "golden" if (is_named and suffixes) or _DEFINES_GOLDEN.search(content) else None

    def has(self, kind: Kind) -> bool:
        """Whether a file that is read takes the place of one of this kind."""
        if kind in ("golden", "tests"):
            return kind in self._kinds_read
        return bool(self._kinds_read - {"golden"})

    def is_used(self, file: str) -> bool:
        """Whether golden.py or a vendor's test file may import it or name it."""
        top = re.escape(os.fsencode(file.partition("/")[0].removesuffix(".py")))
        use = re.compile(rb"""(?:(?:from|import)[ \t][\w., ]*|["'/\\])\b%b\b""" % top)
        return ".py" in file and any(map(use.search, self._scripts))

    @cached_property
    def _kinds_read(self) -> set[Kind]:
        kinds = {name: _kind_by_name(name) for name in self.read_files}
        return {k for name, k in kinds.items() if k and (k != "msopst" or self.kind_of(name))}

    @cached_property
    def _scripts(self) -> list[bytes]:
        return [self._head(name) for name in self.read_files if name not in _TESTS_FILES]

    def _files_below(self, name: str) -> Iterator[str]:
        for parent, folders, names in os.walk(os.path.join(self._path, name)):
            folders[:] = sorted(each for each in folders if not is_ignored(each))
            start = parent[len(self._path) + 1 :]
            yield from (f"{start}/{each}" for each in sorted(names) if not is_ignored(each))

    def _head(self, file: str) -> bytes:
        path = os.path.join(self._path, file)
        if not (os.path.isfile(path) and os.access(path, os.R_OK)):
            return b""
        with open(path, "rb") as stream:
            return stream.read(_HEAD_BYTES)
