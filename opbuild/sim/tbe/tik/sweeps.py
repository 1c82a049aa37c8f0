"""Finds inner loops of plain element accesses, which a batch can do in one strided step each."""

from collections.abc import Sequence
from functools import lru_cache

from opbuild.sim.machine.numbers.conversion import numpy_dtype
from opbuild.sim.tbe.tik.evaluation import widens
from opbuild.sim.tbe.tik.nodes import Node, registers, subnodes
from opbuild.sim.tbe.tik.program import (
    Assign,
    Branch,
    Loop,
    Statement,
    Store,
    bodies,
    formulas,
    walk,
)


def is_invariant(node: Node, changing: frozenset[int]) -> bool:
    return not any(
        part.op == "load" or (part.op == "register" and part.args[0] in changing)
        for part in subnodes(node)
    )


def _slope(node: Node, index: int, changing: frozenset[int]) -> int | None:
    """How much the node grows with each step of the index, if that is constant."""
    if is_invariant(node, changing):
        return 0
    if node.op == "register":
        return 1 if node.args[0] == index else None
    if node.op == "cast" and widens(node.args[0].dtype, node.dtype):
        return _slope(node.args[0], index, changing)
    if node.op != "linear":
        return None
    total = 0
    for term, factor in node.args[1]:
        if (slope := _slope(term, index, changing)) is None:
            return None
        total += slope * factor
    return total


@lru_cache(maxsize=1024)
def sweep_strides(loop: Loop) -> dict[Node, int | None] | None:
    """The stride in bytes of each address, or None unless the iterations are independent.

    They are if every Scalar is set before it is read, and whatever is stored into is touched at
    one address only, which moves on by a whole element or more. The stride is None for an address
    that is some other formula of the index; whether it repeats is known only when it is run.
    """
    statements = list(walk(loop.body))
    if not all(isinstance(statement, Assign | Store | Branch) for statement in statements):
        return None
    assignments = [statement for statement in statements if isinstance(statement, Assign)]
    assigned = frozenset(assignment.slot for assignment in assignments)
    unset = _left_unset(loop.body, assigned)
    if unset is None or unset - {a.slot for a in assignments if a.declares}:
        return None
    stores = [statement for statement in statements if isinstance(statement, Store)]
    stored = {store.allocation for store in stores}
    accesses = {(store.allocation, store.offset_bytes, store.value.dtype) for store in stores}
    accesses.update(
        (part.args[0], part.args[1], part.dtype)
        for statement in statements
        for formula in formulas(statement)
        for part in subnodes(formula)
        if part.op == "load"
    )
    strides = {}
    for allocation, offset, dtype in accesses:
        stride = _slope(offset, loop.slot, assigned | {loop.slot})
        if stride is None and not is_invariant(offset, assigned):
            return None
        if (
            stride is not None
            and allocation in stored
            and abs(stride) < numpy_dtype(dtype).itemsize
        ):
            return None
        strides[offset] = stride
    if sum(allocation in stored for allocation, _, _ in accesses) > len(stored):
        return None
    return strides


def _left_unset(block: Sequence[Statement], unset: frozenset[int]) -> frozenset[int] | None:
    """The slots that the block may not set, or None if it may read one of them before it does."""
    for statement in block:
        read = (statement.value,) if isinstance(statement, Assign) else formulas(statement)
        if any(not unset.isdisjoint(registers(node)) for node in read if node is not None):
            return None
        if isinstance(statement, Assign) and statement.value is not None:
            unset -= {statement.slot}
        elif isinstance(statement, Branch):
            then, otherwise = (_left_unset(arm, unset) for arm in bodies(statement))
            if then is None or otherwise is None:
                return None
            unset = then | otherwise
    return unset
