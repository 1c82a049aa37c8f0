"""Flags and barriers between the pipes of a core, and the barrier between cores."""

from functools import partial
from typing import Any

from opbuild.sim.ascendc.bridge.table import Action, Serving, immediate, planned
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.flags import EVENT_PIPES, set_flag, wait_flag
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import nothing
from opbuild.sim.machine.checks.order import PIPES, V
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.operations.table import check_range

FAMILY = "Synchronization"
_PIPE_PAIR = "pipe_t source, pipe_t target, int32_t number"


def _flag(session: Session, number: int, event: str = "", **pair: str) -> tuple[str, int]:
    check_range("an event ID", number, range(ascendc_abilities(session.machine.chip).event_ids))
    if not event:
        source, target = (pair[end].removeprefix("PIPE_") for end in ("source", "target"))
        is_pair = source != target and "ALL" not in (source, target)
        require(is_pair, f"a flag goes from one pipe to another, not from {source} to {target}")
        event = f"{source}_{target}"
    if event not in EVENT_PIPES:
        raise Fault("unsupported", f"the event {event} of the cube unit is not modelled")
    return event, number


@planned(
    FAMILY,
    "<HardEvent event> SetFlag(int32_t number)",
    f"opbuild::SetPipeFlag({_PIPE_PAIR})",
    f"::set_flag({_PIPE_PAIR})",
)
def _set_flag(session: Session, **given: Any) -> Action:
    event, number = _flag(session, **given)
    # The vendor's header makes a barrier of this one, and nothing of its WaitFlag.
    if event == "V_V":
        return partial(session.order.barrier, V)
    return partial(set_flag, session, event, number, "SetFlag")


@planned(
    FAMILY,
    "<HardEvent event> WaitFlag(int32_t number)",
    f"opbuild::WaitPipeFlag({_PIPE_PAIR})",
    f"::wait_flag({_PIPE_PAIR})",
)
def _wait_flag(session: Session, **given: Any) -> Action:
    event, number = _flag(session, **given)
    return nothing if event == "V_V" else partial(wait_flag, session, event, number, "WaitFlag")


@planned(FAMILY, "<pipe_t pipe> PipeBarrier()", "::pipe_barrier(pipe_t pipe)")
def _barrier(session: Session, pipe: str) -> Action:
    if pipe == "PIPE_ALL":
        return session.order.drain
    name = pipe.removeprefix("PIPE_")
    # A vector core has nothing on the cube unit's pipes to wait for.
    return partial(session.order.barrier, PIPES.index(name)) if name in PIPES else nothing


@immediate(FAMILY, "<MemDsbT memory> DataSyncBarrier()")
def _data_barrier(session: Session, memory: str) -> None:
    session.order.drain()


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
