"""Finds out which tasks a run includes, so that the installer can wait for those that check it."""

import sys
from fnmatch import filter as matching
from typing import Any

from doit.dependency import UptodateCalculator

from opbuild.tasks.session import Session


class TaskPlan(UptodateCalculator):  # type: ignore[misc]
    """An `uptodate` check, since that is all to which doit shows the project's own tasks too."""

    def __init__(self, session: Session, config: dict[str, Any]) -> None:
        super().__init__()
        self._session = session
        self._config = config
        self._tasks: set[str] = set()
        self._checks: list[str] = []

    def __call__(self) -> bool:
        session = self._session
        config = getattr(sys.modules.get("dodo"), "DOIT_CONFIG", self._config)
        words = session.invocation.words
        targets = words or config.get("default_tasks") or ["*"]
        waiting = [name for word in targets for name in self._named_by(word)]
        while waiting:
            name = waiting.pop()
            if name not in self._tasks:
                self._tasks.add(name)
                waiting += self._needs_of(name)
        asked_for_by = {name for name in self._tasks if "package" in self._needs_of(name)}
        session.is_package_asked_for = "package" in words or bool(asked_for_by - {"st"})
        checks = [*(step.name for step in session.tests), "networks", "_op_defs"]
        included = filter(self.includes, checks)
        self._checks = [name for name in included if not self.get_val(name, "ignore:")]
        return False

    def includes(self, task: str) -> bool:
        return task in self._tasks

    def before_package(self) -> dict[str, list[str]]:
        """In the form of a `calc_dep`."""
        return {"task_dep": self._checks}

    def _named_by(self, word: str) -> list[str]:
        if word in self.tasks_dict:
            return [word]
        writers = [name for name, task in self.tasks_dict.items() if word in task.targets]
        return writers or matching(self.tasks_dict, word)

    def _needs_of(self, name: str) -> list[str]:
        task = self.tasks_dict[name]
        return [*task.task_dep, *task.setup_tasks]
