"""Starts a built program, and serves it until it ends."""

import os
import socket
import subprocess
from collections.abc import Callable, Sequence
from io import BufferedRWPair
from typing import Any

from opbuild.programs.building import Program
from opbuild.programs.device import Device
from opbuild.programs.wire import receive, send


def run_program(program: Program, arguments: Sequence[str], device: Device) -> int:
    """Gives its exit status, or minus the signal that ended it. An exception ends it too."""
    ours, theirs = socket.socketpair()
    with ours, theirs:
        process = subprocess.Popen(
            [program.name, *arguments],
            executable=program.executable.path,
            env=os.environ | {"OPBUILD_SOCKET": str(theirs.fileno())},
            pass_fds=(theirs.fileno(),),
        )
        theirs.close()
        try:
            with ours.makefile("rwb") as stream:
                serve(stream, device.answer)
            return process.wait()
        finally:
            process.kill()
            process.wait()


def serve(stream: BufferedRWPair, answer: Callable[[dict[str, Any]], dict[str, Any]]) -> None:
    while (request := receive(stream)) is not None:
        send(stream, answer(request))
