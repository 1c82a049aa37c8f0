"""The simulator's half of a launch: it names the cores that run next, and serves their calls.

Native code calls it whenever those cores have given way. It is a generator, so that each `yield`
reads as "let them run".
"""

from collections.abc import Generator

from opbuild.sim.ascendc.bridge import wire
from opbuild.sim.ascendc.serving.groups import Group, Groups
from opbuild.sim.ascendc.serving.leftovers import check_leftovers
from opbuild.sim.ascendc.serving.plans import Plans
from opbuild.sim.ascendc.serving.player import Player
from opbuild.sim.ascendc.serving.polling import USUAL_PAUSE, Lookout
from opbuild.sim.kernel import Unsupported
from opbuild.sim.machine.cores.schedule import Scheduler
from opbuild.sim.machine.cores.waits import Rereads
from opbuild.sim.machine.faults import Fault, Replay, Restart, Split

# Yields the result of the call that was served, and is sent the next call.
Turns = Generator[int, int, None]

_ENDED = -1
_CALLS_BETWEEN_TIDYING = 1 << 17
# Cores that run ahead of their calls cannot wait for each other.
_REREADS_TO_RESTART = 1024


class Server:
    def __init__(self, plans: Plans) -> None:
        session, machine = plans.session, plans.session.machine
        self.plans = plans
        # What ended the launch: `Restart`, `Unsupported`, or a failure of the simulator's own.
        self.failure: BaseException | None = None
        self._session = session
        self._seats = wire.seats_for(machine.chip.cores)
        self._seats.publish()
        self._groups = Groups(session, self._seats)
        self._is_optimistic = wire.shared.defers = machine.attempt.is_optimistic
        together = len(self._seats.cores) if self._is_optimistic else 1
        start = self._groups.start
        self._scheduler = Scheduler(machine, session.block_count, start, "SyncAll", together)
        self._has_polled = machine.watcher is not None
        self._gives_way = False
        self._running: Group | None = None
        machine.order, machine.may_poll = session.order, True

    def turns(self) -> Turns:
        """Nothing may be raised into native code."""
        try:
            while (group := self._scheduler.next()) is not None:
                yield from self._run(group)
                if not wire.shared.defers:
                    self._scheduler.together = 1
        except GeneratorExit:
            raise
        except Unsupported as error:
            self.failure = Restart() if self._is_optimistic else error
        except BaseException as error:
            self.failure = error
        self._session.together = None
        self._seats.give_turn([])
        yield 0

    def with_who_waits(self, message: str) -> str:
        """For a timeout. If the running core was polling, the finding moves to that line."""
        group = self._running
        if group is None or group.lookout is None or group.lookout.lasting_wait is None:
            return message
        self._session.machine.site = group.lookout.lasting_wait.site
        self._scheduler.give_way(group, group.lookout.lasting_wait)
        return f"{message}: {self._scheduler.who_waits()}"

    def _run(self, group: Group) -> Turns:
        """Until the group ends, waits or splits."""
        session, groups = self._session, self._groups
        groups.switch_to(group)
        self._running = group
        self._seats.give_turn(group.seats)
        session.is_at_barrier = self._gives_way = False
        try:
            parts = yield from self._run_ahead(group)
            if session.is_at_barrier:
                self._scheduler.wait_at_barrier(group)
                return
            if self._gives_way:
                if self._is_optimistic:
                    raise Restart
                self._scheduler.give_way(group, group.lookout.wait if group.lookout else None)
                return
            if not parts:
                check_leftovers(session, [self._seats.cores[seat] for seat in group.seats])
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
        rereads = Rereads(session.machine)
        turn = 0
        while True:
            turn += 1
            if not turn % USUAL_PAUSE and rereads.update() > _REREADS_TO_RESTART:
                raise Restart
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
        session, plans, result, shared = self._session, self.plans, group.result, wire.shared
        machine, watcher = session.machine, session.machine.watcher
        session.together, group.result = None, 0
        lookout = group.lookout = group.lookout or Lookout(session, self._seats, group.seats[0])
        calls, next_tidying = 0, _CALLS_BETWEEN_TIDYING
        next_look = lookout.begin_turn(self._has_polled)
        if group.put_off is not None:
            (plan, wire.signed_data[:]), group.put_off = group.put_off, None
            machine.site = plan.site
            result = plan.action() or 0
        while not session.is_at_barrier:
            number = yield result
            if watcher is not None:
                watcher.catch_up()
                self._gives_way = watcher.asks_to_give_way and number != _ENDED
                watcher.asks_to_give_way = False
            if number == _ENDED:
                return
            plan = plans[number]
            calls += 1
            if not self._gives_way and (calls >= next_look or shared.rereads_left <= 0):
                next_look = calls + lookout.look()
                if lookout.wait is not None:
                    self._gives_way = self._has_polled = True
                if calls >= next_tidying:
                    next_tidying += _CALLS_BETWEEN_TIDYING
                    session.order.tidy()
            if self._gives_way:
                # Before the call, since native code may go on to read what the call has checked.
                group.put_off = plan, wire.signed_data.copy()
                return
            machine.site = plan.site
            result = plan.action() or 0
