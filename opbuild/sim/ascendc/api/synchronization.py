"""Flags and barriers between the pipes of a core, and the barrier between cores."""

from typing import Any

from opbuild.sim.ascendc.bridge.table import Action, Serving, immediate, planned
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import nothing
from opbuild.sim.machine.checks.order import PIPES
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.operations.table import check_range

FAMILY = "Synchronization"
_PIPE_PAIR = "pipe_t source, pipe_t target, int32_t number"


def _pipe(name: str) -> int:
    name = name.removeprefix("PIPE_")
    if name not in PIPES:
        raise Fault("unsupported", f"pipe {name} of the cube unit is not modelled")
    return PIPES.index(name)


def _event_numbers(session: Session) -> range:
    return range(ascendc_abilities(session.machine.chip).event_ids)


def _flag(session: Session, number: int, event: str = "", **pair: str) -> tuple[int, int, int]:
    source, target = event.split("_") if event else (pair["source"], pair["target"])
    check_range("an event ID", number, _event_numbers(session))
    return _pipe(source), _pipe(target), number


def _flag_name(flag: tuple[int, int, int]) -> str:
    return f"flag {flag[2]} of {PIPES[flag[0]]}_{PIPES[flag[1]]}"


@planned(
    FAMILY,
    "<HardEvent event> SetFlag(int32_t number)",
    f"opbuild::SetPipeFlag({_PIPE_PAIR})",
    f"::set_flag({_PIPE_PAIR})",
)
def _set_flag(session: Session, **given: Any) -> Action:
    flag = _flag(session, **given)

    def set_flag() -> None:
        pending = session.core.flags[flag]
        if pending:
            message = f"{_flag_name(flag)} is set again before any WaitFlag has taken it"
            session.machine.report("missing-sync", "warning", "flag", message)
        pending.append(session.order.signal(flag[0]))

    return set_flag


@planned(
    FAMILY,
    "<HardEvent event> WaitFlag(int32_t number)",
    f"opbuild::WaitPipeFlag({_PIPE_PAIR})",
    f"::wait_flag({_PIPE_PAIR})",
)
def _wait_flag(session: Session, **given: Any) -> Action:
    flag = _flag(session, **given)

    def wait_flag() -> None:
        pending = session.core.flags[flag]
        if not pending:
            raise Fault("deadlock", f"WaitFlag waits for ever: {_flag_name(flag)} has not been set")
        session.order.wait(flag[1], pending.popleft())

    return wait_flag


@planned(FAMILY, "<pipe_t pipe> PipeBarrier()", "::pipe_barrier(pipe_t pipe)")
def _barrier(session: Session, pipe: str) -> Action:
    if pipe == "PIPE_ALL":
        return session.order.drain
    # A vector core has nothing on the cube unit's pipes to wait for.
    if pipe.removeprefix("PIPE_") not in PIPES:
        return nothing
    number = _pipe(pipe)
    return lambda: session.order.barrier(number)


@immediate(FAMILY, "<MemDsbT memory> DataSyncBarrier()")
def _data_barrier(session: Session, memory: str) -> None:
    session.order.drain()


@immediate(
    FAMILY, "opbuild::FindEvent(HardEvent event, bool takes) -> int8_t", serving=Serving.REMEMBERED
)
def _find_event(session: Session, event: str, takes: bool) -> int:
    taken, numbers = session.core.events[event], _event_numbers(session)
    require(len(taken) < len(numbers), f"all {len(numbers)} event IDs of {event} are taken")
    number = next(number for number in numbers if number not in taken)
    if takes:
        taken.add(number)
    return number


@immediate(
    FAMILY, "opbuild::ReleaseEvent(HardEvent event, int32_t number)", serving=Serving.REMEMBERED
)
def _release_event(session: Session, event: str, number: int) -> None:
    session.core.events[event].discard(number)


@immediate(FAMILY, "<bool vector_only = true> SyncAll()", serving=Serving.TOGETHER)
def _sync_all(session: Session, vector_only: bool) -> None:
    chip = session.machine.chip
    if not chip.split:
        message = f"{chip.name} has no SyncAll in hardware; use the form with workspaces"
        raise Fault("unsupported-on-soc", message)
    session.wait_at_barrier()


@immediate(
    FAMILY,
    """<bool vector_only = true> SyncAll(Global<int32_t> shared, Local<int32_t> scratch,
    int32_t cores = 0)""",
    serving=Serving.TOGETHER,
)
def _sync_all_in_software(session: Session, cores: int, **_: object) -> None:
    if cores not in (0, session.block_count):
        raise Fault("unsupported", "SyncAll among only some of the cores is not modelled")
    session.wait_at_barrier()
