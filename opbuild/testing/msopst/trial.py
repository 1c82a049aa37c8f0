"""Runs one msopst case through the installed package. This happens inside a worker."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from typing import Any

from msgspec.structs import replace

from opbuild.model.diagnostic import Finding, Location
from opbuild.model.prototype import Output, Prototype
from opbuild.model.tolerance import tolerance_for
from opbuild.registry import Instance, OperatorError, TensorDesc
from opbuild.registry.descriptions import tensors_of
from opbuild.reports.results import CaseResult
from opbuild.runtime.errors import EARLY_ENDS, findings_in
from opbuild.runtime.execution import Execution
from opbuild.runtime.failure import error_at
from opbuild.runtime.layouts import from_storage, padding_mask, to_storage
from opbuild.runtime.ports import Arrays, as_port, compared_tensors
from opbuild.sim import KernelError
from opbuild.sim.kernel import Array
from opbuild.testing import evidence
from opbuild.testing.cases.data import random_source
from opbuild.testing.cases.golden import run_golden
from opbuild.testing.comparison.traced import Prepare
from opbuild.testing.comparison.values import widened
from opbuild.testing.estimates import compared_with_causes
from opbuild.testing.failure import CaseFailure
from opbuild.testing.launches import execute, registry_of
from opbuild.testing.msopst.functions import loaded_function
from opbuild.testing.msopst.model import MsopstTensor
from opbuild.testing.msopst.planned import MsopstCase
from opbuild.testing.msopst.selected import package_for, selected_for_case
from opbuild.testing.msopst.tensors import contents, described, stored_shape
from opbuild.testing.vendor.precision import ErrorThreshold, check_output
from opbuild.testing.vendor.scripts import expected_arrays

# These never count as the failure that a case expects.
_BROKEN_TEST = {
    *("crash", "timeout", "compile-error", "hook-failed", "unsupported"),
    *("golden", "missing-module", "bad-case", "no-kernel"),
}
_NOT_ON_THIS_SOC = ("unsupported-dtype", "unsupported-format", "unsupported-tensor")


def run_trial(job: MsopstCase) -> CaseResult:
    at, trial = job.case.location, _Trial(job)
    try:
        findings = trial.findings()
        completed = trial.is_compared
    except OperatorError as error:
        if error.code in _NOT_ON_THIS_SOC and trial.fits_another_soc():
            result = job.verdict([], completed=False)
            result["status"], result["reason"] = "skipped", error.message
            return result
        findings, completed = [error_at(error.code, _place_of(error, at), error.message)], False
    except KernelError as error:
        findings, completed = list(error.findings), False
    except EARLY_ENDS as error:
        return job.verdict(findings_in(error, at), completed=False)

    if not job.case.expects_failure:
        return job.verdict(findings, completed=completed)
    errors = {finding.code for finding in findings if finding.severity == "error"}
    if errors and not errors & _BROKEN_TEST:
        return job.verdict([], completed=False)
    outcome = "the test itself broke" if errors else "the operator ran without an error"
    refusal = error_at("not-refused", at, f'the case expects "failed", but {outcome}')
    return job.verdict([refusal, *findings], completed=False)


def _place_of(error: OperatorError, case: Location) -> Location:
    """A refusal is about the case, and an accident about the code that had it."""
    return error.location if error.location and error.code in _BROKEN_TEST else case


class _Trial:
    def __init__(self, job: MsopstCase) -> None:
        self._job = job
        self._context = job.context
        self._prototype = job.context.operator.prototype or Prototype()
        self._inputs: Arrays = {}
        self._is_described = False
        self.is_compared = False

    @cached_property
    def _op(self) -> Instance:
        return registry_of(self._context).create("test", self._context.operator.type)

    def findings(self) -> list[Finding]:
        op, job = self._op, self._job
        for attr in self._prototype.attrs:
            if attr.name in job.case.attrs:
                op.set_attr(attr.name, job.case.attrs[attr.name])
        self._set_inputs()
        self._set_outputs()
        op.infer()
        self._is_described = True
        if findings := [f for output in self._prototype.outputs for f in self._settle(output)]:
            return findings

        decided_by_kernel = [output.name for output in self._prototype.outputs if output.max_shape]
        sizes = {name: [a.size for a in self._expected.get(name, [])] for name in decided_by_kernel}
        selected, files = selected_for_case(op, job.soc, package_for(self._context, job.ports))
        run = partial(execute, selected, job.soc, files, self._inputs, sizes)
        execution = run()
        findings = list(execution.result.findings)
        try:
            if execution.result.halted:
                evidence.note_ports("golden", self._expected)
            else:
                findings += compared_with_causes(run, execution, self._compare)
                findings += self._not_compared()
                self.is_compared = True
        except CaseFailure as failure:
            findings.append(failure.finding)
        return findings

    def fits_another_soc(self) -> bool:
        """A case file does not say for which SoC it is."""
        for config in self._context.operator.socs if self._is_described else ():
            if config.soc != self._job.family:
                with suppress(OperatorError):
                    return bool(self._op.resolve(config.soc))
        return False

    def _set_inputs(self) -> None:
        context = self._context
        for declared in self._prototype.inputs:
            descs = []
            for index, tensor in enumerate(self._job.ports.inputs[declared.name]):
                random = random_source(context.seed, self._job.name, declared.name, str(index))
                desc = described(tensor)
                values = from_storage(contents(context.root, tensor, random), desc)
                descs.append(replace(desc, value=values))
            self._op.set_input(declared.name, as_port(declared, descs))
            self._inputs[declared.name] = [desc.value for desc in descs]

    def _set_outputs(self) -> None:
        for output in self._prototype.outputs:
            tensors = self._job.ports.outputs[output.name]
            count = len(tensors) if output.kind == "dynamic" else None
            self._op.set_output(output.name, count=count)
            for desc in map(described, tensors[:1]):
                self._op.set_output(
                    output.name, format=desc.format, dtype=desc.dtype, shape=desc.shape
                )

    def _settle(self, output: Output) -> Iterator[Finding]:
        """The case describes what no rule does, and must agree with the rest."""
        tensors = self._job.ports.outputs[output.name]
        has_function = "infer" in self._op.operator.host.provides or self._op.operator.hooks
        if tensors and not (output.shape or output.max_shape or has_function):
            descs = list(map(described, tensors))
            self._op.outputs[output.name] = as_port(output, descs)
        for tensor, desc in zip(
            tensors, tensors_of(self._op.outputs.get(output.name)), strict=False
        ):
            stored = stored_shape(desc, tensor.location)
            # The vendor's tools write a scalar as [] or as [1].
            agrees = output.max_shape or (stored or (1,)) == (tensor.shape or (1,))
            if not agrees or desc.dtype != tensor.dtype:
                inferred = f"{output.name} is inferred as {desc.dtype}{list(stored)}"
                message = f"{inferred}, but the case has {tensor.dtype}{list(tensor.shape)}"
                yield error_at("mismatch", tensor.location, message)

    @cached_property
    def _expected(self) -> Arrays:
        return self._computed()

    def _recomputed(self, name: str, index: int, prepare: Prepare) -> Array | None:
        arrays = self._computed(prepare).get(name, [])
        return arrays[index] if index < len(arrays) else None

    def _computed(self, prepare: Prepare | None = None) -> Arrays:
        """As stored. golden.py stands in for an expect function that the case does not name."""
        context, job = self._context, self._job
        function = job.case.expect_function
        if function is None:
            if context.suite.golden is None:
                return {}
            golden = run_golden(context.root, context.suite.golden, self._op, self._inputs, prepare)
            return {
                tensor.name: list(map(_stored, golden[tensor.name], descs))
                for tensor, descs in compared_tensors(self._op)
                if tensor.name in golden
            }
        with loaded_function(context.root, function, "golden", context.seed, job.name) as calculate:
            returned = calculate(**self._arguments(prepare))
        outputs = job.ports.outputs
        count = sum(map(len, outputs.values()))
        # The vendor's tool compares as many outputs as there are results.
        given = len(returned) if isinstance(returned, list | tuple) else 1
        arrays = iter(expected_arrays(returned, min(given, count) or count, function.location))
        return {name: list(islice(arrays, len(tensors))) for name, tensors in outputs.items()}

    def _arguments(self, prepare: Prepare | None) -> dict[str, Any]:
        """An input's padding is zero, as it is for the kernel."""
        ports = self._job.ports
        arguments: dict[str, Any] = {}
        for tensors in ports.outputs.values():
            arguments |= {tensor.name: _argument(tensor) for tensor in tensors}
        for name, tensors in ports.inputs.items():
            for tensor, desc in zip(tensors, tensors_of(self._op.inputs[name]), strict=True):
                values = to_storage(desc.value, desc).reshape(tensor.shape)
                if prepare:
                    values = prepare(widened(values, desc.dtype))
                # An output that is updated in place has its input's name.
                arguments[tensor.name] = _argument(tensor) | {"value": values}
        arguments.pop("", None)
        return arguments | self._job.case.attrs

    def _compare(self, execution: Execution) -> Iterator[Finding]:
        stated = self._job.case.error_threshold
        ports = self._job.ports.inputs | self._job.ports.outputs
        for output, descs in compared_tensors(self._op):
            for index, tensor, desc, actual, writers, expected in zip(
                range(len(descs)),
                ports[output.name],
                descs,
                execution.outputs[output.name],
                execution.writers[output.name],
                self._expected.get(output.name, []),
                strict=False,
            ):
                padding = None
                if not (isinstance(output, Output) and output.max_shape):
                    actual, padding = to_storage(actual, desc), padding_mask(desc)
                    writers = writers.after(partial(to_storage, desc=desc))
                elif not execution.knows_shapes:
                    actual = actual.reshape(-1)[: expected.size]
                own = tolerance_for(self._context.suite.tolerance, output.name, desc.dtype)
                standard = ErrorThreshold(*stated) if stated else own
                name, at = tensor.name or output.name, tensor.location
                yield from check_output(
                    name,
                    actual,
                    expected,
                    desc.dtype,
                    standard,
                    at,
                    padding,
                    writers,
                    execution.narrowed_to,
                    partial(self._recomputed, output.name, index),
                )

    def _not_compared(self) -> Iterator[Finding]:
        function = self._job.case.expect_function
        ports = self._job.ports.inputs | self._job.ports.outputs
        for name in (tensor.name for tensor in self._prototype.results):
            if function and len(self._expected.get(name, [])) < len(ports[name]):
                at, message = function.location, f"{function.name} gives no result for {name}"
                yield Finding("not-compared", "warning", at.file, at.line, message)


def _argument(tensor: MsopstTensor) -> dict[str, Any]:
    return {"dtype": tensor.type, "shape": list(tensor.shape), "format": tensor.format}


def _stored(values: Array, desc: TensorDesc) -> Array:
    """An array of another shape stays as it is, for the comparison to report."""
    return to_storage(values, desc) if values.shape == desc.shape else values
