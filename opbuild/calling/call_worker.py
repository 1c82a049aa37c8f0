"""The process that runs a loaded project's calls, as the caller sees it."""

import weakref
from functools import partial
from pathlib import Path

from opbuild.calling.messages import CallRequest
from opbuild.workers.outcome import Limits, Outcome
from opbuild.workers.standalone import StandaloneProcess
from opbuild.workers.worker import Worker

_SERVER = "opbuild.calling.server:answer"


class CallWorker:
    """The process starts when it is needed, and ends at the latest with this object."""

    def __init__(self, root: Path, limits: Limits) -> None:
        self._root = root
        self._limits = limits
        self._worker: Worker | None = None
        self._known_op_types: set[str] = set()

    def perform(self, request: CallRequest) -> Outcome:
        worker = self._running()
        if request.op_type in self._known_op_types:
            request = request._replace(project=None)
        try:
            outcome = worker.perform(request)
        except BaseException:
            # Such as Ctrl-C. The worker must not go on writing to blocks that are given back.
            self.stop()
            raise
        self._known_op_types.add(request.op_type)
        return outcome

    def stop(self) -> None:
        if self._worker is not None:
            self._worker = None
            self._stop_once()

    def leave_to_parent(self) -> None:
        """For a forked process, which starts a worker of its own."""
        if self._worker is not None:
            self._stop_once.detach()
            self._worker.close()
            self._worker = None

    def _running(self) -> Worker:
        if self._worker is None or not self._worker.process.is_alive():
            self.stop()
            worker = Worker(partial(StandaloneProcess, _SERVER, self._root), self._limits)
            self._stop_once = weakref.finalize(self, worker.stop)
            self._known_op_types.clear()
            self._worker = worker
        return self._worker
