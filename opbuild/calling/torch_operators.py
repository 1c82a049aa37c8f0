"""Makes PyTorch custom operators of a project's operators."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch

from opbuild.calling.messages import CallSignature, Form, Forms
from opbuild.calling.project import LoadedProject
from opbuild.calling.specs import Declared
from opbuild.model.names import python_name, snake_case
from opbuild.model.prototype import Attr, Input, Output
from opbuild.runtime.open_outputs import is_left_open

_ATTR_TYPES = {"string": "str", "type": "ScalarType", "tensor": "Tensor"}


class _Signature(NamedTuple):
    """PyTorch wants no result that is also an argument."""

    parameters: list[Input | Attr | Output]
    changed: set[str]
    results: list[Output]

    @classmethod
    def of(cls, declared: Declared) -> "_Signature":
        prototype, operator = declared.prototype, declared.operator
        infers = "infer" in operator.host.provides or operator.hooks
        own = [output for output in prototype.outputs if output.alias is None]
        passed = [o for o in own if o.prefilled or (is_left_open(o) and not infers)]
        attrs = [attr for attr in prototype.attrs if not attr.private]
        changed = {*declared.parameters.updated, *(output.name for output in passed)}
        results = [output for output in own if output not in passed]
        return cls([*prototype.inputs, *passed, *attrs], changed, results)

    def schema(self) -> str:
        # Only parameters at the end can have a default.
        required = [n for n, each in enumerate(self.parameters) if not _is_optional(each)]
        parameters = (
            f"{self._type_of(each, number)} {python_name(each.name)}"
            + "=None" * (number > max(required, default=-1))
            for number, each in enumerate(self.parameters)
        )
        results = ("Tensor[]" if each.kind == "dynamic" else "Tensor" for each in self.results)
        return f"({', '.join(parameters)}) -> ({', '.join(results)})"

    def _type_of(self, parameter: Input | Attr | Output, number: int) -> str:
        if isinstance(parameter, Attr):
            plain = _attr_type(parameter.type)
        else:
            plain = "Tensor" + f"(a{number}!)" * (parameter.name in self.changed)
            plain += "[]" * (parameter.kind == "dynamic")
        return plain + "?" * _is_optional(parameter)

    def named(self, arguments: tuple[Any, ...]) -> Iterator[tuple[Input | Attr | Output, Any]]:
        for parameter, value in zip(self.parameters, arguments, strict=False):
            if value is not None:
                yield parameter, _dtype_name(value) if isinstance(value, torch.dtype) else value

    def returned(self, values: list[Any]) -> Any:
        return tuple(values) if len(values) > 1 else next(iter(values), None)


def register(project: LoadedProject, op_type: str, call: Callable[..., Any]) -> None:
    """`call` takes the arguments by name, and gives the outputs by name."""
    declared = project.declared(op_type)
    signature = _Signature.of(declared)

    def run(*arguments: Any) -> Any:
        outputs = call(**{python_name(each.name): v for each, v in signature.named(arguments)})
        # An optional output that is absent has no elements.
        found = (outputs[each.name] for each in signature.results)
        return signature.returned([torch.empty(0) if each is None else each for each in found])

    def fake(*arguments: Any) -> Any:
        forms = project.output_forms(op_type, _call_signature(signature, arguments))
        results = []
        for output in signature.results:
            tensors = list(map(_empty, forms[output.name]))
            is_list = output.kind == "dynamic"
            results.append(tensors if is_list else next(iter(tensors), torch.empty(0)))
        return signature.returned(results)

    name = f"{declared.project.settings.vendor}::{snake_case(op_type)}"
    changed = sorted(map(python_name, signature.changed))
    operator = torch.library.custom_op(name, run, mutates_args=changed, schema=signature.schema())
    operator.register_fake(fake)


def _call_signature(signature: _Signature, arguments: tuple[Any, ...]) -> CallSignature:
    """The shape rules take numbers, so a symbolic size becomes one."""
    inputs: Forms = {}
    outputs: Forms = {}
    attrs = {}
    for parameter, value in signature.named(arguments):
        if isinstance(parameter, Attr):
            attrs[parameter.name] = value
            continue
        tensors = value if parameter.kind == "dynamic" else [value]
        forms = [(tuple(map(int, each.shape)), _dtype_name(each.dtype)) for each in tensors]
        (outputs if isinstance(parameter, Output) else inputs)[parameter.name] = forms
    return CallSignature(inputs, outputs, attrs)


def _empty(form: Form) -> torch.Tensor:
    shape, dtype = form
    sizes = [torch.library.get_ctx().new_dynamic_size() if size < 0 else size for size in shape]
    return torch.empty(sizes, dtype=getattr(torch, dtype))


def _attr_type(name: str) -> str:
    if name.startswith("list_"):
        return f"{_attr_type(name.removeprefix('list_'))}[]"
    return _ATTR_TYPES.get(name, name)


def _is_optional(parameter: Input | Attr | Output) -> bool:
    return not parameter.required if isinstance(parameter, Attr) else parameter.kind == "optional"


def _dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")
