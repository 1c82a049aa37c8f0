"""Messages between a program and the simulator. connection.cpp has the program's side."""

from io import BufferedRWPair
from typing import Any

import msgspec

_LENGTH_BYTES = 8


def send(stream: BufferedRWPair, message: dict[str, Any]) -> None:
    packed = msgspec.msgpack.encode(message)
    stream.write(len(packed).to_bytes(_LENGTH_BYTES, "little"))
    stream.write(packed)
    stream.flush()


def receive(stream: BufferedRWPair) -> dict[str, Any] | None:
    """None once the other side has ended."""
    size = int.from_bytes(stream.read(_LENGTH_BYTES), "little")
    packed = stream.read(size)
    return msgspec.msgpack.decode(packed) if size and len(packed) == size else None
