"""Serves one call for all cores of a group, with one NumPy call for each step."""

from collections.abc import Callable

from opbuild.sim.ascendc.bridge import wire
from opbuild.sim.ascendc.bridge.arguments import Global, Value
from opbuild.sim.ascendc.bridge.buffers import scalar_pattern
from opbuild.sim.ascendc.bridge.table import Serving
from opbuild.sim.ascendc.serving.groups import Group
from opbuild.sim.ascendc.serving.plans import Plan
from opbuild.sim.ascendc.serving.recording import Recording, Remote, ScalarWork, Use, run_step
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import Step
from opbuild.sim.machine.batches.rows import Rows, first_unlike
from opbuild.sim.machine.checks.order import MTE2, MTE3, READ, WRITE, Log
from opbuild.sim.machine.faults import Replay, Restart, Split
from opbuild.sim.machine.memory.buffers import Memory
from opbuild.sim.machine.numbers.conversion import Array


class Lockstep:
    """It may also have a single core, whose loop is being learned."""

    def __init__(self, session: Session, group: Group, seats: wire.Seats) -> None:
        self._session = session
        self._group = group
        self._seats = seats
        self._stacks = Memory("REG", seats.stacks, None)
        self._rows: Rows | None = None
        self._row_bytes = 0
        self._words: Array
        self._first_word = 0
        self.recording: Recording | None = None

    @property
    def rows(self) -> Rows:
        """They are made when first needed, since each InitBuffer makes them wider."""
        on_chip, group = self._session.on_chip, self._group
        if self._rows is None or self._row_bytes != on_chip.used_bytes[on_chip.ub]:
            self.settle()
            if len(group.cores) == 1:
                values = on_chip.values_in_place()
            else:
                values = group.values = on_chip.rows(len(group.cores), group.values)
            self._rows = Rows(self._session.machine, values, group.cores)
            self._row_bytes = on_chip.used_bytes[on_chip.ub]
        return self._rows

    def settle(self) -> None:
        """Brings the group's values up to date, before anything else uses them."""
        if self._rows is not None:
            self._rows.settled()

    def serve(self, plan: Plan, words: Array, first_word: int) -> int | None:
        """Raises `Replay`, with nothing done, if the cores cannot make the call together."""
        if plan.serving is Serving.ALONE:
            raise Replay
        self._words, self._first_word = words, first_word
        for word in plan.same_words:
            self._require_same(word)
        if self._rows is not None:
            self._rows.has_stored = False
        try:
            return plan.action()
        except Replay:
            if self._rows is not None and self._rows.has_stored:
                raise Restart from None
            raise

    def _require_same(self, word: int) -> None:
        if unlike := first_unlike(self._words[:, self._first_word + word]):
            raise Split(unlike)
        if (recording := self.recording) is not None:
            word += self._first_word
            recording.same_words[word - recording.first_word] = self._words[0, word]

    def same_word(self, value: Value) -> int:
        self._require_same(value.word)
        return int(value.get())

    def on_values(self, work: Callable[[], None]) -> None:
        recording, self.recording = self.recording, None
        try:
            work()
        finally:
            self.recording = recording
        if recording is not None:
            recording.work.append(ScalarWork(work, self._first_word - recording.first_word))

    def do_again(self, recording: Recording, words: Array) -> None:
        """For words that fit the recording. Nothing is counted."""
        machine, rows = self._session.machine, self.rows
        self._words = words
        machine.origins.frozen = True
        try:
            for each in recording.work:
                if isinstance(each, Use):
                    machine.site = each.step.site
                    run_step(rows, words, *each)
                else:
                    self._first_word = each.first_word
                    each.run()
        except Replay:
            raise Restart from None
        finally:
            machine.origins.frozen = False

    def count_work(self, recording: Recording, times: int) -> None:
        machine = self._session.machine
        for use in recording.uses:
            machine.core.executed[use.step.operation] += times
        machine.batched_iterations += times * len(self._group.cores)

    @property
    def port(self) -> Rows:
        self._note_unrecorded_work()
        return self.rows

    def _note_unrecorded_work(self) -> None:
        if self.recording is not None:
            self.recording.is_whole = False

    def column(self, value: Value) -> Array:
        self._note_unrecorded_work()
        return value.column(self._words, self._first_word)

    def on_stacks(self, address: Value, size_bytes: int) -> tuple[Array, Array]:
        """An array, and the subscript in it of a local variable of each core."""
        self._note_unrecorded_work()
        seats = self._seats
        window = self._stacks.windows[scalar_pattern(size_bytes)]
        return window, self._words[:, self._first_word + address.word] - seats.stacks_address

    def run(self, step: Step) -> None:
        if not step.is_batchable:
            raise Replay
        machine, order, rows = self._session.machine, self._session.order, self.rows
        remote, log = (None, None) if step.remote is None else self._locate(step, step.remote)
        scalars = step.scalars
        if step.has_fixed_scalars:
            scalars = tuple(scalar if scalar.is_word else scalar.get() for scalar in scalars)
        accesses = rows.accesses = [] if step.accesses is None else None
        machine.origins.frozen = True
        try:
            run_step(rows, self._words, step, self._first_word, scalars, remote)
        finally:
            machine.origins.frozen, rows.accesses = False, None
        if accesses is not None:
            step.learn(accesses)
        order.touch(step.pipe, step.touches, step.site)
        if order.hazards:
            raise Restart
        if log is not None:
            log.time = order.now[step.pipe]
        machine.core.executed[step.operation] += 1
        machine.batched_iterations += rows.count
        if (recording := self.recording) is not None:
            first_word = self._first_word - recording.first_word
            recording.work.append(Use(step, first_word, scalars, remote))

    def _locate(self, step: Step, tensor: Global) -> tuple[Remote, Log | None]:
        """The log needs only the time, since no other access may meet the bytes of a batch."""
        order, address = self._session.order, wire.data[tensor.word]
        view, offset = self._session.arena.locate(address + tensor.offset)
        if view.is_input:
            return Remote(view.buffer, tensor.word, address - offset, False), None
        follows_loads = order.log(view, MTE2, READ).time <= order.known[MTE3][MTE2]
        log = order.log(view, step.pipe, WRITE if step.pipe == MTE3 else READ)
        return Remote(view.buffer, tensor.word, address - offset, follows_loads), log
