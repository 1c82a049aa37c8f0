"""The two steps of an aclnn call. They use the planning and the launch that Python's calls use."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from opbuild.calling.messages import CallSignature, Forms
from opbuild.calling.planning import CallPlan
from opbuild.model.diagnostic import Finding
from opbuild.model.prototype import Attr, Input, Output
from opbuild.programs.allocation import one_range
from opbuild.programs.faults import Refused, Stack
from opbuild.programs.memory import DeviceMemory
from opbuild.programs.operators import AclnnOperator, ProjectOperators
from opbuild.programs.streams import Streams
from opbuild.programs.tensors import DeviceTensor, dtype_numbered
from opbuild.programs.views import check_takes_view
from opbuild.runtime.errors import EARLY_ENDS, findings_in
from opbuild.runtime.waivers import Waivers
from opbuild.sim import Result
from opbuild.sim.kernel import Array
from opbuild.sim.machine.numbers.conversion import numpy_dtype

_NULL_PARAMETER, _INVALID_PARAMETER = 161001, 161002

# An input that the host gives as an array or a scalar has its values already.
_Tensors = dict[str, list[DeviceTensor | Array]]


class _Executor(NamedTuple):
    operator: AclnnOperator
    plan: CallPlan
    tensors: _Tensors

    @property
    def workspace_bytes(self) -> int:
        return sum(self.plan.prepared.launch.workspace_bytes)


class Aclnn:
    def __init__(
        self,
        operators: ProjectOperators,
        memory: DeviceMemory,
        streams: Streams,
        pass_on: Callable[[Result], None],
    ) -> None:
        self._operators = operators
        self._memory = memory
        self._streams = streams
        self._pass_on = pass_on
        self._executors: dict[int, _Executor] = {}
        self._handles = count(1)

    def plan(self, op_type: str, arguments: list[Any]) -> tuple[int, int]:
        """Gives the size of the workspace, and the handle of the executor."""
        operator = self._operators[op_type]
        tensors: _Tensors = {}
        attrs = {}
        for parameter, value in zip(operator.parameters, arguments, strict=True):
            if isinstance(parameter, Attr):
                if value is not None:
                    attrs[parameter.name] = _attr_value(parameter, value)
            elif value is not None:
                tensors[parameter.name] = self._tensors(operator, parameter, value)
                if not all(each.is_contiguous for each in _on_device(tensors, [parameter.name])):
                    check_takes_view(operator.declared, operator.planner.files.root, parameter)
            elif parameter.kind == "required":
                raise Refused("bad-argument", f"{parameter.name} is null", _NULL_PARAMETER)
        prototype, planner = operator.declared.prototype, operator.planner
        inputs = _forms(tensors, (*prototype.inputs, *prototype.prefilled))
        signature = CallSignature(inputs, _forms(tensors, prototype.outputs), attrs)
        with self._reporting(operator):
            values = _values(tensors, planner.values_read)
            plan, _ = planner.plan(
                operator.declared.soc, signature, repr(signature).encode(), values
            )
        handle = next(self._handles)
        executor = self._executors[handle] = _Executor(operator, plan, tensors)
        return executor.workspace_bytes, handle

    def run(self, handle: int, workspace: int, size_bytes: int, stream: int, stack: Stack) -> None:
        if handle not in self._executors:
            message = "the executor is not from GetWorkspaceSize, or has run already"
            raise Refused("bad-argument", message, _INVALID_PARAMETER)
        executor = operator, plan, tensors = self._executors.pop(handle)
        call = f"aclnn{operator.declared.operator.type}"
        task = self._streams.task(call, stack, stream)
        if needed := executor.workspace_bytes:
            if size_bytes < needed:
                message = f"{call} needs a workspace of {needed} bytes, and gets {size_bytes}"
                raise Refused("bad-argument", message, _INVALID_PARAMETER)
            allocation, offset = self._memory.locate(workspace, needed, f"the workspace of {call}")
            self._memory.note(allocation, task, one_range(offset, needed), writes=True)

        prototype = operator.declared.prototype
        names = [each.name for each in (*prototype.inputs, *prototype.prefilled)]
        for tensor in _on_device(tensors, tensors):
            tensor.check_bounds()
        for tensor in _on_device(tensors, names):
            tensor.note_read(task)
        # As on a device, what the kernel does not write keeps the caller's values.
        for output in (each for each in prototype.outputs if not (each.alias or each.max_shape)):
            if all(each.holds_values for each in _on_device(tensors, [output.name])):
                names.append(output.name)
        with self._reporting(operator):
            execution = plan.prepared.run(_values(tensors, names))
        result = execution.result
        found = [self._shown(operator, each, not result.halted) for each in result.findings]
        self._pass_on(Result(tuple(found), result.work, plan.printed + result.printed))
        for name, arrays in execution.outputs.items():
            holders = _on_device(tensors, [plan.holders[name]])
            for tensor, array in zip(holders, arrays, strict=False):
                tensor.write(array, task)

    def _tensors(
        self, operator: AclnnOperator, parameter: Input | Output, value: Any
    ) -> list[DeviceTensor | Array]:
        name = parameter.name
        if name in operator.array_dtypes and isinstance(value, list):
            return [np.array(value, numpy_dtype(operator.array_dtypes[name]))]
        items = value if isinstance(value, list) else [value]
        if None in items:
            raise Refused("bad-argument", f"a tensor of {name} is null", _NULL_PARAMETER)
        return [
            np.frombuffer(each["data"], numpy_dtype(dtype_numbered(each["dtype"])))
            if "data" in each
            else DeviceTensor(self._memory, name, each)
            for each in items
        ]

    @contextmanager
    def _reporting(self, operator: AclnnOperator) -> Iterator[None]:
        try:
            yield
        except EARLY_ENDS as error:
            findings = findings_in(error, operator.declared.operator.location)
            shown = tuple(self._shown(operator, each, completed=False) for each in findings)
            self._pass_on(Result(shown, None, operator.planner.printed))
            raise Refused("", findings[0].message, _INVALID_PARAMETER) from None

    def _shown(self, operator: AclnnOperator, finding: Finding, completed: bool) -> Finding:
        """With the operator's waivers, and a path from the program's folder."""
        declared = operator.declared
        finding = declared.with_source_name(finding)
        waivers = Waivers(declared.project.settings, declared.operator)
        place = finding.code, finding.file, finding.line
        is_waived = waivers.cover(place, finding.severity, completed=completed)
        file = os.path.relpath(os.path.join(self._operators.root or "", finding.file))
        # Only the caller knows whether it reads that output.
        severity = "warning" if finding.code == "unwritten-output" else finding.severity
        return replace(finding, file=file, severity="note" if is_waived else severity)


def _on_device(tensors: _Tensors, names: Iterable[str]) -> list[DeviceTensor]:
    named = (each for name in names for each in tensors.get(name, ()))
    return [each for each in named if isinstance(each, DeviceTensor)]


def _attr_value(attr: Attr, value: Any) -> Any:
    if attr.type == "type":
        return dtype_numbered(value)
    if attr.type == "string":
        return value.decode(errors="replace")
    return bool(value) if attr.type == "bool" else value


def _forms(tensors: _Tensors, declared: tuple[Input | Output, ...]) -> Forms:
    return {
        each.name: [(tensor.shape, str(tensor.dtype)) for tensor in tensors[each.name]]
        for each in declared
        if each.name in tensors
    }


def _values(tensors: _Tensors, names: list[str]) -> dict[str, list[Array]]:
    return {
        name: [each.values() if isinstance(each, DeviceTensor) else each for each in tensors[name]]
        for name in names
        if name in tensors
    }
