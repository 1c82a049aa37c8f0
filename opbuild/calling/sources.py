"""Notices an edit to any file on which the results of calls depend."""

import os.path
import time
from collections.abc import Iterable
from pathlib import Path

from opbuild.spec.strays import SPEC_SUFFIXES
from opbuild.store import places
from opbuild.store.digests import FileStatus, statuses
from opbuild.workers.user_modules import is_system


class SourceWatch:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._seen: set[str] = set()
        # Each call names hundreds of paths again.
        self._as_given: set[str] = set()
        self._statuses: dict[str, list[FileStatus]] = {}
        self._changed_in_use = False

    def add(self, paths: Iterable[str], read_since_ns: int) -> None:
        """Files or folders, which need not exist. They were read no earlier than that time."""
        new = set(paths) - self._as_given
        self._as_given |= new
        for path in sorted({os.path.join(self._root, each) for each in new} - self._seen):
            self._seen.add(path)
            if self._is_covered(path):
                continue
            found = self._statuses[path] = statuses(path)
            now_ns = time.time_ns()
            self._changed_in_use |= any(read_since_ns < ctime <= now_ns for _, ctime, _, _ in found)

    def have_changed(self) -> bool:
        return self._changed_in_use or any(
            statuses(path) != found for path, found in self._statuses.items()
        )

    def were_used_and_changed(self) -> bool:
        """Leaves out other files in an operator's folder, such as a log that its kernel writes."""
        changed = (
            path + below
            for path, found in self._statuses.items()
            for below, *_ in set(statuses(path)) ^ set(found)
        )
        return self._changed_in_use or any(map(self._was_used, changed))

    def _was_used(self, file: str) -> bool:
        return file in self._seen or file.lower().endswith(SPEC_SUFFIXES)

    def _is_covered(self, path: str) -> bool:
        """Each call checks every path, so none is kept without need."""
        # The compiler's own headers are hundreds, and would triple the time of a small call.
        if is_system(path) and not path.startswith(f"{self._root}/"):
            return True
        while path not in self._statuses:
            path, name = os.path.split(path)
            if not name or places.is_ignored(name):
                return False
        return True
