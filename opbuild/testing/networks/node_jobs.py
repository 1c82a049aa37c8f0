"""What a worker does for one node of a network: its golden.py, or its operator."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec.structs import asdict

from opbuild.model.diagnostic import Finding
from opbuild.model.prototype import Input
from opbuild.registry import Instance, OperatorError, TensorDesc
from opbuild.registry.descriptions import StatedOutput, tensors_of
from opbuild.registry.plugins import MappedNode
from opbuild.registry.verification import port_name
from opbuild.runtime.errors import SOC_REFUSALS
from opbuild.runtime.placement import ask_for_origin_formats, expected_origin
from opbuild.runtime.ports import Arrays, descs_of
from opbuild.testing.cases.golden import run_golden
from opbuild.testing.cases.planned import PlannedCase
from opbuild.testing.cases.trial import ACCIDENTS, findings_of
from opbuild.testing.comparison.values import rounded
from opbuild.testing.installed import files_of
from opbuild.testing.launches import execute, registry_of
from opbuild.testing.networks.flow import Inferred, Values


@dataclass
class Answer:
    """Everything is by the network's tensor names."""

    values: dict[str, Any] = field(default_factory=dict)
    inferred: dict[str, Inferred] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    # Whether the kernel ran to its end.
    completed: bool = False
    declined: str | None = None
    inserted: tuple[str, ...] = ()
    narrowed_to: str | None = None
    printed: str = ""


@dataclass(frozen=True)
class NodeJob:
    # Says which operator runs where; its case is the node's name and no more.
    case: PlannedCase
    mapped: MappedNode
    stated_outputs: Mapping[str, StatedOutput]
    values: Values
    # Of the inputs that an operator produced.
    inferred: Mapping[str, Inferred]
    # The reference's, for what no rule decides. None asks for golden.py's values alone.
    shapes: Mapping[str, tuple[int, ...]] | None

    def perform(self) -> Answer:
        answer = Answer()
        work = self._run_golden if self.shapes is None else self._run_operator
        answer.findings += findings_of(self.case, lambda: work(answer))[1]
        return answer

    def _run_golden(self, answer: Answer) -> None:
        context, op = self.case.context, self._operator()
        assert context.suite.golden is not None
        arrays = self._named(run_golden(context.root, context.suite.golden, op, self._arrays()))
        # The shapes are golden's own, so only the dtypes are wanted of inference.
        self._state_outputs(op, {name: array.shape for name, array in arrays.items()})
        op.infer()
        descs = self._named({name: tensors_of(port) for name, port in op.outputs.items()})
        answer.values = {n: rounded(arrays[n], descs[n].dtype) for n in arrays if n in descs}

    def _run_operator(self, answer: Answer) -> None:
        try:
            op = self._operator()
            op.verify()
        except OperatorError as error:
            if error.code in ACCIDENTS:
                raise
            answer.declined = error.message
            return
        self._state_outputs(op, self.shapes or {})
        op.infer()
        answer.inferred = self._in_origin_format(op)
        config = op.operator.config_for(self.case.run.family)
        has_data = all(name in self.values for each in self.mapped.inputs.values() for name in each)
        if config and config.kernels and has_data:
            try:
                self._execute(op, answer)
            except OperatorError as error:
                if not error.code.startswith(SOC_REFUSALS):
                    raise
                answer.declined = error.message

    def _execute(self, op: Instance, answer: Answer) -> None:
        shapes = self.shapes or {}
        sizes = {
            port: [int(np.prod(shapes[name])) for name in names if name in shapes]
            for port, names in self.mapped.outputs.items()
        }
        execution = execute(
            op, self.case.run.soc, files_of(self.case.context), self._arrays(), sizes
        )
        answer.values = {n: np.asarray(a) for n, a in self._named(execution.outputs).items()}
        for name, array in answer.values.items():
            is_uncut = answer.inferred[name].desc.ranges and not execution.knows_shapes
            if is_uncut and name in shapes and (size := np.prod(shapes[name])) <= array.size:
                answer.values[name] = array.reshape(-1)[: int(size)].reshape(shapes[name])
        answer.findings += [*execution.result.findings, *self._not_compared(op)]
        answer.inserted, answer.narrowed_to = execution.inserted, execution.narrowed_to
        answer.completed = True

    def _not_compared(self, op: Instance) -> Iterator[Finding]:
        for tensor in op.declaration.prototype.inputs:
            if tensor.in_place and self.mapped.inputs.get(tensor.name):
                at = tensor.location
                message = f"the change to {tensor.name} is not compared, and no later node sees it"
                yield Finding("not-compared", "warning", at.file, at.line, message)

    def _operator(self) -> Instance:
        context = self.case.context
        op = registry_of(context).create(self.case.run.case.name, context.operator.type)
        for name, value in self.mapped.attrs.items():
            op.set_attr(name, value)
        for position, tensor in enumerate(op.declaration.prototype.inputs):
            names = self.mapped.inputs.get(tensor.name, [])
            descs = [self._desc(op, position, tensor, name) for name in names]
            if descs:
                op.set_input(tensor.name, descs if tensor.kind == "dynamic" else descs[0])
            for index, name in enumerate(names):
                if source := self.inferred.get(name):
                    op.context.input_handles[port_name(tensor, index)] = list(source.handles)
                    op.context.marks = op.context.marks or list(source.marks[:1])
        return op

    def _desc(self, op: Instance, position: int, tensor: Input, name: str) -> TensorDesc:
        if name not in self.values:
            return self.inferred[name].desc
        array = self.values[name]
        if not isinstance(array, np.ndarray):
            raise OperatorError("bad-input", f"input {tensor.name} is not a tensor")
        origin = expected_origin(op, self.case.run.family, position, array.ndim)
        return TensorDesc(array.shape, array.dtype.name, origin, origin, array)

    def _state_outputs(self, op: Instance, shapes: Mapping[str, tuple[int, ...]]) -> None:
        for output in op.declaration.prototype.outputs:
            names = self.mapped.outputs.get(output.name, [])
            if names and names[0] in shapes and not (output.max_shape or output.alias):
                op.set_output(output.name, shape=shapes[names[0]])
            if output.kind == "dynamic":
                op.set_output(output.name, count=len(names))
        for name, stated in self.stated_outputs.items():
            op.set_output(name, **asdict(stated))

    def _in_origin_format(self, op: Instance) -> dict[str, Inferred]:
        """The next node wants its inputs so."""
        ask_for_origin_formats(op)
        inferred = {}
        for output in op.declaration.prototype.outputs:
            descs = descs_of(op, output)
            handles = (
                op.context.output_handles.get(port_name(output, i), ()) for i in range(len(descs))
            )
            inferred[output.name] = [
                Inferred(desc, tuple(its_handles), tuple(op.context.marks))
                for desc, its_handles in zip(descs, handles, strict=True)
            ]
        return self._named(inferred)

    def _arrays(self) -> Arrays:
        return {port: [self.values[n] for n in names] for port, names in self.mapped.inputs.items()}

    def _named(self, by_port: Mapping[str, list[Any]]) -> dict[str, Any]:
        return {
            name: item
            for port, names in self.mapped.outputs.items()
            for name, item in zip(names, by_port.get(port, []), strict=False)
        }
