"""Which chip a program runs on."""

from pathlib import Path
from typing import NamedTuple

from opbuild.calling.specs import check_settings
from opbuild.model.diagnostic import UserError
from opbuild.model.project import Settings
from opbuild.model.releases import NEWEST_RELEASE, Number
from opbuild.model.soc import Chip, ChipTable
from opbuild.registry.resolution import find_chip

_DEFAULT_SOC = "ascend910b"


class Target(NamedTuple):
    soc: str
    chip: Chip
    # The project's, if there is one.
    settings: Settings | None

    @property
    def cann(self) -> Number:
        return self.settings.release.number if self.settings else NEWEST_RELEASE.number


def target_of(root: Path | None, soc: str | None) -> Target:
    settings = check_settings(root, soc) if root else None
    soc = soc or next(iter(settings.socs if settings else ()), _DEFAULT_SOC)
    chip = find_chip(settings.chip_table() if settings else ChipTable(), soc)
    if chip is None:
        raise UserError("a program needs a chip, and not the AI CPU alone")
    return Target(soc, chip, settings)
