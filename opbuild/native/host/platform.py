"""What PlatformAscendC and PlatFormInfos answer for a chip."""

from functools import cache
from typing import Any

from opbuild.model.scratch_sizes import scratch_sizes
from opbuild.model.soc import Chip

# The enumerators of platform_ascendc::SocVersion in CANN 8.1, which goes by the short name.
_SOC_VERSIONS = {
    "Ascend910": 0,
    "Ascend910B": 1,
    "Ascend910_93": 1,
    "Ascend310P": 2,
    "Ascend310B": 3,
}


@cache
def platform_of(chip: Chip) -> dict[str, Any]:
    """Host code that asks for anything else is `unsupported`."""
    is_known = chip.is_simulated and chip.short_name in _SOC_VERSIONS
    core = chip.abilities.ascendc if is_known else None
    has_extra_cores = core is not None and core.extra_vector_cores
    # A later release has its own enumerator for each chip that is not simulated.
    other_version = 99999 if chip.is_simulated else None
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
        "reserved local size": core.reserved_local_bytes if core else 0,
        "SocVersion": _SOC_VERSIONS.get(chip.short_name, other_version),
        "NpuArch": core.npu_arch if core else None,
        "library workspace size": core.library_workspace_bytes if core else None,
        "group workspace size": core.group_workspace_bytes if core else None,
    }
    sections = {
        label: {key: str(value) for key, value in section.items()}
        for label, section in _platform_file(chip).items()
    }
    sizes = scratch_sizes(chip) if core else {}
    return {"figures": figures, "sections": sections, "scratch sizes": sizes}


def _platform_file(chip: Chip) -> dict[str, dict[str, object]]:
    """The chip's figures under the names that the toolkit's platform files give them."""
    split = {"cube_core_cnt": chip.ai_cores, "core_type_list": "CubeCore,VectorCore"}
    intrinsics = {f"Intrinsic_{name}": ",".join(row) for name, row in chip.intrinsics.items()}
    return {
        "AICoreintrinsicDtypeMap": dict(intrinsics),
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
