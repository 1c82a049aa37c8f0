"""What the jobs of this process have read, and which of it an operator's own code needs."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from opbuild.store.probes import UNSEEN, Probe

NO_FILES = ("/proc/", "/sys/", "/dev/")

# Each file, with the file and line that asked for it.
Needs = dict[str, tuple[str, int]]

# Both only grow, because what one job loaded may serve the next without being read again.
# Paths are absolute. A file that was looked for and not found is among them.
files: set[str] = set()
probes: set[Probe] = set()
# These are the job's own, and so no package needs to hold them.
written: set[str] = set()
# Those that were named since the process's memory map was last looked at.
new_libraries: list[str] = []

_cache_folders: set[str] = set()
_collectors: list[Needs] = []
_needs_of_job: ContextVar[Needs] = ContextVar("needs")


def begin_job() -> None:
    _needs_of_job.set({})


def needs() -> Needs:
    """Those of the current job. Outside a worker, what is noted is dropped."""
    return _needs_of_job.get({})


def absolute(path: str) -> str:
    """After a link, `..` leads elsewhere than its text says."""
    return os.path.realpath(path) if "../" in path else os.path.abspath(path)


def note_cache(folder: str) -> None:
    """What opbuild keeps there is no source. `folder` is a real path, with links resolved."""
    _cache_folders.add(f"{folder}/")


def is_cached(file: str) -> bool:
    return file.startswith(tuple(_cache_folders))


def note_files(paths: Iterable[str]) -> None:
    files.update(map(absolute, paths))


def note_needs(found: Mapping[str, tuple[str, int]]) -> None:
    files.update(found)
    needs().update(found)


def note_program(command: str) -> None:
    """Keeps only the program's name, since the rest of a command may hold a secret."""
    probes.add((UNSEEN, next((word for word in command.split() if "=" not in word), "a program")))


def note_read_at(file: str, line: tuple[str, int]) -> None:
    """An author's line of Python reads the file, which may be a line of golden.py."""
    for collector in _collectors:
        collector.setdefault(file, line)


@contextmanager
def running_a_kernel(found: Needs) -> Iterator[None]:
    """Adds what Python reads meanwhile to `found`, and all of that to the job's needs."""
    _collectors.append(found)
    try:
        yield
    finally:
        _collectors.pop()
        note_needs(found)
