"""Runs one case from its data to its verdict. This happens inside a worker."""

import dataclasses
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from functools import cached_property, partial
from typing import Any, TypeVar

import numpy as np

from opbuild.model.cases import Shape
from opbuild.model.diagnostic import Finding, UserError
from opbuild.model.formats import default_origin
from opbuild.model.info import Cell
from opbuild.model.prototype import Output, Tensor
from opbuild.registry import Instance, OperatorError, TensorDesc
from opbuild.reports.results import CaseResult
from opbuild.runtime.errors import EARLY_ENDS, findings_in
from opbuild.runtime.execution import Execution
from opbuild.runtime.failure import error_at
from opbuild.runtime.open_outputs import is_left_open, shape_lists, state_shapes
from opbuild.runtime.ports import Arrays, as_port, descs_of
from opbuild.sim import KernelError
from opbuild.sim.kernel import Array
from opbuild.sim.machine.instructions.arithmetic import CLEARS_BY_ZERO
from opbuild.testing import evidence
from opbuild.testing.cases.data import make_array, random_source
from opbuild.testing.cases.expectations import check_shapes, check_tiling
from opbuild.testing.cases.expected_values import ExpectedValues
from opbuild.testing.cases.golden import prepared_inputs, run_golden, run_ttk_golden
from opbuild.testing.cases.planned import PlannedCase
from opbuild.testing.cases.unknown_dims import check_unknown_dims
from opbuild.testing.comparison.traced import Prepare
from opbuild.testing.comparison.values import widened
from opbuild.testing.estimates import compared_with_causes
from opbuild.testing.failure import CaseFailure, unsupported_at
from opbuild.testing.installed import files_of
from opbuild.testing.launches import launch, prepare_run, registry_of
from opbuild.testing.vendor.scripts import seed_generators

Value = TypeVar("Value")
Shapes = tuple[Shape, ...]

# These end a build too, but no author means them as a refusal.
ACCIDENTS = ("crash", "timeout", "compile-error", "hook-failed", "unsupported")


def run_trial(job: PlannedCase) -> CaseResult:
    result, obstacles = findings_of(job, lambda: Trial(job).verdict())
    return result or job.verdict(obstacles, completed=False)


def findings_of(job: PlannedCase, work: Callable[[], Value]) -> tuple[Value | None, list[Finding]]:
    """The value of `work`, or else the findings that say why it ended early."""
    case = job.run.case
    try:
        with evidence.noting_errors():
            return work(), []
    except (OperatorError, KernelError) as error:
        return None, _judge_refusal(job, list(findings_in(error, case.location)))
    except EARLY_ENDS as error:
        at = job.location if isinstance(error, UserError) else case.location
        return None, list(findings_in(error, at))


def inferred_operator(job: PlannedCase) -> Instance:
    return Trial(job).inferred()


def _judge_refusal(job: PlannedCase, findings: list[Finding]) -> list[Finding]:
    case = job.run.case
    if case.error is None:
        return findings
    refusals = (finding for finding in findings if finding.code not in ACCIDENTS)
    if any(case.error in f"{finding.code}: {finding.message}" for finding in refusals):
        return []
    message = f"the case expects a refusal that says '{case.error}', but got another"
    return [error_at("not-refused", case.location, message), *findings]


class Trial:
    def __init__(self, job: PlannedCase) -> None:
        self._job = job
        self._context = job.context
        self._run = job.run
        self._case = job.run.case
        self.op = registry_of(job.context, job.run.soc).create("test", job.run.op_type)
        self.op.is_deterministic = self._case.is_deterministic
        self._prototype = self.op.declaration.prototype
        # Also the prefilled outputs for which the case has data. No kernel or golden changes them.
        self.inputs: Arrays = {}

    def inferred(self) -> Instance:
        self._set_attrs()
        self._set_inputs()
        self.op.verify()
        self._set_outputs()
        shapes = self._open_shapes()
        self.op.infer()
        shape_lists(self.op, shapes)
        self._check_prefilled()
        return self.op

    def verdict(self) -> CaseResult:
        op, case = self.inferred(), self._case
        try:
            run = self._launcher(op)
            execution = run()
        except MemoryError:
            # A wrong inference can ask for any size, and is then the better explanation.
            if wrong_shapes := list(check_shapes(case, op)):
                return self._job.verdict(wrong_shapes, completed=False)
            raise
        findings = list(execution.result.findings)
        if case.error is not None:
            if any(finding.code == "refused" for finding in execution.result.errors):
                raise KernelError(*findings)
            message = f"the case expects a refusal that says '{case.error}', but the operator ran"
            findings.insert(0, error_at("not-refused", case.location, message))
            return self._job.verdict(findings, completed=False)

        has_zero = "0" in case.mixed_in or any(
            isinstance(v, float) and not v for v in case.attrs.values()
        )
        if case.seed is not None and has_zero:
            # A zero in the data is no attempt to clear memory. Other cases show any such attempt.
            findings = [each for each in findings if not each.message.startswith(CLEARS_BY_ZERO)]
        findings += check_shapes(case, op)
        if case.seed is not None:
            findings += check_unknown_dims(op, case.seed)
        findings += check_tiling(case, execution.launch)
        try:
            findings += compared_with_causes(run, execution, self._check_values)
        except CaseFailure as failure:
            findings.append(failure.finding)
        result = self._job.verdict(findings, completed=not execution.result.halted)
        if result["status"] == "passed" and self._prototype.results and not self.golden:
            result["status"], result["reason"] = "unchecked", "golden gives none of the outputs"
        return result

    def _launcher(self, op: Instance) -> Callable[[], Execution]:
        decided_by_kernel = [output for output in self._prototype.outputs if output.max_shape]
        sizes = {o.name: [a.size for a in self.golden.get(o.name, [])] for o in decided_by_kernel}
        prepared = prepare_run(op, self._run.soc, files_of(self._context), self.inputs)
        # Golden's temporaries are the peak of a case's memory, so it runs before the outputs exist.
        # Its failure is reported later, beside the kernel's findings.
        _ = self._golden_or_failure
        return partial(launch, prepared, self.inputs, sizes)

    @property
    def golden(self) -> Arrays:
        if isinstance(self._golden_or_failure, CaseFailure):
            raise self._golden_or_failure
        return self._golden_or_failure

    @cached_property
    def _golden_or_failure(self) -> Arrays | CaseFailure:
        try:
            return self.run_golden()
        except CaseFailure as failure:
            return failure

    def run_golden(
        self,
        prepare: Prepare | None = None,
        on_float_error: Callable[[str], None] | None = None,
    ) -> Arrays:
        root, file = self._context.root, self._context.suite.golden
        if file is None or self._case.error is not None:
            return {}
        if not self._context.suite.is_ttk_golden:
            return run_golden(root, file, self.op, self.inputs, prepare, on_float_error)
        inputs = self.inputs
        if prepare is not None:
            inputs = {
                name: [prepare(widened(array, array.dtype.name)) for array in arrays]
                for name, arrays in inputs.items()
            }
        return run_ttk_golden(root, file, self.op, inputs, self._ttk_facts())

    def _ttk_facts(self) -> dict[str, Any]:
        chip = self._context.chips.find(self._run.soc)
        sources = (self._case.inputs.get(tensor.name) for tensor in self._prototype.inputs)
        return {
            "testcase_name": self._case.name,
            "full_soc_version": chip.name if chip else self._run.soc,
            "short_soc_version": chip.short_name if chip else self._run.soc,
            "input_ranges": tuple(data[0].range if data else None for data in sources),
        }

    def rerun_golden(self, prepare: Prepare) -> Arrays:
        """Empty if golden cannot take the data as `prepare` leaves it. That is no fault of its."""
        with evidence.collecting(), redirect_stdout(None), suppress(CaseFailure):
            return self.run_golden(prepare)
        return {}

    def _check_values(self, execution: Execution) -> list[Finding]:
        if execution.result.halted:
            # The outputs are unfinished, and the error that stopped the kernel says why.
            evidence.note_ports("golden", self.golden)
            return []
        tolerances = (*self._case.tolerance, *self._context.suite.tolerance)
        values = ExpectedValues(self._case, tolerances, self.inputs, self.golden, self.rerun_golden)
        findings = list(values.check(self.op, execution))
        if not (self._context.suite.is_ttk_golden and any(f.code == "mismatch" for f in findings)):
            return findings
        # Such a golden rounds at each step, and may so be further from the truth than the kernel.
        exact = self.rerun_golden(lambda array: array)
        again = list(dataclasses.replace(values, golden=exact).check(self.op, execution))
        return again if exact and not any(f.severity == "error" for f in again) else findings

    def _set_attrs(self) -> None:
        for attr in self._prototype.attrs:
            from_variant = self._run.variant.get(attr.name) if attr.type == "type" else None
            value = self._case.attrs.get(attr.name, from_variant)
            if value is not None:
                self.op.set_attr(attr.name, value)

    def _set_inputs(self) -> None:
        self._draw_inputs()
        for script in self._context.suite.input_scripts if self._case.is_shipped else ():
            seed_generators(self._context.seed, self.op.type, self._case.name)
            root, facts = self._context.root, self._ttk_facts()
            self.inputs = prepared_inputs(root, script, self.op, self.inputs, facts)
            for tensor in (each for each in self._prototype.inputs if each.name in self.inputs):
                [like, *_] = descs_of(self.op, tensor)
                self._describe(tensor, like.dtype, like.format)

    def _draw_inputs(self) -> None:
        cells = self._run.column.inputs
        for position, tensor in enumerate(self._prototype.inputs):
            if tensor.name not in self._case.inputs:
                continue
            if position >= len(cells):
                message = f"on {self._run.family}, {self.op.type} has no input {tensor.name}"
                raise OperatorError("unsupported-tensor", message, self._case.location)
            dtype, stored = _dtype_of(tensor, cells[position]), cells[position].format or "ND"
            self._make_arrays(tensor, dtype)
            self._describe(tensor, dtype, stored)

    def _describe(self, tensor: Tensor, dtype: str, stored: str) -> None:
        origin, arrays = tensor.origin_format or default_origin(stored), self.inputs[tensor.name]
        descs = [TensorDesc(array.shape, dtype, stored, origin, array) for array in arrays]
        self.op.set_input(tensor.name, as_port(tensor, descs))

    def _make_arrays(self, tensor: Tensor, dtype: str) -> list[Array]:
        random, sources = self._random_source(tensor.name), self._case.inputs[tensor.name]
        arrays = [make_array(self._context.root, data, dtype, random) for data in sources]
        self.inputs[tensor.name] = arrays
        return arrays

    def _random_source(self, tensor: str) -> np.random.Generator:
        if self._case.seed is not None:
            return random_source(self._case.seed, tensor)
        return random_source(self._context.seed, self.op.type, self._case.name, tensor)

    def _set_outputs(self) -> None:
        for output, cell in zip(self._prototype.outputs, self._run.column.outputs, strict=False):
            self.op.set_output(output.name, dtype=cell.dtype, format=cell.format)
            if output.prefilled and output.name in self._case.inputs:
                self._make_arrays(output, _dtype_of(output, cell))

    def _open_shapes(self) -> dict[str, Shapes]:
        """States what op.yaml leaves open: from the case, or else from golden's results."""
        stated: dict[str, Shapes] = {}
        open_outputs = [o for o in self._prototype.outputs if is_left_open(o)]
        # The case comes first, since golden may take an output that only the case gives a shape.
        for source in (self._shapes_in_case, self._shapes_in_golden):
            for output in open_outputs:
                if output.name not in stated and (shapes := source(output)):
                    stated[output.name] = shapes
                    state_shapes(self.op, output, shapes)
        return stated

    def _shapes_in_case(self, output: Output) -> Shapes:
        content = self.inputs.get(output.name, []) if output.prefilled else []
        return self._case.output_shapes.get(output.name) or tuple(x.shape for x in content)

    def _shapes_in_golden(self, output: Output) -> Shapes:
        if self._context.suite.is_ttk_golden and "infer" in self.op.operator.host.provides:
            # It may ask for the outputs' shapes itself.
            return ()
        return tuple(array.shape for array in self.golden.get(output.name, []))

    def _check_prefilled(self) -> None:
        for output in self._prototype.prefilled:
            given = [list(array.shape) for array in self.inputs.get(output.name, [])]
            needed = [list(desc.max_shape) for desc in descs_of(self.op, output)]
            if output.name in self.inputs and given != needed:
                have, need = (" and ".join(map(str, shapes)) for shapes in (given, needed))
                message = f"the data for {output.name} is {have or 'empty'}, but it must be {need}"
                raise CaseFailure("bad-data", self._case.location, message)


def _dtype_of(tensor: Tensor, cell: Cell) -> str:
    if cell.dtype is None:
        at = tensor.location
        raise unsupported_at(at, f"{tensor.name} has no dtype to test; declare its variants")
    return cell.dtype
