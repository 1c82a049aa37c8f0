"""Interprets a loop's body once for many iterations.

A value that differs between iterations is a range or an array. Others are as in a sequential run.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from opbuild.sim.machine.batches.iterations import Batch
from opbuild.sim.machine.faults import Replay, Split
from opbuild.sim.machine.memory.buffers import Space
from opbuild.sim.machine.memory.offsets import as_array
from opbuild.sim.machine.memory.taint import Tainted
from opbuild.sim.machine.numbers.conversion import Array, numpy_dtype
from opbuild.sim.machine.operations.elements import element_access
from opbuild.sim.machine.operations.table import prepared_for
from opbuild.sim.tbe.tik import scalar_math
from opbuild.sim.tbe.tik.evaluation import widens
from opbuild.sim.tbe.tik.nodes import Node
from opbuild.sim.tbe.tik.placement import Placed, locate
from opbuild.sim.tbe.tik.program import (
    Allocation,
    Assign,
    AtomicMode,
    Branch,
    Call,
    Declare,
    Frame,
    Loop,
    Statement,
    Store,
)
from opbuild.sim.tbe.tik.scalar_math import is_integer, limits, wrap
from opbuild.sim.tbe.tik.sweeps import sweep_strides


class _Partial(NamedTuple):
    """A Scalar that only some iterations have set."""

    values: Array
    known: Array


@dataclass
class BatchedBody:
    """What all the arms of a batched body have in common."""

    batch: Batch
    frame: Frame
    # The slots that the body assigns: what the frame has in them is the last iteration's.
    assigned: frozenset[int]
    # Whether an inner loop of so many iterations had better be the one that is batched.
    prefers_inner: Callable[[Loop, int], bool]
    # Runs all iterations of an inner loop that has these strides at once.
    sweep: Callable[["Lockstep", Loop, range, dict[Node, int | None]], None]
    # Whether to stop where a branch parts the first iterations from the last.
    may_split: bool
    buffers: dict[int, Placed] = field(default_factory=dict)
    entered: set[int] = field(default_factory=set)
    usage: set[tuple[Space, int]] = field(default_factory=set)


def varies(value: Any) -> bool:
    return isinstance(value, range | np.ndarray)


def typed(value: Any, dtype: str) -> Any:
    return as_array(value).astype(numpy_dtype(dtype), copy=False)


def progression(first: int, step: int, count: int, dtype: str) -> Any:
    """None if it would wrap round."""
    low, high = limits(dtype)
    if not (low <= first <= high and low <= first + step * (count - 1) <= min(high, 1 << 62)):
        return None
    return range(first, first + step * count, step) if step else first


class Lockstep:
    def __init__(self, shared: BatchedBody, values: dict[int, Any], rows: Array | None) -> None:
        self._shared = shared
        self._batch = shared.batch
        self._values = values
        self._rows = rows
        self._count = shared.batch.count if rows is None else len(rows)
        self._changed: dict[int, str] = {}

    def last_values(self) -> dict[int, Any]:
        """The Scalars as the last iteration leaves them."""
        result = {}
        for slot, value in self._values.items():
            if isinstance(value, _Partial):
                value = value.values[value.known]
                if not len(value):
                    continue
            last = value[-1] if varies(value) else value
            result[slot] = last.item() if isinstance(last, np.integer | np.bool_) else last
        return result

    def run(self, block: Sequence[Statement]) -> None:
        self._shared.entered.add(id(block))
        for statement in block:
            self._batch.machine.site = statement.site
            self._batch.rows = self._rows
            match statement:
                case Assign():
                    self._assign(statement)
                case Store():
                    self._store(statement)
                case Call():
                    self._call(statement)
                case Declare():
                    self._declare(statement.allocation)
                case Branch():
                    self._branch(statement)
                case Loop():
                    self._loop(statement)
                case AtomicMode() if self._rows is None:
                    self._batch.atomic = statement.atomic
                case _:
                    raise Replay

    def _assign(self, statement: Assign) -> None:
        if statement.value is None:
            self._values.pop(statement.slot, None)
            self._changed.pop(statement.slot, None)
            return
        self._values[statement.slot] = self._value(statement.value)
        if not statement.declares:
            self._changed[statement.slot] = statement.value.dtype

    def _store(self, statement: Store) -> None:
        access = element_access(statement.value.dtype)
        operand = self._operand(statement.allocation, statement.offset_bytes)
        self._batch.executed[access.storing] += self._count
        value = typed(self._value(statement.value), statement.value.dtype)
        self._batch.store(operand, access.pattern, value)

    def _call(self, call: Call) -> None:
        key = call.instruction, call.types, self._parameter(call.parameters)
        operation = prepared_for(self._batch.machine.chip)[key]
        if not operation.batchable:
            raise Replay
        self._batch.executed[operation] += self._count
        operands = [self._operand(*operand) for operand in call.operands]
        scalars = [typed(self._value(node), node.dtype) for node in call.scalars]
        operation.apply(self._batch, operands, scalars)

    def _declare(self, allocation: Allocation) -> None:
        shared, size = self._shared, self._uniform(allocation.size_bytes)
        below = None if allocation.below is None else self._buffer(allocation.below)
        buffer = locate(self._batch.machine, allocation, below, size)
        self._batch.declare(buffer, shared.buffers.get(allocation.slot))
        shared.buffers[allocation.slot] = buffer
        shared.usage.add((allocation.space, buffer.charged_bytes))

    def _loop(self, loop: Loop) -> None:
        span = range(self._uniform(loop.begin), self._uniform(loop.end))
        if len(span) > 1 and (strides := sweep_strides(loop)) is not None:
            self._shared.sweep(self, loop, span, strides)
            return
        if self._shared.prefers_inner(loop, len(span)):
            raise Replay
        for self._values[loop.slot] in span:
            self.run(loop.body)

    def _branch(self, branch: Branch) -> None:
        condition = np.asarray(self._value(branch.condition), bool)
        if condition.all() or not condition.any():
            self.run(branch.then if condition.all() else branch.otherwise)
            return
        if self._shared.may_split and self._rows is None:
            changes = np.flatnonzero(condition[1:] != condition[:-1])
            if len(changes) <= 2:
                raise Split(int(changes[0]) + 1)
        for block, taken in ((branch.then, condition), (branch.otherwise, ~condition)):
            if block:
                chosen = np.flatnonzero(taken)
                values = {slot: _chosen(value, chosen) for slot, value in self._values.items()}
                rows = chosen if self._rows is None else self._rows[chosen]
                arm = Lockstep(self._shared, values, rows)
                arm.run(block)
                for slot, dtype in arm._changed.items():
                    self._merge(slot, dtype, chosen, arm._values[slot])

    def _merge(self, slot: int, dtype: str, chosen: Array, new: Any) -> None:
        values, known = np.zeros(self._count, numpy_dtype(dtype)), np.zeros(self._count, bool)
        for places, value in ((slice(None), self._values.get(slot)), (chosen, new)):
            if isinstance(value, _Partial):
                values[places], known[places] = value
            elif value is not None:
                values[places], known[places] = typed(value, dtype), True
        self._values[slot] = values if known.all() else _Partial(values, known)
        self._changed[slot] = dtype

    def _buffer(self, allocation: Allocation) -> Any:
        return self._shared.buffers.get(allocation.slot) or self._shared.frame[allocation.slot]

    def _operand(self, allocation: Allocation, offset: Node) -> tuple[Any, Any]:
        offsets = self._value(offset)
        if isinstance(offsets, np.ndarray):
            offsets = offsets.astype(np.int64, copy=False)
        return self._buffer(allocation), offsets

    def _parameter(self, traced: Any) -> Any:
        if isinstance(traced, Node):
            return self._uniform(traced)
        return tuple(map(self._parameter, traced)) if isinstance(traced, tuple) else traced

    def _uniform(self, node: Node) -> int:
        value = self._value(node)
        if not varies(value):
            return int(value)
        values = as_array(value)
        if (differs := values != values[0]).any():
            raise Split(int(differs.argmax())) if self._rows is None else Replay
        return int(values[0])

    def _value(self, node: Node) -> Any:
        match node.op:
            case "const":
                return node.args[0]
            case "register":
                return self._register(node.args[0])
            case "linear":
                return self._linear(node)
            case "load":
                return self._load(node)
            case "cast" if widens(node.args[0].dtype, node.dtype):
                return self._value(node.args[0])
            case "all" | "any":
                conditions = np.broadcast_arrays(*(self._value(arg) for arg in node.args))
                result = getattr(np, node.op)(conditions, axis=0)
                return result if result.ndim else bool(result)
        return self._operator(node)

    def _register(self, slot: int) -> Any:
        if slot in self._values:
            value = self._values[slot]
        elif slot in self._shared.assigned:
            raise Replay
        else:
            value = self._shared.frame[slot]
        if isinstance(value, Tainted | _Partial):
            raise Replay
        return value

    def _load(self, node: Node) -> Any:
        access = element_access(node.dtype)
        self._batch.executed[access.loading] += self._count
        values, taint = self._batch.load(self._operand(*node.args), access.pattern)
        if taint is not None:
            raise Replay
        if len(values) > 1:
            return values.copy()
        return values.item() if is_integer(node.dtype) else values[0]

    def _linear(self, node: Node) -> Any:
        first, step, arrays = node.args[0], 0, []
        for term, factor in node.args[1]:
            value = self._value(term)
            if isinstance(value, np.ndarray):
                arrays.append(value.astype(np.int64) * wrap(factor, "int64"))
            elif isinstance(value, range):
                first, step = first + value.start * factor, step + value.step * factor
            else:
                first += value * factor
        if not arrays and not step:
            return wrap(first, node.dtype)
        if not arrays and (span := progression(first, step, self._count, node.dtype)) is not None:
            return span
        steps = np.arange(self._count) * wrap(step, "int64") if step else 0
        return typed(sum(arrays) + steps + wrap(first, "int64"), node.dtype)

    def _operator(self, node: Node) -> Any:
        values, dtype = [self._value(arg) for arg in node.args], node.args[0].dtype
        arrays = any(map(varies, values))
        compute = scalar_math.function(node.op, node.dtype, dtype, arrays)
        if compute is None:
            raise Replay
        if arrays:
            return compute(*(typed(value, dtype) for value in values))
        result = compute(*values)
        return wrap(int(result), node.dtype) if is_integer(node.dtype) else result


def _chosen(value: Any, chosen: Array) -> Any:
    if isinstance(value, _Partial):
        values, known = value.values[chosen], value.known[chosen]
        return values if known.all() else _Partial(values, known)
    return as_array(value)[chosen] if varies(value) else value
