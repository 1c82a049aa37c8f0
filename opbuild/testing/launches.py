"""Runs operators for tests: what they print goes into the report, and the rest is evidence."""

from collections.abc import Mapping, Sequence

from opbuild.registry import Instance, Registry
from opbuild.runtime.execution import Execution, PreparedRun
from opbuild.runtime.host_code import registry_for
from opbuild.runtime.ports import Arrays
from opbuild.runtime.source_tree import SourceTree
from opbuild.sim import Result
from opbuild.testing import evidence
from opbuild.testing.context import TestContext
from opbuild.testing.counting import counted_launch


def registry_of(context: TestContext, soc: str | None = None) -> Registry:
    return registry_for(context.project, context.root, _show, soc)


def execute(
    op: Instance,
    soc: str,
    files: SourceTree,
    inputs: Arrays,
    valid_sizes: Mapping[str, Sequence[int]],
) -> Execution:
    return launch(prepare_run(op, soc, files, inputs), inputs, valid_sizes)


def prepare_run(op: Instance, soc: str, files: SourceTree, inputs: Arrays) -> PreparedRun:
    evidence.note_ports("input", inputs)
    with evidence.noting_errors():
        return PreparedRun(op, soc, files)


def launch(
    prepared: PreparedRun, inputs: Arrays, valid_sizes: Mapping[str, Sequence[int]]
) -> Execution:
    with evidence.noting_errors():
        execution = prepared.run(inputs, valid_sizes)
    kernel = execution.launch.kernel
    report_launch(kernel.file, kernel.entry, execution.result)
    evidence.note_ports("output", execution.outputs)
    return execution


def report_launch(file: str, entry: str, result: Result) -> None:
    _show(result.printed)
    if counted := counted_launch(file, entry, result):
        evidence.current().launch = counted


def _show(printed: str) -> None:
    """A worker's output goes into the report."""
    print(printed, end="")
