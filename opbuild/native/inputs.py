"""What a compile or a link depends on: files that it read, and files that it looked for."""

import hashlib
import os
import re
import time
from collections.abc import Iterable, Iterator, Sequence

INCLUDE_PATH_VARIABLES = ("CPATH", "CPLUS_INCLUDE_PATH")
COMPILER_VARIABLES = (
    *INCLUDE_PATH_VARIABLES,
    *("LIBRARY_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX", "LD_RUN_PATH", "CCC_OVERRIDE_OPTIONS"),
)

# A file this young may change again without its timestamps showing it.
_SETTLED_NS = 2_000_000_000

_INCLUDE = re.compile(
    rb'(?:#\s*include(?:_next)?|__has_include(?:_next)?\s*\()\s*(?:/\*.*?\*/\s*)?([<"])([^>"\n]+)'
)
_COMPUTED_INCLUDE = re.compile(rb"#[ \t]*include[ \t]+[A-Za-z_\\]")
_DEPFILE_WORD = re.compile(r"(?:\\[ #]|\S)+")

_digests: dict[str, tuple[tuple[int, ...], str]] = {}


def file_digest(path: str) -> str | None:
    """The hash of a file's content, or None if there is no such file."""
    try:
        status = os.stat(path)
        signature = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        known = _digests.get(path)
        if known and known[0] == signature:
            return known[1]
        with open(path, "rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()[:32]
    except OSError:
        return None
    if time.time_ns() - status.st_ctime_ns > _SETTLED_NS:
        _digests[path] = (signature, digest)
    return digest


def parse_depfile(content: bytes) -> list[str]:
    """The prerequisites in a Make rule written by `-MD -MT target`."""
    rule = os.fsdecode(content).replace("\\\n", " ").partition(":")[2]
    words = _DEPFILE_WORD.findall(rule)
    return [re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words]


def option_values(arguments: Sequence[str], *options: str) -> Iterator[str]:
    """The values of options that are written either `-Ivalue` or `-I value`."""
    for argument, following in zip(arguments, [*arguments[1:], ""], strict=True):
        for option in options:
            if argument.startswith(option):
                yield argument.removeprefix(option) or following


def header_candidates(read: Sequence[str], arguments: Sequence[str], cwd: str) -> set[str]:
    """Every place where a new file could change what an `#include` in the files `read` finds."""
    folders = [*option_values(arguments, "-I", "-iquote", "-isystem"), "/usr/local/include"]
    for variable in INCLUDE_PATH_VARIABLES:
        folders += filter(None, os.environ.get(variable, "").split(os.pathsep))

    candidates = set()
    names = set(option_values(arguments, "-include"))
    candidates.update(names)
    for path in read:
        for name, is_quoted in included_names(os.path.join(cwd, path), read):
            names.add(name)
            if is_quoted:
                candidates.add(os.path.join(os.path.dirname(path), name))
    candidates.update(os.path.join(folder, name) for folder in folders for name in names)
    return candidates


def library_candidates(arguments: Sequence[str]) -> set[str]:
    """The files that a link's arguments name, outright or through `-L` and `-l`."""
    file_names = [
        name
        for library in option_values(arguments, "-l")
        for name in (
            [library[1:]] if library[:1] == ":" else [f"lib{library}.so", f"lib{library}.a"]
        )
    ]
    folders = list(option_values(arguments, "-L"))
    candidates = {os.path.join(folder, name) for folder in folders for name in file_names}
    for argument in arguments:
        if argument.startswith("-Wl,--wrap="):
            continue
        # A linker option can name a file too, as in -Wl,--version-script=exports.map.
        words = re.split("[,=]", argument) if argument.startswith("-Wl,") else [argument]
        candidates.update(word for word in words if word and not word.startswith("-"))
    return candidates


def included_names(path: str, read: Iterable[str]) -> Iterator[tuple[str, bool]]:
    try:
        with open(path, "rb") as stream:
            text = stream.read()
    except FileNotFoundError:
        return
    for bracket, name in _INCLUDE.findall(text):
        yield os.fsdecode(name), bracket == b'"'
    if _COMPUTED_INCLUDE.search(text):
        # The name came from a macro, so it is the tail of some path that was read.
        for other in read:
            parts = other.split("/")
            for start in range(len(parts)):
                yield "/".join(parts[start:]), True
