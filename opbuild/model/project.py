"""What opbuild.yaml says."""

from opbuild.model.compile_options import CompileOptions, CompileSides
from opbuild.model.diagnostic import Location
from opbuild.model.networks import Network
from opbuild.model.operator import Operator
from opbuild.model.record import Record
from opbuild.model.releases import DEFAULT_RELEASE, Number, Release, release_of
from opbuild.model.soc import Chip, ChipTable
from opbuild.model.sources import Source


class TorchBinding(Record, frozen=True):
    """The author's own C++ that makes PyTorch operators of the project's."""

    # Paths or patterns from the project, each with the place where it is written.
    files: tuple[tuple[str, Location], ...] = ()
    # The Python modules and the .so files that tests load to get it.
    stands_for: tuple[str, ...] = ()
    compile: CompileOptions = CompileOptions()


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
    torch_binding: TorchBinding = TorchBinding()

    @property
    def release(self) -> Release:
        return release_of(self.cann)

    def chip_table(self) -> ChipTable:
        return ChipTable(self.chips, self.release, self.cann)


class Project(Record, frozen=True):
    """Everything that is declared."""

    settings: Settings
    operators: tuple[Operator, ...]
