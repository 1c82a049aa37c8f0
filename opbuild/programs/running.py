"""Starts a built program, and serves it until it ends."""

import os
import socket
import subprocess
from collections.abc import Sequence
from io import BufferedRWPair

import msgspec

from opbuild.programs.building import Program
from opbuild.programs.device import Device

_LENGTH_BYTES = 8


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
                _serve(stream, device)
            return process.wait()
        finally:
            process.kill()
            process.wait()


def _serve(stream: BufferedRWPair, device: Device) -> None:
    while size := int.from_bytes(stream.read(_LENGTH_BYTES), "little"):
        packed = stream.read(size)
        if len(packed) < size:
            return
        reply = msgspec.msgpack.encode(device.answer(msgspec.msgpack.decode(packed)))
        stream.write(len(reply).to_bytes(_LENGTH_BYTES, "little"))
        stream.write(reply)
        stream.flush()
