"""The plan for each key that a kernel has used, and the answers that native code may reuse."""

import re
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from opbuild.sim.ascendc.bridge import wire
from opbuild.sim.ascendc.bridge.arguments import INT4, Global, Local, Reader
from opbuild.sim.ascendc.bridge.table import Action, Call, Serving, calls
from opbuild.sim.ascendc.serving.saturation import Switched, require_modelled
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import Step
from opbuild.sim.machine.checks.order import MTE2
from opbuild.sim.machine.faults import Fault, Restart

# Native code must ask about every call from this state on.
_UNKNOWN_STATE = 0
FIRST_STATE = 1
_CALL_NUMBERS = 1 << wire.MODES_SHIFT
_TAKE_INT4 = ("Cast", "DataCopy", "DataCopyPad")
# The reference's names for parameters of the machine's instructions.
_PARAMETERS = {
    "nburst": "blockCount",
    "burst": "blockLen",
    "burst_bytes": "blockLen",
    "left_padding": "leftPadding",
    "right_padding": "rightPadding",
    "repeat_times": "repeatTime",
}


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
    # Which scalar accesses become calls depends on how the cores run.
    is_often_native: bool


class Plans(dict[int, Plan]):
    """By the number of the key. Each is made when the call is first served."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._table = wire.key_table()
        self._table.clear()
        # Remembered calls have a key for each state of the queues, and one plan for them all.
        self._by_words: dict[tuple[int, ...], Plan] = {}
        self._states: dict[Hashable, int] = {}
        # Those that a launch of the same kernel and tiling may use again.
        self._lasting: dict[int, Plan] = {}
        self._for_one_run: set[tuple[int, ...]] = set()
        self._steps: list[Step] = []
        # The return address of each call that was made.
        self.sites: set[int] = set()

    def end_run(self) -> None:
        self.clear()
        self.sites = set()
        while self._for_one_run:
            del self._by_words[self._for_one_run.pop()]
        for step in self._steps:
            step.forget_run()
        self.session.end()

    def __missing__(self, number: int) -> Plan:
        plan = self[number] = self._lasting.get(number) or self._find(number)
        if not plan.is_often_native:
            self.sites.add(plan.site)
        if self._table.is_full and not self.session.machine.attempt.is_optimistic:
            self._start_afresh()
        return plan

    def _find(self, number: int) -> Plan:
        if not number:
            raise Restart
        session, words = self.session, tuple(self._table.words_of(number))
        if calls()[words[0] % _CALL_NUMBERS].serving is Serving.REMEMBERED:
            words = words[:-1]
        if words not in self._by_words:
            self._by_words[words] = self._plan(*words)
            if session.plan_is_for_one_run:
                self._for_one_run.add(words)
        if words not in self._for_one_run:
            self._lasting[number] = self._by_words[words]
        return self._by_words[words]

    def _plan(self, first_word: int, site: int, *words: int) -> Plan:
        session = self.session
        session.machine.site = site
        switched, number = divmod(first_word, _CALL_NUMBERS)
        call, reader = calls()[number], Reader(words, session.on_chip.buffer_of)
        is_often_native = call.name == "Access"
        if not is_often_native:
            self.sites.add(site)
        steps: list[Step] = []
        session.planned_steps, session.plan_is_for_one_run = steps, False
        reports = session.machine.report_count
        session.switched = Switched(switched)
        try:
            require_modelled(session.switched, call.family)
            given = {name: kind.read(reader) for name, kind in call.kinds.items()}
            _check_int4(call, given.values())
            action = call.plan(session, **given)
        except Fault as fault:
            # The machine names its instruction, and the author knows the call.
            is_public = call.namespace != "opbuild"
            message = re.sub(r"^(\w+: )+", f"{call.name}: " * is_public, fault.message)
            message = re.sub(r"\w+(?= must )", lambda m: _PARAMETERS.get(m[0], m[0]), message)
            raise Fault(fault.code, message) from None
        finally:
            session.switched = Switched(0)
        session.plan_is_for_one_run |= session.machine.report_count > reports
        if not session.plan_is_for_one_run:
            self._steps += steps
        word_count = next(reader.data)
        varying = {word for step in steps for word in step.words}
        checked = range(0 if call.serving is Serving.TOGETHER else word_count)
        same_words = tuple(word for word in checked if word not in varying)
        only_orders = call.serving is Serving.REMEMBERED and not word_count
        loads = any(step.pipe == MTE2 for step in steps)
        return Plan(
            action, site, call.serving, word_count, same_words, only_orders, loads, is_often_native
        )

    def _start_afresh(self) -> None:
        self._table.clear()
        for known in (self, self._by_words, self._lasting, self._for_one_run, self._steps):
            known.clear()
        self.session.on_chip.ub.forget_windows()

    def remember(self, number: int, result: int) -> None:
        """For a remembered call that has just been served."""
        key = self._table.keys[number]
        if key.is_answered or self._table.words_of(number)[-1] == _UNKNOWN_STATE:
            return
        state = self.session.core.queue_state()
        if state is not None:
            key.queue_state = self._states.setdefault(state, FIRST_STATE + 1 + len(self._states))
            key.result, key.is_answered = result, True


def _check_int4(call: Call, arguments: Iterable[object]) -> None:
    has_int4 = any(isinstance(each, Local | Global) and each.dtype == INT4 for each in arguments)
    if has_int4 and call.name not in _TAKE_INT4:
        raise Fault("unsupported", f"{call.name} of int4b_t is not modelled")
