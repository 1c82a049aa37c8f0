"""Runs an inner loop of plain element accesses in one step for each statement."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opbuild.sim.machine.faults import Replay
from opbuild.sim.machine.memory.offsets import as_array, difference
from opbuild.sim.machine.memory.patterns import Pattern, indexed, strided
from opbuild.sim.machine.numbers.conversion import Array, numpy_dtype
from opbuild.sim.machine.operations.elements import element_access
from opbuild.sim.machine.operations.operation import Operation
from opbuild.sim.tbe.tik.lockstep import Lockstep, typed, varies
from opbuild.sim.tbe.tik.nodes import Node
from opbuild.sim.tbe.tik.program import Allocation, Assign, Branch, Loop, Statement, Store


def run_sweep(outer: Lockstep, loop: Loop, span: range, strides: dict[Node, int | None]) -> None:
    _Sweep(outer, loop.slot, span, strides).run_once(loop.body)


class _Sweep(Lockstep):
    """All iterations of an inner loop at once. Arrays get a second axis, for the inner index."""

    def __init__(
        self, outer: Lockstep, slot: int, span: range, strides: dict[Node, int | None]
    ) -> None:
        super().__init__(outer._shared, {slot: as_array(span)[None]}, outer._rows)
        self._outer = outer
        self._slot = slot
        self._span = span
        self._strides = strides
        # The iterations that the branches around the running statement have left on.
        self._active: Array | None = None
        # What arms have stored so far: its place, its values, and which of them count.
        self._pending: dict[Allocation, tuple[Store, Array, Array]] = {}

    def run_once(self, body: Sequence[Statement]) -> None:
        self.run(body)
        for slot, dtype in self._changed.items():
            value = self._values[slot]
            if varies(value):
                value = np.broadcast_to(value, (self._count, len(self._span)))[:, -1].copy()
            self._outer._values[slot], self._outer._changed[slot] = value, dtype

    def _register(self, slot: int) -> Any:
        if slot in self._values:
            return self._values[slot]
        value = self._outer._register(slot)
        return as_array(value)[:, None] if varies(value) else value

    def _assign(self, statement: Assign) -> None:
        old = self._values.get(statement.slot)
        super()._assign(statement)
        if self._active is not None and old is not None and statement.value is not None:
            new, dtype = self._values[statement.slot], statement.value.dtype
            merged = np.where(self._active, typed(new, dtype), typed(old, dtype))
            self._values[statement.slot] = merged

    def _branch(self, branch: Branch) -> None:
        """Both arms run for all iterations, and each keeps its own share of the results."""
        outer = self._active
        condition = np.asarray(self._value(branch.condition), bool)
        for block, taken in ((branch.then, condition), (branch.otherwise, ~condition)):
            active = taken if outer is None else taken & outer
            if block and active.any():
                self._active = np.broadcast_to(active, (self._count, len(self._span)))
                self.run(block)
        self._active = outer
        while outer is None and self._pending:
            self._store_chosen(*self._pending.popitem()[1])

    def _count_access(self, operation: Operation) -> None:
        everyone = self._count * len(self._span)
        running = everyone if self._active is None else int(np.count_nonzero(self._active))
        self._batch.executed[operation] += running

    def _elements(self, allocation: Allocation, offset: Node, dtype: str) -> tuple[Any, Pattern]:
        """With a stride, they are in rising order of address."""
        stride, count = self._strides[offset], len(self._span)
        if stride is None:
            return self._scattered_elements(allocation, offset, dtype)
        ends = []
        for index in (self._span[-1], self._span[0]):
            self._outer._values[self._slot] = index
            ends.append(self._outer._operand(allocation, offset))
        if np.count_nonzero(difference(ends[0][1], ends[1][1]) - stride * (count - 1)):
            raise Replay  # The address wraps round on the way.
        return ends[stride >= 0], strided(numpy_dtype(dtype), (count,), (abs(stride),), 1)

    def _scattered_elements(
        self, allocation: Allocation, offset: Node, dtype: str
    ) -> tuple[Any, Pattern]:
        offsets, element = as_array(self._value(offset)).astype(np.int64), numpy_dtype(dtype)
        starts = offsets.min(axis=1)
        relative = offsets - starts[:, None]
        if (relative != relative[0]).any() or (relative[0] % element.itemsize).any():
            raise Replay
        operand = self._buffer(allocation), starts if len(starts) > 1 else int(starts[0])
        return operand, indexed(element, relative[0], 1)

    def _in_address_order(self, values: Array, offset: Node) -> Array:
        return values[..., ::-1] if (self._strides[offset] or 0) < 0 and values.ndim else values

    def _read(self, allocation: Allocation, offset: Node, dtype: str) -> Array:
        values, taint = self._batch.load(*self._elements(allocation, offset, dtype))
        if taint is not None or allocation in self._pending:
            raise Replay
        return self._in_address_order(values, offset).copy()

    def _write(self, store: Store, values: Array) -> None:
        operand, pattern = self._elements(store.allocation, store.offset_bytes, store.value.dtype)
        if pattern.self_overlapping:
            raise Replay
        self._batch.store(operand, pattern, self._in_address_order(values, store.offset_bytes))

    def _load(self, node: Node) -> Any:
        self._count_access(element_access(node.dtype).loading)
        return self._read(node.args[0], node.args[1], node.dtype)

    def _store(self, statement: Store) -> None:
        dtype, active = statement.value.dtype, self._active
        self._count_access(element_access(dtype).storing)
        values = typed(self._value(statement.value), dtype)
        if active is None:
            self._write(statement, values)
        elif statement.allocation.space == "GM":
            raise Replay  # Its log must say which line wrote each element.
        else:
            _, earlier, chosen = self._pending.get(statement.allocation, (None, values, active))
            merged = values if earlier is values else np.where(active, values, earlier)
            self._pending[statement.allocation] = statement, merged, chosen | active

    def _store_chosen(self, store: Store, values: Array, chosen: Array) -> None:
        if not chosen.all():
            old = self._read(store.allocation, store.offset_bytes, store.value.dtype)
            values = np.where(chosen, values, old)
        self._write(store, values)
