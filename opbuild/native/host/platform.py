"""What PlatformAscendC and PlatFormInfos answer for a chip."""

from functools import cache
from typing import Any, NamedTuple

from opbuild.model.soc import Chip

_MIB = 1 << 20


class _Generation(NamedTuple):
    soc_version: int  # the enumerator of platform_ascendc::SocVersion
    npu_arch: int
    library_workspace_bytes: int = 2 * _MIB
    # PlatformAscendC keeps this much of the UB and of L1 back, for cube and vector cores to talk.
    reserved_local_bytes: int = 0
    has_extra_vector_cores: bool = False
    group_workspace_bytes: int | None = None


# The chips that Ascend C supports in CANN 8.1.
_GENERATIONS = {
    "Ascend910": _Generation(0, 1001),
    "Ascend910B": _Generation(1, 2201, 16 * _MIB, 256, group_workspace_bytes=_MIB),
    "Ascend910_93": _Generation(1, 2201, 16 * _MIB, 256, group_workspace_bytes=_MIB),
    "Ascend310P": _Generation(2, 2002, has_extra_vector_cores=True),
    "Ascend310B": _Generation(3, 3002),
}


def library_workspace_bytes(chip: Chip) -> int | None:
    """What GetLibApiWorkSpaceSize answers, or None for a chip without Ascend C."""
    generation = _GENERATIONS.get(chip.short_name)
    return generation.library_workspace_bytes if generation else None


@cache
def platform_of(chip: Chip) -> dict[str, Any]:
    """Host code that asks for anything else is `unsupported`."""
    generation = _GENERATIONS.get(chip.short_name)
    has_extra_cores = generation is not None and generation.has_extra_vector_cores
    # A later release has its own enumerator for each chip that is not simulated.
    other_version = 99999 if chip.instruction_set else None
    figures = {
        "core count": chip.cores,
        "AiCore count": chip.ai_cores,
        "VectorCore count": chip.vector_cores,
        "extra vector core count": chip.vector_cores if has_extra_cores else 0,
        "UB size": chip.ub_bytes,
        "L1 size": chip.l1_bytes,
        "L0A size": chip.l0a_bytes,
        "L0B size": chip.l0b_bytes,
        "L0C size": chip.l0c_bytes,
        "L2 size": chip.l2_bytes,
        "reserved local size": generation.reserved_local_bytes if generation else 0,
        "SocVersion": generation.soc_version if generation else other_version,
        "NpuArch": generation.npu_arch if generation else None,
        "library workspace size": library_workspace_bytes(chip),
        "group workspace size": generation.group_workspace_bytes if generation else None,
    }
    sections = {
        label: {key: str(value) for key, value in section.items()}
        for label, section in _platform_file(chip).items()
    }
    return {"figures": figures, "sections": sections}


def _platform_file(chip: Chip) -> dict[str, dict[str, object]]:
    """The chip's figures under the names that the toolkit's platform files give them."""
    split = {"cube_core_cnt": chip.ai_cores, "core_type_list": "CubeCore,VectorCore"}
    return {
        "version": {
            "SoC_version": chip.name,
            "Short_SoC_version": chip.short_name,
            "AIC_version": chip.architecture,
        },
        "SoCInfo": {
            "ai_core_cnt": chip.ai_cores,
            "vector_core_cnt": chip.vector_cores,
            "l2_size": chip.l2_bytes,
            **(split if chip.split else {}),
        },
        "AICoreSpec": {
            "ub_size": chip.ub_bytes,
            "ubblock_size": chip.block_bytes,
            "l1_size": chip.l1_bytes,
            "l0_a_size": chip.l0a_bytes,
            "l0_b_size": chip.l0b_bytes,
            "l0_c_size": chip.l0c_bytes,
        },
    }
