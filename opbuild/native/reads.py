"""Tells the worker what a loaded library was made from, and what its code has read since."""

import ctypes
import os
from collections.abc import Iterator

from opbuild.native.cache import Built
from opbuild.store import probes
from opbuild.workers import reads

# Each has a wrapper in runtime/reads.cpp, or in include/common/fstream.
WRAPPED_FUNCTIONS = (
    *("getenv", "secure_getenv", "fopen", "open", "access", "dlopen", "popen", "system"),
    "_ZNSt12__basic_fileIcE4openEPKcSt13_Ios_Openmodei",
)


class _Read(ctypes.Structure):
    _fields_ = (("next", ctypes.c_void_p), ("name", ctypes.c_char_p), ("kind", ctypes.c_char))


class LibraryReads:
    def __init__(self, built: Built, library: ctypes.CDLL, root: str) -> None:
        self._line = (built.main_file, 1)
        self._needs = {os.path.abspath(os.path.join(root, f)): self._line for f in built.files}
        is_wrapped = hasattr(library, "opbuild_reads")
        self._newest = (
            ctypes.c_void_p.in_dll(library, "opbuild_reads") if is_wrapped else ctypes.c_void_p()
        )
        self._newest_seen: int | None = None

    def note(self) -> None:
        """Call it after each call into the library."""
        for kind, name in self._new_reads():
            if kind == b"v":
                reads.probes.add((probes.VARIABLE, name))
            elif kind == b"p":
                reads.note_program(name)
            elif kind == b"w":
                reads.written.add(reads.absolute(name))
            elif kind == b"l":
                reads.new_libraries.append(name)
            if kind == b"r" or (kind == b"l" and "/" in name):
                file = reads.absolute(name)
                if not file.startswith(reads.NO_FILES) and not os.path.isdir(file):
                    self._needs[file] = self._line
        reads.note_needs(self._needs)

    def _new_reads(self) -> Iterator[tuple[bytes, str]]:
        address, end = self._newest.value, self._newest_seen
        self._newest_seen = address
        while address and address != end:
            read = _Read.from_address(address)
            yield read.kind, os.fsdecode(read.name)
            address = read.next
