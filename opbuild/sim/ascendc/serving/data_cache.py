"""The running core's data cache, through which its scalar unit reaches global memory."""

from collections.abc import Iterator

from opbuild.sim.ascendc.bridge.buffers import NativeView
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.machine.checks.scalar_cache import CachedLines
from opbuild.sim.machine.memory.global_memory import GlobalBuffer


def go_through_cache(session: Session, view: NativeView) -> None:
    """Call it before the scalar unit touches a global tensor that can change."""
    if view.cached is None:
        if not (cache_bytes := ascendc_abilities(session.machine.chip).data_cache_bytes):
            return
        assert isinstance(view.buffer, GlobalBuffer)
        view.cached = CachedLines(view.buffer, cache_bytes)
    view.cached.before_scalar_access()


def flush_cache(session: Session) -> None:
    for cached in _up_to_date(session):
        cached.flush()


def flush_at_end(session: Session) -> None:
    for cached in _up_to_date(session):
        cached.end_core()


def flush_line(session: Session, address: int) -> None:
    view, offset = session.arena.locate(address)
    if view.cached is not None:
        view.close()
        view.cached.flush(offset)


def _up_to_date(session: Session) -> Iterator[CachedLines]:
    for view in session.arena.views:
        if view.cached is not None:
            view.close()
            yield view.cached
