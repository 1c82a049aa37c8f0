"""Starts a worker as a Python of its own, for a program that is not opbuild's.

The fork server does not suit such a program: it is one for the whole process, whose own use of
`multiprocessing` would share it, and it serves neither a forked process nor a daemonic one.
"""

import json
import os
import subprocess
import sys
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection
from pathlib import Path
from pkgutil import resolve_name

from opbuild.workers.child import serve
from opbuild.workers.lifetime import end_after
from opbuild.workers.outcome import Limits

_PROGRAM = f"""
import json, sys
sys.path[:], *arguments = json.loads(sys.argv.pop())
from {__name__} import main
main(*arguments)
"""


class StandaloneProcess:
    def __init__(
        self, function: str, folder: Path, pipe: Connection, limits: Limits, output: str, stack: str
    ) -> None:
        """`function` is the dotted name of what performs a job. It runs in `folder`."""
        # The child ends when this pipe closes, which it does however this process ends.
        lifeline, self._lifeline = os.pipe()
        # It becomes readable when the child has ended.
        self.sentinel, sentinel = os.pipe()
        search_path = list(map(os.path.abspath, sys.path))
        arguments = [search_path, function, lifeline, pipe.fileno(), limits, output, stack]
        try:
            with open(output, "ab") as printed:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-c", _PROGRAM, json.dumps(arguments)],
                    cwd=folder,
                    stdin=subprocess.DEVNULL,
                    stdout=printed,
                    stderr=printed,
                    pass_fds=(lifeline, sentinel, pipe.fileno()),
                    start_new_session=True,
                )
        finally:
            os.close(lifeline)
            os.close(sentinel)
        self.pid = self._process.pid

    @property
    def exitcode(self) -> int | None:
        return self._process.poll()

    def is_alive(self) -> bool:
        return self.exitcode is None

    def join(self, timeout: float | None = None) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout)

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        os.close(self._lifeline)
        os.close(self.sentinel)
        # After a fork the child is another process's to wait for, and `Popen` must not try.
        self._process.returncode = self._process.returncode or 0


def main(
    function: str, lifeline: int, pipe: int, limits: tuple[float, int], output: str, stack: str
) -> None:
    end_after(partial(os.read, lifeline, 1))
    serve(resolve_name(function), Connection(pipe), Limits(*limits), output, stack)
