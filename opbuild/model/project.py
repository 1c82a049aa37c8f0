"""What opbuild.yaml says."""

from opbuild.model.networks import Network
from opbuild.model.operator import Operator
from opbuild.model.record import Record
from opbuild.model.soc import Chip


class Settings(Record, frozen=True):
    vendor: str
    version: str
    # Short names in lower case, or full chip names as the vendor spells them.
    socs: tuple[str, ...]
    # The release whose headers generated C++ targets.
    cann: tuple[int, int] = (8, 1)
    # Chips that the project adds to the built-in table.
    chips: tuple[Chip, ...] = ()
    allow: tuple[str, ...] = ()
    networks: tuple[Network, ...] = ()


class Project(Record, frozen=True):
    """Everything that is declared."""

    settings: Settings
    operators: tuple[Operator, ...]
