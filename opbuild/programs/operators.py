"""The aclnn functions of a project's operators, as the vendor's generator declares them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from opbuild.calling.planning import CallPlanner
from opbuild.calling.specs import Declared, read_operator
from opbuild.model.info import tensor_groups
from opbuild.model.names import snake_case
from opbuild.model.prototype import Attr, Input, Output
from opbuild.runtime.host_build import scalar_inputs
from opbuild.spec.project import read_project

_ATTR_TYPES = {
    **dict.fromkeys(("int", "type"), "int64_t "),
    "float": "double ",
    "bool": "bool ",
    "string": "char *",
    "list_int": "const aclIntArray *",
    "list_float": "const aclFloatArray *",
    "list_bool": "const aclBoolArray *",
}
_ARRAY_TYPES = {"float32": "aclFloatArray", "bool": "aclBoolArray"}
_HEADER = """#pragma once
#include <opbuild/aclnn_calls.h>
extern "C" {{
{planning}
inline aclnnStatus aclnn{type}(void *workspace, uint64_t bytes, aclOpExecutor *executor,
                               aclrtStream stream) {{
  return opbuild::RunAclnn(workspace, bytes, executor, stream);
}}
}}
"""
_PLANNING = """inline aclnnStatus aclnn{type}{suffix}GetWorkspaceSize(
    {parameters}uint64_t *workspace_bytes, aclOpExecutor **executor) {{
  return opbuild::PlanAclnn("{type}", {{{names}}}, workspace_bytes, executor);
}}"""


class AclnnOperator(NamedTuple):
    declared: Declared
    planner: CallPlanner
    # In the order of the function's parameters.
    parameters: tuple[Input | Attr | Output, ...]
    # The dtype of each input that comes as an array on the host.
    array_dtypes: dict[str, str]


class ProjectOperators:
    def __init__(self, root: Path | None, soc: str) -> None:
        self.root = root
        self._soc = soc
        self._read: dict[str, AclnnOperator] = {}

    def __getitem__(self, op_type: str) -> AclnnOperator:
        return self._read[op_type]

    def headers(self, names: Iterable[str]) -> dict[str, str]:
        """The text of each of these headers that is one of an operator."""
        wanted = set(names)
        if self.root is None or not wanted:
            return {}
        types = (operator.type for operator in read_project(self.root)[0].operators)
        by_name = {f"aclnn_{snake_case(op_type)}.h": op_type for op_type in types}
        return {name: self._header(self.root, by_name[name]) for name in wanted & by_name.keys()}

    def _header(self, root: Path, op_type: str) -> str:
        declared, _ = read_operator(root, op_type, self._soc)
        prototype = declared.prototype
        own_outputs = (output for output in prototype.outputs if output.alias is None)
        operator = self._read[op_type] = AclnnOperator(
            declared,
            CallPlanner(declared.project, root, caller="aclnn"),
            (*prototype.inputs, *prototype.attrs, *own_outputs),
            dict(_array_inputs(declared)),
        )
        scalars = scalar_inputs(declared.project, root, declared.operator)
        suffixes: list[Literal["", "Tensor"]] = ["", "Tensor"] if operator.array_dtypes else [""]
        planning = "\n".join(_planning(operator, scalars, suffix) for suffix in suffixes)
        return _HEADER.format(type=op_type, planning=planning)


def _array_inputs(declared: Declared) -> Iterator[tuple[str, str]]:
    """Tiling reads these, so the first function takes their values."""
    for config in declared.operator.socs[:1]:
        groups = tensor_groups(config.entry, "input")
        for tensor, group in zip(declared.prototype.inputs, groups, strict=False):
            if group.get("valueDepend", "ignored") != "ignored":
                yield tensor.name, group["dtype"].partition(",")[0]


def _planning(operator: AclnnOperator, scalars: set[str], suffix: Literal["", "Tensor"]) -> str:
    """The function with a suffix takes tensors in place of the arrays."""
    changed = {output.alias for output in operator.declared.prototype.outputs}
    types = []
    for each in operator.parameters:
        if isinstance(each, Attr):
            types.append(_ATTR_TYPES.get(each.type, "const void *"))
        elif each.name in operator.array_dtypes and not suffix:
            array = _ARRAY_TYPES.get(operator.array_dtypes[each.name], "aclIntArray")
            types.append(f"const {array} *")
        else:
            kind = "aclScalar" if each.name in scalars else "aclTensor"
            const = "const " * (each.name not in changed)
            types.append(f"{const}{kind}{'List' * (each.kind == 'dynamic')} *")
    names = [f"argument{number}" for number in range(len(types))]
    parameters = "".join(f"{c_type}{name}, " for c_type, name in zip(types, names, strict=True))
    op_type = operator.declared.operator.type
    return _PLANNING.format(
        type=op_type, suffix=suffix, parameters=parameters, names=", ".join(names)
    )
