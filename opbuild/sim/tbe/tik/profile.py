"""`Dprofile`: the figures of the chip that is being built for."""

from opbuild.model.soc import Chip
from opbuild.sim.source import caller, refusal
from opbuild.sim.tbe.build_context import BuildContext, current_build

_CHIPS = {
    ("v100", "mini"): "Ascend310",
    ("v100", "cloud"): "Ascend910",
    ("v200", "aic"): "Ascend310P",
    ("v200", "vec"): "Ascend610",
    ("v200", "hisi-es"): "Hi3796CV300ES",
    ("v200", "hisi-cs"): "Hi3796CV300CS",
    ("v200", "hisi-sd3403"): "SD3403",
    ("v200", "sd3403"): "SD3403",
    ("v210", "aic"): "BS9SX1A",
    ("v210", "aiv"): "BS9SX1A",
    ("v300", "aiv"): "Ascend310B",
}


def active_build() -> BuildContext:
    build = current_build.get(None)
    if build is None:
        raise refusal("bad-argument", "TIK can be used only while a kernel is being built")
    return build


class Dprofile:
    def __init__(
        self,
        ai_core_arch: str | None = None,
        ai_core_version: str | None = None,
        ddk_version: str | None = None,
    ) -> None:
        self.ai_core_arch = ai_core_arch
        self.ai_core_version = ai_core_version
        if ai_core_arch is None or ai_core_version is None or ddk_version is not None:
            return
        build, profile = active_build(), (ai_core_arch.lower(), ai_core_version.lower())
        if profile not in _CHIPS:
            raise refusal("bad-argument", f"there is no chip with the profile {profile}")
        if _CHIPS[profile] != build.chip.short_name:
            message = (
                f"Dprofile selects {_CHIPS[profile]}, but the kernel is built for {build.chip.name}"
            )
            build.findings.append(caller().finding("soc-mismatch", message))

    @staticmethod
    def get_aicore_num() -> int:
        return active_build().core_count

    @staticmethod
    def get_unified_buffer_size() -> int:
        return _chip().ub_bytes

    @staticmethod
    def get_l1_buffer_size() -> int:
        return _chip().l1_bytes

    @staticmethod
    def get_l0a_buffer_size() -> int:
        return _chip().l0a_bytes

    @staticmethod
    def get_l0b_buffer_size() -> int:
        return _chip().l0b_bytes

    @staticmethod
    def get_l0c_buffer_size() -> int:
        return _chip().l0c_bytes

    @staticmethod
    def get_product_name() -> str:
        products = {chip: product for (_, product), chip in _CHIPS.items()}
        if _chip().short_name not in products:
            raise refusal("unsupported-on-soc", f"{_chip().name} has no product name")
        return products[_chip().short_name]


def _chip() -> Chip:
    return active_build().chip
