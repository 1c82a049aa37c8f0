"""Runs an instruction on many rows of on-chip memory at once: one for each core or iteration.

All rows use the same on-chip addresses and hold garbage in the same bytes, so they share the
memory's own shadow. Only their values, their scalars and their places in global memory differ.

Nothing is undone. What the rows cannot do alike raises `Replay` before it is stored, and whether
their accesses to global memory were independent is checked when the run has ended.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from opbuild.model.diagnostic import Severity
from opbuild.sim.machine.batches.row_values import RowValues
from opbuild.sim.machine.faults import Replay, Split
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.access_log import Spread
from opbuild.sim.machine.memory.buffers import Buffer, Memory
from opbuild.sim.machine.memory.global_memory import GlobalBuffer
from opbuild.sim.machine.memory.offsets import Offsets, as_array, as_starts, bounds
from opbuild.sim.machine.memory.patterns import Pattern
from opbuild.sim.machine.memory.taint import CLEAN, per_byte
from opbuild.sim.machine.numbers.conversion import Array
from opbuild.sim.machine.operations.bound import Bound, Place
from opbuild.sim.machine.operations.operation import AnyOperand, Atomic, Operation

# Below this, copying a tile for all rows costs less than keeping track of it.
LARGE_BYTES = 1 << 17


class Access(NamedTuple):
    buffer: Buffer
    offset: Any
    pattern: Pattern
    writes: bool


def first_unlike(values: Array) -> int:
    """The first row that differs from row 0, or 0 if none does."""
    if values.tobytes() == values[:1].tobytes() * len(values):
        return 0
    return int((values != values[:1]).reshape(len(values), -1).any(axis=1).argmax())


class _Waiting(NamedTuple):
    """A computation whose result may go straight to global memory, if a copy of it comes next."""

    bound: Bound
    sources: Sequence[Array]
    scalars: Sequence[Any]
    out: Array


class Rows:
    """`data` has an array of rows for each on-chip memory, as wide as the part that is in use."""

    def __init__(
        self, machine: Machine, data: Mapping[Memory, Array], cores: Sequence[int]
    ) -> None:
        self.machine = machine
        self.origins = machine.origins
        self._values = RowValues(data)
        self.count = self._values.count
        self._large_bytes = LARGE_BYTES // self.count
        # The core of each row, or one core for them all.
        self.cores = cores
        # Whether anything was stored since the caller last cleared this.
        self.has_stored = False
        # The caller sets it where the pipes' order puts a store after all loads of its tensor.
        self.follows_loads = False
        # While it is a list, each access is added to it.
        self.accesses: list[Access] | None = None
        self._bound: dict[object, tuple[Bound, list[Array], Array] | None] = {}
        self._views: dict[tuple[Buffer, int, Pattern], Array] = {}
        self._waiting: _Waiting | None = None
        self._loads: defaultdict[object, list[Spread]] = defaultdict(list)

    @property
    def atomic(self) -> Atomic | None:
        return self.machine.core.atomic

    def settled(self) -> Mapping[Memory, Array]:
        """The rows of each memory, with all that was put off done."""
        self._catch_up()
        self._values.settle()
        return self._values.arrays

    def start_over(self, cores: Sequence[int]) -> None:
        """The rows now stand for other rounds, which read nothing that the last ones wrote."""
        self.cores = cores
        self._waiting = None
        self._values.tiles.clear()
        self._loads.clear()

    def perform(
        self, operation: Operation, operands: Sequence[AnyOperand], scalars: Sequence[Any]
    ) -> None:
        """For operands that are all on the chip."""
        key = operation, *operands
        known = self._bound[key] if key in self._bound else self._bind(operation, operands)
        if known is None or known[0].reads_garbage():
            operation.apply(self, operands, scalars)
            return
        bound, sources, out = known
        values = self._values
        if self.accesses is not None:
            self.accesses += [Access(*place, False) for place in bound.sources]
            self.accesses.append(Access(*bound.target, True))
        if self._waiting is not None:
            self._catch_up()
        if values.tiles:
            sources = list(map(values.read, bound.sources, sources))
        if bound.target.pattern.size_bytes >= self._large_bytes and not bound.may_raise:
            # The scalars may be views of a trace, which the cores will write again.
            self._waiting = _Waiting(bound, sources, list(map(np.copy, scalars)), out)
        else:
            if values.tiles:
                values.before_write(bound.target)
            # A call that fails now may have changed its target, and cannot be made again.
            self.has_stored = True
            bound.compute(sources, scalars, out)
        bound.mark_written()
        self.has_stored = True

    def _bind(
        self, operation: Operation, operands: Sequence[AnyOperand]
    ) -> tuple[Bound, list[Array], Array] | None:
        bound, view = operation.bound(operands, for_rows=True), self._values.own_view
        known = None if bound is None else (bound, [*map(view, bound.sources)], view(bound.target))
        self._bound[operation, *operands] = known
        return known

    def _catch_up(self) -> None:
        if self._waiting is not None:
            (bound, sources, scalars, out), self._waiting = self._waiting, None
            self._values.before_write(bound.target)
            bound.compute(sources, scalars, out)

    def copy(self, target: AnyOperand, written: Pattern, source: AnyOperand, read: Pattern) -> None:
        if written.size_bytes >= self._large_bytes and written.packed and read.packed:
            if self._refer_to_input(Place(*target, written), *source, read):
                return
            if self._compute_into_output(*target, written, Place(*source, read)):
                return
        self.store(target, written, *self.load(source, read))

    def _refer_to_input(self, tile: Place, tensor: Buffer, offsets: Offsets, read: Pattern) -> bool:
        if not (isinstance(tensor, GlobalBuffer) and tensor.role == "input"):
            return False
        if not isinstance(offsets, range):
            return False
        self._admit(tensor, offsets, read, writes=False)
        tile.buffer.admit(tile.offset, tile.pattern, writes=True)
        self._note(Access(tensor, offsets, read, False), Access(*tile, True))
        self._catch_up()
        self._values.refer(tile, tensor.memory, offsets)
        tile.buffer.claim(tile.offset, tile.pattern)
        self.has_stored = True
        return True

    def _compute_into_output(
        self, tensor: Buffer, offsets: Offsets, written: Pattern, tile: Place
    ) -> bool:
        if self._waiting is None or not isinstance(tensor, GlobalBuffer):
            return False
        bound, sources, scalars, _ = self._waiting
        result = bound.target.pattern
        is_whole_result = bound.target[:2] == tile[:2] and result.size_bytes == written.size_bytes
        if not (is_whole_result and result.packed):
            return False
        if not isinstance(offsets, range) or offsets.step < written.size_bytes:
            return False
        tile.buffer.admit(tile.offset, tile.pattern, writes=False)
        self._note(Access(*tile, False), Access(tensor, offsets, written, True))
        self._enter_store(tensor, offsets, written, None)
        self._waiting = None
        bound.compute(sources, scalars, tensor.memory.windows[result][as_starts(offsets)])
        # A run in which anything else writes these bytes before the next barrier does not count.
        self._values.refer(tile, tensor.memory, offsets)
        self.has_stored = True
        return True

    def _note(self, *accesses: Access) -> None:
        if self.accesses is not None:
            self.accesses += accesses

    def load(self, operand: AnyOperand, pattern: Pattern) -> tuple[Array, Array | None]:
        buffer, offset = operand
        if self.accesses is not None:
            self.accesses.append(Access(buffer, offset, pattern, False))
        if isinstance(buffer, GlobalBuffer):
            return self._load_global(buffer, offset, pattern), None
        view = self._views.get((buffer, offset, pattern))
        if view is None:
            view = self._admitted(Place(buffer, offset, pattern), writes=False)
        self._catch_up()
        values = view
        if values is None or self._values.tiles:
            values = self._values.read(Place(buffer, offset, pattern), view)
        taint = buffer.memory.taint_at(buffer.start_bytes + offset, pattern)
        if taint is None:
            return values, None
        taint = self.machine.attributed(taint, operand, pattern)
        return values, np.broadcast_to(taint, values.shape).copy()

    def store(
        self, operand: AnyOperand, pattern: Pattern, values: Array, taint: Array | None = None
    ) -> None:
        buffer, offset = operand
        if self.accesses is not None:
            self.accesses.append(Access(buffer, offset, pattern, True))
        if taint is not None and taint.ndim > len(pattern.shape):
            if unlike := first_unlike(taint):
                raise Split(unlike)
            taint = taint[0]
        self._catch_up()
        if isinstance(buffer, GlobalBuffer):
            self._enter_store(buffer, offset, pattern, taint)
            buffer.memory.windows[pattern][pattern.subscript(as_starts(offset))] = values
        else:
            view = self._views.get((buffer, offset, pattern))
            if view is None:
                view = self._admitted(Place(buffer, offset, pattern), writes=True)
            start = buffer.start_bytes + offset
            if self._values.tiles:
                self._values.before_write(Place(buffer, offset, pattern))
            if view is None:
                window, subscript = self._values.window(buffer.memory, start, pattern)
                window[subscript] = values
            else:
                view[...] = values
            buffer.memory.mark(start, pattern, taint)
        self.has_stored = True

    def _admitted(self, place: Place, writes: bool) -> Array | None:
        """Checks an on-chip access once. Gives its view, unless its pattern has an index."""
        place.buffer.admit(place.offset, place.pattern, writes)
        if place.pattern.index is None:
            self._views[place] = self._values.own_view(place)
        return self._views.get(place)

    def _load_global(self, buffer: GlobalBuffer, offsets: Offsets, pattern: Pattern) -> Array:
        low, end = self._admit(buffer, offsets, pattern, writes=False)
        memory, starts = buffer.memory, as_starts(offsets)
        # Inputs hold no garbage, and a run that writes one does not count.
        if buffer.role != "input":
            if memory.shadow is not None and not memory.is_clean(low, end):
                marks = pattern.read(memory.shadow, starts, pattern.shadow_dtype)
                if np.count_nonzero(marks):
                    raise Replay
            spread = self._spread(offsets, pattern)
            buffer.reads.add_spread(spread, end)
            self._loads[_bytes_key(buffer, offsets, pattern)].append(spread)
        return memory.windows[pattern][pattern.subscript(starts)]  # type: ignore[no-any-return]

    def _enter_store(
        self, buffer: GlobalBuffer, offsets: Offsets, pattern: Pattern, taint: Array | None
    ) -> None:
        """All of a store to global memory but its values."""
        is_one_place = isinstance(offsets, int) and self.count > 1
        if buffer.role == "input" or is_one_place or self.atomic is not None:
            raise Replay
        _, end = self._admit(buffer, offsets, pattern, writes=True)
        memory, starts = buffer.memory, as_starts(offsets)
        if taint is not None:
            buffer.track()
        if memory.shadow is not None:
            marks = CLEAN if taint is None else per_byte(taint, pattern.shadow_dtype)
            pattern.write(memory.shadow, starts, pattern.shadow_dtype, marks)
        buffer.writes.add_spread(self._spread(offsets, pattern), end)
        if self._loads and self.follows_loads:
            # Each row replaces what it loaded. To other rows, the store stands for both.
            for load in self._loads.pop(_bytes_key(buffer, offsets, pattern), ()):
                buffer.reads.remove_spread(load)

    def _admit(
        self, buffer: GlobalBuffer, offsets: Offsets, pattern: Pattern, writes: bool
    ) -> tuple[int, int]:
        """Gives the range that holds all rows' accesses. Those that leave the tensor split off."""
        low, high = bounds(offsets)
        last = buffer.size_bytes - pattern.extent_bytes
        if low < 0 or high > last:
            each = as_array(offsets)
            raise Split(int(((each < 0) | (each > last)).argmax()))
        buffer.admit(high, pattern, writes)
        return low, high + pattern.extent_bytes

    def _spread(self, offsets: Offsets, pattern: Pattern) -> Spread:
        machine = self.machine
        return Spread(offsets, pattern, self.cores, machine.core.barriers_passed, machine.site)

    def store_atomically(
        self,
        operand: AnyOperand,
        pattern: Pattern,
        values: Array,
        taint: Array | None,
        atomic: Atomic,
    ) -> None:
        raise Replay  # The sum depends on the order of the cores.

    def distance(
        self, target: AnyOperand, written: Pattern, source: AnyOperand, read: Pattern
    ) -> int | None:
        return self.machine.distance(target, written, source, read)

    def separations(self, operands: Sequence[AnyOperand]) -> tuple[int, ...] | None:
        return self.machine.separations(operands)

    def shifted(self, operand: AnyOperand, distance_bytes: int) -> AnyOperand:
        return self.machine.shifted(operand, distance_bytes)

    def report(self, code: str, severity: Severity, subject: str, message: str) -> None:
        self.machine.report(code, severity, subject, message)


def _bytes_key(buffer: Buffer, offsets: Offsets, pattern: Pattern) -> object:
    starts = offsets.tobytes() if isinstance(offsets, np.ndarray) else offsets
    return buffer, starts, pattern.shape, pattern.strides_bytes, pattern.dtype
