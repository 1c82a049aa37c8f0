"""The chips that opbuild can pose as.

The figures in data/ are from the vendor's platform_config files.
"""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import msgspec
from msgspec.structs import replace

from opbuild.model.abilities import ABILITIES, Abilities
from opbuild.model.record import Record
from opbuild.model.releases import DEFAULT_RELEASE, Number, Release, release_of

DATA_FOLDER = Path(__file__).with_name("data")


class Chip(Record, frozen=True):
    name: str  # such as Ascend910B1
    short_name: str  # such as Ascend910B
    architecture: str  # such as AIC-C-220
    ai_cores: int
    vector_cores: int
    # Whether cube and vector units are separate cores.
    split: bool
    block_bytes: int
    ub_bytes: int
    l1_bytes: int
    l0a_bytes: int
    l0b_bytes: int
    l0c_bytes: int
    l2_bytes: int
    # Names one of the tables in data/intrinsics.json. None where the core is not simulated.
    instruction_set: str | None

    @property
    def family(self) -> str:
        """The folder that holds this chip's information library."""
        return self.short_name.lower()

    @property
    def cores(self) -> int:
        """How many cores run a vector kernel."""
        return self.vector_cores if self.split else self.ai_cores

    @property
    def is_simulated(self) -> bool:
        return self.instruction_set is not None and self.architecture in ABILITIES

    @property
    def abilities(self) -> Abilities:
        """Only a chip that is simulated has them."""
        return ABILITIES[self.architecture]

    @property
    def intrinsics(self) -> dict[str, tuple[str, ...]]:
        """Each instruction of the chip, such as `vadd`, with the vendor's list of dtypes."""
        return _instruction_sets()[self.instruction_set] if self.instruction_set else {}

    @property
    def copies_partial_blocks(self) -> bool:
        """Whether it has DataCopyPad, which TIK calls data_move_pad."""
        return "data_move_pad" in self.intrinsics


class ChipTable:
    """A release's chips and a project's own. A short name means the first chip of its family.

    A name that another release gave to one of these chips finds it too.
    """

    def __init__(
        self,
        extra: Iterable[Chip] = (),
        release: Release = DEFAULT_RELEASE,
        cann: Number | None = None,
    ) -> None:
        self.release = release
        # The release as the project states it, which may lie between two that are known.
        self.cann = cann or release.number
        self._aliases = {other.lower(): name.lower() for other, name in release.soc_names.items()}
        own = [_as_named_in(release, chip) for chip in extra]
        built_in = _built_in_chips(release.number)
        self._by_name = {chip.name.lower(): chip for chip in (*built_in, *own)}
        # A project that describes a family which is not simulated means its own chips.
        simulated = (chip for chip in built_in if chip.is_simulated)
        self._by_family: dict[str, Chip] = {}
        for chip in (*simulated, *own, *built_in):
            self._by_family.setdefault(chip.family, self._by_name[chip.name.lower()])

    def find(self, name: str) -> Chip | None:
        """Looks up a short or full name in any letter case. `is_ambiguous` has the exception."""
        key = self.key(name)
        if self.is_ambiguous(name):
            return self._by_name[key]
        return self._by_family.get(key) or self._by_name.get(key)

    def is_family(self, name: str) -> bool:
        """Whether `name` is a short name in its canonical form."""
        return name in self._by_family

    def is_ambiguous(self, name: str) -> bool:
        """Whether `name` is exactly one chip's, and also the short name of another family.

        Ascend910B is a first-generation chip, while ascend910b is the second generation.
        """
        chip = self._by_name.get(name.lower())
        if chip is None or chip.name != name:
            return False
        return name.lower() in self._by_family and chip.family != name.lower()

    def canonical(self, name: str) -> str | None:
        """A short name in lower case, or a full name as the vendor spells it."""
        key = self.key(name)
        if key in self._by_family and not self.is_ambiguous(name):
            return key
        chip = self._by_name.get(key)
        return chip.name if chip else None

    def names(self) -> list[str]:
        full_names = (c.name for key, c in self._by_name.items() if key not in self._by_family)
        return [*self._by_family, *full_names]

    def key(self, name: str) -> str:
        """The name in this release, in lower case."""
        return self._aliases.get(name.lower(), name.lower())


@cache
def _built_in_chips(number: Number) -> tuple[Chip, ...]:
    release = release_of(number)
    return tuple(
        _as_named_in(release, chip)
        for row in release.history
        for chip in msgspec.json.decode(_data(f"{row.name}/chips.json"), type=list[Chip])
        if chip.name not in release.retired_chips
    )


def _as_named_in(release: Release, chip: Chip) -> Chip:
    names = release.soc_names
    name, family = names.get(chip.name, chip.name), names.get(chip.short_name, chip.short_name)
    return replace(chip, name=name, short_name=family)


@cache
def _instruction_sets() -> dict[str, dict[str, tuple[str, ...]]]:
    tables = msgspec.json.decode(_data("intrinsics.json"), type=dict[str, dict[str, str]])
    return {
        name: {instruction: tuple(dtypes.split()) for instruction, dtypes in table.items()}
        for name, table in tables.items()
    }


def _data(name: str) -> bytes:
    return (DATA_FOLDER / name).read_bytes()
