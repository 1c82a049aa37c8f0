"""What the steps of one run share."""

from __future__ import annotations

import atexit
import os
import sys
import time
from bisect import bisect_left
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from opbuild.store import places
from opbuild.store.database import discard_if_damaged
from opbuild.store.digests import Digests
from opbuild.store.lock import RunLock
from opbuild.store.probes import FOLDER, LINK, Probe, is_probe, probe_digest
from opbuild.store.shared_cache import SharedCache
from opbuild.store.sourced import all_folders, refresh_sources
from opbuild.store.trees import remove_partial_files
from opbuild.tasks.invocation import Invocation
from opbuild.tasks.old_reports import REPORT_STEPS, OldReports

if TYPE_CHECKING:
    from opbuild.tasks.catalog import Catalog
    from opbuild.tasks.cluster import Cluster

DOIT_STATE = f"{places.STATE}/doit.sqlite"

# Is there for as long as a run may have files half written.
_RUNNING = f"{places.STATE}/running"
_WRITTEN_FOLDERS = (
    *(places.STATE, places.OPP, places.HOST, places.HOST_LIBRARIES, places.DEVICE),
    *(places.REPORTS, places.DIST),
)

_OWN_CODE = str(Path(__file__).parents[1])


class TestStep(Protocol):
    """The tests of one folder in one stage."""

    @property
    def name(self) -> str: ...
    @property
    def stage(self) -> str: ...
    @property
    def folder(self) -> str: ...
    @property
    def is_fresh(self) -> bool: ...


class Session:
    def __init__(self, root: Path, invocation: Invocation) -> None:
        self.root = root
        self.invocation = invocation
        self.options = invocation.options
        # What each step that ran, or was up to date, has to tell those after it.
        self.values: dict[str, Any] = {}
        # The test steps that this run may need.
        self.tests: list[TestStep] = []
        # By its name, or by a task of the project's own.
        self.is_package_asked_for = False
        self.old_reports = OldReports(root)
        self._has_work = False

        self.clock_ns = self._take_over().time_ns if invocation.writes else time.time_ns
        if invocation.command in ("run", "info"):
            refresh_sources(root)
        self.digests = Digests(root, root / places.STATE / "digests.json", self.clock_ns())
        if invocation.writes:
            atexit.register(self._save)

    @cached_property
    def folders(self) -> list[str]:
        return all_folders(self.root)

    @cached_property
    def code_digest(self) -> str:
        return self.digests.of(_OWN_CODE)

    @cached_property
    def catalog(self) -> Catalog:
        from opbuild.tasks.catalog import Catalog

        return Catalog(self.root, self.folders, self.digests, self.code_digest, self.options.jobs)

    @cached_property
    def cluster(self) -> Cluster:
        from opbuild.tasks.cluster import Cluster

        cluster = Cluster(self.options.scheduler, self.root)
        atexit.register(cluster.close)
        return cluster

    @cached_property
    def shared_cache(self) -> SharedCache | None:
        if not self.options.cache:
            return None
        return SharedCache(Path(self.options.cache).expanduser(), self.options.cache_mb * 2**20)

    def share(self, key: str, value: Any) -> None:
        """A cache that cannot be written costs time later, and is no reason to fail now."""
        try:
            if self.shared_cache is not None:
                self.shared_cache.put(key, value)
        except OSError as error:
            print(f"warning: cannot write to the cache: {error}", file=sys.stderr)

    def hide_old_reports(self) -> None:
        """Call it before any work, since a run can be killed at any time."""
        if not self._has_work:
            self._has_work = True
            self.old_reports.hide(step for step in REPORT_STEPS if step not in self.values)

    def position_of(self, folder: str) -> int:
        return bisect_left(self.folders, folder)

    def input_names(self, files: Iterable[str], probes: Iterable[Probe] = ()) -> list[str]:
        """The names under which a record keeps what was read."""
        names = [name for file in files for name in self._names_of(file)]
        for kind, subject in probes:
            subjects = self._names_of(subject) if kind in (FOLDER, LINK) else [subject]
            names += (kind + each for each in subjects)
        return names

    def input_digests(self, names: Collection[str]) -> dict[str, str]:
        files = self.digests.of_each([name for name in names if not is_probe(name)])
        return files | {n: probe_digest(n, self.root, self.digests) for n in names if is_probe(n)}

    def _names_of(self, path: str) -> list[str]:
        """Relative inside the project, so that a moved checkout stays up to date."""
        from opbuild.workers.user_modules import is_system

        relative = os.path.relpath(path, self.root)
        if f"{relative}/".startswith((f"{places.STATE}/", f"{places.INSTALLED}/vendors/")):
            return []
        if not f"{relative}/".startswith("../"):
            return [relative]
        # Another checkout reads either the same file, or the one that lies so beside itself.
        return [path] if is_system(path) else [path, relative]

    def _take_over(self) -> RunLock:
        """Waits for other runs, and clears away what a killed one left."""
        lock = RunLock(self.root / places.STATE / "lock", _announce_wait)
        discard_if_damaged(self.root / DOIT_STATE)
        if (self.root / _RUNNING).exists():
            remove_partial_files((self.root / places.BUILD).glob(".*"))
            for folder in _WRITTEN_FOLDERS:
                remove_partial_files((self.root / folder).rglob(".*"))
        (self.root / _RUNNING).touch()
        return lock

    def _save(self) -> None:
        (self.root / _RUNNING).unlink(missing_ok=True)
        # Both only save time and room later.
        with suppress(OSError):
            self.digests.save()
            if self.shared_cache is not None:
                self.shared_cache.trim()


def _announce_wait() -> None:
    print("waiting for another doit run in this folder to end", file=sys.stderr, flush=True)
