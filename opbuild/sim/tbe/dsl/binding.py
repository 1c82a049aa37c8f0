"""Joins a kernel's tensors to the arrays of one run: as raw bytes, and by position."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opbuild.model.diagnostic import Finding
from opbuild.model.tiling import TilingData
from opbuild.sim.kernel import Array, Flowtable
from opbuild.sim.tbe.dsl import numerics, shapes
from opbuild.sim.tbe.dsl.dynamic import InputValue, Size, SizeSource, fold
from opbuild.sim.tbe.dsl.expr import EvaluationError, Expr, Var
from opbuild.sim.tbe.dsl.patterns import merge
from opbuild.sim.tbe.dsl.tensor import Tensor


def bind_sizes(arguments: Sequence[tuple[Tensor, Array]]) -> dict[Var, Any]:
    """The value of each unknown size, from the shapes of the arrays."""
    origins = [(_origin(tensor), array) for tensor, array in arguments if tensor.evaluate is None]
    # An output tells only the sizes that were made from its own description.
    from_inputs = {origin for origin, _ in origins}
    origins += [
        (origin, array)
        for tensor, array in arguments
        if tensor.evaluate is not None and (origin := _described(tensor))
        if origin not in from_inputs
    ]
    axes = next(
        (array.ravel().tolist() for origin, array in origins if origin.role == "axes"), None
    )
    values: dict[Var, Any] = {}
    for origin, array in origins:
        for size, value in zip(origin.shape, _fit(origin, array, axes), strict=True):
            if isinstance(size, Var) and values.setdefault(size, value) != value:
                message = f"the size {size} is {values[size]} in one input and {value} in another"
                raise EvaluationError("out-of-bounds", message)
    return values


def _origin(tensor: Tensor) -> SizeSource:
    return _described(tensor) or SizeSource(tensor.sizes, "plain")


def _described(tensor: Tensor) -> SizeSource | None:
    """The one description from which all the tensor's unknown sizes come."""
    parts = (part for size in tensor.sizes if isinstance(size, Expr) for part in size.walk())
    origins = {part.origin for part in parts if isinstance(part, Size)}
    return origins.pop() if len(origins) == 1 else None


def _fit(origin: SizeSource, array: Array, axes: Sequence[int] | None) -> Sequence[int]:
    rank = len(origin.shape)
    if origin.role == "folded":
        if axes is None:
            raise EvaluationError(
                "unsupported", "the axes to reduce are neither constant nor an input"
            )
        if not all(-array.ndim <= axis < array.ndim for axis in axes) or array.ndim >= rank:
            raise EvaluationError(
                "bad-argument", f"{axes} are not axes of the shape {list(array.shape)}"
            )
        return fold(array.shape, axes, rank)
    fixed = [size for size in origin.shape if not isinstance(size, Expr)]
    if len(fixed) == rank:
        return fixed
    if origin.cuts:
        return merge(array.shape, origin.cuts)
    if len(fixed) == rank - 1 and math.prod(fixed):
        return [math.ceil(array.size / math.prod(fixed))] * rank
    if shapes.may_equal(origin.shape, padded := shapes.padded(array.shape, rank)):
        return padded
    if array.ndim == rank - len(fixed) and math.prod(fixed) == 1:
        # The kernel has put axes of size 1 into its description.
        sizes = iter(array.shape)
        return [next(sizes) if isinstance(size, Expr) else 1 for size in origin.shape]
    code = "bad-argument" if array.ndim == rank else "unsupported"
    raise EvaluationError(
        code, f"the sizes {origin.shape} do not follow from the shape {list(array.shape)}"
    )


def bind_scalars(
    variables: Sequence[Var], inputs: Sequence[Array], flowtable: Flowtable | None
) -> dict[Var, Any]:
    from_host = [variable for variable in variables if not isinstance(variable, InputValue)]
    return _from_host(from_host, flowtable) | {
        variable: inputs[variable.position].flat[0]
        for variable in variables
        if isinstance(variable, InputValue) and variable.position < len(inputs)
    }


def _from_host(variables: Sequence[Var], flowtable: Flowtable | None) -> dict[Var, Any]:
    """Tiling fields by name, or plain numbers in the order of declaration."""
    if not isinstance(flowtable, TilingData):
        return dict(zip(variables, flowtable or (), strict=False))
    fields = {
        field.name: np.frombuffer(
            flowtable.data, numerics.storage(field.dtype), 1, field.offset_bytes
        )[0]
        for field in flowtable.layout
    }
    return {variable: fields[variable.name] for variable in variables if variable.name in fields}


def byte_count(tensor: Tensor, elements: int) -> int:
    if tensor.dtype == "uint1":
        return (elements + 7) // 8
    return elements * numerics.storage(tensor.dtype).itemsize


def _bytes(array: Array) -> NDArray[np.uint8]:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8)


def _describe(tensor: Tensor, shape: Sequence[int], array: Array, argument: str) -> str:
    return (
        f"{tensor.name} is {tensor.dtype}{list(shape)}, {byte_count(tensor, math.prod(shape))} "
        f"bytes, but {argument} is {array.dtype}{list(array.shape)}, {array.nbytes} bytes"
    )


def read(
    tensor: Tensor, shape: tuple[int, ...], array: Array, argument: str, findings: list[Finding]
) -> Array:
    elements = math.prod(shape)
    needed = byte_count(tensor, elements)
    if needed > array.nbytes:
        raise EvaluationError("out-of-bounds", _describe(tensor, shape, array, argument))
    if needed < array.nbytes:
        message = _describe(tensor, shape, array, argument)
        findings.append(tensor.source.finding("unread-input", message, "warning"))
    data = _bytes(array)[:needed]
    if tensor.dtype == "uint1":
        data = np.unpackbits(data, count=elements, bitorder="little")
    return data.view(numerics.storage(tensor.dtype)).reshape(shape)


def direct_view(tensor: Tensor, shape: tuple[int, ...], array: Array) -> Array | None:
    """The output's own memory as the tensor, where the two fit exactly."""
    fits = byte_count(tensor, math.prod(shape)) == array.nbytes and tensor.dtype != "uint1"
    if not (fits and array.flags.c_contiguous):
        return None
    return _bytes(array).view(numerics.storage(tensor.dtype)).reshape(shape)


def write(
    tensor: Tensor, values: Array, array: Array, argument: str, may_skip: Array | bool
) -> list[Finding]:
    """Fills `array`. `may_skip` marks its elements that need not be written."""
    target = direct_view(tensor, values.shape, array)
    if target is not None:
        np.copyto(target, values)
        return []
    data = np.packbits(values, bitorder="little") if tensor.dtype == "uint1" else _bytes(values)
    content = _bytes(array).copy()
    content[: data.size] = data[: content.size]
    array[...] = content.view(array.dtype).reshape(array.shape)
    message = _describe(tensor, values.shape, array, argument)
    if data.size > array.nbytes:
        return [tensor.source.finding("out-of-bounds", message)]
    skippable = np.broadcast_to(np.ravel(may_skip), array.size)
    if not skippable[data.size // array.itemsize :].all():
        return [tensor.source.finding("unwritten-output", message)]
    return []
