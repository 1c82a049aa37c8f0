"""What one core's kernel has set up: its pools of buffers, queues, flags and mode registers."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from opbuild.sim.ascendc.buffers import LocalBuffer
from opbuild.sim.machine.checks.order import Flag
from opbuild.sim.machine.faults import Fault, Site
from opbuild.sim.machine.numbers.conversion import Array

_Item = TypeVar("_Item")


@dataclass(eq=False, slots=True)
class Slot:
    """One buffer of a queue."""

    buffer: LocalBuffer
    is_free: bool = True
    # The pipe that must wait before the buffer is used again, and what it waits for.
    freed: tuple[int, Flag] | None = None


@dataclass(eq=False, slots=True)
class Queue:
    producer: int
    consumer: int
    depth: int
    slots: list[Slot]
    cursor: int = 0
    # Each tensor's buffer, the pipe that will take it, and what that pipe waits for.
    queued: deque[tuple[int, int, Flag]] = field(default_factory=deque)


@dataclass(eq=False)
class Pool:
    """A TPipe, or a TBufPool inside one."""

    start_bytes: int
    # None for a TPipe, whose end is that of the unified buffer.
    end_bytes: int | None = None
    used_bytes: int = 0
    slots: list[Slot] = field(default_factory=list)

    @property
    def next_byte(self) -> int:
        return self.start_bytes + self.used_bytes


class Numbered(dict[int, _Item]):
    """Objects that C++ knows by number. 0 is one that was never initialised."""

    def __init__(self, missing: str) -> None:
        self._missing = missing

    def add(self, item: _Item) -> int:
        self[len(self) + 1] = item
        return len(self)

    def __missing__(self, number: int) -> _Item:
        raise Fault("bad-argument", self._missing)


class CoreState:
    def __init__(self, index: int) -> None:
        self.index = index
        self.pools: Numbered[Pool] = Numbered("the pool was not given to InitBufPool")
        self.queues: Numbered[Queue] = Numbered("the queue was not given to InitBuffer")
        self.slots: dict[int, Slot] = {}
        # The latest TPipe: its pool, and its address in the kernel.
        self.pipe = Pool(0)
        self.pipe_address = 0
        # Flags that are set and not yet awaited, by source pipe, target pipe and event.
        self.flags: defaultdict[tuple[int, int, int], deque[Flag]] = defaultdict(deque)
        self.events: defaultdict[str, set[int]] = defaultdict(set)
        # The buffers to which the kernel has taken a raw pointer.
        self.exposed: set[LocalBuffer] = set()
        self.pad_value: Any = None
        self.dequantizing_scale: Any = None
        self.merged_counts: Sequence[Any] = (0, 0, 0, 0)
        # The bytes of the last sum, and their shadow.
        self.last_sum: tuple[Array, Array] | None = None
        # The barrier at which it waits.
        self.barrier: Site = None
