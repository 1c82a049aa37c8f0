"""Runs ONNX's own node tests on the operators that a project maps.

python benchmarks/onnx_node_tests.py PROJECT [--soc SOC] [--op TYPE]...

The tests come from the installed onnx package. One passes only if the simulator's outputs meet the
test's own expected values, within the test's own tolerances.
"""

import argparse
import sys
import warnings
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case.node import collect_testcases
from onnx.backend.test.case.test_case import TestCase

from opbuild.package.scratch import installed_for_now
from opbuild.registry.plugins import PluginTable
from opbuild.spec import load_project
from opbuild.testing.networks.onnx_model import flow_of
from opbuild.testing.networks.simulation import Simulation
from opbuild.testing.networks.walk import walk
from opbuild.testing.runner import Runner


def as_array(value: Any) -> np.ndarray:
    return numpy_helper.to_array(value) if isinstance(value, TensorProto) else np.asarray(value)


def verdict(
    test: TestCase, plugins: PluginTable, simulation: Simulation, soc: str
) -> tuple[str, str]:
    graph = test.model.graph
    for inputs, expected in test.data_sets:
        feeds = {each.name: as_array(x) for each, x in zip(graph.input, inputs, strict=True)}
        run = walk(flow_of(test.model, feeds, plugins), simulation, soc, tolerance=test.rtol)
        [node] = run.result["nodes"]
        if not node["taken"]:
            return "declined", node["reason"]
        if node["status"] != "passed":
            return "FAILED", node["reason"] or node["findings"][0]["message"]
        for output, wanted in zip(graph.output, map(as_array, expected), strict=True):
            actual = run.outputs[output.name]
            is_alike = (actual.shape, actual.dtype) == (wanted.shape, wanted.dtype)
            if not (is_alike and np.allclose(actual, wanted, test.rtol, test.atol, equal_nan=True)):
                return "FAILED", f"{output.name} differs from the test's expected values"
    return "passed", ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("--soc", help="by default, the project's first")
    parser.add_argument("--op", action="append", help="only this ONNX type")
    arguments = parser.parse_args()

    root = arguments.project.absolute()
    project = load_project(root)
    plugins = (plugin for operator in project.operators for plugin in operator.plugins)
    mapped = {name for plugin in plugins if plugin.domain == "ai.onnx" for name in plugin.op_types}
    with warnings.catch_warnings(action="ignore"):
        everything = collect_testcases(None)
    # An expanded test holds the body of a function, and not the node that it is named for.
    single = (test for test in everything if len(test.model.graph.node) == 1)
    wanted = arguments.op or mapped
    tests = [test for test in single if test.model.graph.node[0].op_type in wanted]

    counts: dict[str, Counter[str]] = defaultdict(Counter)
    table, soc = PluginTable(project.operators), arguments.soc or project.settings.socs[0]
    with (
        installed_for_now(project, root) as installed,
        Simulation(project, root, installed, Runner(1, 300)) as simulation,
    ):
        for test in tests:
            status, reason = verdict(test, table, simulation, soc)
            counts[test.model.graph.node[0].op_type][status] += 1
            print(f"{status:9}{test.name}{f': {reason}' if reason else ''}", flush=True)
    for op_type, counted in sorted(counts.items()):
        print(f"{op_type}: {', '.join(f'{n} {status}' for status, n in counted.items())}")
    return int(not tests or any(counted["FAILED"] for counted in counts.values()))


if __name__ == "__main__":
    sys.exit(main())
