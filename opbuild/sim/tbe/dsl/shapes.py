"""Shapes whose sizes are numbers, or expressions that get a value at each run."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import Any

import numpy as np

from opbuild.sim.tbe.build_context import BadArgument
from opbuild.sim.tbe.dsl.expr import Call, ConstExpr, Expr, IntImm

Shape = Sequence[Any]


def plain(shape: Iterable[Any]) -> list[Any]:
    """The sizes, with constants as Python numbers."""
    return [size.value if isinstance(size, ConstExpr) else size for size in shape]


def listed(value: Any) -> list[Any]:
    return plain(value if isinstance(value, list | tuple | range | np.ndarray) else [value])


def checked(shape: Any) -> list[Any]:
    sizes = [int(size) if _is_whole(size) else size for size in listed(shape)]
    if not all(isinstance(size, Expr) or (isinstance(size, int) and size >= 0) for size in sizes):
        raise BadArgument(f"{shape} is not a shape; an unknown size needs variable_shape or var")
    return sizes


def _is_whole(size: Any) -> bool:
    return isinstance(size, np.integer) or (isinstance(size, float) and size.is_integer())


def padded(shape: Shape, rank: int) -> list[Any]:
    return [1] * (rank - len(shape)) + plain(shape)


def may_equal(left: Shape, right: Shape) -> bool:
    """False only if the shapes are sure to differ."""
    return len(left) == len(right) and all(
        isinstance(one, Expr) or isinstance(other, Expr) or one == other
        for one, other in zip(left, right, strict=True)
    )


def broadcast(*operands: Shape) -> list[Any]:
    rank = max(map(len, operands))
    result = []
    for sizes in zip(*(padded(shape, rank) for shape in operands), strict=True):
        # A -1 comes straight from a description, and stays unknown.
        fixed = {size for size in sizes if not isinstance(size, Expr) and size not in (1, -1)}
        if len(fixed) > 1:
            listing = " and ".join(str(plain(shape)) for shape in operands)
            raise BadArgument(f"the shapes {listing} do not broadcast")
        unknown = [size for size in sizes if isinstance(size, Expr) or size == -1]
        result.append(fixed.pop() if fixed else reduce(_broadcast_size, unknown or [1]))
    return result


def _broadcast_size(left: Any, right: Any) -> Any:
    if left is right or not (isinstance(left, Expr) and isinstance(right, Expr)):
        return left
    return Call("max", lambda one, other: np.where(one == 1, other, one), (left, right), left.dtype)


def axis_index(axis: Any, rank: int) -> int:
    if not isinstance(axis, int | np.integer | IntImm) or not -rank <= int(axis) < rank:
        raise BadArgument(f"{axis!r} is not an axis of a tensor with {rank} dimensions")
    return int(axis) % rank
