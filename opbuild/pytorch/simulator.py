"""pytest's side of the process in which kernels run."""

import ctypes
import os
import socket
import subprocess
import sys
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from opbuild.model.diagnostic import Finding, UserError
from opbuild.programs.wire import receive, send


class News(NamedTuple):
    findings: list[Finding]
    printed: str


class Library(NamedTuple):
    # As torch.npu.get_device_properties gives them.
    properties: dict[str, Any]
    stands_for: list[str]


class Simulator:
    def __init__(self, root: Path, soc: str | None) -> None:
        """The build starts at once, and goes on while the caller imports torch."""
        self._root = root
        self._socket, theirs = socket.socketpair()
        self._stream = self._socket.makefile("rwb")
        with theirs:
            arguments = (str(root), str(theirs.fileno()), soc or "")
            self._process = subprocess.Popen(
                [sys.executable, "-m", "opbuild.pytorch.serving", *arguments],
                stdin=subprocess.DEVNULL,
                pass_fds=(theirs.fileno(),),
                # Ctrl-C is for pytest, which then closes this.
                start_new_session=True,
            )
        send(self._stream, {"call": b"build"})

    def load_library(self) -> Library:
        built = self._reply()
        if built is None:
            raise UserError("\n".join(map(str, self.news().findings)))
        ctypes.CDLL(os.fsdecode(built["library"])).opbuild_connect(self._socket.fileno())
        return Library(built["properties"], built["stands_for"])

    def news(self) -> News:
        """Since the last call. Paths start at the current folder."""
        send(self._stream, {"call": b"news"})
        news = self._reply()
        findings = [
            msgspec.structs.replace(each, file=os.path.relpath(self._root / each.file))
            for each in msgspec.convert(news["findings"], list[Finding])
        ]
        return News(findings, news["printed"])

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        self._stream.close()
        self._socket.close()

    def _reply(self) -> Any:
        if (reply := receive(self._stream)) is None:
            raise UserError("the process of opbuild's simulator has ended")
        return reply.get("result")
