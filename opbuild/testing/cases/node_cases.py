"""Turns the `nodes` of tests.yaml into cases, through the operator's plugins."""

import json
import math
from collections.abc import Iterator

from msgspec.structs import replace

from opbuild.expr.values import MAX_STEPS
from opbuild.model.cases import Case, NodeCase, TensorData
from opbuild.model.diagnostic import Finding
from opbuild.model.prototype import Prototype
from opbuild.registry import OperatorError
from opbuild.registry.attributes import declared_value, host_default
from opbuild.registry.plugins import MappedNode, PluginTable
from opbuild.reports.results import ALL_CASES, CaseResult, case_result
from opbuild.runtime.failure import error_at
from opbuild.testing.cases.named_cases import run_named_cases
from opbuild.testing.context import TestContext
from opbuild.testing.runner import Runner
from opbuild.testing.verdict import judged


def run_node_cases(context: TestContext, runner: Runner) -> list[CaseResult]:
    if not context.suite.nodes:
        return []
    table = PluginTable([context.operator])
    cases: list[Case] = []
    settled: list[CaseResult] = []
    for each in context.suite.nodes:
        node = replace(each.node, attrs=json.loads(each.attrs_json))
        try:
            mapped = table.map(node, _constants(each.data))
        except OperatorError as error:
            is_expected = each.error is not None and each.error in f"{error.code}: {error.message}"
            refusal = error_at(error.code, each.location, f"the node is declined: {error.message}")
            settled += _settle(context, each, [] if is_expected else [refusal])
            continue
        if findings := list(_check_attrs(context, each, mapped)):
            settled += _settle(context, each, findings)
        else:
            cases.append(_as_case(each, mapped))
    ran = run_named_cases(
        replace(context, suite=replace(context.suite, cases=tuple(cases))), runner
    )
    return [*context.selection.share(settled), *(r for r in ran if r["name"] != ALL_CASES)]


def _constants(data: dict[str, TensorData]) -> dict[str, list[int | float]]:
    """An input whose `value` is written out counts as a constant of the model."""
    constants = {}
    for name, source in data.items():
        if source.value is not None:
            numbers = [int(t) if t.lstrip("-").isdigit() else float(t) for t in source.value]
            is_filler = len(numbers) == 1 and math.prod(source.shape or ()) <= MAX_STEPS
            constants[name] = numbers * math.prod(source.shape or ()) if is_filler else numbers
    return constants


def _as_case(case: NodeCase, mapped: MappedNode) -> Case:
    inputs = {
        port: tuple(case.data[name] for name in names) for port, names in mapped.inputs.items()
    }
    return Case(case.name, case.location, inputs, mapped.attrs, error=case.error)


def _check_attrs(context: TestContext, case: NodeCase, mapped: MappedNode) -> Iterator[Finding]:
    for attr in (context.operator.prototype or Prototype()).attrs:
        if attr.name in case.expected_attrs:
            actual = mapped.attrs.get(attr.name, host_default(attr))
            expected = declared_value(attr.type, case.expected_attrs[attr.name])
            if actual != expected:
                message = f"the plugin gives {attr.name} = {actual}, not {expected}"
                yield error_at("mismatch", case.location, message)


def _settle(context: TestContext, case: NodeCase, findings: list[Finding]) -> Iterator[CaseResult]:
    """The results of a case that ends at the plugin, which is the same on every chip."""
    operator = context.operator
    for soc in (chip for config in operator.socs for chip in config.chips):
        if context.selection.has(context.chips, soc, case.name, {}):
            clean = case_result(operator.type, soc, case.name)
            yield judged(context, clean, findings, completed=False)
