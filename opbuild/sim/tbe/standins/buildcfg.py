"""`tbe.common.buildcfg`: options of the vendor's compiler, which a kernel can set and read back."""

from types import TracebackType
from typing import Any

from opbuild.sim.tbe.build_context import current_build

_DEFAULTS = {"enable_op_prebuild": False, "tbe_debug_level": 0, "kernel_meta_parent_dir": "."}
_L1_DEFAULTS = {"L1_fusion_enabled": False, "L2_fusion_enabled": False, "op_L1_space": -1}

dynamic_build_config_dict: dict[str, Any] = {}


def _open_configs() -> list[dict[str, Any]]:
    configs: list[dict[str, Any]] = current_build.get().state.setdefault("configs", [_DEFAULTS])
    return configs


class build_config:
    def __init__(self, **kwargs: Any) -> None:
        self.config = kwargs

    def __enter__(self) -> "build_config":
        _open_configs().append(_open_configs()[-1] | self.config)
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        _open_configs().pop()


def get_current_build_config(key: str = "all") -> Any:
    config = _open_configs()[-1]
    return dict(config) if key == "all" else config.get(key.removeprefix("tir."))


def set_current_build_config(key: str, value: Any) -> None:
    _open_configs()[-1] = _open_configs()[-1] | {key.removeprefix("tir."): value}


def get_L1_info(key: str) -> Any:
    return current_build.get().state.get("l1", _L1_DEFAULTS).get(key)


def set_L1_info(key: str, value: Any) -> bool:
    current_build.get().state.setdefault("l1", dict(_L1_DEFAULTS))[key] = value
    return True


def disableL2() -> None:
    """Caching changes no result."""
