"""SetSaturationFlag. The core keeps the modes itself, and they are part of every call's key."""

from opbuild.sim.ascendc.bridge.table import Action, enumeration, planned
from opbuild.sim.ascendc.chips import ascendc_abilities
from opbuild.sim.ascendc.serving.saturation import Switched
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.ascendc.serving.steps import nothing
from opbuild.sim.machine.faults import require

FAMILY = "Conversion"

enumeration("SaturationMode", " ".join(Switched.__members__))


@planned(FAMILY, "<SaturationMode mode> opbuild::CheckSaturationMode()")
def _check_mode(session: Session, mode: str) -> Action:
    chip = session.machine.chip
    is_offered = ascendc_abilities(chip).switches_saturation and mode != "FLOAT8"
    require(is_offered, f"{chip.name} has no SaturationMode::{mode}", "unsupported-on-soc")
    return nothing


@planned(
    FAMILY,
    """<SaturationMode mode> SetSaturationFlag(bool saturates);
    LeaveSaturation(int(mode), saturates)""",
)
def _set_flag(session: Session, mode: str, saturates: bool) -> Action:
    _check_mode(session, mode)

    def check_atomic() -> None:
        atomic = session.machine.core.atomic
        is_known = atomic is None or not Switched[mode].saturates(atomic.dtype.name)
        require(is_known, "SetSaturationFlag in an atomic mode is not modelled", "unsupported")

    return check_atomic


@planned(FAMILY, "opbuild::SetOverflowMode(bool saturates); LeaveSaturation(0, saturates)")
def _set_overflow(session: Session, saturates: bool) -> Action:
    is_modelled = ascendc_abilities(session.machine.chip).switches_saturation
    require(is_modelled, "SetOverflow on this chip is not modelled", "unsupported")
    return _set_flag(session, "FLOAT", saturates)
