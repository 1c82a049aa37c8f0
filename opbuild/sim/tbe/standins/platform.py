"""`tbe.common.platform`: answers about the one chip that the simulator poses as."""

import re
from typing import Any

from opbuild.model.soc import ChipTable
from opbuild.sim.source import caller, unsupported
from opbuild.sim.tbe import api_dtypes
from opbuild.sim.tbe.build_context import Refusal, current_build
from opbuild.sim.tbe.standins import platform_constants, products

_OLD_SPEC_KEYS = {
    "Device_core_num": "CORE_NUM",
    "Unified_Buffer": "UB_SIZE",
    "L1_Buffer": "L1_SIZE",
    "L2_Buffer": "L2_SIZE",
    "L0A_Buffer": "L0A_SIZE",
    "L0B_Buffer": "L0B_SIZE",
    "L0C_Buffer": "L0C_SIZE",
}


def get_soc_spec(key: str) -> Any:
    context = current_build.get()
    chip = context.chip
    # The vendor's function gives some counts as text.
    spec = {
        "SOC_VERSION": chip.name,
        "FULL_SOC_VERSION": chip.name,
        "SHORT_SOC_VERSION": chip.short_name,
        "AICORE_TYPE": context.core_type,
        "CORE_NUM": context.core_count,
        "MAX_CORE_NUM": str(chip.cores),
        "CUBE_CORE_CNT": str(chip.ai_cores),
        "VECTOR_CORE_CNT": str(chip.vector_cores),
        "CUBE_VECTOR_SPLIT": int(chip.split),
        "UB_SIZE": chip.ub_bytes,
        "L1_SIZE": chip.l1_bytes,
        "L2_SIZE": chip.l2_bytes,
        "L0A_SIZE": chip.l0a_bytes,
        "L0B_SIZE": chip.l0b_bytes,
        "L0C_SIZE": chip.l0c_bytes,
        "ubblock_size": chip.block_bytes,
    }
    if chip.block_bytes == 32:
        spec["CUBE_SIZE"] = [16, 16, 16]
        spec |= dict.fromkeys(["cube_m_size", "cube_k_size", "cube_n_size"], "16")
    if key not in spec:
        raise unsupported(f"get_soc_spec({key!r})")
    return spec[key]


def set_current_compile_soc_info(
    soc_version: str,
    core_type: str | None = "AiCore",
    aicore_num: int | str | None = None,
    l1_fusion: Any = None,
) -> str:
    context = current_build.get()
    chip = context.chip
    is_family = soc_version.lower() == chip.family and not ChipTable().is_ambiguous(soc_version)
    if context.state.get("switches_chips"):
        # An OpUT test function, unlike a kernel, may pose as one chip after another.
        found = ChipTable([chip]).find(soc_version)
        if found is None:
            raise unsupported(f"the chip {soc_version}")
        chip = context.chip = found
        context.chosen_core_type = context.chosen_core_count = None
    elif soc_version.lower() != chip.name.lower() and not is_family:
        message = f"the kernel selects {soc_version}, but is built for {chip.name}"
        context.findings.append(caller().finding("soc-mismatch", message))
    if core_type == "VectorCore" and chip.vector_cores:
        context.chosen_core_type, context.chosen_core_count = core_type, chip.vector_cores
    if count := int(aicore_num or 0):
        context.chosen_core_count = count
    return "success"


def te_set_version(
    soc_version: str,
    core_type: str | None = "AiCore",
    aicore_num: int | str | None = None,
    l1_fusion: Any = None,
    l2_mode: Any = "0",
    l2_fusion: Any = None,
    kwargs: Any = None,
) -> str:
    return set_current_compile_soc_info(soc_version, core_type, aicore_num, l1_fusion)


def api_check_support(intrinsic: str, dtype: str = "") -> bool:
    _require_text(intrinsic, dtype)
    family, _, name = intrinsic.rpartition(".")
    if family == "tik":
        return api_dtypes.tik_supports(name, dtype)
    if intrinsic.startswith(("tbe.dsl.", "te.lang.cce.")):
        return api_dtypes.dsl_supports(name, dtype)
    return False


def intrinsic_check_support(intrinsic: str, dtype: str = "") -> bool:
    _require_text(intrinsic, dtype)
    if not intrinsic.startswith("Intrinsic_"):
        raise Refusal(f"an intrinsic's name starts with 'Intrinsic_', unlike '{intrinsic}'")
    return api_dtypes.has_intrinsic(intrinsic.removeprefix("Intrinsic_"), dtype)


def _require_text(intrinsic: object, dtype: object) -> None:
    if not (isinstance(intrinsic, str) and isinstance(dtype, str)):
        raise Refusal(f"the name and dtype must be strings, not {intrinsic!r} and {dtype!r}")


def get_bit_len(dtype: str) -> int:
    if dtype == "bool":
        return 8
    digits = re.search(r"\d+$", dtype)
    if digits is None:
        raise Refusal(f"'{dtype}' is not a dtype with a width")
    return int(digits.group())


def get_align_factor(dtype: str) -> tuple[int, int]:
    """Elements in a block, and bytes in an element. The vendor counts any other dtype as 4."""
    size = {"int8": 1, "uint8": 1, "float16": 2, "int16": 2, "uint16": 2}.get(dtype, 4)
    return 32 // size, size


def get_block_size() -> int:
    return current_build.get().chip.block_bytes


def get_cube_mkn(dtype: str) -> list[int]:
    return list(platform_constants.CUBE_MKN[dtype]["mac"])


def getValue(key: str) -> Any:
    if key not in _OLD_SPEC_KEYS:
        raise unsupported(f"the platform parameter {key!r}")
    return get_soc_spec(_OLD_SPEC_KEYS[key])


class CceProductParams:
    getParams = staticmethod(getValue)

    def __getattr__(self, name: str) -> Any:
        """Answers `is_mini_version` and its like."""
        if name == "cce_product":
            return products.get_product_version()
        return getattr(products, name)
