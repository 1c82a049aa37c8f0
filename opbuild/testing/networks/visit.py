"""Runs and judges one node.

Three answers tell a node's own error from the error that it inherited: the reference's on the
reference's inputs (`expected`), the reference's on the inputs that really arrive (`local`), and
the operator's on those (`actual`).
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from opbuild.model.diagnostic import Finding, Location
from opbuild.model.operator import AICPU
from opbuild.model.tolerance import Tolerance, is_inexact, tolerance_for
from opbuild.registry import OperatorError
from opbuild.registry.descriptions import admits
from opbuild.reports.networks.results import NodeResult, NodeStatus, TensorResult
from opbuild.reports.results import CaseResult
from opbuild.runtime.failure import error_at
from opbuild.runtime.placement import cast
from opbuild.sim.kernel import Array
from opbuild.testing.comparison import Comparison
from opbuild.testing.comparison.traced import Prepare, has_floats
from opbuild.testing.comparison.values import as_floats
from opbuild.testing.context import TestContext
from opbuild.testing.mismatch import describe_mismatch, ill_conditioned
from opbuild.testing.networks.distance import largest_error
from opbuild.testing.networks.flow import CannotRun, Inferred, NetworkNode, UnknownToRuntime, Values
from opbuild.testing.networks.node_jobs import Answer
from opbuild.testing.networks.simulation import Simulation
from opbuild.testing.vendor.recomputing import compare_recomputing
from opbuild.testing.verdict import judged


@dataclass
class Tensors:
    """The live tensors of one run. A value that nothing has changed is one object in both."""

    expected: dict[str, Any]
    actual: dict[str, Any]
    inferred: dict[str, Inferred] = field(default_factory=dict)


class Visit:
    def __init__(
        self,
        node: NetworkNode,
        tensors: Tensors,
        simulation: Simulation,
        soc: str,
        tolerance: float | None,
    ) -> None:
        self._node = node
        self._tensors = tensors
        self._simulation = simulation
        self._soc = soc
        self._tolerance = tolerance
        self._findings: list[Finding] = []
        # Why the reference gave no answer, and whether that is because there is none.
        self._obstacle: str | None = None
        self._is_custom = node.run is None
        self._result = NodeResult(
            name=node.name,
            type=node.type,
            operator=node.operator,
            taken=False,
            status="declined" if node.operator else "foreign",
            reason=node.reason,
            ran_on=None,
            inserted=[],
            outputs=[],
            own_error=None,
            inherited_error=None,
            error=None,
            findings=[],
            printed="",
        )

    def run(self) -> NodeResult:
        node, tensors, result = self._node, self._tensors, self._result
        for name in node.inputs:
            if name not in tensors.actual and name not in tensors.inferred:
                self._settle("skipped", f"nothing produced its input {name}")
                return result
        expected = self._reference(tensors.expected)
        is_exact = all(tensors.actual.get(n) is tensors.expected.get(n) for n in node.inputs)
        local = expected if is_exact or not expected else self._reference(tensors.actual)
        actual = self._simulate(local) if node.mapped else {}
        if not result["taken"]:
            self._account_for_others(expected, local)

        result["own_error"] = largest_error(actual, local, node.outputs)
        result["inherited_error"] = largest_error(local, expected, node.outputs)
        result["error"] = result["inherited_error"]
        if actual:
            result["error"] = largest_error(actual, expected, node.outputs)
        # Wrong values travel on, so that their effect shows. A wrong shape would only break more.
        usable = {n: v for n, v in actual.items() if n not in local or _is_like(v, local[n])}
        tensors.actual |= expected | local | usable
        tensors.expected |= usable | expected
        return result

    def _reference(self, values: Values) -> dict[str, Any]:
        node = self._node
        if not all(name in values for name in node.inputs):
            return {}
        if node.run is not None:
            try:
                return node.run(values)
            except CannotRun as error:
                self._obstacle, self._is_custom = str(error), isinstance(error, UnknownToRuntime)
        if not (self._is_custom and node.mapped and self._context.suite.golden):
            return {}
        answer = self._simulation.ask(node, self._soc, values, self._tensors.inferred, None)
        self._findings += [each for each in answer.findings if each not in self._findings]
        return answer.values

    @property
    def _context(self) -> TestContext:
        assert self._node.mapped is not None
        return self._simulation.context(self._node.mapped.op_type)

    def _simulate(self, local: Values) -> dict[str, Any]:
        answer, engine = self._first_to_accept(local)
        result = self._result
        if answer.declined:
            self._settle("declined", answer.declined)
            return {}
        self._tensors.inferred |= answer.inferred
        result["outputs"] = [
            TensorResult(name=name, dtype=each.desc.dtype, shape=list(each.desc.shape))
            for name, each in answer.inferred.items()
        ]
        result["inserted"], result["printed"] = list(answer.inserted), answer.printed
        result["taken"] = answer.completed or bool(answer.findings)
        result["ran_on"] = engine if result["taken"] else None

        findings = [*answer.findings, *self._compare(answer, local), *self._findings]
        clean = CaseResult(op="", soc="", name="", variant={}, status="passed", findings=[])
        if not answer.completed:
            has_data = all(name in self._tensors.actual for name in self._node.inputs)
            lack = "the operator has no kernel" if has_data else "an input has no data"
            clean["status"], clean["reason"] = "skipped", f"only inferred: {lack}"
        elif not local:
            clean["status"] = "unchecked"
            clean["reason"] = "there is no golden.py" if self._is_custom else str(self._obstacle)
        verdict = judged(self._context, clean, dict.fromkeys(findings), completed=answer.completed)
        result["findings"] = verdict["findings"]
        self._settle(verdict["status"], verdict.get("reason"))
        return answer.values

    def _first_to_accept(self, local: Values) -> tuple[Answer, str]:
        node, tensors = self._node, self._tensors
        try:
            engines = self._simulation.engines(self._context.operator.type, self._soc)
        except OperatorError as error:
            return Answer(declined=error.message), self._soc
        if not all(isinstance(value, np.ndarray) for value in local.values()):
            return Answer(declined="an output is not a tensor"), self._soc
        shapes = {name: value.shape for name, value in local.items()}
        reasons = []
        for engine in engines:
            answer = self._simulation.ask(node, engine, tensors.actual, tensors.inferred, shapes)
            if not answer.declined:
                return answer, engine
            reasons.append(answer.declined)
        return Answer(declined="; ".join(dict.fromkeys(reasons))), self._soc

    def _compare(self, answer: Answer, local: Values) -> Iterator[Finding]:
        at = self._kernel_location
        for name, expected in local.items():
            if name not in answer.inferred:
                if answer.inferred:
                    yield error_at("mismatch", at, f"the operator does not produce {name}")
                continue
            desc, actual = answer.inferred[name].desc, np.asarray(answer.values.get(name, expected))
            fits = desc.dtype == expected.dtype.name and admits(desc, expected.shape)
            if not (fits and _is_like(actual, expected)):
                shape = list(actual.shape if fits else desc.shape)
                given = f"the reference gives {expected.dtype.name}{list(expected.shape)}"
                message = f"{name} is {desc.dtype}{shape}, but {given}"
                yield error_at("mismatch", self._context.operator.location, message)
                continue
            compared = self._compared(name, actual, expected, answer)
            if compared.cancelled:
                yield ill_conditioned(name, compared.cancelled, actual.size, desc.dtype, at)
            if compared.wrong.any():
                message = describe_mismatch(name, actual, expected, compared.wrong, "the reference")
                if self._is_due_to_cast(name, answer):
                    message = f"the Cast to {answer.narrowed_to} loses precision: {message}"
                    yield Finding("precision-loss", "warning", at.file, at.line, message)
                else:
                    yield error_at("mismatch", at, message)

    def _compared(self, name: str, actual: Any, expected: Any, answer: Answer) -> Comparison:
        dtype, suite = actual.dtype.name, self._context.suite
        stated = [*suite.generation.tolerance, *suite.tolerance]
        if self._tolerance is not None:
            stated.insert(0, Tolerance(self._kernel_location, number=self._tolerance))
        assert self._node.mapped is not None
        output = next(port for port, names in self._node.mapped.outputs.items() if name in names)
        coarsest = answer.narrowed_to if answer.narrowed_to and is_inexact(dtype) else dtype
        tolerance = tolerance_for(stated, output, coarsest)
        # What a Cast loses has a warning of its own, which the terms would silence.
        again = None if answer.narrowed_to else partial(self._recomputed, name)
        return compare_recomputing(actual, expected, dtype, tolerance, again, answer.narrowed_to)

    def _recomputed(self, name: str, prepare: Prepare) -> Array | None:
        """None unless onnxruntime can run the node in double precision."""
        if self._node.run is None:
            return None
        inputs = {each: self._tensors.actual[each] for each in self._node.inputs}
        for each, values in inputs.items():
            if has_floats(values):
                inputs[each] = np.asarray(prepare(as_floats(values)))
        with suppress(CannotRun):
            return np.asarray(self._node.run(inputs)[name])
        return None

    def _is_due_to_cast(self, name: str, answer: Answer) -> bool:
        """Whether the kernel is right for its inputs as the Cast left them."""
        if answer.narrowed_to is None:
            return False
        inputs = {each: self._tensors.actual[each] for each in self._node.inputs}
        for each, array in inputs.items():
            if array.dtype.name == "float32":
                inputs[each] = cast(cast(array, answer.narrowed_to), "float32")
        expected, actual = self._reference(inputs).get(name), answer.values[name]
        if not _is_like(actual, expected):
            return False
        return not self._compared(name, actual, expected, answer).wrong.any()

    @property
    def _kernel_location(self) -> Location:
        operator, chip = (
            self._context.operator,
            self._context.chips.find(self._result["ran_on"] or ""),
        )
        config = operator.config_for(chip.family if chip else AICPU)
        return config.kernels[0].location if config and config.kernels else operator.location

    def _account_for_others(self, expected: Values, local: Values) -> None:
        """A node that no kernel of ours ran needs the framework to run it."""
        status, reason = self._result["status"], self._result["reason"]
        if status == "declined" and self._is_custom:
            self._settle("failed", f"{reason}, and nothing else can run the node")
        elif status in ("declined", "foreign") and not local:
            if self._obstacle is None:
                self._settle("skipped", "an input has no data")
            elif expected:
                self._settle("failed", f"on the inputs that reach it, {self._obstacle}")
            else:
                self._settle("unsupported", f"{reason}, and {self._obstacle}")

    def _settle(self, status: NodeStatus, reason: str | None) -> None:
        self._result["status"], self._result["reason"] = status, reason


def _is_like(actual: Any, expected: Any) -> bool:
    is_array = isinstance(expected, np.ndarray)
    return is_array and (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
