"""Decides when a core that reads the same global memory again and again lets the others run.

If it comes back to the very same state, it can only go round for ever, until another core changes
what it reads. A loop that counts its tries gives no such proof, so its core stays able to run.
"""

import ctypes
from collections.abc import Generator

from opbuild.sim.ascendc.bridge import wire
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.machine.cores.waits import Rereads, Wait, bookmarks, wait_for_reads

# A pause between two looks lasts so many calls, or fewer native reads of bytes that were just read.
USUAL_PAUSE = 256
_SHORT_PAUSE, _LONGEST_PAUSE = 16, 1 << 28
_CALLS_PER_REREAD, _MOST_CALLS = 8, 1 << 16
# A loop that nobody has answered is more likely work than a wait.
_WORK_FACTOR = 16
_REREADS_TO_EXAMINE, _REREADS_TO_GIVE_WAY = 2, 16
# How many calls are examined: at first, if no other core has work, and if reads are far apart.
_FEW_CALLS, _MANY_CALLS, _SPARSE_CALLS = 32, 512, 1 << 13

# Yields the length of the pause before the next look, or a reason to give way.
_Looks = Generator[int | Wait, None, None]
_Examination = Generator[int, None, tuple[Wait | None, int]]


class Lookout:
    """For one core that runs call by call."""

    def __init__(self, session: Session, seats: wire.Seats, seat: int) -> None:
        self._session = session
        self._machine = session.machine
        self._seats = seats
        self._seat = seat
        self._stale_reads = 0
        self._shortest_pause = USUAL_PAUSE
        self._looks: _Looks | None = None
        # Why the core must give way now.
        self.wait: Wait | None = None
        # Its last wait, if it has touched no new place since.
        self.lasting_wait: Wait | None = None

    def begin_turn(self, has_any_core_polled: bool) -> int:
        """Gives the number of calls before the first look."""
        if has_any_core_polled:
            self._shortest_pause = _SHORT_PAUSE
        if self.wait is None:
            self._looks = None
        self.wait = None
        return self.look()

    def look(self) -> int:
        """Call it before serving a call. It may set `wait`. Gives the calls to the next look."""
        watcher = self._machine.watcher
        stale_reads = 0 if watcher is None else watcher.stale_reads
        if self._looks is None or stale_reads != self._stale_reads:
            self._looks, self._stale_reads = self._keep_looking(), stale_reads
        pause = next(self._looks)
        if isinstance(pause, Wait):
            self.wait = self.lasting_wait = pause
            return 0
        # The count goes on across looks, since a poll may make many calls for each read.
        rereads, shared = max(1, pause // _CALLS_PER_REREAD), wire.shared
        if not 0 < shared.rereads_left <= rereads:
            shared.rereads_left = rereads
        return min(pause, _MOST_CALLS)

    def _keep_looking(self) -> _Looks:
        rereads, pause, calls = Rereads(self._machine), self._shortest_pause, _FEW_CALLS
        rereads.skip()
        while True:
            yield pause
            before = rereads.count
            if not rereads.update():
                self.lasting_wait = None
            if rereads.count < max(_REREADS_TO_EXAMINE, before + 1):
                # Work that only reads its data several times must stay native.
                if wire.shared.rereads_left <= 0:
                    pause = min(2 * pause, _LONGEST_PAUSE)
                continue
            pause = min(4 * pause, _LONGEST_PAUSE)
            wait, cycle = yield from self._examine(rereads, calls)
            while wait is not None:
                yield wait
                rereads.skip()
                if wait.is_answered:
                    pause, calls = self._shortest_pause, _FEW_CALLS
                    wait, cycle = yield from self._examine(rereads, calls)
                elif cycle:
                    # Only now, when no other core has work, is the proof worth its cost.
                    wait, cycle = yield from self._examine(rereads, 4 * cycle, proves=True)
                    wait = wait if cycle else None
                else:
                    wait, calls = None, _MANY_CALLS
                    pause = min(_WORK_FACTOR * pause, _LONGEST_PAUSE)

    def _examine(self, rereads: Rereads, most_calls: int, proves: bool = False) -> _Examination:
        """Looks at each call. Gives a reason to give way, and the length of a cycle or 0."""
        machine, calls, first_count, count = self._machine, 1, rereads.count, 0
        yield 1
        # The earlier state moves on at powers of two, so a cycle of any length comes back to it.
        while calls < most_calls or (0 <= count < _REREADS_TO_GIVE_WAY and calls < _SPARSE_CALLS):
            stack, rest = self._seats.stack_in_use(self._seat), self._rest_of_state(proves)
            since = bookmarks(machine)
            for length in range(1, calls + 1):
                yield 1
                is_same_stack = self._seats.stack_in_use(self._seat) == stack
                if is_same_stack and self._rest_of_state(proves) == rest:
                    return wait_for_reads(machine, since, proves), length
            calls *= 2
            if calls >= most_calls:
                count = rereads.update() - first_count
        if rereads.count < _REREADS_TO_GIVE_WAY:
            return None, 0
        return wait_for_reads(machine, since, is_proved=False), 0

    def _rest_of_state(self, with_global_memory: bool) -> object:
        session, shared = self._session, wire.shared
        memories = [memory.data[:used] for memory, used in session.on_chip.used_bytes.items()]
        if with_global_memory:
            memories += [b.memory.data for b in self._machine.globals if b.logs_reads]
        return (
            bytes(shared.core.mask),
            [ctypes.string_at(part.start, part.end - part.start) for part in shared.globals],
            [memory.tobytes() for memory in memories],
            session.core.queue_state(),
            session.core.pending_flags(),
        )
