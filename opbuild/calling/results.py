"""Turns the worker's reply into the caller's arrays and findings."""

import math

import numpy as np

from opbuild.calling.arguments import Arguments
from opbuild.calling.messages import CallRequest, CallSignature, Reply
from opbuild.calling.runs import Outputs, RunReport
from opbuild.calling.specs import Declared
from opbuild.calling.tensors import SharedTensors
from opbuild.runtime.ports import as_port


def report_for_caller(
    declared: Declared,
    arguments: Arguments,
    signature: CallSignature,
    shared: SharedTensors,
    request: CallRequest,
    reply: Reply,
) -> RunReport:
    """The caller's own arrays are written only if there is no error."""
    if reply.shapes is None:
        return RunReport(Outputs.of({}), reply.findings, reply.printed)
    has_error = any(finding.severity == "error" for finding in reply.findings)
    given = {} if has_error else arguments.inputs | arguments.outputs
    addresses = request.inputs | request.outputs
    forms = signature.inputs | request.output_forms
    for name in (*declared.parameters.updated, *arguments.outputs):
        for index, array in enumerate(given.get(name, ())):
            np.copyto(array, shared.view(addresses[name][index], forms[name][index]))

    outputs = {}
    for output in declared.prototype.outputs:
        holder = output.name if output.name in addresses else output.alias or ""
        arrays = []
        for index, shape in enumerate(reply.shapes[output.name]):
            if holder not in given:
                form = shape, forms[holder][index][1]
                arrays.append(shared.keep(addresses[holder][index], form))
            elif (array := given[holder][index]).shape == shape:
                arrays.append(array)
            else:
                arrays.append(array.reshape(-1)[: math.prod(shape)].reshape(shape))
        outputs[output.name] = as_port(output, arrays)
    return RunReport(Outputs.of(outputs), reply.findings, reply.printed)
