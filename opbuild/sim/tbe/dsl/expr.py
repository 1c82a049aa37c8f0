"""TVM's scalar expressions. Each evaluates over a whole grid of indices at once."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from opbuild.model.dtypes import DTYPES
from opbuild.sim.kernel import Array
from opbuild.sim.source import caller
from opbuild.sim.tbe.build_context import BadArgument
from opbuild.sim.tbe.dsl import numerics, zero_division


class EvaluationError(Exception):
    """Stops a run. The kernel reports it at the line of the node that was being computed."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Scope:
    """What an expression is evaluated in."""

    tensors: dict[Any, Array]
    variables: dict[Var, Any]
    # The open loops, outermost first. Every value broadcasts against their grid.
    loops: dict[IterVar, range] = field(default_factory=dict)
    # The conditions of the enclosing selects. A stray load matters only where all of them hold.
    guards: tuple[Array, ...] = ()

    def size(self, value: Any) -> int:
        if not isinstance(value, Expr):
            return int(value)
        with zero_division.watching("min") as division:
            size = int(value.evaluate(self))
        if division.happened:
            with zero_division.watching("max"):
                if size != int(value.evaluate(self)):
                    raise EvaluationError("bad-argument", "a size is divided by zero")
        return size

    def shape(self, sizes: Sequence[Any]) -> tuple[int, ...]:
        return tuple(map(self.size, sizes))


class Operators:
    """Python's arithmetic operators, for both expressions and tensors."""

    def _combine(self, name: str, left: Any, right: Any) -> Any:
        raise NotImplementedError

    def __add__(self, other: Any) -> Any:
        return self._combine("add", self, other)

    def __radd__(self, other: Any) -> Any:
        return self._combine("add", other, self)

    def __sub__(self, other: Any) -> Any:
        return self._combine("sub", self, other)

    def __rsub__(self, other: Any) -> Any:
        return self._combine("sub", other, self)

    def __mul__(self, other: Any) -> Any:
        return self._combine("mul", self, other)

    def __rmul__(self, other: Any) -> Any:
        return self._combine("mul", other, self)

    def __truediv__(self, other: Any) -> Any:
        return self._combine("div", self, other)

    def __rtruediv__(self, other: Any) -> Any:
        return self._combine("div", other, self)

    def __neg__(self) -> Any:
        return self._combine("mul", self, -1)


class Expr(Operators):
    dtype: str
    operands: tuple[Expr, ...] = ()

    def evaluate(self, scope: Scope) -> Array:
        raise NotImplementedError

    def walk(self) -> Iterator[Expr]:
        seen: set[int] = set()
        pending = [self]
        while pending:
            node = pending.pop()
            if id(node) not in seen:
                seen.add(id(node))
                pending.extend(reversed(node.operands))
                yield node

    def astype(self, dtype: str) -> Expr:
        name = numerics.dtype_name(dtype)
        if name == self.dtype:
            return self
        if isinstance(self, ConstExpr):
            return const(self.value, name)
        return Call("cast", lambda values: numerics.cast(values, name), (self,), name)

    def asobject(self) -> Expr:
        return self

    def equal(self, other: Any) -> Any:
        return self._combine("eq", self, other)

    def same_as(self, other: object) -> bool:
        return self is other

    def _combine(self, name: str, left: Any, right: Any) -> Any:
        if not (is_scalar(left) and is_scalar(right)):
            return NotImplemented
        return binary(name, left, right)

    def __floordiv__(self, other: Any) -> Any:
        return self._combine("floordiv", self, other)

    def __rfloordiv__(self, other: Any) -> Any:
        return self._combine("floordiv", other, self)

    def __mod__(self, other: Any) -> Any:
        return self._combine("floormod", self, other)

    def __rmod__(self, other: Any) -> Any:
        return self._combine("floormod", other, self)

    def __and__(self, other: Any) -> Any:
        return self._combine("and", self, other)

    def __rand__(self, other: Any) -> Any:
        return self._combine("and", other, self)

    def __or__(self, other: Any) -> Any:
        return self._combine("or", self, other)

    def __ror__(self, other: Any) -> Any:
        return self._combine("or", other, self)

    def __xor__(self, other: Any) -> Any:
        return self._combine("xor", self, other)

    def __rxor__(self, other: Any) -> Any:
        return self._combine("xor", other, self)

    def __lshift__(self, other: Any) -> Any:
        return self._combine("lshift", self, other)

    def __rlshift__(self, other: Any) -> Any:
        return self._combine("lshift", other, self)

    def __rshift__(self, other: Any) -> Any:
        return self._combine("rshift", self, other)

    def __rrshift__(self, other: Any) -> Any:
        return self._combine("rshift", other, self)

    def __invert__(self) -> Any:
        return self._combine("xor", self, const(1 if self.dtype == "bool" else -1, self.dtype))

    def __lt__(self, other: Any) -> Any:
        return self._combine("lt", self, other)

    def __le__(self, other: Any) -> Any:
        return self._combine("le", self, other)

    def __gt__(self, other: Any) -> Any:
        return self._combine("gt", self, other)

    def __ge__(self, other: Any) -> Any:
        return self._combine("ge", self, other)

    def __eq__(self, other: object) -> Any:
        return self._combine("eq", self, other)

    def __ne__(self, other: object) -> Any:
        return self._combine("ne", self, other)

    def __hash__(self) -> int:
        return id(self)

    def __bool__(self) -> bool:
        raise ValueError("an expression has no truth value yet; use tvm.select, all or any")


class ConstExpr(Expr):
    """A number. As in TVM, a float keeps its full precision until it is used."""

    def __init__(self, dtype: str, value: Any) -> None:
        self.dtype = dtype
        self.value = value

    def evaluate(self, scope: Scope) -> Array:
        return numerics.stored(self.value, self.dtype)

    def __bool__(self) -> bool:
        return bool(self.value)

    def __int__(self) -> int:
        return int(self.value)

    def __float__(self) -> float:
        return float(self.value)

    def __hash__(self) -> int:
        return hash(self.value)

    def __repr__(self) -> str:
        return repr(self.value)


class IntImm(ConstExpr):
    def __index__(self) -> int:
        return int(self.value)


class FloatImm(ConstExpr):
    pass


class Var(Expr):
    """A size or an attribute whose value comes with each run."""

    def __init__(self, name: str, dtype: str = "int32", bound: Any = None) -> None:
        self.name = name
        self.dtype = numerics.dtype_name(dtype)
        self.bound = bound
        self.source = caller()

    def evaluate(self, scope: Scope) -> Array:
        if self not in scope.variables:
            raise EvaluationError(
                "unsupported", f"no input's shape or tiling field gives '{self.name}'"
            )
        return numerics.stored(scope.variables[self], self.dtype)

    def __repr__(self) -> str:
        return self.name


class IterVar(Expr):
    """The index of a loop of `tvm.compute`, or of a reduction."""

    def __init__(self, name: str, start: Any, stop: Any, reduces: bool = False) -> None:
        self.name = name
        self.dtype = "int32"
        self.bounds = (as_expr(start), as_expr(stop))
        self.reduces = reduces
        self.var = self

    def evaluate(self, scope: Scope) -> Array:
        steps = scope.loops.get(self)
        if steps is None:
            raise EvaluationError(
                "bad-argument", f"the axis '{self.name}' is used outside its reduction"
            )
        shape = [len(steps) if loop is self else 1 for loop in scope.loops]
        return np.arange(steps.start, steps.stop, dtype=np.int32).reshape(shape)

    def __repr__(self) -> str:
        return self.name


class Call(Expr):
    def __init__(
        self, name: str, function: Callable[..., Any], operands: Sequence[Expr], dtype: str
    ) -> None:
        self.name = name
        self.function = function
        self.operands = tuple(operands)
        self.dtype = dtype

    def evaluate(self, scope: Scope) -> Array:
        values = (operand.evaluate(scope) for operand in self.operands)
        return numerics.stored(self.function(*values), self.dtype)

    def __bool__(self) -> bool:
        # As in TVM, `==` in an `if` asks whether two expressions are the same object.
        if self.name in ("eq", "ne"):
            return (self.operands[0] is self.operands[1]) == (self.name == "eq")
        return super().__bool__()

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(map(repr, self.operands))})"


class Select(Expr):
    def __init__(self, condition: Any, true_value: Any, false_value: Any) -> None:
        self.operands = (as_expr(condition), *matched(true_value, false_value))
        self.dtype = self.operands[1].dtype

    def evaluate(self, scope: Scope) -> Array:
        condition, if_true, if_false = self.operands
        holds = condition.evaluate(scope) != 0
        return np.where(
            holds,
            if_true.evaluate(replace(scope, guards=(*scope.guards, holds))),
            if_false.evaluate(replace(scope, guards=(*scope.guards, ~holds))),
        )


COMPARISONS: dict[str, Callable[..., Any]] = {
    name: getattr(operator, name) for name in ("lt", "le", "gt", "ge", "eq", "ne")
}
BINARY: dict[str, Callable[..., Any]] = {
    **COMPARISONS,
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": zero_division.watched(numerics.divide),
    "mod": zero_division.watched(np.fmod),
    "floordiv": zero_division.watched(np.floor_divide),
    "floormod": zero_division.watched(np.remainder),
    "max": np.maximum,
    "min": np.minimum,
    "pow": np.power,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "lshift": np.left_shift,
    "rshift": np.right_shift,
}


def is_scalar(value: object) -> bool:
    return isinstance(value, Expr | int | float | np.number)


def const(value: Any, dtype: str | None = None, span: Any = None) -> ConstExpr:
    if isinstance(value, ConstExpr):
        value = value.value
    if not isinstance(value, int | float | np.number | np.bool_):
        raise BadArgument(f"a constant must be a number, not {value!r}")
    name = _natural_dtype(value) if dtype is None else numerics.dtype_name(dtype)
    return FloatImm(name, float(value)) if numerics.is_floating(name) else IntImm(name, int(value))


def _natural_dtype(value: Any) -> str:
    if isinstance(value, np.generic):
        return str(value.dtype.name)
    if isinstance(value, bool):
        return "bool"
    if isinstance(value, float):
        return "float32"
    return "int32" if -(2**31) <= value < 2**31 else "int64"


def as_expr(value: Any) -> Expr:
    return value if isinstance(value, Expr) else const(value)


def matched(left: Any, right: Any) -> tuple[Expr, Expr]:
    """Both operands in one dtype: a float wins, an expression beats a literal, the wider wins."""

    def rank(value: Any) -> tuple[bool, bool, int]:
        dtype = as_expr(value).dtype
        is_float = numerics.is_floating(dtype)
        return is_float, is_float and isinstance(value, Expr), DTYPES[dtype].bits

    dtype = as_expr(max(left, right, key=rank)).dtype
    return as_expr(left).astype(dtype), as_expr(right).astype(dtype)


def binary(name: str, left: Any, right: Any) -> Expr:
    first, second = matched(left, right)
    dtype = "bool" if name in COMPARISONS else first.dtype
    if isinstance(first, ConstExpr) and isinstance(second, ConstExpr):
        if name in ("div", "mod", "floordiv", "floormod") and not second.value:
            raise ZeroDivisionError("a constant is divided by zero")
        value = BINARY[name](np.asarray(first.value), np.asarray(second.value))
        return const(value.item(), dtype)
    if name == "mul" and isinstance(first, IntImm) and first.value == 1:
        # The product of a shape starts at 1, and must still be recognised as that size.
        return second
    return Call(name, BINARY[name], (first, second), dtype)
