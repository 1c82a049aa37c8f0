"""Sees what Python code reads in a worker: files, folders, variables, modules and libraries."""

import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import wraps
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from opbuild.store import probes
from opbuild.workers import reads, user_modules
from opbuild.workers.user_modules import is_installed, is_system

_OWN_CODE = f"{Path(__file__).parents[1]}/"
# Modules that do no more than their caller asks for.
_GO_BETWEENS = {
    *("os", "collections.abc", "genericpath", "posixpath", "pathlib", "glob", "subprocess"),
    *("pathlib._abc", "pathlib._local", "ctypes", __name__),
}

# The names of the functions that a library imports lie near its start.
_SYMBOL_TABLE_BYTES = 2**24
_READS_VARIABLES = re.compile(rb"\0(secure_getenv|getenv|_*environ)\0")
_READS_FILES = re.compile(rb"\0(f?open(at)?(64)?|popen|system)\0|basic_(i?fstream|filebuf)")


class Watcher:
    """Make one for each process. It stays for good."""

    def __init__(self) -> None:
        self._modules = set(sys.modules)
        self._mapped = _mapped_files()
        os.environ.__class__ = os.environb.__class__ = _WatchedEnvironment
        _watch_calls("stat", _note_probed)
        _watch_calls("access", _note_probed)
        _watch_calls("readlink", _note_link)
        sys.addaudithook(_audit)

    def after_job(self) -> None:
        """Notes what can be seen only once it is loaded."""
        for name in sys.modules.keys() - self._modules:
            self._modules.add(name)
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__") or ""
            top = name.partition(".")[0]
            is_library = top not in sys.stdlib_module_names and f"/{top}" in file
            if is_library and is_installed(file) and not file.startswith(_OWN_CODE):
                reads.probes.add((probes.LIBRARY, top))
        if reads.new_libraries:
            self._note_libraries()

    def _note_libraries(self) -> None:
        """The memory map also shows those that they link."""
        folders = os.environ.get("LD_LIBRARY_PATH", "").split(":")
        for name in reads.new_libraries:
            reads.note_files([name] if "/" in name else (f"{f}/{name}" for f in folders if f))
        reads.new_libraries.clear()
        for file in _mapped_files() - self._mapped:
            self._mapped.add(file)
            if not is_installed(file) and not reads.is_cached(file):
                reads.files.add(file)
                if not is_system(file):
                    with suppress(OSError):
                        _note_authors_library(Path(file))


def _mapped_files() -> set[str]:
    lines = Path("/proc/self/maps").read_bytes().splitlines()
    code = (line for line in lines if b" r-xp " in line and b"/" in line)
    return {os.fsdecode(line[line.index(b"/") :]) for line in code}


def _note_authors_library(library: Path) -> None:
    links = (each for each in library.parent.glob("*.so*") if each.resolve() == library)
    reads.note_files(map(str, links))
    with library.open("rb") as stream:
        start = stream.read(_SYMBOL_TABLE_BYTES)
    if _READS_VARIABLES.search(start):
        reads.probes.add((probes.ENVIRONMENT, ""))
    if _READS_FILES.search(start):
        reads.probes.add((probes.UNSEEN, library.name))


def _authors_line(*, through_libraries: bool) -> tuple[str, int] | None:
    """The line on whose behalf the caller runs. None if it runs for opbuild."""
    frame: Any = sys._getframe(1)
    while frame is not None:
        file, module = frame.f_code.co_filename, frame.f_globals.get("__name__")
        if module not in _GO_BETWEENS:
            if not file.startswith("<") and not is_installed(file):
                return file, frame.f_lineno
            is_ours = file.startswith(_OWN_CODE) and module != user_modules.__name__
            if is_ours or not through_libraries:
                return None
        frame = frame.f_back
    return None


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if note := _NOTES.get(event):
        note(*arguments)


def _note_open(path: Any, mode: object = None, flags: int = os.O_RDONLY) -> None:
    if isinstance(path, int):
        return
    file = reads.absolute(os.fsdecode(path))
    if is_installed(file) or file.startswith(reads.NO_FILES) or reads.is_cached(file):
        return
    if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
        reads.written.add(file)
    elif file not in reads.written and not os.path.isdir(_Unwatched(file)):
        if "/__pycache__/" in file:
            # Python may never open the source itself.
            with suppress(ValueError):
                file = source_from_cache(file)
        reads.files.add(file)
        if line := _authors_line(through_libraries=True):
            reads.note_read_at(file, line)


class _Unwatched(str):
    """A path that this module itself looks at."""


def _note_probed(path: Any) -> None:
    if not isinstance(path, _Unwatched) and _authors_line(through_libraries=False):
        _note_open(path)


def _note_link(path: Any) -> None:
    if _authors_line(through_libraries=False):
        reads.probes.add((probes.LINK, os.path.abspath(os.fsdecode(path))))


def _note_listing(path: Any) -> None:
    if not isinstance(path, int) and _authors_line(through_libraries=False):
        reads.probes.add((probes.FOLDER, reads.absolute(os.fsdecode(path or "."))))


def _note_search(name: str, folders: list[str]) -> None:
    """A new file in any of these places could be imported instead."""
    for folder in folders:
        stem = reads.absolute(os.path.join(folder, name.rpartition(".")[2]))
        if not is_installed(stem) and not is_system(stem):
            reads.files.update((f"{stem}.py", f"{stem}/__init__.py"))


def _note_library(path: Any) -> None:
    if path and _authors_line(through_libraries=True):
        name = os.fsdecode(path)
        reads.new_libraries.append(name)
        if "/" in name:
            _note_open(name)


def _note_import(name: str, extension_file: str | None, *search_state: object) -> None:
    if extension_file and not is_installed(extension_file):
        _note_library(extension_file)


def _note_program(program: Any, *details: object) -> None:
    if _authors_line(through_libraries=False):
        reads.note_program(os.fsdecode(program))


_NOTES: dict[str, Callable[..., None]] = {
    "open": _note_open,
    "sqlite3.connect": _note_open,
    "os.listdir": _note_listing,
    "os.scandir": _note_listing,
    "import": _note_import,
    user_modules.SEARCH_EVENT: _note_search,
    "ctypes.dlopen": _note_library,
    "subprocess.Popen": _note_program,
    "os.system": _note_program,
    "os.posix_spawn": _note_program,
}


def _watch_calls(name: str, note: Callable[[Any], None]) -> None:
    """For the functions of `os` that raise no audit event."""
    function = getattr(os, name)

    @wraps(function)
    def watched(path: Any, *arguments: Any, **keywords: Any) -> Any:
        note(path)
        return function(path, *arguments, **keywords)

    for able in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        if function in able:
            able.add(watched)
    setattr(os, name, watched)


class _WatchedEnvironment(os._Environ):  # type: ignore[type-arg]
    def __getitem__(self, name: str) -> Any:
        is_copying = sys._getframe(1).f_code.co_name in ("__iter__", "copy")
        if not is_copying and _authors_line(through_libraries=True):
            reads.probes.add((probes.VARIABLE, os.fsdecode(name)))
        return super().__getitem__(name)

    def __iter__(self) -> Iterator[Any]:
        if _authors_line(through_libraries=False):
            reads.probes.add((probes.ENVIRONMENT, ""))
        return super().__iter__()
