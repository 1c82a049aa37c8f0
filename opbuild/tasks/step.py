"""A unit of work whose freshness follows from content, and never from times or doit's own state."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from itertools import filterfalse
from typing import Any, NamedTuple

from opbuild.store.atomic import write_atomically
from opbuild.store.digests import MISSING, digest_of
from opbuild.store.probes import UNSEEN, is_probe
from opbuild.store.records import (
    Digested,
    StepRecord,
    read_record,
    record_file,
    write_record,
    write_void_record,
)
from opbuild.store.trees import remove_files
from opbuild.tasks.session import Session

OWN_CODE = "opbuild's code"


class Done(NamedTuple):
    # JSON that later steps find in `session.values`, also when this one is up to date.
    value: Any = None
    # Inputs that showed only while the step ran.
    discovered: Iterable[str] = ()
    # Why the build fails. The step then runs again next time.
    failure: str | None = None


class Step(ABC):
    name: str
    # The files that it writes, if they are always the same. Other steps `claim` theirs.
    outputs: tuple[str, ...] = ()
    # Whether the value is the whole result, so that the shared cache can stand in for a run.
    is_shareable = False

    def __init__(self, session: Session) -> None:
        self.session = session
        self.root = session.root
        self._claimed: Collection[str] | None = None

    @property
    def record_name(self) -> str:
        return self.name

    def files(self) -> Iterable[str]:
        """The files and folders that the step reads."""
        return ()

    def facts(self) -> dict[str, str]:
        """Whatever else decides the result, under names that `why-rebuilt` can show."""
        return {}

    def listing(self) -> Digested:
        """The files inside input folders, where a change should be named exactly."""
        return {}

    @abstractmethod
    def run(self) -> Done: ...

    def replay(self, value: Any) -> None:  # noqa: B027
        """Called in place of `run` when the step is up to date."""

    def edited_inputs(self, discovered: Iterable[str]) -> list[str]:
        """Those that changed during the run, and so may have been read in either form."""
        inputs = (*self.files(), *discovered)
        return [path for path in inputs if not self.session.digests.is_steady(path)]

    def output_files(self) -> list[str]:
        return [*(self.outputs or (self._written if self._claimed is None else self._claimed))]

    def claim(self, files: Collection[str]) -> None:
        """Names the outputs before they are written, and deletes the last run's other outputs."""
        self._claimed = files
        remove_files(self.root, self._written.keys() - files)
        if not self._written.keys() >= set(files):
            outputs = dict.fromkeys(files, MISSING)
            write_void_record(self.root, self.record_name, "its last run did not end", outputs)

    def write_tree(self, folder: str, files: Mapping[str, bytes]) -> None:
        self.claim([f"{folder}/{path}" for path in files])
        for path, content in files.items():
            write_atomically(self.root / folder / path, content)

    def clean(self) -> None:
        self.remove_outputs()
        record_file(self.root, self.record_name).unlink(missing_ok=True)

    def remove_outputs(self) -> None:
        remove_files(self.root, self._written)

    @property
    def _written(self) -> Digested:
        return self.previous["outputs"] if self.previous else {}

    @cached_property
    def previous(self) -> StepRecord | None:
        return read_record(self.root, self.record_name)

    @cached_property
    def is_fresh(self) -> bool:
        record = self._from_shared_cache() if self._reasons else self.previous
        if record is not None:
            self.session.values[self.name] = record["value"]
            self.replay(record["value"])
        return record is not None

    def is_still_good(self, output: str, fact: str) -> bool:
        """Whether an output that depends on one fact alone is as the last run would leave it."""
        before = self.previous
        if before is None or before["flaw"] is not None:
            return False
        is_same = all(before["inputs"].get(key) == self._inputs[key] for key in (OWN_CODE, fact))
        return is_same and before["outputs"].get(output) == self.session.digests.of(output)

    def execute(self) -> str | None:
        """Runs the step and records it. Gives the reason if it failed."""
        digests = self.session.digests
        # Both look at the files as they are before the run.
        reasons, listing = self._reasons or ["it was forced"], self.listing()
        self.session.hide_old_reports()
        done = self.run()
        self.session.values[self.name] = done.value

        discovered = sorted(set(done.discovered))
        flaw = f"its last run failed ({done.failure})" if done.failure else None
        if unseen := [name for name in discovered if name.startswith(UNSEEN)]:
            flaw = flaw or f"{unseen[0]} may have changed"
        if edited := self.edited_inputs(filterfalse(is_probe, discovered)):
            flaw = f"{edited[0]} was edited during its last run"
        written = self.output_files()
        record = StepRecord(
            inputs=self._inputs,
            discovered=self.session.input_digests(discovered),
            outputs=digests.after_writing(written, self.session.clock_ns()) if written else {},
            listing=listing,
            value=done.value,
            flaw=flaw,
            reasons=reasons + _changes(self.previous["listing"], listing)
            if self.previous
            else reasons,
        )
        write_record(self.root, self.record_name, record)
        if self.is_shareable and flaw is None:
            self.session.share(self._cache_key, record)
        return done.failure

    @cached_property
    def _inputs(self) -> Digested:
        files = self.session.digests.of_each(list(self.files()))
        return {OWN_CODE: self.session.code_digest, **files, **self.facts()}

    @cached_property
    def _reasons(self) -> list[str]:
        """Why the last run does not hold any more."""
        inputs, before = self._inputs, self.previous
        if before is None:
            return ["there was no record of an earlier run"]
        if before["flaw"] is not None and not before["inputs"]:
            return [before["flaw"]]
        outputs = self.session.digests.of_each(self.output_files())
        return [
            *filter(None, [before["flaw"]]),
            *_changes(before["inputs"], inputs),
            *self.discovered_changes(before),
            *(f"its output {change}" for change in _changes(before["outputs"], outputs)),
        ]

    def discovered_changes(self, record: StepRecord) -> list[str]:
        return _changes(record["discovered"], self.session.input_digests(record["discovered"]))

    @property
    def _cache_key(self) -> str:
        return digest_of(self.name, *(part for item in self._inputs.items() for part in item))

    def _from_shared_cache(self) -> StepRecord | None:
        cache = self.session.shared_cache if self.is_shareable else None
        record: StepRecord | None = cache.get(self._cache_key) if cache else None
        if record is None or self.discovered_changes(record):
            return None
        record["reasons"] = ["it did not run: its result came from the shared cache"]
        write_record(self.root, self.record_name, record)
        return record


def _changes(before: Digested, now: Digested) -> list[str]:
    if before == now:
        return []
    changes = []
    for name in sorted(before.keys() | now.keys()):
        old, new = before.get(name, MISSING), now.get(name, MISSING)
        if old != new:
            verb = "was added" if old == MISSING else "was removed" if new == MISSING else "changed"
            changes.append(f"{name} {verb}")
    return changes
