"""Flags and barriers between the pipes of a core, the flush of its cache, and SyncAll."""

from functools import partial
from typing import Any

from opbuild.model.abilities import AscendcAbilities
from opbuild.sim.ascendc.bridge.arguments import Global, Local, Value
from opbuild.sim.ascendc.bridge.buffers import scalar_pattern
from opbuild.sim.ascendc.bridge.table import Action, Serving, immediate, planned
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.data_cache import flush_cache, flush_line
from opbuild.sim.ascendc.serving.flags import EVENT_PIPES, set_flag, wait_flag
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import locate, nothing
from opbuild.sim.machine.checks.order import PIPES, V
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.memory.buffers import Buffer
from opbuild.sim.machine.memory.global_memory import GlobalBuffer
from opbuild.sim.machine.memory.patterns import BLOCK_BYTES, BYTE, contiguous
from opbuild.sim.machine.operations.table import check_range

FAMILY = "Synchronization"
_PIPE_PAIR = "pipe_t source, pipe_t target, int32_t number"


def _flag(session: Session, number: int, event: str = "", **pair: str) -> tuple[str, int]:
    check_range("an event ID", number, range(_abilities(session).event_ids))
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
    is_dropped = _abilities(session).drops_barriers
    require(name != "S" or is_dropped, "a barrier on PIPE_S is a hardware error; it needs none")
    # A vector core has nothing on the cube unit's pipes to wait for.
    return partial(session.order.barrier, PIPES.index(name)) if name in PIPES else nothing


@planned(FAMILY, "opbuild::DrainPipes()")
def _drain(session: Session) -> Action:
    return session.order.drain


@planned(FAMILY, "opbuild::CheckGlobalFlags(bool takes_turns)")
def _check_global_flags(session: Session, takes_turns: bool) -> Action:
    calls = "WaitPreBlock and NotifyNextBlock" if takes_turns else "IBSet and IBWait"
    is_modelled = session.machine.chip.split and not session.has_cube_cores
    message = f"{calls} are modelled only for kernels on the vector cores of Ascend910B"
    require(is_modelled, message, "unsupported")
    # The answer depends on the launch.
    session.plan_is_for_one_run = True
    return nothing


@immediate(FAMILY, "<MemDsbT memory> DataSyncBarrier()")
def _data_barrier(session: Session, memory: str) -> None:
    _require_on_chip(session, _abilities(session).data_barrier, "DataSyncBarrier")
    session.order.drain()


@immediate(
    FAMILY, "opbuild::FlushCache(CacheLine extent, bool has_target, DcciDst target, Word address)"
)
def _flush_cache(
    session: Session, extent: str, has_target: bool, target: str, address: Value
) -> None:
    """The address is 0 for a local tensor, and while no cache can hold anything."""
    abilities, call = _abilities(session), "DataCacheCleanAndInvalid"
    _require_on_chip(session, abilities.data_cache_bytes > 0, call)
    _require_on_chip(session, abilities.data_barrier or not has_target, f"{call} with a DcciDst")
    _require_on_chip(session, target != "CACHELINE_ATOMIC", f"{call} with {target}")
    if target == "CACHELINE_UB":
        return
    if extent == "ENTIRE_DATA_CACHE":
        flush_cache(session)
    elif address.get():
        flush_line(session, address.get())


@immediate(FAMILY, "opbuild::WriteThrough(Word address)", serving=Serving.ALONE)
def _write_through(session: Session, address: Value) -> None:
    """Only the element goes to global memory, so the write undoes no other core's."""
    view, offset = session.arena.locate(int(address.get()))
    view.close()
    if view.scalar_writes and view.scalar_writes[-1][2] <= offset < view.scalar_writes[-1][3]:
        view.scalar_writes.pop()
    flush_line(session, address.get())


@immediate(FAMILY, "<bool vector_only = true> SyncAll()", serving=Serving.TOGETHER)
def _sync_all(session: Session, vector_only: bool) -> None:
    form = "SyncAll in hardware"
    if _abilities(session).software_sync_all:
        form += "; use the form with workspaces"
    _require_on_chip(session, session.machine.chip.split, form)
    if not (vector_only or session.has_cube_cores):
        problem = "this kernel runs on vector cores only; use SyncAll<true>"
        raise Fault("deadlock", f"SyncAll<false> waits for ever for the cube cores: {problem}")
    session.wait_at_barrier()


@immediate(
    FAMILY,
    """<bool vector_only = true> SyncAll(Global<int32_t> shared, Local<int32_t> scratch,
    int32_t cores = 0)""",
    serving=Serving.ALONE,
)
def _sync_all_in_software(
    session: Session, shared: Global, scratch: Local, cores: int, vector_only: bool
) -> None:
    """Each core counts in a block of `shared`, and reads all the blocks into `scratch`."""
    _require_on_chip(session, _abilities(session).software_sync_all, "SyncAll")
    machine, count = session.machine, session.block_count
    if not 0 <= cores <= count:
        message = f"SyncAll waits for ever: it counts on {cores} cores, and {count} run"
        raise Fault("deadlock", message)
    if cores not in (0, count):
        raise Fault("unsupported", "SyncAll among only some of the cores is not modelled")
    blocks = contiguous(BYTE, (count * BLOCK_BYTES,), BLOCK_BYTES)
    view, offset = locate(session, shared)
    view.buffer.admit(offset, scalar_pattern(blocks.extent_bytes), writes=True)
    session.order.note_use(scratch.buffer.view)
    scratch.buffer.admit(scratch.offset, blocks, writes=True)
    own = offset + machine.core.index * BLOCK_BYTES
    assert isinstance(view.buffer, GlobalBuffer)
    if view.buffer.role != "input" and view.buffer.track()[own : own + shared.itemsize].any():
        message = (
            f"SyncAll counts in byte {own} of {view.buffer.name}, which is not cleared first; the "
            "wait can end too early, or never"
        )
        machine.report("uninitialized", "warning", view.buffer.name, message)
    session.wait_at_barrier()
    start = scratch.buffer.start_bytes + scratch.offset
    Buffer("", scratch.buffer.memory, start, blocks.extent_bytes).forget()


def _abilities(session: Session) -> AscendcAbilities:
    return ascendc_abilities(session.machine.chip)


def _require_on_chip(session: Session, has_it: bool, what: str) -> None:
    require(has_it, f"{session.machine.chip.name} has no {what}", "unsupported-on-soc")
