"""The strided views that aclnn handles: it copies inputs, and copies back the aliased ones."""

from pathlib import Path

from opbuild.calling.specs import Declared
from opbuild.model.prototype import Input, Output
from opbuild.programs.faults import Refused
from opbuild.runtime.host_build import own_definition

_INVALID_PARAMETER = 161002


def check_takes_view(declared: Declared, root: Path, parameter: Input | Output) -> None:
    if isinstance(parameter, Output):
        reason = "aclnn gives the kernel an output's address without its strides"
    elif not (reason := _why_not_copied(declared, root, parameter)):
        return
    message = f"{parameter.name} is not contiguous, and {reason}"
    raise Refused("not-contiguous", message, _INVALID_PARAMETER)


def _why_not_copied(declared: Declared, root: Path, tensor: Input) -> str:
    definition = own_definition(declared.project, root, declared.operator)
    if definition is None:
        if declared.prototype.takes_copied_inputs:
            return ""
        return "aclnn makes no copies for an operator with an in_place input"
    configs = (definition.base, *definition.configs.values())
    inputs = [each for config in configs for each in config.inputs]
    if any(each.ignore_contiguous and each.name == tensor.name for each in inputs):
        message = f"a strided view for {tensor.name}, which has IgnoreContiguous, is not modelled"
        raise Refused("unsupported", message)
    if not any(each.auto_contiguous for each in inputs):
        return "the OpDef has no AutoContiguous"
    return "aclnn would lose the changes to its copy" if tensor.in_place else ""
