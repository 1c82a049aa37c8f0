"""Serves the calls of a recorded trace in order, and finds the loops in it."""

from collections import Counter

from opbuild.sim.ascendc.bridge import wire
from opbuild.sim.ascendc.bridge.table import Serving
from opbuild.sim.ascendc.serving.cycles import Cycles, lasting_state
from opbuild.sim.ascendc.serving.groups import Group, Trace
from opbuild.sim.ascendc.serving.lockstep import Lockstep
from opbuild.sim.ascendc.serving.loops import Round
from opbuild.sim.ascendc.serving.plans import Plans
from opbuild.sim.ascendc.serving.recording import Recording
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.machine.faults import Replay

# After a loop's first round: one to learn from, two to gain on, and the last.
_FEWEST_ROUNDS = 4
# Learning a round costs about as much as serving so many calls.
_FEWEST_CALLS = 32
_CALLS_BETWEEN_TIDYING = 1 << 16
# Cores that only come back for one scalar after another are quicker each by itself.
_MOST_SINGLE_CALLS = 64


class Player:
    """For as long as one group runs."""

    def __init__(self, session: Session, plans: Plans, group: Group, seats: wire.Seats) -> None:
        self._session = session
        self._plans = plans
        self._group = group
        self._lockstep = Lockstep(session, group, seats)
        self._is_alone = len(group.cores) == 1
        self._cycles = Cycles(session, group, self._lockstep)
        self._untidy_calls = 0
        self._served_calls = 0
        # By the length of a round: how often it could not be learned, and how many chances to skip.
        self._failures: Counter[int] = Counter()
        self._pauses: Counter[int] = Counter()

    def play(self, trace: Trace) -> int:
        """Gives the last call's result. `Replay` says that the group must split where it stands."""
        savings, calls = self._session.savings, len(trace.calls) - trace.position
        self._served_calls = 0
        try:
            result = self._play_turn(trace)
        except Replay:
            self.settle()
            raise
        savings.add_turn(len(self._group.cores), calls, self._served_calls)
        if savings.are_spent and not trace.has_ended:
            wire.shared.defers = False
        if self._session.is_at_barrier or not wire.shared.defers:
            self.settle()
        return result

    def settle(self) -> None:
        """Call it before the group splits."""
        self._cycles.leave()
        self._lockstep.settle()

    def _play_turn(self, trace: Trace) -> int:
        session, group, calls = self._session, self._group, trace.calls
        session.together = None if self._is_alone else self._lockstep
        if self._is_alone:
            return self._play(trace)
        group.single_calls = group.single_calls + 1 if len(calls) == 1 else 0
        if group.single_calls > _MOST_SINGLE_CALLS:
            raise Replay
        result = self._cycles.repeat(trace)
        if result is None:
            result = self._play(trace)
            if not (trace.has_ended or session.is_at_barrier):
                self._cycles.learn(
                    trace, result, self._plans[calls[-1]].serving is Serving.TOGETHER
                )
        return result

    def _play(self, trace: Trace) -> int:
        calls, count = trace.calls, len(trace.calls)
        result = 0
        latest: dict[int, int] = {}
        while (position := trace.position) < count:
            number = calls[position]
            length = position - latest.get(number, position)
            latest[number] = position
            is_loop = 0 < length < count - position and _may_repeat(calls, position, length)
            if not (is_loop and self._play_loop(trace, length)):
                result = self._serve(trace)
        if count and self._plans[calls[-1]].serving is Serving.REMEMBERED:
            self._plans.remember(calls[-1], result)
        self._untidy_calls += count
        if self._untidy_calls > _CALLS_BETWEEN_TIDYING:
            self._untidy_calls = 0
            self._session.order.tidy()
        return result

    def _serve(self, trace: Trace) -> int:
        plan, first = self._plans[trace.calls[trace.position]], trace.word
        self._session.machine.site = plan.site
        if count := plan.word_count:
            wire.signed_data[:count] = trace.words[0, first : first + count]
        if plan.only_orders or self._session.together is None:
            result = plan.action()
        else:
            result = self._lockstep.serve(plan, trace.words, first)
        self._served_calls += 1
        trace.position += 1
        trace.word = first + count
        return result or 0

    def _play_loop(self, trace: Trace, length: int) -> bool:
        """The last `length` calls may be a round. Gives whether any further call was served."""
        if self._pauses[length]:
            self._pauses[length] -= 1
            return False
        position = trace.position
        rounds = _count_rounds(trace.calls, position, length)
        if rounds < _FEWEST_ROUNDS:
            return False
        if early_calls := self._calls_before_first_load(trace, length):
            for _ in range(early_calls):
                self._serve(trace)
            rounds = _count_rounds(trace.calls, trace.position, length)
        first_word = trace.word
        recording = self._learn(trace, length)
        skipped = 0
        if recording is not None:
            learned = Round(self._session, recording)
            width, cores = trace.word - first_word, len(trace.words)
            words = trace.words[:, first_word - width : first_word + rounds * width]
            words = words.reshape(cores, 1 + rounds, width)
            skipped = learned.count_alike(words) - 3
            if skipped > 0:
                learned.repeat(self._lockstep.rows, words[:, 2 : 2 + skipped])
                self._lockstep.count_work(recording, skipped)
                trace.position += skipped * length
                trace.word += skipped * width
        if self._is_alone:
            self._lockstep.settle()
        if skipped <= 0:
            self._pauses[length] = length * (2 ** self._failures[length] - 1)
            self._failures[length] += 1
        return trace.position > position

    def _calls_before_first_load(self, trace: Trace, length: int) -> int:
        """A round that starts in the middle of a tile would depend on the round before it."""
        calls = trace.calls[trace.position :][:length].tolist()
        loads = [number for number in calls if self._plans[number].loads_from_gm]
        # Keys are numbered in the order in which the kernel first used them.
        return calls.index(min(loads)) if loads else 0

    def _learn(self, trace: Trace, length: int) -> Recording | None:
        """Serves one round. It can stand for later ones if it leaves the core as it found it."""
        session, lockstep = self._session, self._lockstep
        before = lasting_state(session)
        recording = lockstep.recording = Recording(trace.word)
        session.together = lockstep
        try:
            for _ in range(length):
                self._serve(trace)
        except Replay:
            if self._is_alone:
                return None
            raise
        finally:
            lockstep.recording = None
            session.together = None if self._is_alone else lockstep
        recording.word_count = trace.word - recording.first_word
        return recording if lasting_state(session) == before else None


def _may_repeat(calls: memoryview, position: int, length: int) -> bool:
    """A quick test of whether enough rounds of `length` calls follow `position`."""
    end = position + length * max(_FEWEST_ROUNDS, _FEWEST_CALLS // length)
    return end <= len(calls) and calls[end - 1] == calls[position - 1]


def _count_rounds(calls: memoryview, position: int, length: int) -> int:
    """How many times the `length` calls before `position` follow it."""
    body, rounds = calls[position - length : position].tobytes(), 0
    while calls[position + rounds * length :][:length].tobytes() == body:
        rounds += 1
    return rounds
