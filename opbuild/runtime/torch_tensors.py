"""Between torch tensors and NumPy arrays, with no copy. torch is used only if a caller has it."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from opbuild.sim.kernel import Array
from opbuild.sim.machine.numbers.conversion import numpy_dtype


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def as_array(tensor: Any) -> Array:
    torch = sys.modules["torch"]
    plain = tensor.detach().resolve_conj().resolve_neg()
    if plain.dtype == torch.bfloat16:
        return np.asarray(plain.view(torch.int16).numpy().view(numpy_dtype("bfloat16")))
    return np.asarray(plain.numpy())


def as_tensor(array: Array) -> Any:
    torch = sys.modules["torch"]
    if array.dtype.name == "bfloat16":
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)


def converted(value: Any, is_chosen: Callable[[Any], bool], convert: Callable[[Any], Any]) -> Any:
    """Also the items of a list, a tuple or a dict."""
    if is_chosen(value):
        return convert(value)
    if type(value) is dict:
        return {key: converted(item, is_chosen, convert) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [converted(item, is_chosen, convert) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return value


def is_array(value: object) -> bool:
    return isinstance(value, np.ndarray)
