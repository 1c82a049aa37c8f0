"""Estimates whether running ahead saves time, compared with serving one call at a time."""

from functools import cached_property

from opbuild.sim.ascendc.bridge import wire

# All figures are in units of one call that is served the plain way.
_TURN_COST, _SERVED_CALL_COST = 4.0, 2.0
# A switch of cores copies the kernel's global variables.
_COST_PER_GLOBAL_BYTE = 1 / 30_000
# A kernel starts with short turns, while it makes its queues and fills its tables.
_FIRST_BALANCE = 2000.0
# A long gain must not hide that the kernel has since changed its ways.
_HIGHEST_BALANCE = 10 * _FIRST_BALANCE


class Savings:
    """Those of one run. Few cores that often read a scalar lose more than they save."""

    def __init__(self) -> None:
        self._balance = _FIRST_BALANCE

    @property
    def are_spent(self) -> bool:
        return self._balance < 0

    @cached_property
    def _switch_cost(self) -> float:
        global_bytes: int = sum(part.end - part.start for part in wire.shared.globals)
        return global_bytes * _COST_PER_GLOBAL_BYTE

    def add_turn(self, cores: int, recorded_calls: int, served_calls: int) -> None:
        """Each core recorded its calls. One core that is alone would often not need the last."""
        saved = cores * (recorded_calls - 1) - _SERVED_CALL_COST * served_calls - _TURN_COST
        if cores > 1:
            saved -= cores * self._switch_cost
        self._balance = min(self._balance + saved, _HIGHEST_BALANCE)
