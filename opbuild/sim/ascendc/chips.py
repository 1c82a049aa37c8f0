"""A chip as Ascend C sees it. The figures are from the kernel headers of CANN 8.1.RC1."""

from functools import cache

from msgspec.structs import asdict

from opbuild.model.soc import Chip
from opbuild.sim.machine.instructions.comparisons import COMPARISONS
from opbuild.sim.machine.operations.table import generation

# The generations that are modelled, with the compiler's name and number for each.
_CORES = {100: ("C100", 1001), 200: ("M200", 2002), 220: ("C220_VEC", 2201), 300: ("M300", 3002)}
_INTEGERS = ("int16", "uint16", "int32", "uint32")
_FLOATS = ("float16", "float32")
# On these cores Ascend C uses register instructions, which the chip's table lists apart.
_REGISTER_CORE = {
    "vabs": ("int8", "int16", "int32"),
    "vnot": ("int8", "uint8", *_INTEGERS, *_FLOATS),
    "vmla": _INTEGERS,
    "vaddrelu": _FLOATS,
    "vmaddrelu": _FLOATS,
    **{f"vcmpvs_{relation}": _INTEGERS for relation in COMPARISONS},
}


class _RegisterChip(Chip, frozen=True):
    @property
    def intrinsics(self) -> dict[str, tuple[str, ...]]:
        listed = super().intrinsics
        return listed | {name: listed.get(name, ()) + more for name, more in _REGISTER_CORE.items()}


def is_modelled(chip: Chip) -> bool:
    return generation(chip) in _CORES


@cache
def with_library(chip: Chip) -> Chip:
    return _RegisterChip(**asdict(chip)) if generation(chip) >= 300 else chip


def reserved_workspace_bytes(chip: Chip) -> int:
    """The start of the workspace belongs to the vendor's library."""
    return (16 if generation(chip) >= 220 else 2) << 20


def chip_macros(chip: Chip) -> dict[str, object]:
    version = generation(chip)
    core, architecture = _CORES[version]
    return {"__CCE_AICORE__": version, "__NPU_ARCH__": architecture, f"__DAV_{core}__": 1}
