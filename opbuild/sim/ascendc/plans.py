"""The plan for each key that a kernel has used, and the answers that native code may reuse."""

import re
from collections.abc import Hashable
from typing import NamedTuple

from opbuild.sim.ascendc import wire
from opbuild.sim.ascendc.arguments import Reader
from opbuild.sim.ascendc.session import Session
from opbuild.sim.ascendc.steps import Step
from opbuild.sim.ascendc.table import Action, Serving, calls
from opbuild.sim.machine.checks.order import MTE2
from opbuild.sim.machine.faults import Fault, Restart

# Native code must ask about every call from this state on.
_UNKNOWN_STATE = 0
FIRST_STATE = 1


class Plan(NamedTuple):
    action: Action
    site: int
    serving: Serving
    word_count: int
    # The data words in which cores must agree to be served as one.
    same_words: tuple[int, ...]
    # Whether it is the same work for any number of cores.
    only_orders: bool
    loads_from_gm: bool


class Plans(dict[int, Plan]):
    """By the number of the key. Each is made when the call is first served."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._table = wire.key_table()
        self._table.clear()
        # Remembered calls have a key for each state of the queues, and one plan for them all.
        self._by_words: dict[tuple[int, ...], Plan] = {}
        self._states: dict[Hashable, int] = {}
        # The return address of each call that was made.
        self.sites: set[int] = set()

    def __missing__(self, number: int) -> Plan:
        if not number:
            raise Restart
        words = tuple(self._table.words_of(number))
        if calls()[words[0]].serving is Serving.REMEMBERED:
            words = words[:-1]
        plan = self._by_words.get(words) or self._plan(*words)
        self[number] = self._by_words[words] = plan
        if self._table.is_full and not self._session.machine.attempt.is_optimistic:
            self._start_afresh()
        return plan

    def _plan(self, number: int, site: int, *words: int) -> Plan:
        session = self._session
        session.machine.site = site
        self.sites.add(site)
        call, reader = calls()[number], Reader(words, session.on_chip.buffer_of)
        steps: list[Step] = []
        session.planned_steps = steps
        try:
            action = call.plan(session, **{name: k.read(reader) for name, k in call.kinds.items()})
        except Fault as fault:
            # The machine names its instruction, and the author knows the call.
            is_public = call.namespace != "opbuild"
            message = re.sub(r"^\w+: ", f"{call.name}: " * is_public, fault.message)
            raise Fault(fault.code, message) from None
        word_count = next(reader.data)
        varying = {word for step in steps for word in step.words}
        checked = range(0 if call.serving is Serving.TOGETHER else word_count)
        same_words = tuple(word for word in checked if word not in varying)
        only_orders = call.serving is Serving.REMEMBERED and not word_count
        loads = any(step.pipe == MTE2 for step in steps)
        return Plan(action, site, call.serving, word_count, same_words, only_orders, loads)

    def _start_afresh(self) -> None:
        self._table.clear()
        self._by_words.clear()
        self.clear()
        self._session.on_chip.ub.windows.clear()

    def remember(self, number: int, result: int) -> None:
        """For a remembered call that has just been served."""
        key = self._table.keys[number]
        if key.is_answered or self._table.words_of(number)[-1] == _UNKNOWN_STATE:
            return
        state = self._session.core.queue_state()
        if state is not None:
            key.queue_state = self._states.setdefault(state, FIRST_STATE + 1 + len(self._states))
            key.result, key.is_answered = result, True
