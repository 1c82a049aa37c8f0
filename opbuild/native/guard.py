"""Runs authors' C++ in this process, and turns its crashes and endless loops into findings.

A fault or a time limit unwinds to the caller. An abort does not, since the C library aborts when
its heap is damaged: the process dies, and leaves a stack on its standard error for `crash_in`.
"""

import ctypes
import os
import re
import signal
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from opbuild.model.diagnostic import Finding, UserError
from opbuild.native.cache import IN_PROCESS_FLAGS, Built, CompileCache
from opbuild.native.compiler import Compiler
from opbuild.native.printing import captured_printing
from opbuild.native.reads import WRAPPED_FUNCTIONS, LibraryReads
from opbuild.native.source_lines import Frame, Line, first_author_line, frame_at

RUNTIME = Path(__file__).resolve().parent / "runtime"

# These end a call, not the process, and reads are noted. A library linked with them includes
# runtime/exits.cpp.
_WRAPPED = ("exit", "abort", "__assert_fail", *WRAPPED_FUNCTIONS)
EXIT_LINK_FLAGS = ("-Wl," + ",".join(f"--wrap={name}" for name in _WRAPPED),)
# For such a library. Without it, Arm gives 0 for a division by zero, and a compiler folds `1 / n`.
DIVISION_FLAGS = ("-fsanitize=integer-divide-by-zero",)

_MAX_FRAMES = 48
_TRAIL = re.compile(r"^opbuild: signal (\d+) at\n((?:opbuild:   .*\n)*)", re.MULTILINE)
_TRAIL_FRAME = re.compile(r"opbuild:   (.*)\+0x([0-9a-f]+)")
_MEANINGS = {
    signal.SIGSEGV: "invalid memory access",
    signal.SIGBUS: "invalid memory access",
    signal.SIGFPE: "integer division by zero or overflow",
    signal.SIGILL: "illegal instruction, as when a function ends without returning its value",
    signal.SIGTRAP: "trap, as when a function ends without returning its value",
    signal.SIGABRT: "aborted",
}


class _Report(ctypes.Structure):
    _fields_ = (
        ("signal", ctypes.c_int),
        ("frame_count", ctypes.c_int),
        ("address", ctypes.c_size_t),
        ("frames", ctypes.c_size_t * _MAX_FRAMES),
        ("reason", ctypes.c_char * 512),
    )


@dataclass(frozen=True)
class Crash:
    """Why a call did not return."""

    code: str  # crash or timeout
    message: str
    line: Line | None
    # The data address of an invalid memory access.
    address: int | None = None

    def finding(self, fallback_file: str) -> Finding:
        file, line = self.line or (fallback_file, 1)
        return Finding(self.code, "error", file, line, self.message)


@dataclass(frozen=True)
class Outcome:
    printed: str
    fault: Crash | None


class LoadError(Exception):
    """A library's static initializers failed."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding


# Compilers may differ in their C++ library, whose streams and exceptions the guard handles.
_guard_libraries: dict[Compiler, ctypes.CDLL] = {}
# The loader would hand out such a library again, half initialized.
_failed_loads: dict[Path, Crash] = {}


class Guard:
    """For one thread only: signals and descriptors belong to the whole process.

    Make it on that thread too. A crash in a static initializer unwinds out of `dlopen`, which
    leaves the loader's lock with that thread for good.
    """

    def __init__(self, cache: CompileCache) -> None:
        if cache.compiler not in _guard_libraries:
            flags = ("-std=gnu++17", *IN_PROCESS_FLAGS)
            built = cache.build([RUNTIME / "guard.cpp"], flags, link_flags=("-ldl", "-pthread"))
            try:
                _guard_libraries[cache.compiler] = ctypes.CDLL(str(built.path))
            except OSError as error:
                raise UserError(
                    f"Python cannot load what {cache.compiler.command[0]} builds ({error}): set "
                    "CXX to the system's compiler, or add this one's libraries to LD_LIBRARY_PATH"
                ) from None
        self._library = _guard_libraries[cache.compiler]
        self._call = self._library.opbuild_guarded_call
        pointer = ctypes.c_void_p
        self._call.argtypes = (pointer, pointer, ctypes.c_double, ctypes.c_int, pointer, pointer)
        self._call.restype = None
        self._root = cache.places.project
        self._reads: list[LibraryReads] = []

    def load(self, built: Built) -> ctypes.CDLL:
        """Loads a library privately. Raises LoadError."""
        path = built.path
        fault = _failed_loads.get(path)
        if fault is None:
            name = ctypes.create_string_buffer(os.fsencode(path))
            fault = self.call(self._library.opbuild_load, ctypes.addressof(name)).fault
        if fault is not None:
            _failed_loads[path] = fault
            raise LoadError(fault.finding(built.main_file))
        library = ctypes.CDLL(str(path))
        self._reads.append(LibraryReads(built, library, self._root))
        return library

    def call(self, function: object, argument: int, cpu_seconds: float = 0) -> Outcome:
        """Calls a `void (void *)` function of a loaded library. Zero seconds means no limit."""
        report = _Report()
        holds_gil = ctypes.pythonapi.PyGILState_Check
        with captured_printing() as printed:
            stderr = printed.real_stderr
            self._call(function, argument, cpu_seconds, stderr, holds_gil, ctypes.byref(report))
        for each in self._reads:
            each.note()
        return Outcome(printed.text, _fault(report, cpu_seconds) if report.signal else None)


def crash_in(stderr: str) -> Crash | None:
    """The fault that killed a process inside `Guard.call`, from what the process printed."""
    trails = _TRAIL.findall(stderr)
    if not trails:
        return None
    number, stack = trails[-1]
    frames = [Frame(library, int(offset, 16)) for library, offset in _TRAIL_FRAME.findall(stack)]
    return Crash("crash", describe_signal(int(number)), first_author_line(frames))


def _fault(report: _Report, cpu_seconds: float) -> Crash:
    addresses: Sequence[int] = report.frames[: report.frame_count]
    line = first_author_line(filter(None, map(frame_at, addresses)))
    if report.signal == signal.SIGPROF:
        return Crash("timeout", f"still running after {cpu_seconds:g} s of CPU time", line)
    if report.reason:
        return Crash("crash", report.reason.decode(errors="replace"), line)
    is_access = report.signal in (signal.SIGSEGV, signal.SIGBUS)
    message = describe_signal(report.signal)
    if is_access and report.address < 4096:
        message += " through a null pointer"
    return Crash("crash", message, line, report.address if is_access else None)


def describe_signal(number: int) -> str:
    fatal = signal.Signals(number)
    return f"{fatal.name}: {_MEANINGS.get(fatal) or signal.strsignal(fatal)}"
