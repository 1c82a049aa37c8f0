"""A computation on fixed on-chip operands that break no rule. Only garbage can come and go."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from opbuild.sim.machine.memory.buffers import Buffer, all_zero
from opbuild.sim.machine.memory.patterns import Pattern
from opbuild.sim.machine.numbers.conversion import Array


class Place(NamedTuple):
    buffer: Buffer
    offset: int
    pattern: Pattern

    def view(self) -> Array:
        buffer = self.buffer
        return buffer.memory.windows[self.pattern][buffer.start_bytes + self.offset, ...]

    def shadow(self) -> memoryview:
        shadow, start = self.buffer.memory.shadow_bytes, self.buffer.start_bytes + self.offset
        assert shadow is not None
        return shadow[start : start + self.pattern.extent_bytes]


class Bound:
    """`compute` takes the views of `sources` and then the scalars, and fills its last argument."""

    def __init__(
        self,
        target: Place,
        sources: Sequence[Place],
        compute: Callable[[Sequence[Array], Sequence[Any], Array], None],
        may_raise: bool,
    ) -> None:
        self.target = target
        self.sources = sources
        self.compute = compute
        # Whether `compute` can find that the rows of a batch do not act alike.
        self.may_raise = may_raise
        self._target_shadow = target.shadow()
        self._source_shadows = [(source.shadow(), source) for source in sources]

    def reads_garbage(self) -> bool:
        for shadow, (buffer, offset, pattern) in self._source_shadows:
            if not all_zero(shadow) and buffer.peek(offset, pattern) is None:
                return True
        return False

    def mark_written(self) -> None:
        if not all_zero(self._target_shadow):
            buffer, offset, pattern = self.target
            buffer.claim(offset, pattern)
