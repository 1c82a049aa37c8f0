"""What an import is asked to look for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from opbuild.model.releases import NEWEST_RELEASE, Number
from opbuild.model.soc import ChipTable


@dataclass(frozen=True)
class Search:
    chips: ChipTable
    compile_cache: Path
    # Every operator, if this is empty.
    op_types: Collection[str] = ()
    # For INI files whose paths name no SoC.
    socs: Sequence[str] = ()
    cann: Number = NEWEST_RELEASE.number

    def wants(self, op_type: str) -> bool:
        return not self.op_types or op_type in self.op_types
