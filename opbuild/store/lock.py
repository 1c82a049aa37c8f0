"""Lets one run at a time work in a folder."""

import fcntl
import os
from collections.abc import Callable
from pathlib import Path


class RunLock:
    """Held until the process ends in any way."""

    def __init__(self, file: Path, on_wait: Callable[[], None]) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        self._file = file.open("ab")
        # A forked helper that outlived a killed run would keep the lock.
        os.register_at_fork(after_in_child=self._file.close)
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(self._file, fcntl.LOCK_EX)

    def time_ns(self) -> int:
        """By the file system's clock, which may differ from this machine's."""
        os.utime(self._file.fileno())
        return os.fstat(self._file.fileno()).st_ctime_ns
