"""`tvm.expr`, `tvm.tir` and `tvm.tensor`: the classes that kernels test for or construct."""

from collections.abc import Callable
from functools import partial
from typing import Any

from opbuild.sim.tbe.dsl.expr import ConstExpr, Expr, FloatImm, IntImm, Select, Var, as_expr, binary
from opbuild.sim.tbe.dsl.tensor import ComputeOp, PlaceholderOp, StringImm, Tensor, TensorSlice

__all__ = [
    "EQ",
    "GE",
    "GT",
    "LE",
    "LT",
    "NE",
    "And",
    "Array",
    "Cast",
    "ComputeOp",
    "ConstExpr",
    "Expr",
    "FloatImm",
    "IntImm",
    "Not",
    "Or",
    "PlaceholderOp",
    "PrimExpr",
    "Select",
    "StringImm",
    "Tensor",
    "TensorSlice",
    "UIntImm",
    "Var",
]

Array = list
PrimExpr = Expr
UIntImm = IntImm


def _builder(name: str) -> Callable[[Any, Any], Expr]:
    return partial(binary, name)


EQ, NE, LT, LE, GT, GE = map(_builder, ("eq", "ne", "lt", "le", "gt", "ge"))
And, Or = map(_builder, ("and", "or"))


def Not(a: Any) -> Expr:
    return binary("eq", a, False)


def Cast(dtype: str, value: Any) -> Expr:
    return as_expr(value).astype(dtype)
