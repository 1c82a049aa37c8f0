"""Compiles formulas to closures over a frame.

Garbage costs nothing until there is some: a `Tainted` value raises TypeError in arithmetic, and
only then does a closure take the path that carries the taint along.
"""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

from opbuild.sim.machine.memory.taint import Tainted
from opbuild.sim.machine.operations.elements import element_access
from opbuild.sim.tbe.tik import scalar_math
from opbuild.sim.tbe.tik.nodes import Node, terms
from opbuild.sim.tbe.tik.program import MACHINE, Frame
from opbuild.sim.tbe.tik.scalar_garbage import with_garbage
from opbuild.sim.tbe.tik.scalar_math import COMPARISONS, Function, is_integer, limits, wrap

Evaluator = Callable[[Frame], Any]


def evaluator(node: Node) -> Evaluator:
    if node.op == "const":
        value = node.args[0]
        return lambda frame: value
    if node.op == "register":
        return itemgetter(node.args[0])
    if node.op == "cast" and widens(node.args[0].dtype, node.dtype):
        return evaluator(node.args[0])
    builders = {"load": _load, "linear": _linear, "all": _logical, "any": _logical}
    return builders.get(node.op, _binary if len(node.args) == 2 else _unary)(node)


def deciding(node: Node, what: str) -> Evaluator:
    """For a value that must not be garbage, because it decides `what`."""
    evaluate = evaluator(node)
    if node.op == "const":
        return evaluate

    def decide(frame: Frame) -> Any:
        value = evaluate(frame)
        return frame[MACHINE].decide(value, what) if type(value) is Tainted else value

    return decide


def address(node: Node) -> Evaluator:
    """Nearly every address is an element size times a sum of Scalars: one closure does that."""
    careful = deciding(node, "an address")
    base, pairs = terms(node)
    index, size = pairs[0] if len(pairs) == 1 else (node, 1)
    base = base if len(pairs) == 1 else 0
    if index.op == "cast" and widens(index.args[0].dtype, index.dtype):
        index = index.args[0]
    first, parts = terms(index)
    if not parts or any(part.op != "register" for part, _ in parts):
        return careful
    factors, (low, high) = [(part.args[0], factor) for part, factor in parts], limits(index.dtype)

    def evaluate(frame: Frame) -> Any:
        value = first
        try:
            for slot, factor in factors:
                value += frame[slot] * factor
        except TypeError:
            return careful(frame)
        return value * size + base if low <= value <= high else careful(frame)

    return evaluate


def widens(source: str, target: str) -> bool:
    if not (is_integer(source) and is_integer(target)):
        return False
    return limits(target)[0] <= limits(source)[0] and limits(source)[1] <= limits(target)[1]


def _load(node: Node) -> Evaluator:
    slot, offset = node.args[0].slot, address(node.args[1])
    load = element_access(node.dtype).load
    return lambda frame: load(frame[MACHINE], frame[slot], offset(frame))


def _linear(node: Node) -> Evaluator:
    dtype, (offset, pairs) = node.dtype, node.args
    low, high = limits(dtype)
    parts = [(evaluator(term), factor) for term, factor in pairs]

    def total(*values: int) -> int:
        return int(offset + sum(v * factor for v, (_, factor) in zip(values, parts, strict=True)))

    def several(frame: Frame) -> Any:
        value = offset
        try:
            for term, factor in parts:
                value += term(frame) * factor
        except TypeError:
            return with_garbage(node, total, [term(frame) for term, _ in parts])
        return value if low <= value <= high else wrap(value, dtype)

    only, multiple = parts[0]

    def single(frame: Frame) -> Any:
        try:
            value = only(frame) * multiple + offset
        except TypeError:
            return several(frame)
        return value if low <= value <= high else wrap(value, dtype)

    return single if len(parts) == 1 else several


def _function(node: Node) -> Function:
    compute = scalar_math.function(node.op, node.dtype, node.args[0].dtype)
    assert compute is not None
    if node.op in COMPARISONS and not is_integer(node.args[0].dtype):
        return lambda first, second: bool(compute(first, second))
    return compute


def _unary(node: Node) -> Evaluator:
    compute, operand, dtype = _function(node), evaluator(node.args[0]), node.dtype
    wraps = is_integer(dtype)

    def evaluate(frame: Frame) -> Any:
        value = operand(frame)
        if type(value) is Tainted:
            return with_garbage(node, compute, [value])
        return wrap(compute(value), dtype) if wraps else compute(value)

    return evaluate


def _binary(node: Node) -> Evaluator:
    compute, dtype = _function(node), node.dtype
    left, right = map(evaluator, node.args)

    def unbounded(frame: Frame) -> Any:
        first, second = left(frame), right(frame)
        if type(first) is Tainted or type(second) is Tainted:
            return with_garbage(node, compute, (first, second))
        return compute(first, second)

    if node.op in COMPARISONS or not is_integer(dtype):
        return unbounded
    low, high = limits(dtype)

    def wrapping(frame: Frame) -> Any:
        first, second = left(frame), right(frame)
        try:
            value = compute(first, second)
            return value if low <= value <= high else wrap(value, dtype)
        except TypeError:
            return with_garbage(node, compute, (first, second))

    return wrapping


def _logical(node: Node) -> Evaluator:
    """A clean condition that settles the answer does so even after garbage."""
    conditions = [evaluator(condition) for condition in node.args]
    settling = node.op == "any"

    def evaluate(frame: Frame) -> Any:
        doubt = None
        for condition in conditions:
            value = condition(frame)
            if type(value) is not Tainted:
                if value == settling:
                    return settling
            elif doubt is None or value.value == settling:
                doubt = value
        return (not settling) if doubt is None else doubt

    return evaluate
