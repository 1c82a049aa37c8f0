"""Makes PyTorch custom operators of a project's operators."""

from collections.abc import Callable, Iterator
from typing import Any

import torch

from opbuild.calling.messages import CallSignature, Form, Forms
from opbuild.calling.project import LoadedProject
from opbuild.calling.torch_signatures import TorchSignature
from opbuild.model.names import python_name, snake_case
from opbuild.model.prototype import Attr, Input, Output


def register(project: LoadedProject, op_type: str, call: Callable[..., Any]) -> None:
    """`call` takes the arguments by name, and gives the outputs by name."""
    declared = project.declared(op_type)
    signature = TorchSignature.of(declared, runs_own_inference=True)

    def run(*arguments: Any) -> Any:
        outputs = call(**{python_name(each.name): v for each, v in _named(signature, arguments)})
        # An optional output that is absent has no elements.
        found = (outputs[each.name] for each in signature.results)
        return _returned([torch.empty(0) if each is None else each for each in found])

    def fake(*arguments: Any) -> Any:
        forms = project.output_forms(op_type, _call_signature(signature, arguments))
        results = []
        for output in signature.results:
            tensors = list(map(_empty, forms[output.name]))
            is_list = output.kind == "dynamic"
            results.append(tensors if is_list else next(iter(tensors), torch.empty(0)))
        return _returned(results)

    name = f"{declared.project.settings.vendor}::{snake_case(op_type)}"
    changed = sorted(map(python_name, signature.changed))
    operator = torch.library.custom_op(name, run, mutates_args=changed, schema=signature.schema())
    operator.register_fake(fake)


def _named(
    signature: TorchSignature, arguments: tuple[Any, ...]
) -> Iterator[tuple[Input | Attr | Output, Any]]:
    for parameter, value in zip(signature.parameters, arguments, strict=False):
        if value is not None:
            yield parameter, _dtype_name(value) if isinstance(value, torch.dtype) else value


def _returned(values: list[Any]) -> Any:
    return tuple(values) if len(values) > 1 else next(iter(values), None)


def _call_signature(signature: TorchSignature, arguments: tuple[Any, ...]) -> CallSignature:
    """The shape rules take numbers, so a symbolic size becomes one."""
    inputs: Forms = {}
    outputs: Forms = {}
    attrs = {}
    for parameter, value in _named(signature, arguments):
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


def _dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")
