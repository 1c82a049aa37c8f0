"""What doit prints as the tasks go by."""

import os
import sys
from typing import Any

from doit.exceptions import InvalidCommand, TaskFailed, UnmetDependency
from doit.reporter import ConsoleReporter

# Past this many, tasks that are up to date go unmentioned.
_MAX_UP_TO_DATE_LINES = 40


class Reporter(ConsoleReporter):  # type: ignore[misc]
    def __init__(self, outstream: Any, options: dict[str, Any]) -> None:
        super().__init__(outstream, options)
        self._up_to_date = 0

    def write(self, text: str) -> None:
        try:
            super().write(text)
            self.outstream.flush()
        except OSError as error:
            # Python would try to flush again at exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self.outstream.fileno())
            raise InvalidCommand(f"cannot write the output: {error}") from None

    def skip_uptodate(self, task: Any) -> None:
        self._up_to_date += 1
        if self._up_to_date <= _MAX_UP_TO_DATE_LINES:
            super().skip_uptodate(task)

    def add_failure(self, task: Any, fail: Any) -> None:
        """A task that was never started has nothing to add to the failure that stopped it."""
        if isinstance(fail, UnmetDependency):
            return
        if isinstance(fail, TaskFailed) and not fail.traceback:
            print(f"{task.name.lstrip('_')} failed: {fail.message}", file=sys.stderr, flush=True)
        else:
            super().add_failure(task, fail)
