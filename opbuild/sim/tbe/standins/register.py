"""`tbe.common.register`. The registries serve graph fusion, so a single kernel needs none."""

from collections.abc import Callable
from typing import Any

from opbuild.sim.tbe.dsl import bfloat16

_Decorator = Callable[[Any], Any]


def _unchanged(function: Any) -> Any:
    return function


def register_op_compute(
    op_type: str, op_mode: str = "dynamic", support_fusion: bool = True, **kwargs: Any
) -> _Decorator:
    # The vendor asks only whether the keyword is there, whatever its value.
    return bfloat16.through_float32 if "support_bfp16" in kwargs else _unchanged


def register_operator(
    op_type: str, pattern: str | None = None, trans_bool_to_s8: bool = True
) -> _Decorator:
    return _unchanged


def register_param_generalization(op_type: str) -> _Decorator:
    return _unchanged


register_tune_space = register_tune_param_check_supported = register_param_generalization


def register_pass_for_fusion(
    match_condition: Any, stage: Any = None, priority: Any = None
) -> _Decorator:
    return _unchanged


register_op_param_pass = register_pass_for_fusion


def register_classify_processor(
    pattern: str | None = None, op_type: str | None = None, support_type: str = "input"
) -> _Decorator:
    return _unchanged


def set_fusion_buildcfg(op_type: str, build_config: Any) -> None:
    """Applies only when the operator is fused with others."""
