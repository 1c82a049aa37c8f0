"""A chip as Ascend C sees it. The figures are from the kernel headers of CANN 8.1.RC1."""

from functools import cache

from msgspec.structs import asdict

from opbuild.model.abilities import AscendcAbilities
from opbuild.model.soc import Chip
from opbuild.sim.machine.instructions.comparisons import COMPARISONS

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
    return chip.is_simulated and chip.abilities.ascendc is not None


def ascendc_abilities(chip: Chip) -> AscendcAbilities:
    assert chip.abilities.ascendc is not None, "a kernel is built only for a chip that is modelled"
    return chip.abilities.ascendc


@cache
def with_library(chip: Chip) -> Chip:
    return _RegisterChip(**asdict(chip)) if ascendc_abilities(chip).register_instructions else chip


def reserved_workspace_bytes(chip: Chip) -> int:
    return ascendc_abilities(chip).reserved_workspace_bytes


def chip_macros(chip: Chip) -> dict[str, object]:
    core = ascendc_abilities(chip)
    return {
        "__CCE_AICORE__": core.version,
        "__NPU_ARCH__": core.npu_arch,
        f"__DAV_{core.name}__": 1,
    }
