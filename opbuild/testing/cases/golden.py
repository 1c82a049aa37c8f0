"""Calls the author's golden.py."""

import copy
import inspect
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from opbuild.model.diagnostic import Location, suggest
from opbuild.model.names import python_name
from opbuild.model.prototype import Input, Output, Prototype, Tensor
from opbuild.registry import Instance, OperatorError
from opbuild.registry.attributes import as_lists
from opbuild.registry.descriptions import UNKNOWN_RANK, StatedOutput
from opbuild.runtime.ports import Arrays, as_port, descs_of
from opbuild.runtime.torch_tensors import as_array, as_tensor, converted, is_array, is_tensor
from opbuild.sim.kernel import Array, KernelError, Unsupported, keeping_unsupported
from opbuild.sim.machine.numbers.conversion import numpy_dtype
from opbuild.testing.cases import ttk_scripts
from opbuild.testing.comparison.traced import Prepare, Traced
from opbuild.testing.comparison.values import widened
from opbuild.testing.failure import CaseFailure, authors_line
from opbuild.testing.vendor.scripts import blaming_script
from opbuild.workers.user_modules import loaded_file, user_modules


def run_golden(
    root: Path,
    file: str,
    op: Instance,
    inputs: Arrays,
    prepare: Prepare | None = None,
    on_float_error: Callable[[str], None] | None = None,
) -> Arrays:
    """The expected arrays of `compared_tensors`. An optional one that golden omits has no item.

    Golden gets widened copies of `inputs`. `on_float_error` gets NumPy's text
    for each division by zero and invalid value.
    """
    with _loaded(root, file) as function, _noting_float_errors(on_float_error):
        at = Location(file, getattr(getattr(function, "__code__", None), "co_firstlineno", 1))
        returned = _called(function, _arguments(function, op, inputs, at, prepare or _as_it_is))
    if not isinstance(returned, Mapping):
        returned = _by_position(op.declaration.prototype, returned, at)
    return _by_name(op, returned, at)


def run_ttk_golden(
    root: Path, file: str, op: Instance, inputs: Arrays, facts: dict[str, Any]
) -> Arrays:
    """Such a golden may leave out any output, and need not give the others their rank."""
    prototype = op.declaration.prototype
    outputs = prototype.outputs or prototype.results
    with _ttk_script(root, file, "golden") as module:
        function = ttk_scripts.golden_function(module, op.type)
        if function is None:
            return {}
        described = _with_outputs(op)
        copies = {name: [array.copy() for array in arrays] for name, arrays in inputs.items()}
        returned = ttk_scripts.call(function, described, copies, facts)
        counts = [len(descs_of(op, output)) for output in outputs]
        arrays = ttk_scripts.by_tensor(outputs, returned, counts)
    for output in outputs:
        found = arrays.get(output.name, [])
        for index, (desc, array) in enumerate(zip(descs_of(op, output), found, strict=False)):
            if min(desc.shape, default=0) >= 0 and math.prod(desc.shape) == array.size:
                found[index] = array.reshape(desc.shape)
    return {name: list(map(_in_numpys_own_dtype, found)) for name, found in arrays.items()}


def prepared_inputs(
    root: Path, file: str, op: Instance, inputs: Arrays, facts: dict[str, Any]
) -> Arrays:
    """What an input function of TTK's makes of drawn inputs, such as indices that are valid."""
    tensors = op.declaration.prototype.inputs
    with _ttk_script(root, file, "the input function") as module:
        function = ttk_scripts.input_function(module, op.type)
        returned = ttk_scripts.call(function, op, inputs, facts) if function else None
        counts = [len(inputs.get(tensor.name, ())) for tensor in tensors]
        made = ttk_scripts.by_tensor(tensors, returned, counts)
        return inputs | {
            name: [np.array(array, inputs[name][0].dtype) for array in arrays]
            for name, arrays in made.items()
            if name in inputs
        }


def _in_numpys_own_dtype(array: Array) -> Array:
    is_float = array.dtype.kind == "V" or array.dtype.kind == "f"
    return array.astype(np.float64) if is_float else array


@contextmanager
def _ttk_script(root: Path, file: str, what: str) -> Iterator[ModuleType]:
    path = root / file
    with (
        blaming_script("golden", what, Location(file)),
        np.errstate(all="ignore"),
        user_modules([path.parent]),
        loaded_file(path, path.stem) as module,
    ):
        yield module


def parameter_names(root: Path, file: str) -> set[str]:
    """Raises CaseFailure."""
    with _loaded(root, file) as function:
        return set(inspect.signature(function).parameters)


@contextmanager
def _loaded(root: Path, file: str) -> Iterator[Callable[..., Any]]:
    path = root / file
    with (
        _blaming(Location(file)),
        user_modules([path.parent, root]),
        loaded_file(path, "golden") as module,
    ):
        yield module.golden


def _arguments(
    function: Callable[..., Any],
    op: Instance,
    inputs: Arrays,
    at: Location,
    prepare: Prepare,
) -> dict[str, Any]:
    def as_argument(tensor: Tensor, arrays: list[Array]) -> Any:
        return as_port(tensor, [prepare(widened(array, array.dtype.name)) for array in arrays])

    prototype = op.declaration.prototype
    given = {attr.name: as_lists(op.attrs.get(attr.name)) for attr in prototype.attrs}
    given = {name: prepare(v) if isinstance(v, float) else v for name, v in given.items()}
    for tensor in prototype.inputs:
        given[tensor.name] = as_argument(tensor, inputs.get(tensor.name, []))
    arguments = {python_name(name): value for name, value in given.items()}

    # The rest is passed only by name, since a golden may hand its **kwargs on.
    parameters = inspect.signature(function).parameters
    for output in prototype.prefilled:
        if (name := python_name(output.name)) in parameters:
            arguments[name] = as_argument(output, _content(output, _with_outputs(op), inputs, at))
    if "dtypes" in parameters and "dtypes" not in arguments:
        arguments["dtypes"] = _dtypes(_with_outputs(op))
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters.values()):
        return arguments
    return {name: value for name, value in arguments.items() if name in parameters}


def _called(function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    """A golden that is written in torch turns arrays down, and then gets tensors."""
    try:
        returned = function(**arguments)
    except (TypeError, AttributeError) as error:
        if "torch" not in getattr(function, "__globals__", ()) or "ndarray" not in str(error):
            raise
        returned = function(**converted(arguments, is_array, as_tensor))
    return converted(returned, is_tensor, as_array)


def _as_it_is(value: Any) -> Any:
    return value


def _noting_float_errors(note: Callable[[str], None] | None) -> AbstractContextManager[Any]:
    if note is None:
        return np.errstate(all="ignore")
    return np.errstate(all="ignore", divide="log", invalid="log", call=SimpleNamespace(write=note))


def _with_outputs(op: Instance) -> Instance:
    """Golden runs before inference where its results are to give the shapes."""
    if op.outputs:
        return op
    draft = copy.copy(op)
    draft.stated_outputs = dict(op.stated_outputs)
    for output in op.declaration.prototype.outputs:
        stated = op.stated_outputs.get(output.name, StatedOutput())
        if stated.shape is None:
            draft.set_output(output.name, shape=UNKNOWN_RANK)
        if stated.count is None and output.count is None:
            draft.set_output(output.name, count=1)
    draft.infer()
    return draft


def _content(output: Output, op: Instance, inputs: Arrays, at: Location) -> list[Array]:
    if output.name in inputs:
        return inputs[output.name]
    descs = descs_of(op, output)
    if any(desc.shape == UNKNOWN_RANK for desc in descs):
        message = (
            f"golden takes {output.name}, whose shape nothing gives;"
            " give it a shape in op.yaml, or under `outputs` of the case"
        )
        raise CaseFailure("golden", at, message)
    return [np.zeros(desc.max_shape, numpy_dtype(desc.dtype)) for desc in descs]


def _dtypes(op: Instance) -> dict[str, Any]:
    """An absent tensor has None."""
    prototype = op.declaration.prototype
    return {
        tensor.name: next((numpy_dtype(desc.dtype) for desc in descs_of(op, tensor)), None)
        for tensor in (*prototype.inputs, *prototype.outputs)
    }


def _by_position(prototype: Prototype, returned: Any, at: Location) -> dict[str, Any]:
    outputs = prototype.outputs
    if prototype.results != outputs:
        names = ", ".join(tensor.name for tensor in prototype.results)
        message = f"an input is changed in place, so golden must return a dict with {names}"
        raise CaseFailure("golden", at, message)
    if len(outputs) == 1:
        is_wrapped = isinstance(returned, tuple) and (
            outputs[0].kind != "dynamic" or any(isinstance(item, list) for item in returned)
        )
        returned = returned if is_wrapped else (returned,)
    values = list(returned) if isinstance(returned, tuple | list) else [returned]
    if len(values) != len(outputs):
        message = f"golden returned {len(values)} results for {len(outputs)} outputs"
        raise CaseFailure("golden", at, message)
    return {output.name: value for output, value in zip(outputs, values, strict=True)}


def _by_name(op: Instance, returned: Mapping[Any, Any], at: Location) -> Arrays:
    prototype = op.declaration.prototype
    _check_names(prototype, returned, at)
    arrays: Arrays = {}
    for tensor in prototype.results:
        value: Any = returned.get(tensor.name)
        if isinstance(tensor, Input) and not descs_of(op, tensor):
            continue
        if isinstance(tensor, Output) and tensor.kind == "optional" and value is None:
            continue
        if tensor.name not in returned:
            raise CaseFailure("golden", at, f"the dict that golden returned lacks '{tensor.name}'")
        with _blaming(at):
            given = value if tensor.kind == "dynamic" else [value]
            items = [item if isinstance(item, Traced) else np.asarray(item) for item in given]
        if not all(np.can_cast(item.dtype, np.complex128, "same_kind") for item in items):
            message = f"golden returned {type(value).__name__} for {tensor.name}, not an array"
            raise CaseFailure("golden", at, message)
        arrays[tensor.name] = items
    return arrays


def _check_names(prototype: Prototype, returned: Mapping[Any, Any], at: Location) -> None:
    known = [tensor.name for tensor in prototype.results]
    aliases = {output.alias: output.name for output in prototype.outputs if output.alias}
    for name in returned:
        if name in known:
            continue
        if name in aliases:
            hint = f"give it as '{aliases[name]}', the output that aliases it"
        elif any(tensor.name == name for tensor in prototype.inputs):
            hint = "if the kernel changes it, add `in_place: true` to it in op.yaml"
        else:
            hint = suggest(str(name), known)
        message = f"golden returned {name!r}, which is no output and no in-place input; {hint}"
        raise CaseFailure("golden", at, message)


@contextmanager
def _blaming(at: Location) -> Iterator[None]:
    try:
        with keeping_unsupported():
            yield
    except (CaseFailure, OperatorError, KernelError, Unsupported):
        # These come from inference, and say themselves who is to blame.
        raise
    except (Exception, SystemExit) as error:
        message = f"golden raised {type(error).__name__}: {error}"
        raise CaseFailure("golden", authors_line(error, at), message) from error
