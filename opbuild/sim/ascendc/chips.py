"""A chip as Ascend C sees it. The figures are from the kernel headers of CANN 8.1.RC1."""

from functools import cache

from msgspec.structs import asdict

from opbuild.model.abilities import AscendcAbilities
from opbuild.model.soc import Chip
from opbuild.sim.machine.instructions.comparisons import COMPARISONS

_FLOATS = "float16 float32"
_SIGNED = f"{_FLOATS} int16 int32"
_ALL_WIDE = f"{_SIGNED} uint16 uint32"
_RELU_CASTS = ("vaddreluconv", "vsubreluconv")
_NO_PROPOSALS = dict.fromkeys(("vbitsort", "vconcat", "vextract", "vmrgsort4"), "")

# A chip's own table of instructions is the one for TIK. By the name of a core, these are the rows
# in which Ascend C's headers offer something else.
_OWN_ROWS = {
    "C100": dict.fromkeys(("vmadd", "vmaddrelu", "vmla", "vmulconv", "vcmp"), ""),
    "M200": {"set_deqscale": "float16", "vbrcb": _ALL_WIDE, "lane_numbers": _SIGNED},
    "C220_VEC": {
        "set_deqscale": "float16",
        "vcmp": _FLOATS,
        "vreducev2": f"{_ALL_WIDE} bfloat16",
        "lane_numbers": _SIGNED,
        **_NO_PROPOSALS,
        **dict.fromkeys(_RELU_CASTS, "f322f16 f162s8 s162s8"),
    },
    "M300": {
        **dict.fromkeys(("vadd", "vsub", "vmax", "vmin", "vadds"), _SIGNED),
        **dict.fromkeys(("vand", "vor"), "int16 uint16"),
        **dict.fromkeys(("vaddrelu", "vmaddrelu", "vsel"), _FLOATS),
        **dict.fromkeys(_RELU_CASTS, "f322f16 f162s8"),
        **{f"vcmpv_{relation}": _FLOATS for relation in COMPARISONS},
        **{f"vcmpvs_{relation}": _ALL_WIDE for relation in COMPARISONS},
        "vabs": f"{_SIGNED} int8",
        "vnot": f"{_ALL_WIDE} int8 uint8",
        "vaxpy": "f16f16f16 f32f32f32 f32f16f16",
        "vmla": "f16f16f16 f32f32f32 f32f16f16 s16s16s16 u16u16u16 s32s32s32 u32u32u32",
        "vmulconv": "s8f16f16 u8f16f16",
        "vcmp": "",
        **dict.fromkeys(("vgather", "vscatter"), f"{_ALL_WIDE} int8 uint8"),
        "lane_numbers": _SIGNED,
        **_NO_PROPOSALS,
    },
}
_MORE_CONVERSIONS = {"M200": "s322s16", "M300": "s322f16r s322f16f s322f16c s322f16a s322f16z"}
CONSTANTS = """namespace AscendC {{
constexpr int32_t TOTAL_VEC_LOCAL_SIZE = {core.vector_local_bytes};
constexpr uint32_t TOTAL_UB_SIZE = {chip.ub_bytes}, TMP_UB_OFFSET = {core.temporary_ub_offset};
constexpr uint32_t TOTAL_L1_SIZE = {chip.l1_bytes} - {core.message_bytes};
constexpr uint32_t TOTAL_L0A_SIZE = {chip.l0a_bytes}, TOTAL_L0B_SIZE = {chip.l0b_bytes};
constexpr uint32_t TOTAL_L0C_SIZE = {chip.l0c_bytes};
constexpr size_t RESERVED_WORKSPACE = {core.reserved_workspace_bytes};
}}"""


class _AscendcChip(Chip, frozen=True):
    @property
    def intrinsics(self) -> dict[str, tuple[str, ...]]:
        core, listed = ascendc_abilities(self).name, super().intrinsics
        rows = {name: tuple(row.split()) for name, row in _OWN_ROWS[core].items()}
        rows["vconv"] = (*listed["vconv"], *_MORE_CONVERSIONS.get(core, "").split())
        return listed | rows


def is_modelled(chip: Chip) -> bool:
    return chip.is_simulated and chip.abilities.ascendc is not None


def ascendc_abilities(chip: Chip) -> AscendcAbilities:
    assert chip.abilities.ascendc is not None, "a kernel is built only for a chip that is modelled"
    return chip.abilities.ascendc


@cache
def with_library(chip: Chip) -> Chip:
    return _AscendcChip(**asdict(chip))


def reserved_workspace_bytes(chip: Chip) -> int:
    return ascendc_abilities(chip).reserved_workspace_bytes


def chip_macros(chip: Chip) -> dict[str, object]:
    core = ascendc_abilities(chip)
    return {
        "__CCE_AICORE__": core.version,
        "__NPU_ARCH__": core.npu_arch,
        f"__DAV_{core.name}__": 1,
    }


def chip_constants(chip: Chip) -> str:
    return CONSTANTS.format(chip=chip, core=ascendc_abilities(chip))
