"""`tbe.tik.common.tik_get_soc_name`."""

from opbuild.sim.tbe.build_context import current_build


def get_soc_name() -> str:
    return current_build.get().chip.short_name


def get_soc_core_type() -> str:
    return current_build.get().core_type
