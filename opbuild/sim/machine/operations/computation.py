"""The usual kind of operation: one destination, computed from fixed patterns of its sources."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any

import numpy as np

from opbuild.sim.machine.faults import Replay
from opbuild.sim.machine.memory.buffers import Buffer, Operand
from opbuild.sim.machine.memory.patterns import Pattern, in_write_order
from opbuild.sim.machine.memory.taint import Tainted, combined
from opbuild.sim.machine.numbers.arrays import LONG_ELEMENTS, TakesOut
from opbuild.sim.machine.numbers.conversion import Array, NumpyDType
from opbuild.sim.machine.numbers.extremes import Extreme
from opbuild.sim.machine.numbers.saturation import Saturating, overflow
from opbuild.sim.machine.numbers.ufuncs import quickened
from opbuild.sim.machine.operations.bound import Bound, Place
from opbuild.sim.machine.operations.operation import AnyOperand, CorePort, Operation, Port
from opbuild.sim.machine.operations.overlap import Overlap, OverlapRule, assess

# Takes the port, the result (which it may change), and the inputs' values and taints.
TaintRule = Callable[[Port, Array, Sequence[Array], Sequence[Array]], Array]


def lane_by_lane(
    port: Port, result: Array, values: Sequence[Array], taints: Sequence[Array]
) -> Array:
    return combined(taints)


def _any_infinite(operands: Sequence[Array]) -> bool:
    return any(np.isinf(values).any() for values in operands)


class Computation(Operation):
    """`patterns` has the destination first. The first axis of each counts repeats.

    `compute` takes the old destination if `accumulates`, then each source, then each scalar. It
    must leave leading axes alone, or else the operation needs `batchable=False`. A `taint` of None
    says that it only rearranges bytes, so that it can rearrange their shadow too. A ufunc or a
    `TakesOut` writes straight into the destination.
    """

    def __init__(
        self,
        patterns: Sequence[Pattern],
        compute: Callable[..., Array],
        taint: TaintRule | None = lane_by_lane,
        *,
        scalar_dtype: NumpyDType | None = None,
        accumulates: bool = False,
        overlap: OverlapRule = "free",
        batchable: bool = True,
    ) -> None:
        self.target = in_write_order(patterns[0])
        self.sources = tuple(patterns[1:])
        self.compute = compute
        self.taint = taint
        self.scalar_dtype = scalar_dtype
        self.accumulates = accumulates
        self.overlap = overlap
        self.batchable = batchable
        # Gives the same work as one step for each repeat, for when a repeat feeds a later one.
        self.by_repeat: Callable[[], Operation] | None = None
        self._in_turn: Operation | None = None
        self._overlaps: dict[tuple[int, int], Overlap] = {}
        # Each pattern that is read, with the number of its operand.
        self._inputs = tuple(enumerate((self.target, *self.sources)))[0 if accumulates else 1 :]
        self._by_row = (..., *[None] * len(self.target.shape))
        self._viewable = all(pattern.index is None for pattern in (self.target, *self.sources))
        # A source with this pattern may be the destination itself.
        harmless = overlap != "disjoint" and not self.target.self_overlapping
        self._in_place = self.target if harmless else None
        self._saturates = isinstance(compute, Saturating)
        plain = compute.compute if isinstance(compute, Saturating) else compute
        self._takes_out = isinstance(plain, np.ufunc | TakesOut)
        # For operands that are known to have no rows.
        self._compute_alone = compute
        self.ufunc = plain.ufunc if isinstance(plain, Extreme) else None
        if isinstance(plain, np.ufunc):
            self.ufunc = plain
            quicker = quickened(plain, self.target.dtype)
            self.compute = Saturating(quicker) if self._saturates else quicker
            if prod(self.target.shape) >= LONG_ELEMENTS:
                self._compute_alone = self.compute

    def run(self, machine: CorePort, operands: Sequence[Operand], scalars: Sequence[Any]) -> None:
        machine.core.executed[self] += 1
        if not self.shortcut(machine, operands, scalars):
            machine.pipe = self.pipe
            self.apply(machine, operands, scalars)

    def shortcut(
        self, machine: CorePort, operands: Sequence[Operand], scalars: Sequence[Any]
    ) -> bool:
        """Works straight on views of memory when there is nothing to report or to follow."""
        target, target_offset = operands[0]
        written = self.target
        inputs = self._clean_inputs(operands, scalars) if self._viewable else None
        out = None if inputs is None else target.claim(target_offset, written)
        if inputs is None or out is None:
            return False
        if self._takes_out:
            self._compute_alone(*inputs, out=out)
        else:
            out[...] = self._compute_alone(*inputs)
        if (observer := machine.observer) is not None:
            for number, pattern in self._inputs:
                buffer, offset = operands[number]
                observer(self.pipe, buffer.memory, buffer.start_bytes + offset, pattern, False)
            observer(self.pipe, target.memory, target.start_bytes + target_offset, written, True)
        return True

    def bound(self, operands: Sequence[Operand], for_rows: bool = False) -> Bound | None:
        if not self._viewable or not self._is_plain(operands):
            return None
        may_raise = for_rows and self._saturates
        compute: Callable[..., Array] = self.compute if for_rows else self._compute_alone
        if may_raise:
            compute = self._compute_unless_rows_mix
        typed = self._typed_rows if for_rows else self._typed
        takes_out = self._takes_out and not may_raise

        def run(sources: Sequence[Array], scalars: Sequence[Any], out: Array) -> None:
            inputs = [*sources, *map(typed, scalars)] if scalars else sources
            if takes_out:
                compute(*inputs, out=out)
            else:
                out[...] = compute(*inputs)

        sources = [Place(*operands[number], pattern) for number, pattern in self._inputs]
        return Bound(Place(*operands[0], self.target), sources, run, may_raise)

    def _is_plain(self, operands: Sequence[Operand]) -> bool:
        """Whether all operands lie in their buffers, with no harmful overlap."""
        target, target_offset = operands[0]
        for number, pattern in ((0, self.target), *self._inputs):
            buffer, offset = operands[number]
            is_inside = 0 <= offset <= buffer.readable_bytes - pattern.extent_bytes
            if not is_inside or (buffer.start_bytes + offset) % pattern.alignment_bytes:
                return False
        return not any(
            self._clashes(number, pattern, *operands[number], target, target_offset)
            for number, pattern in self._inputs
        )

    def _clashes(
        self, number: int, pattern: Pattern, buffer: Buffer, offset: int, target: Buffer, at: int
    ) -> bool:
        distance = buffer.start_bytes + offset - target.start_bytes - at
        return bool(
            -pattern.extent_bytes < distance < self.target.extent_bytes
            and (distance or pattern is not self._in_place)
            and buffer.memory is target.memory
            and self._overlap(number, pattern, distance)
        )

    def _compute_unless_rows_mix(self, *values: Array) -> Array:
        result = self.compute(*values)
        if overflow.seen and _any_infinite(values):
            raise Replay  # One row's overflow would also clamp the infinities of the others.
        return result

    def _clean_inputs(
        self, operands: Sequence[Operand], scalars: Sequence[Any]
    ) -> list[Any] | None:
        target, target_offset = operands[0]
        inputs: list[Any] = []
        for number, pattern in self._inputs:
            buffer, offset = operands[number]
            view = buffer.peek(offset, pattern)
            if view is None or self._clashes(
                number, pattern, buffer, offset, target, target_offset
            ):
                return None
            inputs.append(view)
        for scalar in scalars:
            if type(scalar) is Tainted:
                return None
            inputs.append(self._typed(scalar))
        return inputs

    def _typed(self, scalar: Any) -> Any:
        assert self.scalar_dtype is not None
        if type(scalar) is self.scalar_dtype.type:
            return scalar
        return np.asarray(scalar).astype(self.scalar_dtype)

    def _overlap(self, number: int, pattern: Pattern, distance: int) -> Overlap:
        overlap = self._overlaps.get((number, distance))
        if overlap is None:
            rule = self.overlap if number else "free"
            is_last = number == len(self.sources) > 1
            overlap = assess(self.target, pattern, distance, rule, is_last)
            self._overlaps[number, distance] = overlap
        return overlap

    def apply(self, port: Port, operands: Sequence[AnyOperand], scalars: Sequence[Any]) -> None:
        if self._feeds_itself(port, operands) and self.by_repeat is not None:
            if self._in_turn is None:
                self._in_turn = self.by_repeat()
                self._in_turn.identify(self.name, self.pipe)
            self._in_turn.apply(port, operands, scalars)
            return
        loaded = [port.load(operands[number], pattern) for number, pattern in self._inputs]
        loaded += [self._load_scalar(port, scalar) for scalar in scalars]
        values = [value for value, _ in loaded]
        mixes_rows = port.origins.frozen and self._saturates
        result = (self._compute_unless_rows_mix if mixes_rows else self.compute)(*values)
        taint = None
        if any(marks is not None for _, marks in loaded):
            taints = [
                np.zeros(np.shape(value), f"u{value.itemsize}") if marks is None else marks
                for value, marks in loaded
            ]
            if self.taint is None:
                taint = self.compute(*taints)
            else:
                result = np.asarray(result)
                taint = self.taint(port, result, values, taints)
        port.store(operands[0], self.target, result, taint)

    def _load_scalar(self, port: Port, scalar: Any) -> tuple[Array, Array | None]:
        if isinstance(scalar, Tainted):
            mark = np.asarray(port.origins.mark(scalar.origin), np.uint8)
            return np.asarray(self._typed(scalar.value)), mark
        return self._typed_rows(scalar), None

    def _typed_rows(self, scalar: Any) -> Array:
        """A batch may have a value for each row."""
        value = np.asarray(scalar).astype(self.scalar_dtype, copy=False)
        return value[self._by_row] if value.ndim else value

    def _feeds_itself(self, port: Port, operands: Sequence[AnyOperand]) -> bool:
        feeds = False
        for number, pattern in self._inputs:
            distance = port.distance(operands[0], self.target, operands[number], pattern)
            if distance is not None and (overlap := self._overlap(number, pattern, distance)):
                feeds |= overlap.feeds_later_repeat
                if overlap.problem:
                    name = operands[0][0].name
                    message = f"{self.name}: {overlap.problem}, in {name}"
                    port.report("overlap", overlap.severity, name, message)
        return feeds
