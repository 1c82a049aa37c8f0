"""`impl.util.platform_adapter`, for kernels that import through it on a machine with no toolkit."""

import importlib
from typing import Any

from opbuild.sim.tbe.dsl.patterns import classify
from opbuild.sim.tbe.standins.register import register_op_compute as register_operator_compute
from opbuild.sim.tbe.standins.register import register_operator


class _Alias:
    """Another name for a stand-in module, which is made anew for each build."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module(self._module), name)


class OpPatternMode:
    NONE = ""
    ELEWISE = "elewise"
    ELEWISE_WITH_BROADCAST = "broadcast"
    REDUCE = "reduce"
    TUPLE_REDUCE = "tuple_reduce"
    NORM = "norm"
    GATHER = "gather"
    TRANSDATA = "transdata"


class OpImplMode:
    HIGH_PERFORMANCE = "high_performance"
    HIGH_PRECISION = "high_precision"
    SUPER_PERFORMANCE = "super_performance"


_ALIASES = {
    "buildcfg": "tbe.common.buildcfg",
    "error_manager": "tbe.common.utils.errormgr",
    "error_manager_cube": "tbe.common.utils.errormgr.error_manager_cube",
    "error_manager_util": "tbe.common.utils.errormgr.error_manager_util",
    "error_manager_vector": "tbe.common.utils.errormgr.error_manager_vector",
    "log": "tbe.common.utils.log",
    "operation": "tbe.dsl.base.operation",
    "para_check": "tbe.common.utils.para_check",
    "shape_util": "tbe.common.utils.shape_util",
    "tbe": "tbe.dsl",
    "tbe_build": "tbe.common.buildcfg",
    "tbe_context": "tbe.common.context",
    "tbe_platform": "te.platform",
    "tbe_register": "tbe.common.register",
    "tik": "tbe.tik",
    "tvm": "tbe.tvm",
}
globals().update({name: _Alias(module) for name, module in _ALIASES.items()})

__all__ = ["OpImplMode", "OpPatternMode", "classify", "register_operator"]
__all__ += ["register_operator_compute", *_ALIASES]
