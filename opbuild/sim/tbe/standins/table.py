"""Which of opbuild's modules supply the names of each of the vendor's."""

import importlib
from functools import cache
from importlib.resources import files
from types import ModuleType
from typing import Any

import msgspec

_PLATFORM = ("standins.platform", "standins.platform_constants")
_LEGACY_PLATFORM = (*_PLATFORM, "standins.products", "standins.buildcfg")
_CHECKS = ("standins.para_check", "standins.shape_util")
_ERRORS = ("standins.errors",)
_TIK = ("tik", "standins.platform_constants")
_DSL = ("dsl.api",)
_LEGACY_DSL = ("dsl.legacy",)

_TVM = {
    "": ("dsl.tvm", "standins.lowering"),
    ".api": ("dsl.tvm",),
    ".te": ("dsl.tvm",),
    ".expr": ("dsl.tvm_nodes",),
    ".tensor": ("dsl.tvm_nodes",),
    ".container": ("dsl.tvm_nodes",),
    ".tir": ("dsl.tvm_nodes", "dsl.tvm"),
    ".tir.expr": ("dsl.tvm_nodes",),
    ".target": ("standins.target",),
    ".topi": (),
    ".topi.generic": ("dsl.schedule",),
    "._ffi": ("standins.lowering",),
    ".topi.cce": (),
    ".topi.cce.util": (*_CHECKS, "standins.products"),
}

# Sources are relative to opbuild.sim.tbe, and the first that has a name supplies it.
MODULES: dict[str, tuple[str, ...]] = {
    "tbe": (),
    "tbe.common": (),
    "tbe.common.buildcfg": ("standins.buildcfg",),
    "tbe.common.buildcfg.default_buildcfg": ("standins.buildcfg",),
    "tbe.common.context": ("standins.context",),
    "tbe.common.context.op_context": ("standins.context",),
    "tbe.common.context.op_info": ("standins.context",),
    "tbe.common.platform": _PLATFORM,
    "tbe.common.platform.platform_info": _PLATFORM,
    "tbe.common.platform.platform_info_": _LEGACY_PLATFORM,
    "tbe.common.register": ("standins.register",),
    "tbe.common.utils": _CHECKS,
    "tbe.common.utils.errormgr": _ERRORS,
    "tbe.common.utils.errormgr.error_manager_cube": ("standins.cube_errors",),
    "tbe.common.utils.errormgr.error_manager_util": _ERRORS,
    "tbe.common.utils.errormgr.error_manager_vector": _ERRORS,
    "tbe.common.utils.log": ("standins.log",),
    "tbe.common.utils.para_check": ("standins.para_check",),
    "tbe.common.utils.shape_util": ("standins.shape_util",),
    "tbe.dsl": _DSL,
    "tbe.dsl.api": _DSL,
    "tbe.dsl.base": (),
    "tbe.dsl.base.operation": ("standins.operation",),
    "tbe.dsl.compute": (),
    "tbe.dsl.compute.cast": ("standins.compute_util", *_DSL),
    "tbe.dsl.compute.array": _DSL,
    "tbe.dsl.compute.math": _DSL,
    "tbe.dsl.compute.nn": _DSL,
    "tbe.dsl.compute.reduce": _DSL,
    "tbe.dsl.compute.common": ("standins.compute_util",),
    "tbe.dsl.compute.util": ("standins.compute_util",),
    "tbe.tik": _TIK,
    "tbe.tik.api": (),
    "tbe.tik.api.tik_scalar": ("tik",),
    "tbe.tik.api.tik_tensor": ("tik",),
    "tbe.tik.tik_lib": (),
    "tbe.tik.tik_lib.tik_expr": ("tik",),
    "tbe.tik.common": (),
    "tbe.tik.common.tik_get_soc_name": ("standins.soc_name",),
    "te": (),
    "te.lang": (),
    "te.lang.cce": _LEGACY_DSL,
    "te.lang.cce.te_compute": (),
    "te.lang.cce.te_compute.common": ("standins.compute_util",),
    "te.lang.cce.te_compute.elewise_compute": _DSL,
    "te.lang.cce.te_compute.util": ("standins.compute_util",),
    "te.lang.cce.te_schedule": (),
    "te.lang.cce.te_schedule.cce_schedule": ("dsl.schedule",),
    "te.lang.cce.util": ("standins.compute_util",),
    "te.platform": ("standins.legacy_buildcfg", *_LEGACY_PLATFORM),
    "te.platform.cce_build": ("standins.legacy_buildcfg",),
    "te.platform.cce_conf": _LEGACY_PLATFORM,
    "te.platform.cce_intrin": _PLATFORM,
    "te.platform.cce_params": _PLATFORM,
    "te.platform.cce_policy": _LEGACY_PLATFORM,
    "te.platform.fusion_manager": ("standins.fusion",),
    "te.platform.log": ("standins.log",),
    "te.tik": _TIK,
    "te.tik.api": (),
    "te.tik.api.tik_scalar": ("tik",),
    "te.tik.api.tik_tensor": ("tik",),
    "te.tik.tik_lib": (),
    "te.tik.tik_lib.tik_expr": ("tik",),
    "te.utils": (),
    "te.utils.cce": ("dsl.schedule",),
    "te.utils.error_manager": _ERRORS,
    "te.utils.error_manager.error_manager_conv2d": ("standins.cube_errors",),
    "te.utils.error_manager.error_manager_cube": ("standins.cube_errors",),
    "te.utils.error_manager.error_manager_util": _ERRORS,
    "te.utils.error_manager.error_manager_vector": _ERRORS,
    "te.utils.op_utils": _CHECKS,
    "te.utils.para_check": ("standins.para_check",),
    "te.utils.shape_util": ("standins.shape_util",),
    "topi": (),
    "topi.cce": (),
    "topi.cce.util": (*_CHECKS, "standins.products"),
    "topi.generic": ("dsl.schedule",),
    **{root + name: sources for root in ("tbe.tvm", "te.tvm") for name, sources in _TVM.items()},
    # These serve only when the search path has no such file.
    "impl": (),
    "impl.util": (),
    "impl.util.platform_adapter": ("standins.platform_adapter",),
    "impl.util.util_select_op_base": ("standins.select_op",),
}


@cache
def modelled_names(module: str) -> dict[str, Any]:
    """What opbuild supplies in one of the vendor's modules."""
    names: dict[str, Any] = {}
    for source in reversed(MODULES.get(module, ())):
        names |= _exports(importlib.import_module(f"opbuild.sim.tbe.{source}"))
    return names


def vendor_has(module: str, name: str) -> bool:
    """Whether the name is real. In a module that is not modelled, any name may be."""
    known = _vendor_names().get(_current_name(module))
    return known is None or f" {name} " in f" {known} "


def _current_name(module: str) -> str:
    """`te.tvm` and `topi` are older names of parts of `tbe.tvm`."""
    if module.startswith("te.tvm"):
        return "tbe" + module.removeprefix("te")
    return f"tbe.tvm.{module}" if module.startswith("topi") else module


def _exports(source: ModuleType) -> dict[str, Any]:
    """The names in `__all__`; without one, the constants and definitions of the module itself."""
    if hasattr(source, "__all__"):
        return {name: getattr(source, name) for name in source.__all__}
    return {
        name: value
        for name, value in vars(source).items()
        if not name.startswith("_")
        and not isinstance(value, ModuleType)
        and getattr(value, "__module__", "builtins") in (source.__name__, "builtins")
    }


@cache
def _vendor_names() -> dict[str, str]:
    """The names that each modelled module has in CANN 8.1, or had in 2022, and opbuild lacks."""
    text = (files("opbuild.sim.tbe.standins") / "unmodelled.json").read_bytes()
    return msgspec.json.decode(text, type=dict[str, str])
