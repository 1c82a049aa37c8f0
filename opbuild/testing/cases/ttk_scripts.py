"""Calls a golden.py, or an input.py, that is written for the vendor's TTK.

Such a file names its functions in `__golden__`, `__input__` or `__spec__`. They take the inputs in
order and in their own dtypes, and then the attributes and some facts by keyword.
"""

import inspect
from collections.abc import Callable, Iterator, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from opbuild.model.names import snake_case
from opbuild.model.prototype import Tensor
from opbuild.registry import Instance
from opbuild.registry.attributes import as_lists
from opbuild.runtime.ports import Arrays, as_port, descs_of
from opbuild.sim.kernel import Array

Function = Callable[..., Any]


def golden_function(module: ModuleType, op_type: str) -> Function | None:
    return _registered(module, "__golden__", op_type) or _of_spec(module, "golden", op_type)


def input_function(module: ModuleType, op_type: str) -> Function | None:
    own = _registered(module, "__input__", op_type)
    return own or _of_spec(module, "customize_inputs", op_type)


def call(function: Function, op: Instance, inputs: Arrays, facts: dict[str, Any]) -> Any:
    """`facts` are about the case and its chip."""
    prototype = op.declaration.prototype
    tensors = [as_port(each, list(inputs.get(each.name, []))) for each in prototype.inputs]
    attrs = {name: as_lists(value) for name, value in op.attrs.items() if value is not None}
    keywords = dict(_descriptions(op, "input", prototype.inputs)) | facts | attrs
    keywords |= dict(_descriptions(op, "output", prototype.outputs))
    keywords["input_dtypes"] = tuple(_dtype_names(tensor) for tensor in tensors)
    parameters = list(inspect.signature(function).parameters.values())
    kinds = {each.kind for each in parameters}
    positional = [each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]
    # It may be older than the operator's last optional inputs.
    room = len([name for name in positional if name not in attrs])
    while (
        len(tensors) > room
        and tensors[-1] is None
        and inspect.Parameter.VAR_POSITIONAL not in kinds
    ):
        tensors.pop()
    if inspect.Parameter.VAR_KEYWORD not in kinds:
        keywords = {each.name: keywords[each.name] for each in parameters if each.name in keywords}
    taken = positional[: len(tensors)]
    return function(*tensors, **{name: v for name, v in keywords.items() if name not in taken})


def by_tensor(tensors: Sequence[Tensor], returned: Any, counts: Sequence[int]) -> Arrays:
    """The arrays of a list come nested or one after the other. Some at the end may be missing."""
    values = list(returned) if isinstance(returned, list | tuple) else [returned]
    arrays: Arrays = {}
    for tensor, count in zip(tensors, counts, strict=True):
        if not values:
            break
        if isinstance(values[0], list | tuple) and tensor.kind == "dynamic":
            own = list(values.pop(0))
        else:
            count = (count or len(values)) if tensor.kind == "dynamic" else 1
            own, values = values[:count], values[count:]
        if own and not any(each is None for each in own):
            arrays[tensor.name] = list(map(_as_array, own))
    return arrays


def _as_array(value: Any) -> Array:
    if type(value).__module__ == "torch" and value.is_floating_point():
        # NumPy cannot take PyTorch's bfloat16.
        value = value.detach().double()
    return np.asarray(value)


def _registered(module: ModuleType, table: str, op_type: str) -> Function | None:
    name = _for_type(getattr(module, table, {}).get("kernel", {}), op_type)
    function = getattr(module, name) if isinstance(name, str) else name
    return function if callable(function) else None


def _of_spec(module: ModuleType, method: str, op_type: str) -> Function | None:
    specs = getattr(module, "__spec__", None)
    kernels = (
        {n: spec for n, spec in specs.items() if n.islower() and "." not in n}
        if isinstance(specs, dict)
        else {}
    )
    spec = _for_type(kernels, op_type)
    found = getattr(getattr(module, spec) if isinstance(spec, str) else spec, method, None)
    return found if callable(found) else None


def _for_type(by_kernel: dict[str, Any], op_type: str) -> Any:
    loose = {name.replace("_", "").lower(): value for name, value in by_kernel.items()}
    only = next(iter(by_kernel.values())) if len(by_kernel) == 1 else None
    return by_kernel.get(snake_case(op_type)) or loose.get(op_type.lower(), only)


def _descriptions(op: Instance, side: str, tensors: Sequence[Tensor]) -> Iterator[tuple[str, Any]]:
    aspects = {
        "dtypes": "dtype",
        "formats": "format",
        "ori_formats": "format",
        "shapes": "shape",
        "ori_shapes": "shape",
    }
    for key, field in aspects.items():
        ports = (as_port(t, [getattr(desc, field) for desc in descs_of(op, t)]) for t in tensors)
        yield f"{side}_{key}", tuple(tuple(p) if isinstance(p, list) else p for p in ports)


def _dtype_names(port: Array | list[Array] | None) -> Any:
    if isinstance(port, list):
        return tuple(array.dtype.name for array in port)
    return None if port is None else port.dtype.name
