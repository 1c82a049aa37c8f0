"""Cores that have made the same calls so far, and so have one state but for their values."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from opbuild.sim.ascendc.bridge import wire
from opbuild.sim.ascendc.serving.core import CoreState
from opbuild.sim.ascendc.serving.on_chip import Contents
from opbuild.sim.ascendc.serving.plans import FIRST_STATE, Plan
from opbuild.sim.ascendc.serving.polling import Lookout
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.machine.checks.order import SavedOrder
from opbuild.sim.machine.numbers.conversion import Array


@dataclass(slots=True)
class Trace:
    """The calls that cores made before they gave way, and how far they have been served."""

    # The numbers of their keys.
    calls: memoryview
    # A row of data words for each core.
    words: Array
    has_ended: bool
    position: int = 0
    word: int = 0


@dataclass(eq=False)
class Group:
    cores: list[int]
    seats: list[int]
    state: CoreState
    # These three are out of date while the group runs, but for the values of several cores.
    order: SavedOrder
    shadow: Contents = field(default_factory=dict)
    values: Contents = field(default_factory=dict)
    trace: Trace | None = None
    # The result of the call at which the cores wait.
    result: int = 0
    # How many times in a row they came back with a single call.
    single_calls: int = 0
    lookout: Lookout | None = None
    # The call before which the core has given way, and its data words.
    put_off: tuple[Plan, Array] | None = None


class Groups:
    """Starts, switches, splits and ends them."""

    def __init__(self, session: Session, seats: wire.Seats) -> None:
        self._session = session
        self._seats = seats
        self._free_seats = list(range(len(seats.cores)))
        self._first_order = session.order.save()
        self._running: Group | None = None

    def start(self, cores: range) -> Group:
        seats, self._free_seats = self._free_seats[: len(cores)], self._free_seats[len(cores) :]
        for index, seat in zip(cores, seats, strict=True):
            native = self._seats.cores[seat]
            native.index, native.resume, native.queue_state = index, 0, FIRST_STATE
        return Group(list(cores), seats, CoreState(), self._first_order)

    def switch_to(self, group: Group) -> None:
        session = self._session
        if group is not self._running:
            self._park()
            session.core = group.state
            session.order.restore(group.order)
            session.on_chip.load_shadow(group.shadow)
            if len(group.cores) == 1:
                session.on_chip.load_values(group.values)
                group.values = {}
            self._running = group
        if group.trace is not None or group.put_off is not None:
            # A call is served before the core runs again, and may use its global variables.
            wire.shared.take_seat(group.seats[0])
        session.machine.switch_to(group.cores[0])

    def _park(self) -> None:
        group, session = self._running, self._session
        if group is not None:
            group.order, group.shadow = session.order.save(), session.on_chip.save_shadow()
            if len(group.cores) == 1:
                group.values = session.on_chip.save_values()
        self._running = None

    def end(self, group: Group) -> None:
        self._session.order.close_all()
        for index in group.cores[1:]:
            self._session.machine.copy_core(group.cores[0], index)
        self._free_seats = sorted(self._free_seats + group.seats)
        group.values, self._running = {}, None

    def read_trace(self, group: Group) -> Trace:
        """For cores that all made the same calls."""
        seats = self._seats
        first = seats.cores[group.seats[0]]
        calls = seats.calls[group.seats[0], : first.call_count].data
        return Trace(calls, seats.words[_chosen(group.seats), : first.word_count], first.has_ended)

    def split_by_trace(self, group: Group) -> list[Group]:
        alike: dict[tuple[bytes, int], list[int]] = {}
        for row, seat in enumerate(group.seats):
            native = self._seats.cores[seat]
            calls = self._seats.calls[seat, : native.call_count].tobytes()
            alike.setdefault((calls, native.has_ended), []).append(row)
        parts = self._split(group, list(alike.values()))
        for part in parts:
            part.trace = self.read_trace(part)
        return parts

    def split_at(self, group: Group, row: int) -> list[Group]:
        parts = self._split(group, [range(row), range(row, len(group.cores))])
        if (trace := group.trace) is not None:
            for part in parts:
                part.trace = replace(
                    self.read_trace(part), position=trace.position, word=trace.word
                )
        return parts

    def _split(self, group: Group, partition: Sequence[Sequence[int]]) -> list[Group]:
        self._park()
        parts = []
        for rows in partition:
            chosen = _chosen(rows)
            part = replace(
                group,
                cores=[group.cores[row] for row in rows],
                seats=[group.seats[row] for row in rows],
                state=group.state.copy() if rows[0] else group.state,
                values={memory: values[chosen] for memory, values in group.values.items()},
            )
            if rows[0]:
                self._session.machine.copy_core(group.cores[0], part.cores[0])
            parts.append(part)
        group.values = {}
        return parts


def _chosen(rows: Sequence[int]) -> slice | list[int]:
    """A subscript for rows in rising order, which copies nothing if they are adjacent."""
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] == len(rows) - 1 else list(rows)
