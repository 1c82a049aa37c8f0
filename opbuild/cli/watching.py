"""Waits until something that a build reads has other content.

Polling the build's own digests needs no events, which network and container mounts do not send.
"""

import os
import time
from pathlib import Path

from opbuild.store import places
from opbuild.store.digests import MISSING, Digests
from opbuild.store.probes import is_probe
from opbuild.store.records import Digested, read_record, recorded_names
from opbuild.store.sourced import folders_read, status_of

_PROJECT_FILES = (*places.SETTINGS_FILES, "dodo.py")
_LEAST_PAUSE_SECONDS = 0.2
_SETTLING_SECONDS = 0.05
# In a large project, looking takes at most a tenth of one core.
_PAUSE_PER_SECOND_OF_LOOKING = 9


class ProjectWatcher:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._pause_seconds = _LEAST_PAUSE_SECONDS
        self._paths = set(self._recorded())
        self._source_folders = folders_read(root)
        # Always taken before a build, so that an edit during it starts another.
        self._seen = self._look()

    def wait(self) -> list[str]:
        """Call it after each build. Gives the paths that changed."""
        newly_read = {p: digest for p, digest in self._recorded().items() if p not in self._paths}
        self._paths.update(newly_read)
        self._source_folders = folders_read(self._root)
        newly_read |= {f"{path}/": status for path, status in self._source_folders.items()}
        before = earlier = newly_read | self._seen
        changed: list[str] = []
        # Only one look comes early, since a file may never stop changing.
        short_pauses = [_SETTLING_SECONDS]
        while True:
            time.sleep(short_pauses.pop() if changed and short_pauses else self._pause_seconds)
            now = self._look()
            changed = [p for p in before | now if before.get(p, MISSING) != now.get(p, MISSING)]
            # An editor or a checkout writes in several steps.
            if changed and now == earlier:
                self._seen = now
                return sorted(changed)
            earlier = now

    def _look(self) -> Digested:
        started = time.process_time()
        digests = Digests(self._root, self._root / places.STATE / "digests.json", time.time_ns())
        paths = {*_PROJECT_FILES, *places.operator_folders(self._root), *self._paths}
        found = {path: digests.of(path) for path in paths}
        # A new file in a tree of `sources:` shows in its folder's status.
        for path in self._source_folders:
            found[f"{path}/"] = status_of(os.path.join(self._root, path))
        pause = _PAUSE_PER_SECOND_OF_LOOKING * (time.process_time() - started)
        self._pause_seconds = max(pause, _LEAST_PAUSE_SECONDS)
        return found

    def _recorded(self) -> Digested:
        """What tasks read outside the operators' folders, as they found it."""
        read: Digested = {}
        for name in recorded_names(self._root):
            if record := read_record(self._root, name):
                # Inputs also hold facts, which are no files.
                inputs = record["inputs"].items()
                read |= {path: digest for path, digest in inputs if (self._root / path).exists()}
                read |= {n: digest for n, digest in record["discovered"].items() if not is_probe(n)}
        covered = (f"{places.OPERATORS}/", f"{places.BUILD}/", f"{places.DIST}/")
        return {path: digest for path, digest in read.items() if not path.startswith(covered)}
