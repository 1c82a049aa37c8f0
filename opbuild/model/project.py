"""What opbuild.yaml says."""

from opbuild.model.compile_options import CompileSides
from opbuild.model.networks import Network
from opbuild.model.operator import Operator
from opbuild.model.record import Record
from opbuild.model.releases import DEFAULT_RELEASE, Number, Release, release_of
from opbuild.model.soc import Chip, ChipTable
from opbuild.model.sources import Source


class Settings(Record, frozen=True):
    vendor: str
    version: str
    # Short names in lower case, or full chip names as the vendor spells them.
    socs: tuple[str, ...]
    # The number of the release that the package is made for.
    cann: Number = DEFAULT_RELEASE.number
    # Chips that the project adds to the built-in table.
    chips: tuple[Chip, ...] = ()
    allow: tuple[str, ...] = ()
    networks: tuple[Network, ...] = ()
    compile: CompileSides = CompileSides()
    sources: tuple[Source, ...] = ()

    @property
    def release(self) -> Release:
        return release_of(self.cann)

    def chip_table(self) -> ChipTable:
        return ChipTable(self.chips, self.release, self.cann)


class Project(Record, frozen=True):
    """Everything that is declared."""

    settings: Settings
    operators: tuple[Operator, ...]
