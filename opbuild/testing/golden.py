"""Calls the author's golden.py."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from opbuild.model.diagnostic import Location
from opbuild.model.dtypes import DTYPES
from opbuild.model.names import python_name
from opbuild.model.prototype import Prototype
from opbuild.registry import Instance
from opbuild.registry.descriptions import tensors_of
from opbuild.sim.kernel import Array
from opbuild.sim.machine.conversion import numpy_dtype
from opbuild.testing.compare import widened
from opbuild.testing.failure import CaseFailure, authors_line
from opbuild.testing.ports import as_port
from opbuild.workers.user_modules import loaded_file, user_modules

# The arrays of each tensor by its name: none if it is absent, and several if it is dynamic.
Arrays = dict[str, list[Array]]


def run_golden(root: Path, file: str, op: Instance, inputs: Arrays) -> Arrays:
    """An output that golden gives as None has no item."""
    prototype = op.declaration.prototype
    path = root / file
    with _blaming(Location(file)), user_modules([path.parent, root]):  # noqa: SIM117
        with loaded_file(path, "golden") as module, np.errstate(all="ignore"):
            function = module.golden
            returned = function(**_accepted_by(function, _arguments(op, inputs)))
    line = getattr(getattr(function, "__code__", None), "co_firstlineno", 1)
    return _by_output(prototype, returned, Location(file, line))


def rounded(values: Array, dtype: str) -> Array:
    with np.errstate(all="ignore"):
        if DTYPES[dtype].kind in ("int", "uint") and values.dtype.kind == "f":
            values = np.asarray(np.rint(values))
        return values.astype(numpy_dtype(dtype))


def _arguments(op: Instance, inputs: Arrays) -> dict[str, Any]:
    prototype = op.declaration.prototype
    arguments = {attr.name: as_lists(op.attrs.get(attr.name)) for attr in prototype.attrs}
    for tensor in prototype.inputs:
        descs = tensors_of(op.inputs.get(tensor.name))
        pairs = zip(inputs.get(tensor.name, []), descs, strict=True)
        arrays = [widened(array, desc.dtype) for array, desc in pairs]
        arguments[tensor.name] = as_port(tensor, arrays)
    return {python_name(name): value for name, value in arguments.items()}


def as_lists(value: Any) -> Any:
    return [as_lists(item) for item in value] if isinstance(value, tuple | list) else value


def _accepted_by(function: Callable[..., Any], arguments: Mapping[str, Any]) -> Mapping[str, Any]:
    parameters = inspect.signature(function).parameters
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return arguments
    return {name: value for name, value in arguments.items() if name in parameters}


def _by_output(prototype: Prototype, returned: Any, at: Location) -> Arrays:
    outputs = prototype.outputs
    if len(outputs) == 1:
        is_wrapped = isinstance(returned, tuple) and (
            outputs[0].kind != "dynamic" or any(isinstance(item, list) for item in returned)
        )
        returned = returned if is_wrapped else (returned,)
    values = list(returned) if isinstance(returned, tuple | list) else [returned]
    if len(values) != len(outputs):
        message = f"golden returned {len(values)} results for {len(outputs)} outputs"
        raise CaseFailure("golden", at, message)

    arrays: Arrays = {}
    for output, value in zip(outputs, values, strict=True):
        if value is None and output.kind == "optional":
            continue
        with _blaming(at):
            items = [np.asarray(item) for item in (value if output.kind == "dynamic" else [value])]
        if any(item.dtype.kind in "OSU" for item in items):
            message = f"golden returned {type(value).__name__} for {output.name}, not an array"
            raise CaseFailure("golden", at, message)
        arrays[output.name] = items
    return arrays


@contextmanager
def _blaming(at: Location) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        message = f"golden raised {type(error).__name__}: {error}"
        raise CaseFailure("golden", authors_line(error, at), message) from error
