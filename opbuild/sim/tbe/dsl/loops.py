"""`tvm.compute`: a formula of indices, evaluated for a block of them at a time."""

import inspect
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from opbuild.sim.kernel import Array
from opbuild.sim.source import unsupported
from opbuild.sim.tbe.build_context import BadArgument, current_build
from opbuild.sim.tbe.dsl import numerics, shapes
from opbuild.sim.tbe.dsl.expr import Call, Expr, IterVar, Scope, as_expr
from opbuild.sim.tbe.dsl.tensor import ComputeOp, Tensor, TensorSlice, tensors_read

# Keeps the temporaries of a formula small, however many steps its reductions take.
_BLOCK_ELEMENTS = 1 << 18

# The compiler picks instructions by tag. For these, it does something else than the formula says.
_TAGS_WITH_OWN_MEANING = r"^elewise_single_(round|ceil|floor)|quant|\|bit$|_L1|dropout|set_value_"


@contextmanager
def tag_scope(tag: str) -> Iterator[None]:
    state = current_build.get().state
    outer, state["tag"] = state.get("tag", ""), tag
    try:
        yield
    finally:
        state["tag"] = outer


class Reduce(Expr):
    def __init__(self, function: Callable[..., Any], body: Expr, axes: Sequence[Any]) -> None:
        if not all(isinstance(axis, IterVar) for axis in axes):
            raise BadArgument("the axis of a reduction must come from tvm.reduce_axis")
        bounds = (part for axis in axes for bound in axis.bounds for part in bound.walk())
        if any(isinstance(part, IterVar | TensorSlice) for part in bounds):
            raise unsupported("a reduction whose bounds depend on an index or on a tensor")
        self.function = function
        self.operands = (body,)
        self.axes: Sequence[IterVar] = axes
        self.dtype = body.dtype

    def loops(self, scope: Scope) -> dict[IterVar, range]:
        outside = replace(scope, loops={})
        return {axis: range(*outside.shape(axis.bounds)) for axis in self.axes}

    def evaluate(self, scope: Scope) -> Array:
        inner = self.loops(scope)
        terms = self.operands[0].evaluate(replace(scope, loops=scope.loops | inner))
        outer_rank = len(scope.loops)
        kept = terms.shape[:outer_rank] if terms.ndim else (1,) * outer_rank
        terms = np.broadcast_to(terms, (*kept, *map(len, inner.values())))
        return numerics.stored(self.function(terms, tuple(range(-len(inner), 0))), self.dtype)


def compute(
    shape: Any,
    fcompute: Callable[..., Any],
    name: str = "compute",
    tag: str = "",
    attrs: Mapping[str, Any] | None = None,
    varargs_names: Any = None,
) -> Any:
    sizes = shapes.checked(shape)
    tag = tag or current_build.get().state.get("tag", "")
    if re.search(_TAGS_WITH_OWN_MEANING, tag):
        raise unsupported(f"tvm.compute with the tag '{tag}'")
    axes = [IterVar(f"i{position}", 0, size) for position, size in enumerate(sizes)]
    formula = fcompute(*axes[: _index_count(fcompute, len(axes))])

    def tensor(body: Expr) -> Tensor:
        if any(isinstance(part, Reduce) and part is not body for part in body.walk()):
            raise BadArgument("a reduction must be the whole formula of its tvm.compute")
        op = ComputeOp(name, tag, attrs, tensors_read([body]))
        if tag == "elewise_binary_phony" and isinstance(body, Call):
            # The second operand only keeps an unused input among the kernel's arguments.
            body = body.operands[0]
        result = Tensor(sizes, body.dtype, op, lambda scope: _evaluate(body, axes, scope))
        result.call = "tvm.compute"
        return result

    if isinstance(formula, list | tuple):
        return tuple(tensor(as_expr(body)) for body in formula)
    return tensor(as_expr(formula))


def _index_count(fcompute: Callable[..., Any], rank: int) -> int:
    """TVM passes no index to a function without parameters."""
    return rank if inspect.signature(fcompute).parameters else 0


def _evaluate(body: Expr, axes: Sequence[IterVar], scope: Scope) -> Array:
    shape = scope.shape([axis.bounds[1] for axis in axes])
    steps = math.prod(map(len, body.loops(scope).values())) if isinstance(body, Reduce) else 1
    result = np.empty(shape, numerics.storage(body.dtype))
    for block in _blocks([range(size) for size in shape], _BLOCK_ELEMENTS // max(steps, 1)):
        region = tuple(slice(indices.start, indices.stop) for indices in block)
        result[region] = body.evaluate(replace(scope, loops=dict(zip(axes, block, strict=True))))
    return result


def _blocks(grid: list[range], limit: int) -> Iterator[list[range]]:
    """Halves the outermost axes until each part has at most `limit` points."""
    if math.prod(map(len, grid)) <= max(limit, 1):
        yield grid
        return
    axis = next(position for position, indices in enumerate(grid) if len(indices) > 1)
    middle = len(grid[axis]) // 2
    for half in (grid[axis][:middle], grid[axis][middle:]):
        yield from _blocks([*grid[:axis], half, *grid[axis + 1 :]], limit)
