"""Follows garbage through scalar operators, bit by bit where kernels pick masks apart."""

from collections.abc import Sequence
from typing import Any

from opbuild.sim.machine.faults import Fault
from opbuild.sim.machine.memory.taint import Tainted
from opbuild.sim.tbe.tik import scalar_math
from opbuild.sim.tbe.tik.nodes import Node
from opbuild.sim.tbe.tik.scalar_math import COMPARISONS, Function, is_integer, wrap

_ALL = -1


def with_garbage(node: Node, compute: Function, operands: Sequence[Any]) -> Any:
    """The node's value when an operand is `Tainted`. It is clean if the sound bits settle it."""
    values = [item.value if type(item) is Tainted else item for item in operands]
    tainted = [item for item in operands if type(item) is Tainted]
    origin = min((item.origin for item in tainted), key=lambda origin: origin.racy)
    try:
        result = scalar_math.cast(compute(*values), node.dtype)
    except Fault:
        return Tainted(scalar_math.cast(0, node.dtype), origin)
    if node.op == "linear" or not (is_integer(node.dtype) and is_integer(node.args[0].dtype)):
        return Tainted(result, origin)
    dtype = node.args[0].dtype
    garbage = [wrap(item.bits, dtype) if type(item) is Tainted else 0 for item in operands]
    if len(operands) == 1:
        bits = garbage[0] if node.op in ("cast", "invert") and node.dtype != "bool" else _ALL
    elif node.op in COMPARISONS:
        bits = 0 if _is_settled(node.op, compute, *values, *garbage) else _ALL
    else:
        bits = _garbage_bits(node.op, compute, *values, *garbage)
    return Tainted(result, origin, bits) if wrap(bits, node.dtype) else result


def _is_settled(
    op: str, compare: Function, left: int, right: int, left_bits: int, right_bits: int
) -> bool:
    if op in ("eq", "ne"):
        return bool((left ^ right) & ~(left_bits | right_bits))
    if left_bits < 0 or right_bits < 0:
        return False
    at_one_extreme = compare(left & ~left_bits, right | right_bits)
    return bool(at_one_extreme == compare(left | left_bits, right & ~right_bits))


def _garbage_bits(
    op: str, compute: Function, left: int, right: int, left_bits: int, right_bits: int
) -> int:
    match op:
        case "and":
            return left_bits & (right_bits | right) | right_bits & left
        case "or":
            return left_bits & (right_bits | ~right) | right_bits & ~left
        case "xor":
            return left_bits | right_bits
        case "mul" if not (left | left_bits and right | right_bits):
            return 0
        case "shl" | "shr" if not right_bits:
            return int(compute(left_bits, right))
        case "div" | "mod" if not right_bits and min(left | left_bits, right) >= 0:
            return int(compute(left_bits, right)) if right.bit_count() == 1 else _ALL
    return _ALL
