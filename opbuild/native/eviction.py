"""Keeps a compile cache from growing without end."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

MAX_CACHE_BYTES = 2 << 30

# Another process may be about to link or load a file that it was handed this recently.
_IN_USE_SECONDS = 3600
# Looking at a full cache takes about as long as a compile.
_SECONDS_BETWEEN_LOOKS = 60
_PARTS = ("outputs", "manifests", "generated", "partial")
_LEAST_ENTRY_BYTES = 4096


def mark_used(*entries: Path) -> None:
    # A cache may be shared read-only.
    with suppress(OSError):
        for entry in entries:
            os.utime(entry)


def evict_if_due(folder: Path) -> None:
    stamp = folder / "evicted"
    if not stamp.exists() or stamp.stat().st_mtime < time.time() - _SECONDS_BETWEEN_LOOKS:
        stamp.touch()
        evict(folder)


def evict(folder: Path, max_bytes: int = MAX_CACHE_BYTES) -> None:
    """Removes what was used longest ago. A result that lacks a part counts as a miss."""
    entries = sorted(_entries(folder))
    excess_bytes = sum(size for _, size, _ in entries) - max_bytes
    for used_at, size, path in entries:
        if excess_bytes <= 0 or used_at > time.time() - _IN_USE_SECONDS:
            return
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)
        if path.suffix == ".gch":
            path.with_suffix("").unlink(missing_ok=True)
        excess_bytes -= size


def _entries(folder: Path) -> Iterator[tuple[float, int, Path]]:
    """Each one's last use, size and path."""
    for path in (path for part in _PARTS for path in (folder / part).glob("*")):
        # An output with no suffix is the text beside a precompiled header, and goes with it.
        if path.suffix or path.parent.name != "outputs":
            with suppress(FileNotFoundError):
                files = path.rglob("*") if path.is_dir() else [path]
                size = sum(max(file.stat().st_size, _LEAST_ENTRY_BYTES) for file in files)
                yield path.stat().st_mtime, size, path
