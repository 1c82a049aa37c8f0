"""The worker's side of a call. It keeps what it has built until the caller ends it."""

import pickle
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from opbuild.calling.messages import Addresses, CallRequest, CallSignature, Forms, Reply
from opbuild.calling.planning import CallPlan, CallPlanner
from opbuild.calling.tensors import array_in
from opbuild.model.diagnostic import Finding
from opbuild.model.project import Project
from opbuild.runtime.errors import EARLY_ENDS, findings_in
from opbuild.runtime.execution import Execution
from opbuild.runtime.ports import Arrays
from opbuild.runtime.waivers import Waivers
from opbuild.workers.shared_blocks import Mappings

_mappings = Mappings()
_servers: dict[str, "_OperatorServer"] = {}


def answer(request: CallRequest) -> Reply:
    _mappings.update(request.block_paths)
    if request.project is not None:
        _servers[request.op_type] = _OperatorServer(request.project)
    return _servers[request.op_type].answer(request)


class _OperatorServer:
    def __init__(self, project: Project) -> None:
        [self._operator] = project.operators
        self._planner = CallPlanner(project, Path.cwd())
        self._waivers = Waivers(project.settings, self._operator)

    def answer(self, request: CallRequest) -> Reply:
        signature = CallSignature(*pickle.loads(request.signature))
        inputs = _arrays(request.inputs, signature.inputs)
        try:
            if request.infers_only:
                return Reply(self._planner.inferred_forms(request.soc, signature))
            plan, is_repeat = self._planner.plan(request.soc, signature, request.signature, inputs)
            if plan.output_forms != request.output_forms:
                return Reply(plan.output_forms, is_repeat=is_repeat)
            execution = self._run(plan, inputs, _arrays(request.outputs, plan.output_forms))
        except EARLY_ENDS as error:
            findings = findings_in(error, self._operator.location)
            reported = tuple(self._reported(each, completed=False) for each in findings)
            return Reply(findings=reported, printed=self._planner.printed)
        result = execution.result
        found = (*result.findings, *plan.notes)
        reported = tuple(self._reported(each, completed=not result.halted) for each in found)
        shapes = {name: [a.shape for a in arrays] for name, arrays in execution.outputs.items()}
        return Reply(None, shapes, reported, plan.printed + result.printed, is_repeat)

    def _run(self, plan: CallPlan, inputs: Arrays, memory: Arrays) -> Execution:
        """Leaves each result in shared memory."""
        # A kernel that has no error writes all of its outputs, so their old content cannot show.
        if self._waivers.may_cover("unwritten-output") or not plan.ran_without_error:
            for array in (array for arrays in memory.values() for array in arrays):
                array.fill(0)
        execution = plan.prepared.run(inputs, memory=memory)
        plan.ran_without_error = not execution.result.errors
        shared = inputs | memory
        for name, arrays in execution.outputs.items():
            for array, target in zip(arrays, shared.get(plan.holders[name], ()), strict=False):
                if not np.may_share_memory(array, target):
                    target.reshape(-1)[: array.size] = array.reshape(-1)
        return execution

    def _reported(self, finding: Finding, *, completed: bool) -> Finding:
        file = self._planner.files.source_of(self._operator, finding.file)
        place = finding.code, file, finding.line
        is_waived = self._waivers.cover(place, finding.severity, completed=completed)
        return replace(finding, file=file, severity="note" if is_waived else finding.severity)


def _arrays(addresses: Addresses, forms: Forms) -> Arrays:
    return {
        name: [
            array_in(_mappings[block], offset, form)
            for (block, offset), form in zip(places, forms[name], strict=True)
        ]
        for name, places in addresses.items()
    }
