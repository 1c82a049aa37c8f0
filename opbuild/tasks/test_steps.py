"""The steps that run tests: one for each stage and operator folder."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from opbuild.reports.results import Report, Stage
from opbuild.reports.terminal import describe_failure, describe_problems
from opbuild.store import places
from opbuild.store.digests import digest_of
from opbuild.store.probes import UNSEEN
from opbuild.store.records import PARTIAL, Digested
from opbuild.tasks.progress import progress
from opbuild.tasks.session import Session
from opbuild.tasks.step import OWN_CODE, Done, Step
from opbuild.tasks.tools import simulation_facts

if TYPE_CHECKING:
    from opbuild.testing.context import TestContext
    from opbuild.testing.debugging.runner import DebugOptions
    from opbuild.testing.plan import Selection
    from opbuild.testing.runner import Runner

# The variables that decide what a test run finds.
_VARIABLES = ("soc", "case", "variant", "seed", "elements", "strict", "timeout")
_COMPILE_SECONDS = 1800


def step_name(stage: Stage, folder: str) -> str:
    return f"{stage}:{os.path.basename(folder)}"


class RunTests(Step):
    """ST does not depend on the whole package: an operator's part of it follows from its folder."""

    def __init__(self, session: Session, stage: Stage, folder: str) -> None:
        super().__init__(session)
        self.stage = stage
        self.folder = folder
        self.name = step_name(stage, folder)
        self.is_shareable = not session.options.looks_inside

    @property
    def record_name(self) -> str:
        options = self.session.options
        is_partial = options.leaves_cases_out or options.looks_inside
        return self.name + PARTIAL if is_partial else self.name

    def files(self) -> Iterable[str]:
        return (*places.SETTINGS_FILES, self.folder)

    def facts(self) -> dict[str, str]:
        compiles = self.folder in self.session.values["validate"]["compiled"]
        facts = simulation_facts(self.session, _VARIABLES, compiles=compiles)
        facts["the shard"] = repr(self._shard)
        if self.session.options.looks_inside:
            facts["a run with debug= or dump="] = str(time.time_ns())
        return facts

    def listing(self) -> Digested:
        return self.session.digests.listing(self.folder)

    def run(self) -> Done:
        options = self.session.options
        report, read = self._run_on_cluster() if options.scheduler else self._run_here()
        read += self.session.catalog.summaries[self.folder].outside_files
        # The digest lets the reports see that they are up to date without going through the cases.
        value = {"report": report, "digest": digest_of(json.dumps(report))}
        self.replay(value)
        return Done(value, read, describe_failure(report["cases"], strict=options.strict))

    def replay(self, value: Any) -> None:
        """A step that is up to date has no failures, but it may have warnings."""
        if text := describe_problems(value["report"], strict=self.session.options.strict):
            print(text, flush=True)

    @property
    def _shard(self) -> tuple[int, int]:
        """Each folder starts dealing at another shard, so that the remainders even out."""
        index, count = self.session.options.shard
        return (index - 1 + self.session.position_of(self.folder)) % count, count

    def _run_here(self) -> tuple[Report, list[str]]:
        from opbuild.reports.stages import report_of
        from opbuild.testing.compiling import compile_operator, unread_results
        from opbuild.testing.suite import run_suite

        runner = self._runner()
        run = compile_operator if self.stage == "compile" else run_suite
        results = [result for context in self._contexts() for result in run(context, runner)]
        catalog = self.session.catalog
        if (unread := catalog.summaries[self.folder].unread) and self.stage != "st":
            results += unread_results(unread, catalog.settings, self._selection())
        command = ["doit", self.name, *self.session.invocation.spelt(["seed"])]
        read = self.session.input_names(runner.files_read, runner.probes)
        return report_of(self.root, command, results), read

    def _selection(self) -> Selection:
        from opbuild.testing.plan import Selection

        options = self.session.options
        return Selection(options.soc, options.case, options.variant, self._shard)

    def _runner(self) -> Runner:
        from opbuild.testing.debugging.runner import InspectingRunner
        from opbuild.testing.runner import Runner

        options = self.session.options
        if options.looks_inside and self.stage != "compile":
            inspection = _debug_options(self.session)
            return InspectingRunner(options.jobs, options.timeout, inspection, self.stage)
        # A compiler always ends, and a large operator keeps it busy for minutes.
        seconds = max(options.timeout, _COMPILE_SECONDS if self.stage == "compile" else 0)
        return Runner(options.jobs, seconds, partial(progress, self.name))

    def _run_on_cluster(self) -> tuple[Report, list[str]]:
        from opbuild.reports.stages import merged

        session, cluster = self.session, self.session.cluster
        variables = session.invocation.spelt(_VARIABLES)
        # doit runs one step at a time, which would leave most of the cluster idle.
        for step in (self, *session.tests):
            if step is self or (step.stage == self.stage and not step.is_fresh):
                cluster.start(step.name, session.options.shard, variables)
        parts: list[Report] = []
        read: list[str] = []
        for record in cluster.records(self.name):
            if record["inputs"][OWN_CODE] != session.code_digest:
                raise OSError("a worker has another version of opbuild; install this one on all")
            parts.append(record["value"]["report"])
            read += record["discovered"]
            # The system's files, which have absolute names, may well differ between machines.
            if not all(change.startswith("/") for change in self.discovered_changes(record)):
                read.append(f"{UNSEEN}a worker whose files or variables differ from these")
        return merged(parts), read

    def _contexts(self) -> Iterator[TestContext]:
        from opbuild.model.project import Project
        from opbuild.testing.context import TestContext
        from opbuild.testing.oput.jobs import undeclared_operators

        catalog, options = self.session.catalog, self.session.options
        operators, suite = catalog.folder(self.folder)
        if not operators and self.stage == "ut":
            operators = undeclared_operators(self.root, catalog.context, self.folder)
        installed = self.root / places.installed_vendor(catalog.settings.vendor)
        for operator in operators:
            yield TestContext(
                root=self.root,
                project=Project(catalog.settings, (operator,)),
                suite=suite,
                selection=self._selection(),
                seed=options.seed,
                installed=installed if self.stage == "st" and operator.is_packaged else None,
                is_st=self.stage == "st",
                max_elements=options.elements,
            )


@cache
def _debug_options(session: Session) -> DebugOptions:
    from opbuild.testing.debugging.runner import DebugOptions

    options = session.options
    dump = session.root / os.path.expanduser(options.dump) if options.dump else None
    return DebugOptions(session.root, options.debug, dump)
