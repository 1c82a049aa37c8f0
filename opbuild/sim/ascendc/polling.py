"""Decides when a core that reads the same global memory again and again lets the others run.

If it comes back to the very same state, it can only go round for ever, until another core changes
what it reads. A loop that counts its tries gives no such proof, so its core stays able to run.
"""

import ctypes
from collections.abc import Generator

from opbuild.sim.ascendc import wire
from opbuild.sim.ascendc.session import Session
from opbuild.sim.machine.waits import Rereads, Wait, bookmarks, wait_for_reads

# A pause between two looks lasts so many calls, or fewer native reads of bytes that were just read.
USUAL_PAUSE = 256
_SHORT_PAUSE, _LONGEST_PAUSE = 16, 1 << 20
_CALLS_PER_REREAD, _MOST_CALLS = 8, 1 << 16
_REREADS_TO_EXAMINE, _REREADS_TO_GIVE_WAY = 2, 16
_EXAMINED_CALLS, _CALLS_EXAMINED_AGAIN = 512, 64

# Yields the length of the pause before the next look, or a reason to give way.
_Looks = Generator[int | Wait, None, None]
_Examination = Generator[int, None, tuple[Wait | None, bool]]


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
        wire.shared.rereads_left = max(1, pause // _CALLS_PER_REREAD)
        return min(pause, _MOST_CALLS)

    def _keep_looking(self) -> _Looks:
        rereads, pause = Rereads(self._machine), self._shortest_pause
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
            wait, is_cycle = yield from self._examine(rereads, _EXAMINED_CALLS)
            while wait is not None:
                yield wait
                rereads.skip()
                if wait.is_answered:
                    pause = self._shortest_pause
                    wait, is_cycle = yield from self._examine(rereads, _CALLS_EXAMINED_AGAIN)
                elif is_cycle:
                    # Only now, when no other core has work, is the proof worth its cost.
                    wait, is_cycle = yield from self._examine(rereads, _EXAMINED_CALLS, proves=True)
                    wait = wait if is_cycle else None
                else:
                    wait = None

    def _examine(self, rereads: Rereads, most_calls: int, proves: bool = False) -> _Examination:
        """Looks at each call. Gives a reason to give way, and whether the core is in a cycle."""
        machine, calls = self._machine, 1
        yield 1
        # The earlier state moves on at powers of two, so a cycle of any length comes back to it.
        while calls < most_calls:
            stack, rest = self._seats.stack_in_use(self._seat), self._rest_of_state(proves)
            since = bookmarks(machine)
            for _ in range(calls):
                yield 1
                is_same_stack = self._seats.stack_in_use(self._seat) == stack
                if is_same_stack and self._rest_of_state(proves) == rest:
                    return wait_for_reads(machine, since, proves), True
            calls *= 2
        if rereads.update() < _REREADS_TO_GIVE_WAY:
            return None, False
        return wait_for_reads(machine, since, is_proved=False), False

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
            {flag: len(pending) for flag, pending in session.core.flags.items() if pending},
        )
