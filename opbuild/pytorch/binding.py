"""Generates a project's binding for torch_npu, from the declarations of its operators."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from opbuild.calling.specs import Declared, read_operator
from opbuild.calling.torch_signatures import TorchSignature
from opbuild.emit.cpp.host_operator import HostOperator
from opbuild.emit.cpp.literals import camel_case
from opbuild.emit.cpp.operators import operator_folder
from opbuild.emit.cpp.rendering import render
from opbuild.emit.cpp.tiling_structs import registered_struct
from opbuild.emit.cpp.tree import runtime_sources
from opbuild.model.names import snake_case
from opbuild.model.operator import Operator
from opbuild.model.project import Settings
from opbuild.model.prototype import Input, Output
from opbuild.programs.operators import ATTR_TYPES, array_inputs
from opbuild.spec.project import read_project

MAIN_FILE = "binding.cpp"
_HEADERS = Path(__file__).resolve().with_name("generated")
# The part of the rules' runtime that needs nothing of CANN.
_RULE_SOURCES = (
    "value",
    "arithmetic",
    "control",
    "sequences",
    "tensors",
    "declaration",
    "inference",
)
_RULE_HEADERS = (
    "value",
    "primitives",
    "tensors",
    "declaration",
    "stages",
    "attr_values",
    "constants",
)


class Binding(NamedTuple):
    # Text by path.
    files: dict[str, str]
    # Why, by operator type.
    left_out: dict[str, str]


class _Bound(NamedTuple):
    type: str
    name: str
    schema: str
    planning: str
    origins: list[str]
    arguments: list[str]


def package_name(settings: Settings) -> str:
    return f"{settings.vendor}_torch"


def generate_binding(root: Path) -> Binding:
    project, _ = read_project(root)
    reasons = {each.type: _obstacle(each) for each in project.operators}
    chosen = [read_operator(root, name, None)[0] for name, why in reasons.items() if why is None]
    runtime = runtime_sources()
    sources = {name: runtime[name] for name in (f"runtime/{n}.cpp" for n in _RULE_SOURCES)}
    files = {name: runtime[name] for name in (f"runtime/{n}.h" for n in _RULE_HEADERS)}
    for declared in chosen:
        op, folder = HostOperator(declared.operator), operator_folder(declared.operator.type)
        files[f"{folder}/rules.h"] = render("rules.h", op=op)
        sources[f"{folder}/rules.cpp"] = render(
            "rules.cpp", op=op, registered=registered_struct(op)
        )
    names = {"vendor": project.settings.vendor, "package": package_name(project.settings)}
    operators = list(map(_bound, chosen))
    files |= sources | {file.name: file.read_text("utf-8") for file in _HEADERS.glob("*.h")}
    files[MAIN_FILE] = render("torch_binding.cpp", sources=sources, operators=operators, **names)
    files["setup.py"] = render("torch_setup.py", **names)
    files[f"{names['package']}/__init__.py"] = render("torch_package.py", **names)
    return Binding(files, {name: why for name, why in reasons.items() if why})


def _obstacle(operator: Operator) -> str | None:
    prototype = operator.prototype
    kernels = [kernel for config in operator.socs for kernel in config.kernels]
    if prototype is None or not operator.is_packaged or "opdef" in operator.host.provides:
        return "its OpDef is not generated from op.yaml"
    if not any(kernel.mode == "ascendc" for kernel in kernels):
        return "only an Ascend C operator has aclnn functions"
    if any(output.max_shape for output in prototype.outputs):
        return "its kernel decides the shape of an output"
    public = (attr for attr in prototype.attrs if not attr.private)
    if odd := next((attr for attr in public if attr.type not in ATTR_TYPES), None):
        return f"an aclnn function takes no attribute of the type {odd.type}"
    return None


def _bound(declared: Declared) -> _Bound:
    op_type = declared.operator.type
    signature = TorchSignature.of(declared, runs_own_inference=False)
    origins = [
        "kInPlace" if each.alias else "kAllocated" if each in signature.results else "kPassed"
        for each in declared.prototype.outputs
    ]
    suffix = "Tensor" * bool(dict(array_inputs(declared)))
    planning = f"aclnn{op_type}{suffix}GetWorkspaceSize"
    arguments = list(_arguments(declared, signature))
    return _Bound(op_type, snake_case(op_type), signature.schema(), planning, origins, arguments)


def _arguments(declared: Declared, signature: TorchSignature) -> Iterator[str]:
    def tensor(side: str, position: int, each: Input | Output) -> str:
        is_changed = str(each.name in signature.changed).lower()
        function = "TensorList" if each.kind == "dynamic" else "Tensor"
        return f"acl.{function}(call.Packed(call.{side}[{position}], {is_changed}))"

    prototype = declared.prototype
    yield from (tensor("inputs", *each) for each in enumerate(prototype.inputs))
    for position, attr in enumerate(prototype.attrs):
        if not attr.private:
            yield f"acl.{camel_case(attr.type)}(call.attrs[{position}])"
    yield from (
        tensor("outputs", *each) for each in enumerate(prototype.outputs) if not each[1].alias
    )
