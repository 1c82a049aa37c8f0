"""The inside of a worker process."""

import faulthandler
import multiprocessing
import os
import resource
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from opbuild.workers import reads
from opbuild.workers.lifetime import end_after
from opbuild.workers.outcome import Limits
from opbuild.workers.watching import Watcher

# A job that prints without end gets an error from `write`, and cannot fill the disk.
_MAX_FILE_BYTES = 2**29


def serve_forked(*arguments: Any) -> None:
    """`serve`, in a child of the fork server."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    os.setsid()
    end_after(parent.join)
    serve(*arguments)


def serve(
    function: Callable[[Any], Any],
    pipe: Connection,
    limits: Limits,
    output_file: str,
    stack_file: str,
) -> None:
    _lower_limit(resource.RLIMIT_DATA, limits.memory_bytes)
    _lower_limit(resource.RLIMIT_FSIZE, _MAX_FILE_BYTES)
    _lower_limit(resource.RLIMIT_CORE, 0)
    _leave_project_off_path()

    try:
        output, stack = _adopt(output_file), _adopt(stack_file)
    except OSError:
        # The parent has just ended.
        return
    for stream in (sys.stdout, sys.stderr):
        os.dup2(output, stream.fileno())
    faulthandler.enable(stack, all_threads=False)
    faulthandler.register(signal.SIGALRM, stack, all_threads=False, chain=True)
    watcher = Watcher()
    reported: set[str] = set()

    while True:
        try:
            job = pipe.recv()
        except EOFError:
            return
        value = None
        bug: OSError | str | None = None
        reads.begin_job()
        try:
            value = function(job)
            watcher.after_job()
        except OSError as error:
            # Such as a full disk, which is no bug.
            bug = OSError(str(error))
        except Exception:
            bug = traceback.format_exc()
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        new_files = reads.files - reported
        reported |= new_files
        pipe.send((value, tuple(new_files), tuple(reads.probes), bug))


def _leave_project_off_path() -> None:
    """doit makes the project importable, which would hide a module that the package lacks."""
    asked_for = map(os.path.abspath, filter(None, os.environ.get("PYTHONPATH", "").split(":")))
    if os.getcwd() not in asked_for:
        sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != os.getcwd()]


def _lower_limit(kind: int, limit: int) -> None:
    soft, hard = resource.getrlimit(kind)
    if soft == resource.RLIM_INFINITY or limit < soft:
        resource.setrlimit(kind, (limit, hard))


def _adopt(file: str) -> int:
    return os.open(file, os.O_WRONLY | os.O_APPEND)
