"""Hands the steps to doit, which orders them, runs them and sets the exit status."""

import atexit
import gc
import shutil
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from doit.exceptions import InvalidCommand, TaskError, TaskFailed

from opbuild.store import places
from opbuild.store.records import PARTIAL, record_file, recorded_names
from opbuild.tasks.host_steps import BuildHost, CheckOpDefs, WriteHostSources
from opbuild.tasks.invocation import parse_invocation
from opbuild.tasks.network_steps import VerifyNetworks
from opbuild.tasks.package_steps import Install, Package
from opbuild.tasks.reporter import Reporter
from opbuild.tasks.session import DOIT_STATE, Session
from opbuild.tasks.spec_steps import Validate, WriteOverlays, WriteRegistry
from opbuild.tasks.step import Step
from opbuild.tasks.test_steps import RunTests, step_name
from opbuild.testing.results import STAGES, Stage

Task = dict[str, Any]

# Each step that handles the whole project, with the tasks that must come before it.
_PROJECT_STEPS: dict[type[Step], list[str]] = {
    Validate: [],
    WriteRegistry: ["validate"],
    WriteOverlays: ["validate"],
    WriteHostSources: ["validate"],
    BuildHost: ["_host_sources"],
    CheckOpDefs: ["host"],
    Package: ["overlays", "host"],
    Install: ["package"],
    VerifyNetworks: ["_install"],
}
_STAGE_DOCS = {
    "ut": "Run the test cases from the source tree; ut:<folder> runs one operator's.",
    "st": "Run the test cases through the installed package; st:<folder> runs one operator's.",
}
_STAGE_NEEDS = {"ut": ["_tests"], "st": ["_tests", "_install"]}
_OBJECTS_PER_COLLECTION = 200_000
_REPORT_NEEDS = ["ut", "st", "networks"]
_DEFAULT_TARGETS = ["validate", "registry", "overlays", "_op_defs", "ut", "package", "report"]


@cache
def load() -> dict[str, Any]:
    """The names that dodo.py needs. doit has made that file's folder the current one."""
    _collect_rarely()
    invocation = parse_invocation(sys.argv[1:])
    try:
        session = Session(Path.cwd(), invocation)
    except OSError as error:
        raise InvalidCommand(f"cannot use the build folder: {error}") from error
    if invocation.command == "forget":
        _forget(session)
    config = {
        "default_tasks": _DEFAULT_TARGETS,
        "continue": True,
        "reporter": Reporter,
        # doit's process runner hangs when a process dies, and needs tasks that pickle.
        "par_type": "thread",
        # Only for tasks that a project adds to its dodo.py.
        "backend": "sqlite3",
        "dep_file": DOIT_STATE if invocation.writes else ":memory:",
    }
    return {"DOIT_CONFIG": config, "OPBUILD_TASKS": _Graph(session)}


def _collect_rarely() -> None:
    """Nearly all that a build makes lives to its end, so looking for cycles is time lost."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)


class _Graph:
    def __init__(self, session: Session) -> None:
        self._session = session
        # Steps share the session, and each fills the cores by itself, so `-n` has them take turns.
        self._turn = threading.RLock()
        session.tests = [
            RunTests(session, stage, folder)
            for stage in STAGES
            for folder in _wanted_folders(session, stage)
        ]

    def create_doit_tasks(self) -> Iterator[Task]:
        for step_type, needs in _PROJECT_STEPS.items():
            task = self._task(step_type(self._session), needs)
            yield task | {"basename": step_type.name, "doc": step_type.__doc__}
        # A teardown is the one thing that doit runs after a task has failed.
        yield {
            "basename": "_tests",
            "task_dep": ["validate"],
            "actions": [lambda: None],
            "teardown": [self._report],
            "io": {"capture": False},
        }
        for stage in STAGES:
            doc = _STAGE_DOCS[stage]
            yield {"basename": stage, "name": None, "doc": doc, "task_dep": [*_STAGE_NEEDS[stage]]}
        # The teardown writes the page too, since it matters most when this task is skipped.
        yield {
            "basename": "report",
            "doc": "Run the tests and write build/reports/index.html, also if they fail.",
            "task_dep": [*_REPORT_NEEDS],
            "actions": None,
        }
        for step in self._session.tests:
            task = self._task(step, _STAGE_NEEDS[step.stage])
            yield task | {"basename": step.stage, "name": step.name.partition(":")[2], "doc": ""}

    def _task(self, step: Step, needs: list[str]) -> Task:
        def is_fresh() -> bool:
            with self._turn:
                if self._session.invocation.command != "run":
                    return self._peek(step, needs)
                return step.is_fresh

        return {
            "task_dep": [*needs],
            "uptodate": [is_fresh],
            "actions": [self._guarded(step.execute)],
            "clean": [(_remove_outputs, [step])],
            "io": {"capture": False},
        }

    def _peek(self, step: Step, needs: list[str]) -> bool:
        """`doit info` and `doit list -s` ask about a task without visiting those before it."""
        if needs and "validate" not in self._session.values:
            return Validate(self._session).is_fresh and step.is_fresh
        return step.is_fresh

    def _guarded(self, action: Callable[[], str | None]) -> Callable[[], Any]:
        """Tells the user's mistakes and a broken environment from a bug of ours."""

        def run() -> Any:
            try:
                with self._turn:
                    failure = action()
            except Exception as error:
                from opbuild.model.diagnostic import UserError

                if isinstance(error, UserError | OSError):
                    return TaskFailed(str(error))
                return TaskError(
                    f"{traceback.format_exc()}This is a bug in opbuild; please report it."
                )
            return TaskFailed(failure) if failure else None

        return run

    def _report(self) -> None:
        from opbuild.tasks.reporting import report

        # doit would print a failed teardown, and still exit with 0.
        try:
            if problem := report(self._session):
                sys.exit(f"error: {problem}")
        except OSError as error:
            sys.exit(f"cannot write the reports: {error}")
        except Exception:
            sys.exit(f"{traceback.format_exc()}This is a bug in opbuild; please report it.")


def _wanted_folders(session: Session, stage: Stage) -> list[str]:
    """A task for each of thousands of operators is costly, so only those that may run are made."""
    invocation = session.invocation
    words = set(invocation.words) - {step.name for step in _PROJECT_STEPS}
    if invocation.words and not words:
        return []
    names = {step_name(each, folder) for each in STAGES for folder in session.folders}
    if not words or stage in words or words - names - set(STAGES):
        return session.folders
    return [folder for folder in session.folders if step_name(stage, folder) in words]


def _forget(session: Session) -> None:
    words = session.invocation.words
    for name in recorded_names(session.root):
        if not words or name.removesuffix(PARTIAL) in words or name.partition(":")[0] in words:
            record_file(session.root, name).unlink()


def _remove_outputs(step: Step) -> None:
    reports = [places.REPORTS] if isinstance(step, RunTests) else []
    written = step.previous["outputs"] if step.previous else {}
    for path in (*step.outputs, *written, *reports):
        shutil.rmtree(step.root / path, ignore_errors=True)
        (step.root / path).unlink(missing_ok=True)
    record_file(step.root, step.name).unlink(missing_ok=True)
