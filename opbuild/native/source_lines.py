"""Maps code addresses in loaded libraries to the author's source lines."""

import ctypes
import os
import re
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from opbuild.native.places import author_path

_PLACE = re.compile(r"(.+):([1-9]\d*)(?: \(discriminator \d+\))?")


class Line(NamedTuple):
    """`file` is relative to the project, if it is inside it."""

    file: str
    line: int


class Frame(NamedTuple):
    library: str
    offset: int


_known_lines: dict[Frame, Line | None] = {}


class _SymbolInfo(ctypes.Structure):
    _fields_ = (
        ("library", ctypes.c_char_p),
        ("library_base", ctypes.c_void_p),
        ("symbol", ctypes.c_char_p),
        ("symbol_address", ctypes.c_void_p),
    )


def frame_at(address: int) -> Frame | None:
    info = _SymbolInfo()
    if not ctypes.CDLL(None).dladdr(ctypes.c_void_p(address), ctypes.byref(info)):
        return None
    return Frame(os.fsdecode(info.library), address - info.library_base)


def line_of_call(return_address: int) -> Line | None:
    """The author's line that made a call, from `__builtin_return_address(0)` in the callee."""
    return lines_of_calls([return_address])[0]


def lines_of_calls(return_addresses: Iterable[int]) -> list[Line | None]:
    return _lines_of([frame_at(address - 1) for address in return_addresses])


def line_of_function(compiled: Path, name: str) -> Line | None:
    """Where the author defines a global function or function template that was compiled."""
    tool = shutil.which("nm")
    if tool is None:
        return None
    # Without a target, nm spends nine tenths of its time on loading plugins.
    command = [tool, "--target=default", "--demangle", "--line-numbers", str(compiled)]
    listing = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    symbol = rf"^\w+ [TtW] (?:\w+ )?{re.escape(name)}(?:[<(].*)?\t(.*)$"
    return _authors_line("\n".join(re.findall(symbol, listing.stdout, flags=re.MULTILINE)))


def first_author_lines(library: Path, stacks: Sequence[Sequence[int]]) -> list[Line | None]:
    """For stacks of offsets into one file, which need not be loaded."""
    frames = [[Frame(str(library), offset) for offset in stack] for stack in stacks]
    _lines_of([frame for stack in frames for frame in stack])
    return list(map(first_author_line, frames))


def first_author_line(frames: Iterable[Frame]) -> Line | None:
    """The innermost line of a stack that is the author's."""
    # Only libraries from a compile cache can hold the author's code.
    cached = [frame for frame in frames if re.search(r"/outputs/\w{32}\.so$", frame.library)]
    return next(filter(None, _lines_of(cached)), None)


def _lines_of(frames: Sequence[Frame | None]) -> list[Line | None]:
    """Starting addr2line is what costs, so it gets all the new addresses of a library at once."""
    new = {frame for frame in frames if frame and frame not in _known_lines}
    for library in {frame.library for frame in new}:
        _look_up(library, [frame for frame in new if frame.library == library])
    return [_known_lines.get(frame) if frame else None for frame in frames]


def _look_up(library: str, frames: list[Frame]) -> None:
    tool = shutil.which("addr2line") or shutil.which("llvm-addr2line")
    if tool is None:
        return
    command = [tool, "-a", "-i", "-e", library, *(hex(frame.offset) for frame in frames)]
    listing = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    answers = re.split(r"^0x[0-9a-f]+\n", listing.stdout, flags=re.MULTILINE)[1:]
    _known_lines.update(zip(frames, map(_authors_line, answers), strict=False))


def _authors_line(places: str) -> Line | None:
    for place in filter(None, map(_PLACE.fullmatch, places.splitlines())):
        if file := author_path(place[1]):
            return Line(file, int(place[2]))
    return None
