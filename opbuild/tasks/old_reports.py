"""Keeps an earlier run's reports out of sight until this run can vouch for them.

They are moved and not deleted, so that a report which is still right need not be made again.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from opbuild.reports.results import REPORTED_STAGES, Stage
from opbuild.store import places
from opbuild.store.records import recorded_outputs


def stage_report_name(stage: Stage) -> str:
    return f"_{stage}_report"


REPORT_STEPS = (*map(stage_report_name, REPORTED_STAGES), "report", "networks")


class OldReports:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._hidden: set[str] = set()

    def hide(self, steps: Iterable[str]) -> None:
        for step in steps:
            for file in recorded_outputs(self._root, step):
                if (self._root / file).is_file():
                    self._hiding_place(file).unlink(missing_ok=True)
                    _move(self._root / file, self._hiding_place(file))
                    self._hidden.add(file)

    def bring_back(self, step: str) -> None:
        """For a step that is about to check whether they still hold."""
        self._show(recorded_outputs(self._root, step))

    def bring_back_the_rest(self) -> None:
        """Those that this run hid and had nothing to say about."""
        self._show(list(self._hidden))

    def keep_hidden(self, step: str) -> None:
        self._hidden.difference_update(recorded_outputs(self._root, step))

    def _show(self, files: Iterable[str]) -> None:
        for file in files:
            self._hidden.discard(file)
            if self._hiding_place(file).is_file():
                _move(self._hiding_place(file), self._root / file)

    def _hiding_place(self, file: str) -> Path:
        return self._root / places.HIDDEN_REPORTS / file.removeprefix(f"{places.REPORTS}/")


def _move(source: Path, target: Path) -> None:
    # On a full disk, or between two file systems, the report is made again instead.
    with suppress(OSError):
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
    source.unlink(missing_ok=True)
