"""The atomic modes, in which a copy to global memory combines with what is there."""

from collections.abc import Callable
from functools import partial
from typing import NoReturn

import numpy as np

from opbuild.sim.ascendc.bridge.table import Action, declare, immediate, planned
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.saturation import NOT_MODELLED
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.numbers.conversion import Array, numpy_dtype
from opbuild.sim.machine.numbers.extremes import maximum, minimum
from opbuild.sim.machine.numbers.saturation import then_finite
from opbuild.sim.machine.operations.operation import Atomic
from opbuild.sim.machine.operations.table import require_listed

FAMILY = "Atomics"
_COMBINATIONS: dict[str, Callable[[Array, Array], Array]] = {
    "add": np.add,
    "max": maximum,
    "min": minimum,
}
_FINITE_COMBINATIONS = {kind: then_finite(combine) for kind, combine in _COMBINATIONS.items()}


def _require_atomic(session: Session, kind: str, element: str) -> None:
    chip = session.machine.chip
    abilities = ascendc_abilities(chip)
    is_offered = kind == "add" or abilities.atomic_max_and_min
    try:
        require_listed(chip, abilities.atomic_dtypes if is_offered else (), element)
    except Fault as fault:
        raise Fault(fault.code, f"atomic {kind}: {fault.message}") from None


def _switch(session: Session, atomic: Atomic) -> None:
    session.machine.core.atomic = atomic
    session.core.atomic_site = session.machine.site


def _set_atomic(kind: str, session: Session, element: str) -> Action:
    _require_atomic(session, kind, element)
    combine = _COMBINATIONS[kind]
    if session.switched.saturates(element):
        require(element == "float16", f"atomic {kind} on {element} {NOT_MODELLED}", "unsupported")
        combine = _FINITE_COMBINATIONS[kind]
    return partial(_switch, session, Atomic(numpy_dtype(element), combine))


for _kind in _COMBINATIONS:
    declare(f"<type element> SetAtomic{_kind.title()}()", partial(_set_atomic, _kind), FAMILY)


def _not_chosen(old: Array, new: Array) -> NoReturn:
    raise Fault(
        "unsupported",
        "a copy after SetAtomicType with no SetAtomicAdd, SetAtomicMax or SetAtomicMin "
        "is not modelled",
    )


@planned(FAMILY, "<type element> SetAtomicType()")
def _set_atomic_type(session: Session, element: str) -> Action:
    chip = session.machine.chip
    abilities = ascendc_abilities(chip)
    has_choice = len(abilities.atomic_dtypes) > 1
    require(has_choice, f"{chip.name} does not have SetAtomicType", "unsupported-on-soc")
    _require_atomic(session, "add", element)
    require(not session.switched, f"SetAtomicType {NOT_MODELLED}", "unsupported")
    if abilities.atomic_type_starts_adding:
        return _set_atomic("add", session, element)

    def set_type() -> None:
        old = session.machine.core.atomic
        _switch(session, Atomic(numpy_dtype(element), old.combine if old else _not_chosen))

    return set_type


@immediate(FAMILY, "SetAtomicNone()", "DisableDmaAtomic()", "::set_atomic_none()")
def _end_atomic(session: Session) -> None:
    session.machine.core.atomic = None
