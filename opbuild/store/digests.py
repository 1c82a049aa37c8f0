"""Content hashes of files and folders, which cost only a `stat` while nothing changes."""

import hashlib
import marshal
import os
import stat
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from opbuild.parallel import core_count, forked_map
from opbuild.store.places import is_ignored
from opbuild.store.state import read_state, write_state

MISSING = "missing"
_PATHS_PER_CORE = 250

# A file at or below a path: what follows that path in its own, its ctime, size and inode.
FileStatus = tuple[str, int, int, int]
# A path's fingerprint and digest, and whether the memo should gain them.
_Hashed = tuple[str, str, bool]


def digest_of(*parts: str | bytes) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        content = part if isinstance(part, bytes) else part.encode(errors="surrogateescape")
        hasher.update(b"%d:" % len(content))
        hasher.update(content)
    return hasher.hexdigest()[:32]


class _Scan(NamedTuple):
    files: list[str]
    # Covers each file's ctime, which no edit can keep, unlike its mtime.
    fingerprint: str
    newest_change_ns: int


class Digests:
    """A snapshot: each path is hashed once, when it is first asked for."""

    def __init__(self, root: Path, memo_file: Path, started_ns: int) -> None:
        """`started_ns` is the start of this run by the file system's own clock."""
        self._root = str(root)
        self._memo_file = memo_file
        self._started_ns = started_ns
        self._settled_ns = started_ns
        self._memo: dict[str, list[str]] = read_state(memo_file)
        self._learnt: dict[str, list[str]] = {}
        self._snapshot: dict[str, tuple[str, str]] = {}

    def of(self, path: str) -> str:
        if path not in self._snapshot:
            self._note(path, self._hash(path))
        return self._snapshot[path][1]

    def of_each(self, paths: Collection[str]) -> dict[str, str]:
        # Thousands of steps ask for a few paths each, and even an idle team would slow them.
        if len(paths) > _PATHS_PER_CORE:
            with self.hashing(paths):
                pass
        return {path: self.of(path) for path in paths}

    @contextmanager
    def hashing(self, paths: Iterable[str]) -> Iterator[None]:
        """Other cores start on these paths while the block runs."""
        new = [path for path in paths if path not in self._snapshot]
        with forked_map(self._hash, new, core_count(), _PATHS_PER_CORE) as results:
            yield
            for path, hashed in zip(new, results, strict=True):
                self._note(path, hashed)

    def listing(self, folder: str) -> dict[str, str]:
        return {folder + file: self.of(folder + file) for file in self._scan(folder).files}

    def after_writing(self, paths: Collection[str], now_ns: int) -> dict[str, str]:
        """`now_ns` is by the file system's clock too, and was read after the last write."""
        self._settled_ns = now_ns
        for path in paths:
            self._snapshot.pop(path, None)
        return self.of_each(paths)

    def is_steady(self, path: str) -> bool:
        """Whether whoever read `path` during this run saw the content that `of` stands for."""
        scan = self._scan(path)
        if path in self._snapshot:
            return scan.fingerprint == self._snapshot[path][0]
        return scan.newest_change_ns < self._started_ns

    def save(self) -> None:
        if self._learnt:
            write_state(self._memo_file, self._memo | self._learnt)

    def _hash(self, path: str) -> _Hashed:
        scan = self._scan(path)
        known = self._learnt.get(path) or self._memo.get(path)
        if known and known[0] == scan.fingerprint:
            return scan.fingerprint, known[1], False

        start = os.path.join(self._root, path)
        contents = (part for file in scan.files for part in (file, _hash_file(start + file)))
        digest = digest_of(*contents) if scan.files else MISSING
        # A file that changed in the clock's current tick could change again unnoticed.
        is_settled = scan.newest_change_ns < self._settled_ns
        return scan.fingerprint, digest, bool(scan.files) and is_settled

    def _note(self, path: str, hashed: _Hashed) -> None:
        fingerprint, digest, is_for_memo = hashed
        self._snapshot[path] = (fingerprint, digest)
        if is_for_memo:
            self._learnt[path] = [fingerprint, digest]

    def _scan(self, path: str) -> _Scan:
        found = statuses(os.path.join(self._root, path))
        files = [status[0] for status in found]
        newest = max([status[1] for status in found], default=0)
        # Version 2 writes equal values as equal bytes.
        return _Scan(files, hashlib.sha256(marshal.dumps(found, 2)).hexdigest()[:32], newest)


def statuses(path: str) -> list[FileStatus]:
    """Of the file, or of each file below the folder. Any edit changes the list."""
    found: list[FileStatus] = []
    _walk(path, "", (), found)
    found.sort()
    return found


def _walk(start: str, suffix: str, parents: tuple[int, ...], found: list[FileStatus]) -> None:
    try:
        status = os.stat(start + suffix)
        if stat.S_ISREG(status.st_mode):
            found.append((suffix, status.st_ctime_ns, status.st_size, status.st_ino))
        elif stat.S_ISDIR(status.st_mode) and status.st_ino not in parents:
            parents += (status.st_ino,)
            for name in os.listdir(start + suffix):
                if not is_ignored(name):
                    _walk(start, f"{suffix}/{name}", parents, found)
    except (OSError, ValueError):
        return


def _hash_file(path: str) -> bytes:
    hasher = hashlib.sha256()
    try:
        # For small files, `open` would cost more than the hashing does.
        descriptor = os.open(path, os.O_RDONLY)
        try:
            while block := os.read(descriptor, 2**16):
                hasher.update(block)
        finally:
            os.close(descriptor)
    except OSError as error:
        return str(error.errno).encode()
    return hasher.digest()
