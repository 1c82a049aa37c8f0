"""The nodes of a kernel's graph."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from opbuild.sim.kernel import Array
from opbuild.sim.source import caller, unsupported
from opbuild.sim.tbe.build_context import BadArgument
from opbuild.sim.tbe.dsl import numerics, shapes
from opbuild.sim.tbe.dsl.expr import (
    BINARY,
    EvaluationError,
    Expr,
    IntImm,
    IterVar,
    Operators,
    Scope,
    as_expr,
    const,
    is_scalar,
)


class StringImm(str):
    @property
    def value(self) -> str:
        return str(self)


def as_tvm_object(value: Any) -> Any:
    """Numbers and strings read back from TVM have a `.value`."""
    if isinstance(value, str):
        return StringImm(value)
    if isinstance(value, Mapping):
        return Attributes(value)
    if isinstance(value, list | tuple):
        return [as_tvm_object(item) for item in value]
    return as_expr(value) if is_scalar(value) else value


class Attributes(dict[str, Any]):
    def __init__(self, values: Mapping[str, Any]) -> None:
        super().__init__({key: as_tvm_object(value) for key, value in values.items()})

    def __setitem__(self, key: str, value: Any) -> None:
        super().__setitem__(key, as_tvm_object(value))


class Operation:
    """What a kernel can read about the origin of a tensor."""

    def __init__(
        self,
        name: str,
        tag: str = "",
        attrs: Mapping[str, Any] | None = None,
        input_tensors: Iterable[Tensor] = (),
    ) -> None:
        self.name = name
        self.tag = tag
        self.attrs = Attributes(attrs or {})
        self.input_tensors = list(dict.fromkeys(input_tensors))


class PlaceholderOp(Operation):
    dtype: str
    shape: list[Expr]


class ComputeOp(Operation):
    pass


class Tensor(Operators):
    def __init__(
        self,
        shape: Any,
        dtype: str,
        op: Operation,
        evaluate: Callable[[Scope], Any] | None = None,
    ) -> None:
        self.sizes = shapes.checked(shape)
        self.dtype = numerics.dtype_name(dtype)
        self.op = op
        self.source = caller()
        # What the author wrote to get this tensor. Empty for a step that a call takes by itself.
        self.call = ""
        # What to tell the author, if the chip only estimates the values.
        self.estimate_note = ""
        # None for a placeholder. The result may have any shape that broadcasts to `sizes`.
        self.evaluate = evaluate
        # Where NumPy can compute the tensor straight into a given array.
        self.evaluate_into: Callable[[Scope, Array], Any] | None = None

    @property
    def shape(self) -> list[Expr]:
        return [as_expr(size) for size in self.sizes]

    @property
    def ndim(self) -> int:
        return len(self.sizes)

    @property
    def name(self) -> str:
        return self.op.name

    def same_as(self, other: object) -> bool:
        return self is other

    def astype(self, dtype: str) -> Tensor:
        name = numerics.dtype_name(dtype)
        result = elementwise("elemwise", lambda values: numerics.cast(values, name), [self], name)
        result.call = "astype"
        return result

    def _combine(self, name: str, left: Any, right: Any) -> Tensor:
        tensors = [operand for operand in (left, right) if isinstance(operand, Tensor)]
        if tensors[0].dtype != tensors[-1].dtype:
            raise unsupported("arithmetic with Python's operators on tensors of two dtypes")
        operands = [x if isinstance(x, Tensor) else scalar(x, self.dtype) for x in (left, right)]
        shape = shapes.broadcast(*(tensor.sizes for tensor in tensors))
        result = node("broadcast", BINARY[name], operands, shape, self.dtype)
        result.call = f"operator {name}"
        return result

    def __call__(self, *indices: Any) -> TensorSlice:
        if len(indices) != self.ndim:
            raise BadArgument(f"{self.name} has {self.ndim} dimensions, but {len(indices)} indices")
        return TensorSlice(self, indices)

    def __getitem__(self, indices: Any) -> TensorSlice:
        return TensorSlice(self, ())[indices]

    def __iter__(self) -> Any:
        raise TypeError("a tensor is not a list of tensors")

    def __repr__(self) -> str:
        return f"Tensor(shape={self.sizes}, op.name={self.name})"


class TensorSlice(Expr):
    """An element of a tensor."""

    def __init__(self, tensor: Tensor, indices: Sequence[Any]) -> None:
        self.tensor = tensor
        self.operands = tuple(map(as_expr, indices))
        self.dtype = tensor.dtype

    def __getitem__(self, indices: Any) -> TensorSlice:
        more = indices if isinstance(indices, tuple | list) else (indices,)
        return TensorSlice(self.tensor, (*self.operands, *more))

    def __iter__(self) -> Any:
        raise TypeError("an element of a tensor is not a list")

    def evaluate(self, scope: Scope) -> Array:
        values = scope.tensors[self.tensor]
        if len(self.operands) != values.ndim:
            raise EvaluationError("bad-argument", f"{self.tensor.name} needs {values.ndim} indices")
        view = self._view(values, scope)
        return self._gather(values, scope) if view is None else view

    def _view(self, values: Array, scope: Scope) -> Array | None:
        """The elements without a copy, if each index is a constant or a loop of its own."""
        positions = {loop: position for position, loop in enumerate(scope.loops)}
        selection: list[int | slice] = []
        grid_axes = []
        for index, size in zip(self.operands, values.shape, strict=True):
            if isinstance(index, IntImm) and 0 <= index.value < size:
                selection.append(index.value)
                continue
            if not isinstance(index, IterVar) or index not in positions:
                return None
            steps = scope.loops[index]
            if steps.start < 0 or steps.stop > size:
                return None
            selection.append(slice(steps.start, steps.stop))
            grid_axes.append(positions.pop(index))
        view = np.asarray(values[tuple(selection)]).transpose(np.argsort(grid_axes))
        return np.expand_dims(view, tuple(positions.values()))

    def _gather(self, values: Array, scope: Scope) -> Array:
        # The compiler flattens indices, so one that passes its own dimension reads the next row.
        offsets = np.zeros((), np.int64)
        for index, size in zip(self.operands, values.shape, strict=True):
            offsets = offsets * size + index.evaluate(scope).astype(np.int64)
        if offsets.size and (offsets.min() < 0 or offsets.max() >= values.size):
            outside = (offsets < 0) | (offsets >= values.size)
            outside = reduce(np.logical_and, scope.guards, outside)
            if outside.any():
                offset = np.broadcast_to(offsets, outside.shape)[outside][0]
                message = (
                    f"element {offset} of {self.tensor.name} is read, but it has {values.size}"
                )
                raise EvaluationError("out-of-bounds", message)
        if not values.size:
            return np.zeros(offsets.shape, values.dtype)
        return np.asarray(values.reshape(-1).take(offsets, mode="clip"))


Operand = Tensor | Expr


def scalar(value: Any, dtype: str) -> Expr:
    """A number or an expression, as an operand of that dtype."""
    if not is_scalar(value):
        raise BadArgument(f"a scalar is needed here, not {value!r}")
    return value.astype(dtype) if isinstance(value, Expr) else const(value, dtype)


def tensors_read(operands: Iterable[Operand]) -> list[Tensor]:
    tensors = []
    for operand in operands:
        if isinstance(operand, Tensor):
            tensors.append(operand)
        else:
            tensors += [part.tensor for part in operand.walk() if isinstance(part, TensorSlice)]
    return tensors


def _values(operands: Sequence[Operand], scope: Scope) -> list[Array]:
    return [scope.tensors[x] if isinstance(x, Tensor) else x.evaluate(scope) for x in operands]


def node(
    tag: str, function: Callable[..., Any], operands: Sequence[Operand], shape: Any, dtype: str
) -> Tensor:
    """The tensor that `function` computes from the values of the operands."""
    op = ComputeOp(tag.rpartition("_")[2], tag, input_tensors=tensors_read(operands))
    return Tensor(shape, dtype, op, lambda scope: function(*_values(operands, scope)))


def elementwise(
    tag: str, function: Callable[..., Any], operands: Sequence[Operand], dtype: str | None = None
) -> Tensor:
    """A node over tensors of one shape. Its dtype is that of the first, unless given."""
    tensors = [operand for operand in operands if isinstance(operand, Tensor)]
    first = tensors[0]
    if not all(shapes.may_equal(first.sizes, tensor.sizes) for tensor in tensors):
        raise BadArgument(_shapes_differ(tensor.sizes for tensor in tensors))

    def values(scope: Scope) -> list[Array]:
        actual = [scope.tensors[tensor].shape for tensor in tensors]
        if len(set(actual)) > 1:
            raise EvaluationError("out-of-bounds", _shapes_differ(actual))
        return _values(operands, scope)

    result = node(tag, function, operands, first.sizes, dtype or first.dtype)
    result.evaluate = lambda scope: function(*values(scope))
    if isinstance(function, np.ufunc):
        result.evaluate_into = lambda scope, out: function(*values(scope), out=out)
    return result


def _shapes_differ(actual: Iterable[Any]) -> str:
    listing = " and ".join(str(list(shape)) for shape in actual)
    return f"the operands have the shapes {listing}; broadcast them to one shape first"
