"""Remembers what a reading in place depended on, so that few edits need another."""

import os
from collections.abc import Iterable
from pathlib import Path

import msgspec

from opbuild.importers.cpp_outline import Outline, outline_of
from opbuild.importers.cpp_text import CPP_SUFFIXES, text_in
from opbuild.model.record import Record
from opbuild.native.inputs import file_digest
from opbuild.store import places
from opbuild.store.atomic import write_atomically
from opbuild.store.digests import digest_of
from opbuild.store.sourced import STAMP, Stamp, setting, status_of
from opbuild.store.state import write_state

_MEMORY = f"{places.STATE}/sources.msgpack"
_OWN_CODE = str(Path(__file__).parents[1])
_LISTED_SUFFIXES = (*CPP_SUFFIXES, ".cmake", "CMakeLists.txt")
# No status is this, so the next build looks at the content.
_UNSETTLED = "?"


class _Seen(Record, frozen=True, array_like=True):
    # Bytes, since a file's name need not be text.
    path: bytes
    status: str
    digest: str
    # Whether the outline is all that counts of it.
    is_outlined: bool = False
    # Encoded, since most runs need few.
    outline: bytes = b""


class _Stored(Record, frozen=True):
    setting: list[str]
    seen: list[_Seen]


class SourceMemory:
    """Paths are relative to the project."""

    def __init__(self, root: Path, started_ns: int) -> None:
        """`started_ns` is by the file system's own clock."""
        self._root = root
        self._started_ns = started_ns
        self._seen: dict[str, _Seen] = {}
        self.holds = False
        try:
            stored = msgspec.msgpack.decode((root / _MEMORY).read_bytes(), type=_Stored)
        except (OSError, msgspec.DecodeError):
            return
        checked = {os.fsdecode(each.path): self._if_unchanged(each) for each in stored.seen}
        lost = [path for path, seen in checked.items() if seen is None]
        if stored.setting == setting() and not any(path.startswith(_OWN_CODE) for path in lost):
            self._seen = {path: seen for path, seen in checked.items() if seen}
            self.holds = not lost

    def outlines_below(self, folder: str) -> dict[str, Outline]:
        """By their paths from that folder."""
        decode = msgspec.msgpack.Decoder(Outline).decode
        start = "" if folder == "." else f"{folder}/"
        return {
            path.removeprefix(start): decode(seen.outline)
            for path, seen in self._seen.items()
            if seen.outline and path.startswith(start)
        }

    def replace(
        self, outlines: dict[str, Outline], others: Iterable[str], written: Iterable[str]
    ) -> None:
        """After a reading. Of `others`, which may be folders or missing, everything counts."""
        own_code = (str(file) for file in Path(_OWN_CODE).rglob("*") if file.suffix != ".pyc")
        exact = {*others, *places.SETTINGS_FILES, *filter(os.path.isfile, own_code)}
        seen = {}
        for path in exact | outlines.keys():
            outline = msgspec.msgpack.encode(outlines[path]) if path in outlines else b""
            status, digest = self._now(path)
            if status == _UNSETTLED and not (self._root / path).is_dir():
                # It may have been read as it was before the edit.
                digest, outline = _UNSETTLED, b""
            seen[path] = _Seen(os.fsencode(path), status, digest, path not in exact, outline)
        self._seen = seen
        for path in written:
            self._seen[path] = _Seen(os.fsencode(path), *self._now(path, is_own=True))

    def save(self) -> None:
        stored = _Stored(setting(), list(self._seen.values()))
        write_atomically(self._root / _MEMORY, msgspec.msgpack.encode(stored))
        statuses = {path: seen.status for path, seen in self._seen.items()}
        write_state(self._root / STAMP, dict(Stamp(setting=setting(), statuses=statuses)))

    def _if_unchanged(self, seen: _Seen) -> _Seen | None:
        path = os.fsdecode(seen.path)
        if status_of(os.path.join(self._root, path)) == seen.status:
            return seen
        status, digest = self._now(path)
        if digest != seen.digest:
            if not (seen.is_outlined and digest):
                return None
            outline = outline_of(text_in((self._root / path).read_bytes()))
            if msgspec.msgpack.encode(outline) != seen.outline:
                return None
        return msgspec.structs.replace(seen, status=status, digest=digest)

    def _now(self, path: str, *, is_own: bool = False) -> tuple[str, str]:
        """Its status and digest."""
        located = os.path.join(self._root, path)
        status, known = status_of(located), self._seen.get(path)
        if known and known.status == status:
            return status, known.digest
        digest = _names_digest(located) if os.path.isdir(located) else file_digest(located) or ""
        is_settled = is_own or not status or int(status.split()[0]) < self._started_ns
        return (status if is_settled else _UNSETTLED), digest


def _names_digest(folder: str) -> str:
    with os.scandir(folder) as entries:
        names = [
            each.name for each in entries if each.name.endswith(_LISTED_SUFFIXES) or each.is_dir()
        ]
    unlisted = (places.BUILD, places.DIST)
    return digest_of(*sorted(n for n in names if not places.is_ignored(n) and n not in unlisted))
