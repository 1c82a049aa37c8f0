"""Hands the steps to doit, which orders them, runs them and sets the exit status."""

import atexit
import gc
import shutil
import sqlite3
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from doit.exceptions import InvalidCommand, TaskError, TaskFailed

from opbuild.reports.ci_log import guard_output
from opbuild.reports.results import REPORTED_STAGES, Stage
from opbuild.store import places
from opbuild.store.records import (
    PARTIAL,
    read_record,
    recorded_names,
    recorded_outputs,
    write_void_record,
)
from opbuild.store.trees import remove_files
from opbuild.tasks.accidents import cannot_write, explain_failures_of_doits_database
from opbuild.tasks.binary_steps import BuildBinaries
from opbuild.tasks.host_steps import BuildHost, CheckOpDefs, WriteHostSources
from opbuild.tasks.invocation import parse_invocation
from opbuild.tasks.network_steps import VerifyNetworks
from opbuild.tasks.old_reports import REPORT_STEPS
from opbuild.tasks.package_steps import BuildInstaller, Install, WriteInstaller
from opbuild.tasks.plan import TaskPlan
from opbuild.tasks.reporter import Reporter
from opbuild.tasks.session import DOIT_STATE, Session
from opbuild.tasks.spec_steps import Validate, WriteOverlays, WriteRegistry
from opbuild.tasks.step import Step
from opbuild.tasks.test_steps import RunTests, step_name

Task = dict[str, Any]

# Each step that handles the whole project, with the tasks that must come before it.
_PROJECT_STEPS: dict[type[Step], list[str]] = {
    Validate: [],
    WriteRegistry: ["validate"],
    WriteOverlays: ["validate"],
    WriteHostSources: ["validate"],
    BuildHost: ["_host_sources"],
    CheckOpDefs: ["host"],
    BuildBinaries: ["overlays", "host"],
    BuildInstaller: ["_binaries"],
    WriteInstaller: ["_installer"],
    Install: ["_installer"],
    VerifyNetworks: ["_install"],
}
_ORDER: dict[type[Step], Task] = {
    Validate: {"task_dep": ["_plan"]},
    WriteInstaller: {"calc_dep": ["_plan"]},
}
_STAGE_DOCS = {
    "ut": "Run the test cases from the source tree; ut:<folder> runs one operator's.",
    "st": "Run the test cases through the installed package; st:<folder> runs one operator's.",
    "compile": "Compile the C++ for the simulator; compile:<folder> does one operator's.",
}
_STAGE_NEEDS = {"ut": ["_tests"], "st": ["_tests", "_install"], "compile": ["_tests"]}
_OBJECTS_PER_COLLECTION = 200_000
_REPORT_NEEDS = ["ut", "st", "networks"]
_DEFAULT_TARGETS = ["validate", "registry", "overlays", "_op_defs", "ut", "package", "report"]


@cache
def load() -> dict[str, Any]:
    """The names that dodo.py needs. doit has made that file's folder the current one."""
    _collect_rarely()
    explain_failures_of_doits_database()
    guard_output()
    invocation = parse_invocation(sys.argv[1:])
    try:
        session = Session(Path.cwd(), invocation)
        if invocation.command == "forget":
            _forget(session)
    except OSError as error:
        raise InvalidCommand(f"cannot use the build folder: {error}") from error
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
    return {"DOIT_CONFIG": config, "OPBUILD_TASKS": _Graph(session, TaskPlan(session, config))}


def _collect_rarely() -> None:
    """Nearly all that a build makes lives to its end, so looking for cycles is time lost."""
    gc.freeze()
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    atexit.register(gc.freeze)


class _Graph:
    def __init__(self, session: Session, plan: TaskPlan) -> None:
        self._session = session
        self._plan = plan
        self._failed: list[Step] = []
        # Steps share the session, and each fills the cores by itself, so `-n` has them take turns.
        self._turn = threading.RLock()
        self._tests = [
            RunTests(session, stage, folder)
            for stage in REPORTED_STAGES
            for folder in _wanted_folders(session, stage)
        ]
        session.tests = list(self._tests)

    def create_doit_tasks(self) -> Iterator[Task]:
        # A teardown is the one thing that doit runs after a task has failed.
        yield {
            "basename": "_plan",
            "uptodate": [self._plan],
            "actions": [self._plan.before_package],
            "teardown": [self._finish],
            "io": {"capture": False},
        }
        for step_type, needs in _PROJECT_STEPS.items():
            task = self._task(step_type(self._session), needs)
            order = _ORDER.get(step_type, {})
            yield task | order | {"basename": step_type.name, "doc": step_type.__doc__}
        yield {
            "basename": "_tests",
            "task_dep": ["validate"],
            "actions": [lambda: self._session.values.update(_tests=None)],
            "clean": [self._remove_reports],
            "io": {"capture": False},
        }
        for stage in REPORTED_STAGES:
            needs = [*_STAGE_NEEDS[stage], *(["package"] if stage == "st" else [])]
            yield {"basename": stage, "name": None, "doc": _STAGE_DOCS[stage], "task_dep": needs}
        # The teardown writes the page too, since it matters most when this task is skipped.
        yield {
            "basename": "report",
            "doc": "Run the tests and write build/reports/index.html, also if they fail.",
            "task_dep": [*_REPORT_NEEDS],
            "actions": None,
        }
        for step in self._tests:
            task = self._task(step, _STAGE_NEEDS[step.stage])
            yield task | {"basename": step.stage, "name": step.name.partition(":")[2], "doc": ""}

    def _task(self, step: Step, needs: list[str]) -> Task:
        def is_fresh() -> bool:
            with self._turn:
                if self._session.invocation.command != "run":
                    return self._peek(step, needs)
                try:
                    return step.is_fresh
                except OSError:
                    # The step meets the same trouble when it runs, and reports it.
                    return False

        return {
            "task_dep": [*needs],
            "uptodate": [is_fresh],
            "actions": [(self._execute, [step])],
            "clean": [step.clean],
            "io": {"capture": False},
        }

    def _peek(self, step: Step, needs: list[str]) -> bool:
        """`doit info` and `doit list -s` ask about a task without visiting those before it."""
        if needs and "validate" not in self._session.values:
            return Validate(self._session).is_fresh and step.is_fresh
        return step.is_fresh

    def _execute(self, step: Step) -> TaskFailed | TaskError | None:
        with self._turn:
            failure = _failure_of(step.execute)
        if failure is not None:
            self._failed.append(step)
        return failure

    def _finish(self) -> None:
        # Under `-n`, each thread calls this as it ends. doit also calls it after an exception.
        if threading.current_thread() is not threading.main_thread() or sys.exc_info()[1]:
            return
        # doit would print a failed teardown, and still exit with 0.
        if failure := _failure_of(self._conclude):
            sys.exit(f"error: {failure.message}")

    def _conclude(self) -> str | None:
        session = self._session
        if "_tests" in session.values:
            from opbuild.tasks.reporting import report

            if problem := report(session):
                return problem
        if all(isinstance(step, RunTests | VerifyNetworks) for step in self._failed):
            page = read_record(session.root, "report")
            if self._failed and not (page and page["value"] and page["value"]["shows_failures"]):
                session.old_reports.keep_hidden("report")
            session.old_reports.bring_back_the_rest()
        if self._plan.includes("package") and "package" not in session.values:
            is_partial = session.options.leaves_cases_out and not self._failed
            reason = "only a part of the cases ran" if is_partial else "this run failed"
            print(f"{places.DIST}/ was left as it was, because {reason}", flush=True)
        return None

    def _remove_reports(self) -> None:
        root = self._session.root
        for step in REPORT_STEPS:
            remove_files(root, recorded_outputs(root, step))
        shutil.rmtree(root / places.HIDDEN_REPORTS, ignore_errors=True)


def _failure_of(action: Callable[[], str | None]) -> TaskFailed | TaskError | None:
    """Tells the user's mistakes and a broken environment from a bug of ours."""
    try:
        failure = action()
    except sqlite3.OperationalError as error:
        return TaskFailed(cannot_write(places.STATE, error))
    except Exception as error:
        from opbuild.model.diagnostic import UserError

        if isinstance(error, UserError | OSError):
            return TaskFailed(str(error))
        return TaskError(f"{traceback.format_exc()}This is a bug in opbuild; please report it.")
    return TaskFailed(failure) if failure else None


def _wanted_folders(session: Session, stage: Stage) -> list[str]:
    """A task for each of thousands of operators is costly, so only those that may run are made."""
    invocation = session.invocation
    words = set(invocation.words) - {step.name for step in _PROJECT_STEPS}
    if invocation.words and not words:
        return []
    names = {step_name(each, folder) for each in REPORTED_STAGES for folder in session.folders}
    if not words or stage in words or words - names - set(REPORTED_STAGES):
        return session.folders
    return [folder for folder in session.folders if step_name(stage, folder) in words]


def _forget(session: Session) -> None:
    words = session.invocation.words
    for name in recorded_names(session.root):
        if not words or name.removesuffix(PARTIAL) in words or name.partition(":")[0] in words:
            outputs = recorded_outputs(session.root, name)
            write_void_record(session.root, name, "doit was told to forget it", outputs)
