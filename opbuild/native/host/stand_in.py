"""Builds authors' C++ against a set of stand-in headers, and talks to the result."""

import ctypes
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from opbuild.model.diagnostic import Finding, Severity
from opbuild.model.releases import NEWEST_RELEASE, Number
from opbuild.native.bound_headers import folders_for
from opbuild.native.cache import (
    IN_PROCESS_FLAGS,
    IN_PROCESS_LINK_FLAGS,
    Built,
    CompileCache,
    compile_all,
)
from opbuild.native.compile_errors import CompileError
from opbuild.native.guard import EXIT_LINK_FLAGS, RUNTIME, Crash, Guard
from opbuild.native.host.spare_sources import NO_SPARES, Spares, link_with_spares
from opbuild.native.name_lists import NameList
from opbuild.native.places import PACKAGE, author_path
from opbuild.native.source_lines import first_author_line, frame_at
from opbuild.native.vendor_api import VendorApi

INCLUDE = Path(__file__).resolve().parent / "include"
HOST_RUNTIME = INCLUDE.with_name("runtime")

_VENDOR_NAMES = NameList(INCLUDE.with_name("vendor_names.txt"))
_UNLISTED_FOLDERS = (
    *("acl", "aclnn", "aclnn_kernels", "aclnnop", "adv_api", "aicpu", "ascendc", "atvoss", "base"),
    *("catlass", "experiment", "external", "ge", "hccl", "mmpa", "op_common", "opdev", "runtime"),
    "toolchain",
)
_COMMON_SOURCES = (
    *(HOST_RUNTIME / f"{name}.cpp" for name in ("value", "log", "securec")),
    RUNTIME / "exits.cpp",
)
# CANN links op_graph apart from op_host, so both may register one operator.
_AS_OTHER_LIBRARY = ("-DOPBUILD_LIBRARY=graph",)
# Levels of opbuild/log.h.
_AT_CALLER = {5: ("unsupported", "{} is not modelled"), 6: ("attr-type", "{}")}
_LOGGED: dict[int, tuple[str, Severity]] = {
    2: ("logged-warning", "warning"),
    3: ("logged-error", "warning"),
    4: ("stand-in", "note"),
}


@dataclass(frozen=True)
class StandIn:
    """Headers, and the runtime behind them that exports `opbuild_entry`."""

    # The first has opbuild/prefix.h, which is precompiled and included in every source.
    include_dirs: tuple[Path, ...]
    sources: tuple[Path, ...]
    # Searched after the author's folders, so that a project's own version of a header wins.
    fallback_dirs: tuple[Path, ...] = ()
    flags: tuple[str, ...] = ()

    def search_path(self, authors_dirs: Sequence[Path | str]) -> tuple[Path | str, ...]:
        return (*self._own_dirs, *authors_dirs, *self.fallback_dirs)

    @property
    def _own_dirs(self) -> tuple[Path, ...]:
        return (*self.include_dirs, INCLUDE / "common")

    @property
    def _own_fallbacks(self) -> list[Path]:
        return [folder for folder in self.fallback_dirs if folder.is_relative_to(PACKAGE)]

    def build(
        self,
        cache: CompileCache,
        sources: Sequence[Path | str],
        include_dirs: Sequence[Path | str] = (),
        flags: Sequence[str] = (),
        standard: str = "gnu++17",
        cann: Number = NEWEST_RELEASE.number,
        headers: Sequence[tuple[str, str]] = (),
        spares: Spares = NO_SPARES,
    ) -> Built:
        """Each library gets its own copy of the runtime, and so its own registries."""
        own_dirs = self._own_dirs
        own_flags = (f"-std={standard}", *IN_PROCESS_FLAGS, *self.flags)
        header = self.include_dirs[0] / "opbuild" / "prefix.h"
        # On a cold cache these two take seconds each, so they run side by side.
        with ThreadPoolExecutor() as pool:
            runtime = pool.submit(self._runtime, cache, own_dirs)
            prefix = cache.precompile(header, own_flags, include_dirs=own_dirs)

        def compile_one(source: Path | str) -> Built:
            folders = self.search_path((*include_dirs, *folders_for(cache, source, headers)))
            apart = _AS_OTHER_LIBRARY if Path(source).parent.name == "op_graph" else ()
            return cache.compile(
                source, (*own_flags, *flags, *apart), include_dirs=folders, prefix=prefix
            )

        try:
            objects = [*compile_all(compile_one, sources), runtime.result()]
            link_flags = (*IN_PROCESS_LINK_FLAGS, *EXIT_LINK_FLAGS)
            return link_with_spares(cache, objects, link_flags, spares, compile_one)
        except CompileError as error:
            findings = self.judged(error.findings, cann, Path(cache.places.project))
            raise CompileError(findings, error.output) from None

    def judged(self, errors: Sequence[Finding], cann: Number, root: Path) -> tuple[Finding, ...]:
        folders = (*self._own_dirs, *self._own_fallbacks)
        return VendorApi(_VENDOR_NAMES, _UNLISTED_FOLDERS, folders).judged(errors, cann, root)

    def _runtime(self, cache: CompileCache, include_dirs: Sequence[Path]) -> Built:
        # One translation unit instantiates the standard containers once.
        sources = (*_COMMON_SOURCES, *self.sources)
        unity = "".join(
            f"#include <{name}>\n" for name in ("opbuild/prefix.h", *(s.name for s in sources))
        )
        return cache.compile(
            cache.generated("runtime.cpp", unity),
            ("-std=gnu++17", *IN_PROCESS_FLAGS, "-g0"),
            include_dirs=(*include_dirs, *dict.fromkeys(source.parent for source in sources)),
        )


@dataclass(frozen=True)
class Reply:
    # Text in it arrives as bytes, except for keys. It is empty after a fault.
    data: dict[str, Any]
    printed: str
    fault: Crash | None
    # What was logged. An error in it means that the result cannot be trusted.
    log: tuple[Finding, ...] = ()


class _Exchange(ctypes.Structure):
    _fields_ = (
        ("request", ctypes.c_char_p),
        ("reply", ctypes.c_void_p),
        ("reply_bytes", ctypes.c_size_t),
    )


class Loaded:
    """A library made by `StandIn.build`, in this process. Raises LoadError."""

    def __init__(self, cache: CompileCache, built: Built) -> None:
        self.main_file = built.main_file
        self._guard = Guard(cache)
        self._library = self._guard.load(built)

    def ask(self, request: Mapping[str, Any], cpu_seconds: float = 0) -> Reply:
        exchange = _Exchange(msgspec.msgpack.encode(request))
        entry = self._library.opbuild_entry
        outcome = self._guard.call(entry, ctypes.addressof(exchange), cpu_seconds)
        if outcome.fault:
            self._guard.call(self._library.opbuild_reply_with_log, ctypes.addressof(exchange))
        if outcome.fault and not exchange.reply:
            return Reply({}, outcome.printed, outcome.fault)
        data = msgspec.msgpack.decode(ctypes.string_at(exchange.reply, exchange.reply_bytes))
        log = tuple(dict.fromkeys(map(self._logged, data.pop("log"))))
        return Reply(data, outcome.printed, outcome.fault, log)

    def _logged(self, entry: dict[str, Any]) -> Finding:
        message = text(entry["text"]).strip()
        if entry["level"] in _AT_CALLER:
            code, wording = _AT_CALLER[entry["level"]]
            frames = filter(None, (frame_at(address - 1) for address in entry["stack"]))
            file, line = first_author_line(frames) or (self.main_file, 1)
            return Finding(code, "error", file, line, wording.format(message))
        code, severity = _LOGGED[entry["level"]]
        if path := author_path(text(entry["file"])):
            return Finding(code, severity, path, entry["line"], message)
        return Finding(code, severity, self.main_file, 1, message)


def text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def refusal(reply: Reply, summary: str, file: str, line: int = 1) -> Finding:
    """The finding for a call that returned a failure: at the first error that it logged, if any."""
    errors = [finding for finding in reply.log if finding.code == "logged-error"]
    reason = "; ".join(error.message for error in errors) or reply.printed.strip()[-1000:]
    # What a stand-in's own header logged has no line of the author's.
    if placed := next((error for error in errors if error.line > 1), None):
        file, line = placed.file, placed.line
    return Finding("refused", "error", file, line, f"{summary}: {reason}" if reason else summary)
