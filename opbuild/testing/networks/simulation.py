"""Hands the nodes of a network to workers: one for each operator, kept while it lives."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from pathlib import Path

from opbuild.model.cases import Case
from opbuild.model.info import Column
from opbuild.model.operator import AICPU
from opbuild.model.project import Project
from opbuild.registry import Registry
from opbuild.registry.resolution import find_chip
from opbuild.runtime.failure import blame
from opbuild.runtime.placement import engines
from opbuild.spec.context import ProjectContext
from opbuild.spec.folder import read_folder
from opbuild.testing.cases.planned import PlannedCase
from opbuild.testing.context import TestContext
from opbuild.testing.networks.flow import Inferred, NetworkNode, Values
from opbuild.testing.networks.node_jobs import Answer, NodeJob
from opbuild.testing.plan import Run
from opbuild.testing.runner import Job, Runner
from opbuild.workers.outcome import Outcome


class Simulation(ExitStack):
    def __init__(
        self, project: Project, root: Path, installed: Path | None, runner: Runner
    ) -> None:
        super().__init__()
        self._registry = Registry(project, root)
        self._installed = installed
        self._runner = runner
        self._contexts: dict[str, TestContext] = {}
        self._workers: dict[str, Callable[[Job], Outcome]] = {}
        # Work that has timed out, and would again for each later node.
        self._stuck: dict[tuple[str, str], Answer] = {}

    def context(self, op_type: str) -> TestContext:
        if op_type not in self._contexts:
            root, settings = self._registry.root, self._registry.project.settings
            operator = self._registry.operator(op_type)
            suite = read_folder(root, ProjectContext(settings), operator.folder).suite
            project = Project(settings, (operator,))
            context = TestContext(root, project, suite, installed=self._installed)
            self._contexts[op_type] = context.without_cases()
        return self._contexts[op_type]

    def engines(self, op_type: str, soc: str) -> list[str]:
        return engines(self._registry.operator(op_type), self._registry.chips, soc)

    def ask(
        self,
        node: NetworkNode,
        soc: str,
        values: Values,
        inferred: Mapping[str, Inferred],
        shapes: Mapping[str, tuple[int, ...]] | None,
    ) -> Answer:
        """Runs the operator; without `shapes`, its golden.py."""
        assert node.mapped is not None
        op_type = node.mapped.op_type
        work = (op_type, "golden" if shapes is None else soc)
        if work in self._stuck:
            return self._stuck[work]
        context = self.context(op_type)
        chip = find_chip(self._registry.chips, soc)
        case = Case(node.name, context.operator.location)
        run = Run(op_type, chip.family if chip else AICPU, soc, case, Column((), ()), {})
        own_values = {name: values[name] for name in node.inputs if name in values}
        own_inferred = {name: inferred[name] for name in node.inputs if name in inferred}
        job = NodeJob(
            PlannedCase(context, run),
            node.mapped,
            node.stated_outputs,
            own_values,
            own_inferred,
            shapes,
        )
        if op_type not in self._workers:
            self._workers[op_type] = self.enter_context(self._runner.one_at_a_time())
        outcome = self._workers[op_type](job)
        answer: Answer = outcome.value
        if outcome.failure is not None:
            answer = Answer(findings=[blame(outcome, context.root, context.operator.location)])
        answer.printed = outcome.output
        if any(finding.code == "timeout" for finding in answer.findings):
            self._stuck[work] = answer
        return answer
