"""What one core's kernel has set up: its pools of buffers, queues, flags and mode registers."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Sequence
from copy import copy as shallow_copy
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from opbuild.sim.ascendc.bridge.buffers import LocalBuffer
from opbuild.sim.machine.checks.order import Flag
from opbuild.sim.machine.faults import Fault

_Item = TypeVar("_Item")
# A kernel that resets its pipe in a loop makes ever more pools and queues.
_MOST_REMEMBERED = 128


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

    def mapped(self, function: Callable[[_Item], _Item]) -> "Numbered[_Item]":
        result: Numbered[_Item] = Numbered(self._missing)
        result.update((number, function(item)) for number, item in self.items())
        return result

    def __missing__(self, number: int) -> _Item:
        raise Fault("bad-argument", self._missing)


class CoreState:
    def __init__(self) -> None:
        self.pools: Numbered[Pool] = Numbered("the pool was not given to InitBufPool")
        self.queues: Numbered[Queue] = Numbered("the queue was not given to InitBuffer")
        self.slots: dict[int, Slot] = {}
        # That of the latest TPipe.
        self.pipe = Pool(0)
        # Flags that are set and not yet awaited, by source pipe, target pipe and event.
        self.flags: defaultdict[tuple[int, int, int], deque[Flag]] = defaultdict(deque)
        self.events: defaultdict[str, set[int]] = defaultdict(set)
        # The buffers to which the kernel has taken a raw pointer.
        self.exposed: set[LocalBuffer] = set()
        self.pad_value: Any = None
        self.dequantizing_scale: Any = None
        self.merged_counts: Sequence[Any] = (0, 0, 0, 0)
        # The size of the single sum that GetAccVal would give, or 0.
        self.last_sum_bytes = 0

    def pending_flags(self) -> dict[tuple[int, int, int], int]:
        """How often each flag is set and not yet awaited."""
        return {flag: len(pending) for flag, pending in self.flags.items() if pending}

    def queue_state(self) -> Hashable | None:
        """All that the result of a remembered call can depend on. None if that is too much."""
        if len(self.pools) + len(self.queues) > _MOST_REMEMBERED:
            return None
        pools = tuple(
            (pool.start_bytes, pool.end_bytes, pool.used_bytes) for pool in self.pools.values()
        )
        queues = tuple(
            (
                queue.depth,
                queue.cursor,
                *[(slot.buffer, slot.is_free, slot.freed is None) for slot in queue.slots],
                *[handle for handle, _, _ in queue.queued],
            )
            for queue in self.queues.values()
        )
        events = frozenset((event, n) for event, taken in self.events.items() for n in taken)
        return pools, queues, events

    def copy(self) -> "CoreState":
        """Buffers and flags never change, so the copy shares them."""
        copy = shallow_copy(self)
        slots = {s: replace(s) for queue in self.queues.values() for s in queue.slots}
        pools = {
            pool: replace(pool, slots=[slots[slot] for slot in pool.slots])
            for pool in (*self.pools.values(), self.pipe)
        }
        copy.pipe, copy.pools = pools[self.pipe], self.pools.mapped(pools.__getitem__)
        copy.queues = self.queues.mapped(
            lambda queue: replace(
                queue, slots=[slots[slot] for slot in queue.slots], queued=queue.queued.copy()
            )
        )
        copy.slots = {handle: slots[slot] for handle, slot in self.slots.items()}
        copy.flags = defaultdict(deque, {flag: set_.copy() for flag, set_ in self.flags.items()})
        copy.events = defaultdict(set, {event: ids.copy() for event, ids in self.events.items()})
        copy.exposed = self.exposed.copy()
        return copy
