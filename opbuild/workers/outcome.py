"""What a supervised job may use, and how it ended."""

import re
from typing import Any, Literal, NamedTuple

from opbuild.store.probes import Probe

MEMORY_LIMIT_BYTES = 8 * 2**30

_FRAME = re.compile(r'^\s*File "(.+)", line (\d+)', re.MULTILINE)


class Limits(NamedTuple):
    seconds: float
    memory_bytes: int


class Outcome(NamedTuple):
    value: Any
    # The end of what the job printed, from Python or from C++.
    output: str
    # Absolute paths, without Python's own files and opbuild's.
    files_read: tuple[str, ...]
    failure: Literal["crash", "timeout"] | None = None
    reason: str = ""
    stack: str = ""
    # What it read besides files.
    probes: tuple[Probe, ...] = ()

    def frames(self) -> list[tuple[str, int]]:
        """The files and lines of the Python stack at the failure, innermost first."""
        return [(file, int(line)) for file, line in _FRAME.findall(self.stack)]
