"""Runs a loop that reads scalars from what one of its rounds did.

Each scalar that the cores read ends a turn, so a round of such a loop is a cycle of turns. As in
loops.py, the first two rounds are served call by call. Of the later ones only the work on values is
done, and the state of queues and pipes is put back when the cores leave the cycle.
"""

from collections import Counter, deque
from dataclasses import dataclass

from opbuild.sim.ascendc.serving.core import CoreState
from opbuild.sim.ascendc.serving.groups import Group, Trace
from opbuild.sim.ascendc.serving.lockstep import Lockstep
from opbuild.sim.ascendc.serving.recording import Recording
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.machine.checks.order import SavedOrder
from opbuild.sim.machine.faults import Site
from opbuild.sim.machine.numbers.conversion import Array

_LONGEST_CYCLE_TURNS = 256
# Fewer repeats do not pay for the learning.
_FEWEST_ROUNDS = 4


@dataclass(slots=True)
class _Turn:
    calls: bytes
    recording: Recording
    result: int
    # These three are as the turn left them.
    site: Site
    core: CoreState
    order: SavedOrder


class Cycles:
    """For as long as one group of several cores runs."""

    def __init__(self, session: Session, group: Group, lockstep: Lockstep) -> None:
        self._session = session
        self._group = group
        self._lockstep = lockstep
        # The calls of the latest turns, newest first, and the first core's data words in each.
        self._calls: deque[bytes] = deque(maxlen=_LONGEST_CYCLE_TURNS)
        self._words: deque[Array] = deque(maxlen=_LONGEST_CYCLE_TURNS)
        # The turns of the cycle. It is being learned while they are fewer than `_length`.
        self._turns: list[_Turn] = []
        self._length = 0
        self._state_before: object = None
        self._repeated_turns = 0
        # By the length of a cycle: how often it did not pay, and how many chances to skip.
        self._failures: Counter[int] = Counter()
        self._pauses: Counter[int] = Counter()

    def repeat(self, trace: Trace) -> int | None:
        """Gives the last call's result, or None if the trace must be served call by call."""
        if trace.has_ended or trace.position:
            self.leave()
            return None
        calls = trace.calls.tobytes()
        if 0 < self._length == len(self._turns):
            turn = self._turns[self._repeated_turns % self._length]
            if turn.calls == calls and not turn.recording.misfits(trace.words).any():
                self._lockstep.do_again(turn.recording, trace.words)
                self._session.machine.site = turn.site
                self._repeated_turns += 1
                self._remember(calls, trace)
                return turn.result
            self.leave()
        if not self._length and calls in self._calls:
            self._begin_learning(self._calls.index(calls) + 1)
        if self._length:
            self._lockstep.recording = Recording(0)
        return None

    def learn(self, trace: Trace, result: int, has_fixed_result: bool) -> None:
        """Call it when the trace has been served."""
        session, calls = self._session, trace.calls.tobytes()
        recording, self._lockstep.recording = self._lockstep.recording, None
        if recording is not None and has_fixed_result and self._repeats(calls, trace, recording):
            after = session.machine.site, session.core.copy(), session.order.save()
            self._turns.append(_Turn(calls, recording, result, *after))
            if len(self._turns) == self._length and lasting_state(session) != self._state_before:
                self.leave()
        else:
            self.leave()
        self._remember(calls, trace)

    def _repeats(self, calls: bytes, trace: Trace, recording: Recording) -> bool:
        """Whether the turn does what it did a round before, and so starts from the same modes."""
        recording.word_count, earlier = trace.word, self._length - 1
        if not recording.is_whole or calls != self._calls[earlier]:
            return False
        return not recording.misfits(self._words[earlier]).any()

    def _remember(self, calls: bytes, trace: Trace) -> None:
        self._calls.appendleft(calls)
        self._words.appendleft(trace.words[0].copy())

    def leave(self) -> None:
        """Brings the group's state up to date, and forgets the cycle."""
        session, length = self._session, self._length
        if not length:
            return
        rounds, rest = divmod(self._repeated_turns, length)
        if self._repeated_turns:
            last = self._turns[rest - 1]
            session.core = self._group.state = last.core
            session.order.restore(last.order)
            for number, turn in enumerate(self._turns):
                self._lockstep.count_work(turn.recording, rounds + (number < rest))
        if rounds < _FEWEST_ROUNDS:
            self._failures[length] += 1
            self._pauses[length] = length * 2 ** self._failures[length]
        self._turns, self._length, self._repeated_turns = [], 0, 0
        self._lockstep.recording = None

    def _begin_learning(self, length: int) -> None:
        if self._pauses[length]:
            self._pauses[length] -= 1
        else:
            self._length, self._state_before = length, lasting_state(self._session)


def lasting_state(session: Session) -> object:
    """What decides a round's work but is not in its keys."""
    shadows = [shadow.tobytes() for shadow in session.on_chip.save_shadow().values()]
    return session.core.pending_flags(), shadows, session.machine.core.atomic
