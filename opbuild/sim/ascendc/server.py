"""The simulator's half of a launch: it names the cores that run next, and serves their calls.

Native code calls it whenever those cores have given way. It is a generator, so that each `yield`
reads as "let them run".
"""

from collections.abc import Generator

from opbuild.sim.ascendc import wire
from opbuild.sim.ascendc.groups import Group, Groups
from opbuild.sim.ascendc.plans import Plans
from opbuild.sim.ascendc.player import Player
from opbuild.sim.ascendc.session import Session
from opbuild.sim.kernel import Unsupported
from opbuild.sim.machine.faults import Fault, Replay, Restart, Split
from opbuild.sim.machine.schedule import Scheduler

# Yields the result of the call that was served, and is sent the next call.
Turns = Generator[int, int, None]

_ENDED = -1
_CALLS_BETWEEN_TIDYING = 1 << 17


class Server:
    def __init__(self, session: Session) -> None:
        machine = session.machine
        self.plans = Plans(session)
        # What ended the launch: `Restart`, `Unsupported`, or a failure of the simulator's own.
        self.failure: BaseException | None = None
        self._session = session
        self._seats = wire.seats_for(machine.chip.cores)
        self._seats.publish()
        self._groups = Groups(session, self._seats)
        self._is_optimistic = wire.shared.defers = machine.attempt.is_optimistic
        together = len(self._seats.cores) if self._is_optimistic else 1
        self._scheduler = Scheduler(machine, session.block_count, self._groups.start, together)

    def turns(self) -> Turns:
        """Nothing may be raised into native code."""
        try:
            while (group := self._scheduler.next()) is not None:
                yield from self._run(group)
        except GeneratorExit:
            raise
        except Unsupported as error:
            self.failure = Restart() if self._is_optimistic else error
        except BaseException as error:
            self.failure = error
        self._session.together = None
        self._seats.give_turn([])
        yield 0

    def _run(self, group: Group) -> Turns:
        """Until the group ends, waits or splits."""
        session, groups = self._session, self._groups
        groups.switch_to(group)
        self._seats.give_turn(group.seats)
        session.is_at_barrier = False
        try:
            parts = yield from self._run_ahead(group)
            if session.is_at_barrier:
                self._scheduler.wait_at_barrier(group)
                return
        except Replay as replay:
            parts = groups.split_at(group, max(1, replay.iteration if type(replay) is Split else 0))
        except Fault as fault:
            if self._is_optimistic:
                raise Restart from None
            session.machine.halt(fault)
            parts = []
        if not parts:
            groups.end(group)
        for part in parts:
            self._scheduler.add(part)

    def _run_ahead(self, group: Group) -> Generator[int, int, list[Group]]:
        """The cores record their calls. Gives the group's parts if the cores' calls differ."""
        session, groups, shared = self._session, self._groups, wire.shared
        player = Player(session, self.plans, group, self._seats)
        while True:
            if (trace := group.trace) is not None:
                group.result = player.play(trace)
                group.trace = None
                if trace.has_ended or session.is_at_barrier:
                    return []
            if not shared.defers:
                yield from self._run_call_by_call(group)
                return []
            yield group.result
            if not shared.is_alike:
                player.settle()
                return groups.split_by_trace(group)
            group.trace = groups.read_trace(group)

    def _run_call_by_call(self, group: Group) -> Turns:
        """The plain way: one core, and each call done before the core goes on."""
        if len(group.cores) > 1:
            raise Replay
        session, plans, result = self._session, self.plans, group.result
        machine, countdown = session.machine, _CALLS_BETWEEN_TIDYING
        session.together, group.result = None, 0
        while not session.is_at_barrier and (number := (yield result)) != _ENDED:
            plan = plans[number]
            machine.site = plan.site
            result = plan.action() or 0
            countdown -= 1
            if not countdown:
                countdown = _CALLS_BETWEEN_TIDYING
                session.order.tidy()
