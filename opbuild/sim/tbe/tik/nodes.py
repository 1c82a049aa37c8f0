"""Scalar formulas as immutable trees, simplified as they are built.

`args` holds nodes, except for these operators:
    const     the value
    register  its slot in the frame
    load      an allocation, and the node of a byte offset in it
    linear    an integer, and (node, factor) pairs to add to it
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from opbuild.sim.machine.faults import Fault
from opbuild.sim.machine.numbers.conversion import numpy_dtype
from opbuild.sim.tbe.tik import scalar_math
from opbuild.sim.tbe.tik.scalar_math import COMPARISONS, is_integer, limits, wrap


class Node(NamedTuple):
    op: str
    dtype: str
    args: tuple[Any, ...]


def constant(value: Any, dtype: str) -> Node:
    return Node("const", dtype, (scalar_math.cast(value, dtype),))


def literal(value: int | float) -> Node:
    if isinstance(value, float):
        return constant(value, "float32")
    fitting = (d for d in ("int32", "int64") if limits(d)[0] <= value <= limits(d)[1])
    return constant(value, next(fitting, "uint64"))


def value_of(node: Node) -> Any:
    """None unless the node is constant."""
    return node.args[0] if node.op == "const" else None


def subnodes(node: Node) -> Iterator[Node]:
    yield node
    parts = [term for term, _ in node.args[1]] if node.op == "linear" else node.args
    for part in parts:
        if isinstance(part, Node):
            yield from subnodes(part)


def registers(node: Node) -> Sequence[int]:
    """The slots that the formula reads."""
    if node.op == "const":
        return ()
    return [part.args[0] for part in subnodes(node) if part.op == "register"]


def cast(node: Node, dtype: str) -> Node:
    return node if node.dtype == dtype else apply("cast", dtype, node)


def apply(op: str, dtype: str, *args: Node) -> Node:
    if all(arg.op == "const" for arg in args):
        compute = scalar_math.function(op, dtype, args[0].dtype)
        assert compute is not None
        try:
            return constant(compute(*(arg.args[0] for arg in args)), dtype)
        except Fault:
            pass  # It is a fault only if the kernel gets there.
    return Node(op, dtype, args)


def common_dtype(left: str, right: str) -> str:
    """Float wins over integer, then the wider type, then unsigned."""
    if left == right:
        return left

    def rank(dtype: str) -> tuple[bool, bool, int, bool]:
        size = numpy_dtype(dtype).itemsize
        return not is_integer(dtype), dtype != "bool", size, dtype.startswith("u")

    return max(left, right, key=rank)


def binary(op: str, left: Node, right: Node) -> Node:
    dtype = common_dtype(left.dtype, right.dtype)
    left, right = cast(left, dtype), cast(right, dtype)
    if op in COMPARISONS:
        if is_integer(dtype) and left == right:
            left = right = constant(0, dtype)
        return apply(op, "bool", left, right)
    if is_integer(dtype) and dtype != "bool" and (node := _linear(op, left, right)) is not None:
        return node
    return apply(op, dtype, left, right)


def truth(node: Node) -> Node:
    return node if node.dtype == "bool" else binary("ne", node, constant(0, node.dtype))


def logical(op: str, conditions: list[Node]) -> Node:
    """`op` is "all" or "any". Later conditions are evaluated only if they are needed."""
    deciding = int(op == "any")
    if any(value_of(condition) == deciding for condition in conditions):
        return constant(deciding, "bool")
    open_ones = tuple(condition for condition in conditions if condition.op != "const")
    if len(open_ones) < 2:
        return open_ones[0] if open_ones else constant(1 - deciding, "bool")
    return Node(op, "bool", open_ones)


def terms(node: Node) -> tuple[int, tuple[tuple[Node, int], ...]]:
    if node.op == "const":
        return node.args[0], ()
    if node.op == "linear":
        return node.args[0], node.args[1]
    return 0, ((node, 1),)


def _sum(dtype: str, offset: int, factors: dict[Node, int]) -> Node:
    pairs = tuple((node, factor) for node, factor in factors.items() if factor)
    if not pairs:
        return Node("const", dtype, (wrap(offset, dtype),))
    if offset == 0 and len(pairs) == 1 and pairs[0][1] == 1:
        return pairs[0][0]
    return Node("linear", dtype, (offset, pairs))


def _linear(op: str, left: Node, right: Node) -> Node | None:
    """Wrapping commutes with sums and multiples, so a whole sum wraps once, at its end."""
    if op == "mul" and left.op == "const":
        left, right = right, left
    offset, pairs = terms(left)
    if op in ("add", "sub"):
        sign = 1 if op == "add" else -1
        other_offset, other_pairs = terms(right)
        factors = dict(pairs)
        for node, factor in other_pairs:
            factors[node] = factors.get(node, 0) + sign * factor
        return _sum(left.dtype, offset + sign * other_offset, factors)
    number = value_of(right)
    if op == "mul" and number is not None:
        return _sum(left.dtype, offset * number, {node: f * number for node, f in pairs})
    if op in ("div", "mod") and number == 1:
        return left if op == "div" else constant(0, left.dtype)
    return None
