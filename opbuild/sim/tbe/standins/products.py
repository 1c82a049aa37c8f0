"""The product names by which the oldest kernels tell chips apart."""

from opbuild.sim.tbe.build_context import Refusal, current_build

VERSION_CLOUD = "1980"
VERSION_MINI = "1910"
VERSION_MINI_L = "Ascend310B"
VERSION_MINI_NG1 = "ng1dc"
VERSION_MINI_NG1M = "ng1mdc"
VERSION_MINI_NG1PG2 = "ng1pg2"
VERSION_SHISI = "smallhisi"

_PRODUCTS = {
    "Ascend310": VERSION_MINI,
    "Ascend310B": VERSION_MINI_L,
    "Ascend310P": VERSION_MINI_NG1,
    "Ascend610": VERSION_MINI_NG1M,
    "Ascend610B": VERSION_MINI_NG1PG2,
    "Ascend910": VERSION_CLOUD,
    "BS9SX1A": VERSION_MINI_NG1PG2,
    "Hi3796CV300CS": VERSION_SHISI,
    "Hi3796CV300ES": VERSION_SHISI,
    "SD3403": VERSION_SHISI,
}


def get_product_version() -> str:
    name = current_build.get().chip.short_name
    if name not in _PRODUCTS:
        message = f"{name} has no product version; ask get_soc_spec instead"
        raise Refusal(message, "unsupported-on-soc")
    return _PRODUCTS[name]


def is_cloud_version() -> bool:
    return get_product_version() == VERSION_CLOUD


def is_mini_version() -> bool:
    return get_product_version() == VERSION_MINI


def is_lhisi_version() -> bool:
    return get_product_version() == VERSION_SHISI


def is_mini_or_lhisi_version() -> bool:
    return is_mini_version() or is_lhisi_version()


def is_v200_version() -> bool:
    return get_product_version() in (VERSION_MINI_NG1, VERSION_MINI_NG1M)
