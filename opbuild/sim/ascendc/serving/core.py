"""What one core's kernel has set up: its pools of buffers, queues, flags and mode registers."""

from collections.abc import Callable, Hashable, Sequence
from copy import copy as shallow_copy
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from opbuild.sim.ascendc.bridge.buffers import LocalBuffer
from opbuild.sim.machine.checks.order import Flag
from opbuild.sim.machine.faults import Fault, Site

_Item = TypeVar("_Item")
# A kernel that resets its pipe in a loop makes ever more pools and queues.
_MOST_REMEMBERED = 128

# One setting of a flag: what its pipe had done by then, and the line and the name of the call.
Raised = tuple[Flag, Site, str]


@dataclass(eq=False, slots=True)
class Slot:
    """One buffer of a queue."""

    buffer: LocalBuffer
    free_event: str
    is_free: bool = True
    # The ID of the flag that must be awaited before the buffer is used again.
    free_id: int | None = None
    # In a queue of depth 0, the ID that EnQue always uses.
    fixed_id: int | None = None


@dataclass(eq=False, slots=True)
class Queue:
    free_event: str
    depth: int
    slots: list[Slot]
    cursor: int = 0
    # Each tensor's buffer, and the event and the ID of its flag.
    queued: list[tuple[int, str, int]] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Pool:
    """A TPipe, or a TBufPool inside one."""

    start_bytes: int
    # None for a TPipe, whose end is that of the unified buffer.
    end_bytes: int | None
    most_buffers: int
    used_bytes: int = 0
    buffer_count: int = 0
    slots: list[Slot] = field(default_factory=list)
    # These three are for a TPipe. Each event has a bit for each ID that is taken.
    is_open: bool = False
    id_count: int = 0
    taken_ids: dict[str, int] = field(default_factory=dict)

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
        self.pipe = Pool(0, None, 0)
        # The settings of each flag that are not yet awaited, by event and ID.
        self.flags: dict[tuple[str, int], list[Raised]] = {}
        # Those that no TPipe has reserved, from PopStackBuffer or placed at an address.
        self.loose_buffers: frozenset[LocalBuffer] = frozenset()
        # Whether a function has declared an array in the UB.
        self.has_arrays = False
        # Whether the modes that the kernel before left are gone.
        self.has_reset_modes = False
        self.atomic_site: Site = None
        self.pad_value: Any = None
        self.dequantizing_scale: Any = None
        # Whether a Select has used the compare mask since the kernel last set it.
        self.is_compare_mask_spent = False
        self.merged_counts: Sequence[Any] = (0, 0, 0, 0)
        # The size of the single sum that GetAccVal would give, or 0.
        self.last_sum_bytes = 0

    def pending_flags(self) -> dict[tuple[str, int], int]:
        """How often each flag is set and not yet awaited."""
        return {flag: len(pending) for flag, pending in self.flags.items() if pending}

    def queue_state(self) -> Hashable | None:
        """All that the result of a remembered call can depend on. None if that is too much."""
        if len(self.pools) + len(self.queues) > _MOST_REMEMBERED:
            return None
        pools = tuple(
            (
                pool.start_bytes,
                pool.end_bytes,
                pool.used_bytes,
                pool.buffer_count,
                pool.is_open,
                frozenset(item for item in pool.taken_ids.items() if item[1]),
            )
            for pool in self.pools.values()
        )
        queues = tuple(
            (
                queue.depth,
                queue.cursor,
                *[(slot.buffer, slot.is_free, slot.free_id, slot.fixed_id) for slot in queue.slots],
                *queue.queued,
            )
            for queue in self.queues.values()
        )
        return pools, queues

    def copy(self) -> "CoreState":
        """Buffers and flags never change, so the copy shares them."""
        copy = shallow_copy(self)
        slots = {s: replace(s) for queue in self.queues.values() for s in queue.slots}
        pools = {
            pool: replace(
                pool, slots=[slots[slot] for slot in pool.slots], taken_ids=pool.taken_ids.copy()
            )
            for pool in (*self.pools.values(), self.pipe)
        }
        copy.pipe, copy.pools = pools[self.pipe], self.pools.mapped(pools.__getitem__)
        copy.queues = self.queues.mapped(
            lambda queue: replace(
                queue, slots=[slots[slot] for slot in queue.slots], queued=queue.queued.copy()
            )
        )
        copy.slots = {handle: slots[slot] for handle, slot in self.slots.items()}
        copy.flags = {flag: pending.copy() for flag, pending in self.flags.items() if pending}
        return copy
