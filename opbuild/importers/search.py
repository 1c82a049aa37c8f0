"""What an import is asked to look for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from opbuild.model.compile_options import CompileSides
from opbuild.model.releases import NEWEST_RELEASE, Number
from opbuild.model.soc import ChipTable


@dataclass(frozen=True)
class Search:
    chips: ChipTable
    compile_cache: Path
    # Every operator, if this is empty.
    op_types: Collection[str] = ()
    # For INI files whose paths name no SoC, and for host code that differs between SoCs.
    socs: Sequence[str] = ()
    cann: Number = NEWEST_RELEASE.number
    # The rest is for a source that is read in place. Its folders are relative to the source.
    is_in_place: bool = False
    excepted: Collection[str] = ()
    compile: CompileSides = field(default_factory=CompileSides)

    def wants(self, op_type: str) -> bool:
        return (not self.op_types or op_type in self.op_types) and op_type not in self.excepted
