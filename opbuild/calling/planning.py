"""Verifies, infers, builds and tiles for a call, once for all calls that are alike."""

import resource
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from opbuild.calling.messages import CallSignature, Form, Forms
from opbuild.calling.tensors import size_bytes
from opbuild.model.diagnostic import Finding
from opbuild.model.info import tensor_groups
from opbuild.model.operator import AICPU
from opbuild.model.project import Project
from opbuild.model.prototype import Prototype
from opbuild.native.host.callers import Caller
from opbuild.registry import Instance, OperatorError, Registry, TensorDesc
from opbuild.registry.verification import matching_rows
from opbuild.runtime.bounded import BoundedDict
from opbuild.runtime.errors import SOC_REFUSALS
from opbuild.runtime.execution import PreparedRun
from opbuild.runtime.host_code import registry_for, values_read_by_host
from opbuild.runtime.open_outputs import shape_lists, state_shapes
from opbuild.runtime.placement import (
    ask_for_origin_formats,
    engines,
    expected_origin,
    with_kernels_table,
)
from opbuild.runtime.ports import Arrays, as_port, descs_of
from opbuild.runtime.source_tree import SourceTree

_MAX_PLANS = 256
# A call whose host code sees more data than this is planned anew.
_MAX_KEY_BYTES = 2**16


@dataclass
class CallPlan:
    prepared: PreparedRun
    # The outputs that need memory of their own.
    output_forms: Forms
    # For each tensor that the kernel writes, the input or output whose memory it is.
    holders: dict[str, str]
    # By the host code.
    printed: str
    notes: tuple[Finding, ...]
    ran_without_error: bool = False


class CallPlanner:
    def __init__(self, project: Project, root: Path, caller: Caller = "graph") -> None:
        """`project` has one operator."""
        self._caller = caller
        self._project = project
        [self._operator] = project.operators
        self._prototype = self._operator.prototype or Prototype()
        self._plans: dict[tuple[bytes, ...], CallPlan] = BoundedDict(_MAX_PLANS)
        self._registries: dict[str | None, Registry] = {}
        self.files = SourceTree(root)
        # By the host code, for the latest call.
        self.printed = ""

    def plan(
        self, soc: str, signature: CallSignature, signature_key: bytes, inputs: Arrays
    ) -> tuple[CallPlan, bool]:
        """Also says whether it was made for an earlier call."""
        self.printed = ""
        values = {name: inputs[name] for name in self.values_read if name in inputs}
        arrays = [array for items in values.values() for array in items]
        if sum(array.nbytes for array in arrays) > _MAX_KEY_BYTES:
            return self._first_that_fits(soc, signature, values), False
        key = (signature_key, *(array.tobytes() for array in arrays))
        if key in self._plans:
            return self._plans[key], True
        copies = {name: [array.copy() for array in items] for name, items in values.items()}
        self._plans[key] = self._first_that_fits(soc, signature, copies)
        return self._plans[key], False

    def inferred_forms(self, soc: str, signature: CallSignature) -> Forms:
        op = self._with_inputs(soc, signature, {})
        op.verify()
        self._infer(op, signature.outputs)
        return {
            output.name: [(tuple(desc.shape), desc.dtype) for desc in descs_of(op, output)]
            for output in self._prototype.outputs
        }

    def _registry_on(self, soc: str | None) -> Registry:
        if soc not in self._registries:
            self._registries[soc] = registry_for(
                self._project, self.files.root, self._log, soc, self._caller
            )
        return self._registries[soc]

    def _log(self, text: str) -> None:
        self.printed += text

    @cached_property
    def values_read(self) -> list[str]:
        """The inputs whose elements a plan may depend on. It is shown no others."""
        names = [tensor.name for tensor in self._prototype.inputs]
        if self._operator.hooks:
            return names
        op = self._registry_on(None).create("call", self._operator.type)
        declared = op.declaration.dependencies
        read = {*declared.infer, *declared.tiling}
        read |= values_read_by_host(self._project, self.files.root, self._operator)
        for config in self._operator.socs:
            groups = zip(names, tensor_groups(config.entry, "input"), strict=False)
            read.update(name for name, group in groups if "valueDepend" in group)
        return [name for name in names if name in read]

    def _first_that_fits(self, soc: str, signature: CallSignature, values: Arrays) -> CallPlan:
        """As in CANN, the AI CPU takes what the AI Core refuses."""
        *preferred, last = engines(self._operator, self._registry_on(None).chips, soc)
        for engine in preferred:
            try:
                return self._plan_on(engine, signature, values)
            except OperatorError as error:
                if not error.code.startswith(SOC_REFUSALS):
                    raise
        return self._plan_on(last, signature, values)

    def _plan_on(self, soc: str, signature: CallSignature, values: Arrays) -> CallPlan:
        op = self._with_inputs(soc, signature, values)
        if self._caller == "aclnn" and "tiling" in self._operator.host.provides:
            _take_outputs(op, signature)
        else:
            op.verify()
            self._infer(op, signature.outputs)
        op, _ = with_kernels_table(op, soc, self.files)
        # A Cast could lose precision, and the caller would not know.
        prepared = PreparedRun(op, soc, self.files, may_cast=False)

        forms, holders = {}, {tensor.name: tensor.name for tensor in self._prototype.results}
        for output in self._prototype.outputs:
            own = [(desc.max_shape, desc.dtype) for desc in descs_of(op, output)]
            if (given := signature.outputs.get(output.name, own)) != own:
                message = f"{output.name} is {_text(own)}, but the array for it is {_text(given)}"
                raise OperatorError("bad-shape", message, output.location)
            if output.alias and signature.inputs.get(output.alias):
                holders[output.name] = output.alias
            elif output.name not in signature.inputs:
                forms[output.name] = own
        # The worker's limit does not cover shared memory by itself.
        needed_bytes = sum(size_bytes(form) for items in forms.values() for form in items)
        limit_bytes, _ = resource.getrlimit(resource.RLIMIT_DATA)
        if limit_bytes != resource.RLIM_INFINITY and needed_bytes > limit_bytes:
            raise MemoryError
        return CallPlan(prepared, forms, holders, self.printed, tuple(self._notes(prepared)))

    def _with_inputs(self, soc: str, signature: CallSignature, values: Arrays) -> Instance:
        op = self._registry_on(soc).create("call", self._operator.type)
        chip = op.chips.find(soc)
        for name, value in signature.attrs.items():
            op.set_attr(name, value)
        for position, tensor in enumerate(self._prototype.inputs):
            descs = []
            for index, (shape, dtype) in enumerate(signature.inputs.get(tensor.name, ())):
                origin = expected_origin(op, chip.family if chip else AICPU, position, len(shape))
                value = values[tensor.name][index] if tensor.name in values else None
                descs.append(TensorDesc(shape, dtype, origin, origin, value))
            if tensor.name in signature.inputs:
                op.set_input(tensor.name, as_port(tensor, descs))
        return op

    def _infer(self, op: Instance, given: Forms) -> None:
        shapes = {name: [shape for shape, _ in forms] for name, forms in given.items()}
        rows = matching_rows(op)
        for position, output in enumerate(self._prototype.outputs, len(self._prototype.inputs)):
            # Hand-written inference often leaves the dtype to its caller.
            dtypes = {row[position] for row in rows}
            if len(dtypes) > 1 or None in dtypes:
                dtypes = {dtype for _, dtype in given.get(output.name, ())[:1]}
            op.set_output(output.name, dtype=next(iter(dtypes), None))
            if output.name in given:
                state_shapes(op, output, shapes[output.name])
        try:
            op.infer()
        except OperatorError as error:
            if error.code not in ("no-rule", "not-known"):
                raise
            message = f"{error.message}; pass an array to fill under the output's name"
            raise OperatorError(error.code, message, error.location) from None
        shape_lists(op, shapes)
        ask_for_origin_formats(op)

    def _notes(self, prepared: PreparedRun) -> Iterator[Finding]:
        for output in self._prototype.outputs:
            if output.max_shape and prepared.launch.kernel.mode in ("dsl", "tik"):
                at = output.location
                message = f"{output.name} has its largest shape, since the kernel reports none"
                yield Finding("not-known", "note", at.file, at.line, message)


def _take_outputs(op: Instance, signature: CallSignature) -> None:
    """An aclnn function runs no inference of the author's: its caller allocates the outputs."""
    outputs = {}
    for output in op.declaration.prototype.outputs:
        forms = signature.inputs.get(output.alias or "") or signature.outputs.get(output.name, [])
        outputs[output.name] = as_port(output, [TensorDesc(*form) for form in forms])
        op.set_output(output.name, dtype=next((dtype for _, dtype in forms), None))
    op.outputs = outputs


def _text(forms: list[Form]) -> str:
    return " and ".join(f"{dtype}{list(shape)}" for shape, dtype in forms) or "empty"
