"""`tvm`: placeholders, constants and the builders of expressions."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

from opbuild.sim.machine.numbers import functions
from opbuild.sim.machine.numbers.conversion import round_to_integral
from opbuild.sim.source import unsupported
from opbuild.sim.tbe.dsl import numerics, shapes
from opbuild.sim.tbe.dsl.expr import Call, Expr, IterVar, Select, Var, as_expr, binary, const
from opbuild.sim.tbe.dsl.loops import Reduce, compute, tag_scope
from opbuild.sim.tbe.dsl.tensor import ComputeOp, PlaceholderOp, Tensor, TensorSlice, as_tvm_object

_UNARY: dict[str, Callable[..., Any]] = {
    "abs": np.abs,
    "ceil": np.ceil,
    "exp": np.exp,
    "floor": np.floor,
    "log": np.log,
    "relu": functions.relu,
    "round": lambda values: round_to_integral(values, "round"),
    "rsqrt": functions.rsqrt,
    "sigmoid": numerics.sigmoid,
    "sqrt": np.sqrt,
    "tanh": np.tanh,
    "trunc": np.trunc,
}
_BINARY = {
    "div": "div",
    "truncdiv": "div",
    "truncmod": "mod",
    "floordiv": "floordiv",
    "floormod": "floormod",
    "indexdiv": "floordiv",
    "indexmod": "floormod",
    "power": "pow",
}
_REDUCERS: dict[str, tuple[str, Callable[..., Any]]] = {
    "sum": ("add", numerics.total),
    "prod": ("mul", np.prod),
    "max": ("max", np.max),
    "min": ("min", np.min),
}

__all__ = [
    "ComputeOp",
    "PlaceholderOp",
    "Tensor",
    "TensorSlice",
    "Var",
    "all",
    "any",
    "compute",
    "const",
    "convert",
    "if_then_else",
    "placeholder",
    "reduce_axis",
    "select",
    "tag_scope",
    "var",
]
__all__ += [*_UNARY, *_BINARY, *_REDUCERS]

convert = as_tvm_object


def placeholder(
    shape: Any,
    dtype: str | None = None,
    name: str = "placeholder",
    attrs: Mapping[str, Any] | None = None,
) -> Tensor:
    op = PlaceholderOp(name, attrs=attrs)
    tensor = Tensor(shape, dtype or "float32", op)
    op.dtype, op.shape = tensor.dtype, tensor.shape
    return tensor


def var(name: str = "tindex", dtype: str = "int32") -> Var:
    return Var(name, dtype)


def reduce_axis(dom: Sequence[Any], name: str = "rv") -> IterVar:
    return IterVar(name, dom[0], dom[1], reduces=True)


def select(cond: Any, t: Any, f: Any = None) -> Expr:
    if f is None:
        raise unsupported("tvm.select with one branch")
    return Select(cond, t, f)


if_then_else = select


def all(*args: Any) -> Expr:
    return reduce(partial(binary, "and"), map(as_expr, args))


def any(*args: Any) -> Expr:
    return reduce(partial(binary, "or"), map(as_expr, args))


def _unary(name: str, x: Any) -> Expr:
    operand = as_expr(x)
    return Call(name, _UNARY[name], [operand], operand.dtype)


def _reducer(name: str, expr: Any, axis: Any, *more: Any, where: Any = None) -> Expr:
    """A reduction over axes or, given plain values, their sum, product or extreme."""
    combine, function = _REDUCERS[name]
    if where is not None:
        raise unsupported(f"tvm.{name} with `where`")
    if isinstance(axis, list | tuple) or (isinstance(axis, IterVar) and axis.reduces):
        return Reduce(function, as_expr(expr), shapes.listed(axis))
    return reduce(partial(binary, combine), more, binary(combine, expr, axis))


globals().update({name: partial(_unary, name) for name in _UNARY})
globals().update({name: partial(binary, operation) for name, operation in _BINARY.items()})
globals().update({name: partial(_reducer, name) for name in _REDUCERS})
