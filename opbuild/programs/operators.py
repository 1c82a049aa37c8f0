"""The aclnn functions of a project's operators, as the vendor's generator declares them."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from opbuild.calling.planning import CallPlanner
from opbuild.calling.specs import Declared, read_operator
from opbuild.model.info import tensor_groups
from opbuild.model.names import snake_case
from opbuild.model.operator import Operator
from opbuild.model.prototype import Attr, Input, Output
from opbuild.model.soc import Chip
from opbuild.programs.direct_kernels import DirectKernels, launch_header
from opbuild.runtime.host_build import scalar_inputs
from opbuild.spec.project import read_project

ATTR_TYPES = {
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
    def __init__(self, root: Path | None, soc: str, chip: Chip) -> None:
        self.root = root
        self.direct = DirectKernels(root, soc, chip)
        self._soc = soc
        self._read: dict[str, AclnnOperator] = {}

    def __getitem__(self, op_type: str) -> AclnnOperator:
        return self._read[op_type]

    @property
    def types_read(self) -> list[str]:
        return list(self._read)

    def headers(self, names: Iterable[str]) -> dict[str, str]:
        """The text of each of these headers that is one of an operator, or of a kernel."""
        wanted = sorted(set(names))
        if self.root is None or not wanted:
            return {}
        by_name = {_header_name(each): each.type for each in self._declared}
        texts = {
            name: self._header(by_name[name], is_typed=True)
            if name in by_name
            else launch_header(name)
            for name in wanted
        }
        return {name: text for name, text in texts.items() if text}

    def untyped_headers(self, functions: Collection[str]) -> dict[str, str]:
        """For callers that look functions up by name. These need no compile of host code.

        A function that the author wrote is left out, since it may have other parameters.
        """
        return {
            _header_name(each): self._header(each.type, is_typed=False)
            for each in self._declared
            if f"aclnn{each.type}" in functions and not self._has_own(each)
        }

    @cached_property
    def _declared(self) -> list[Operator]:
        operators = read_project(self.root)[0].operators if self.root else ()
        return [each for each in operators if each.prototype is not None]

    def _has_own(self, operator: Operator) -> bool:
        home = Path(self.root or "", operator.home or operator.folder)
        return any(home.rglob(f"aclnn_{snake_case(operator.type)}.cpp"))

    def _header(self, op_type: str, *, is_typed: bool) -> str:
        root = self.root or Path()
        declared, _ = read_operator(root, op_type, self._soc)
        prototype = declared.prototype
        own_outputs = (output for output in prototype.outputs if output.alias is None)
        operator = self._read[op_type] = AclnnOperator(
            declared,
            CallPlanner(declared.project, root, caller="aclnn"),
            (
                *prototype.inputs,
                *(attr for attr in prototype.attrs if not attr.private),
                *own_outputs,
            ),
            dict(array_inputs(declared)),
        )
        scalars = scalar_inputs(declared.project, root, declared.operator) if is_typed else None
        suffixes: list[Literal["", "Tensor"]] = ["", "Tensor"] if operator.array_dtypes else [""]
        planning = "\n".join(_planning(operator, scalars, suffix) for suffix in suffixes)
        return _HEADER.format(type=op_type, planning=planning)


def _header_name(operator: Operator) -> str:
    return f"aclnn_{snake_case(operator.type)}.h"


def array_inputs(declared: Declared) -> Iterator[tuple[str, str]]:
    """Tiling reads these, so the first function takes their values."""
    for config in declared.operator.socs[:1]:
        groups = tensor_groups(config.entry, "input")
        for tensor, group in zip(declared.prototype.inputs, groups, strict=False):
            if group.get("valueDepend", "ignored") != "ignored":
                yield tensor.name, group["dtype"].partition(",")[0]


def _planning(
    operator: AclnnOperator, scalars: dict[str, bool] | None, suffix: Literal["", "Tensor"]
) -> str:
    """The function with a suffix takes tensors in place of the arrays."""
    changed = {output.alias for output in operator.declared.prototype.outputs}
    types = []
    for each in operator.parameters:
        if isinstance(each, Attr):
            types.append(ATTR_TYPES.get(each.type, "const void *"))
        elif each.name in operator.array_dtypes and not suffix:
            array = _ARRAY_TYPES.get(operator.array_dtypes[each.name], "aclIntArray")
            types.append(f"const {array} *")
        elif scalars is None:
            types.append("const void *")
        else:
            kind = "aclScalar" if each.name in scalars else "aclTensor"
            is_list = scalars.get(each.name, each.kind == "dynamic")
            const = "const " * (each.name not in changed)
            types.append(f"{const}{kind}{'List' * is_list} *")
    names = [f"argument{number}" for number in range(len(types))]
    parameters = "".join(f"{c_type}{name}, " for c_type, name in zip(types, names, strict=True))
    op_type = operator.declared.operator.type
    return _PLANNING.format(
        type=op_type, suffix=suffix, parameters=parameters, names=", ".join(names)
    )
