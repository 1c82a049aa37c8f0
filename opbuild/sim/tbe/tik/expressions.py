"""`Expr` and its operators. An expression is a formula, evaluated wherever it is used."""

import builtins
from collections.abc import Callable
from typing import Any

import numpy as np

from opbuild.sim.source import refusal, unsupported
from opbuild.sim.tbe.tik import nodes
from opbuild.sim.tbe.tik.nodes import Node
from opbuild.sim.tbe.tik.scalar_math import COMPARISONS, has_operator, is_integer, limits

DTYPES = (
    *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
    *("float16", "bfloat16", "float32", "float64", "bool"),
)


def checked_dtype(dtype: object) -> str:
    name = {"float": "float32", "int": "int32", "double": "float64"}.get(str(dtype), str(dtype))
    if name in ("int4", "uint4"):
        raise unsupported(f"the dtype {name}")
    if name not in DTYPES:
        raise refusal("bad-argument", f"{dtype!r} is not a dtype of TIK")
    return name


def plain_number(value: object) -> int | float | None:
    """The Python number in a literal, a NumPy scalar or a tvm constant."""
    if isinstance(value, int | float):
        return value
    number = value.item() if isinstance(value, np.generic) else getattr(value, "value", None)
    return number if isinstance(number, int | float) else None


def to_node(value: object, dtype: str | None = None) -> Node:
    if isinstance(value, BasicExpr):
        return value.node if dtype is None else nodes.cast(value.node, dtype)
    number = plain_number(value)
    if number is None:
        raise refusal("bad-argument", f"expected a number, Scalar or Expr, not {_kind(value)}")
    return nodes.literal(number) if dtype is None else nodes.constant(number, dtype)


def integer_node(value: object, what: str) -> Node:
    node = to_node(value)
    if not is_integer(node.dtype):
        raise refusal("bad-argument", f"{what} must be an integer, not {node.dtype}")
    return node


def _kind(value: object) -> str:
    return "None" if value is None else f"a {type(value).__name__}"


def _beside(number: int | float, dtype: str) -> Node:
    """A literal takes the other operand's dtype, unless it has a fraction or is far too large."""
    if is_integer(dtype):
        fractional = isinstance(number, float) and not number.is_integer()
        if fractional or dtype == "bool" or abs(number) > 2 * limits(dtype)[1] + 1:
            return nodes.literal(number)
    return nodes.constant(number, dtype)


def _operator(op: str, reflected: bool = False) -> Callable[["BasicExpr", Any], Any]:
    def method(self: "BasicExpr", other: Any) -> Any:
        left = self.node
        if isinstance(other, BasicExpr):
            right = other.node
        elif (number := plain_number(other)) is not None:
            right = _beside(number, left.dtype)
        else:
            return NotImplemented
        if op in ("shl", "shr", "and", "or", "xor") and not reflected:
            right = nodes.cast(right, left.dtype)
        dtype = nodes.common_dtype(left.dtype, right.dtype)
        if not has_operator(op, dtype):
            raise refusal("bad-argument", f"the operator {op} is not for {dtype}")
        if op in COMPARISONS and dtype in ("float16", "bfloat16"):
            raise refusal("unsupported-on-soc", f"the scalar unit cannot compare {dtype}")
        return Expr(nodes.binary(op, *((right, left) if reflected else (left, right))))

    return method


class BasicExpr:
    """What `Expr` and `Scalar` share. `/` and `//` are one operator, and it truncates."""

    # NumPy's own operators would wrap an expression in an array.
    __array_ufunc__ = None

    @property
    def node(self) -> Node:
        raise NotImplementedError

    @property
    def dtype(self) -> str:
        return self.node.dtype

    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", reflected=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", reflected=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", reflected=True)
    __floordiv__, __rfloordiv__ = __truediv__, __rtruediv__
    __mod__, __rmod__ = _operator("mod"), _operator("mod", reflected=True)
    __lshift__, __rshift__ = _operator("shl"), _operator("shr")
    __and__, __or__, __xor__ = _operator("and"), _operator("or"), _operator("xor")
    __lt__, __le__ = _operator("lt"), _operator("le")
    __gt__, __ge__ = _operator("gt"), _operator("ge")
    __eq__, __ne__ = _operator("eq"), _operator("ne")
    equal = __eq__
    __hash__ = object.__hash__

    def __neg__(self) -> Any:
        if self.dtype.startswith("uint"):
            raise refusal("bad-argument", f"a {self.dtype} cannot be negated")
        return self * -1

    def __invert__(self) -> "Expr":
        if self.dtype == "bool":
            return negate(self)
        return Expr(nodes.apply("invert", self.dtype, integer_node(self, "the operand of ~")))

    def __bool__(self) -> bool:
        value = self.eval_value()
        if value is None:
            raise refusal(
                "bad-argument",
                "Python's if, and, or, not, min and max need a value that is known while tracing; "
                "use if_scope, tik.all, tik.any, tik.negate, scalar_min or scalar_max",
            )
        return bool(value)

    def eval_value(self) -> int | float | None:
        value = nodes.value_of(self.node)
        return value if value is None or isinstance(value, int) else float(value)

    def get(self) -> "Expr":
        return Expr(self.node)

    def astype(self, dtype: str) -> "Expr":
        return Expr(self, dtype)

    def reinterpret_cast_to(self, dtype: str) -> "Expr":
        return Expr(nodes.apply("reinterpret", checked_dtype(dtype), self.node))


class Expr(BasicExpr):
    def __init__(self, expr_: object, dtype: str | None = None) -> None:
        if isinstance(expr_, Node):
            self._node = expr_
        else:
            self._node = to_node(expr_, dtype and checked_dtype(dtype))

    @property
    def node(self) -> Node:
        return self._node

    def __repr__(self) -> str:
        value = self.eval_value()
        return f"Expr({self.dtype})" if value is None else str(value)


def known(value: Any) -> Any:
    """The number, if an expression is constant; otherwise the value itself."""
    number = value.eval_value() if isinstance(value, BasicExpr) else plain_number(value)
    return value if number is None else number


def _logical(op: str, conditions: tuple[object, ...]) -> Expr:
    if not conditions:
        raise refusal("bad-argument", f"tik.{op} needs at least one condition")
    return Expr(nodes.logical(op, [nodes.truth(to_node(item)) for item in conditions]))


def all(*args: object) -> Expr:
    return _logical("all", args)


def any(*args: object) -> Expr:
    return _logical("any", args)


def negate(cond: object) -> Expr:
    return Expr(nodes.binary("eq", nodes.truth(to_node(cond)), nodes.constant(0, "bool")))


def is_static(*values: object) -> bool:
    return builtins.all(isinstance(value, int) for value in values)
