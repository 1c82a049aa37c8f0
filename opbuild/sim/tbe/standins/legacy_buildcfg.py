"""`te.platform.cce_build`, where the configuration is an object and not a function."""

from typing import Any

from opbuild.sim.tbe.standins import buildcfg

__all__ = ["build_config", "build_config_update", "build_config_update_list"]

build_config = buildcfg.build_config()


def build_config_update(config: buildcfg.build_config, attr: str, value: Any) -> Any:
    return build_config_update_list(config, {attr: value})


def build_config_update_list(config: buildcfg.build_config, config_map: dict[str, Any]) -> Any:
    return buildcfg.build_config(**config.config | config_map)
