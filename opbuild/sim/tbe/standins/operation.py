"""`tbe.dsl.base.operation`: the DSL's view of the build."""

from dataclasses import dataclass
from typing import Any

from opbuild.sim.tbe.build_context import OpMode, current_build
from opbuild.sim.tbe.dsl import dynamic as _dynamic
from opbuild.sim.tbe.dsl.dynamic import add_build_arg, add_exclude_bound_var, compute, var, var_attr
from opbuild.sim.tbe.dsl.expr import Var
from opbuild.sim.tbe.standins.context import OpContext
from opbuild.sim.tbe.standins.context import get_context as get_op_context

__all__ = [
    "add_build_arg",
    "add_compile_info",
    "add_compile_info_inner",
    "add_exclude_bound_var",
    "compute",
    "dynamic",
    "get_compile_info",
    "get_context",
    "get_op_context",
    "get_op_mode",
    "get_te_var",
    "in_dynamic",
    "in_record",
    "in_static",
    "is_unify",
    "static",
    "var",
    "var_attr",
    "var_inner",
]

var_inner = var


class _OperatorContext(_dynamic.Notes):
    def get_mode(self) -> OpMode:
        return get_op_mode()

    def get_op_type(self) -> str | None:
        return next((info.op_type for info in get_op_context().get_op_info()), None)

    def get_current_compute(self) -> Any:
        return current_build.get().state.get("compute_notes")


@dataclass
class _TeVar:
    variable: Var

    def get_tvm_var(self) -> Var:
        return self.variable

    def get_name(self) -> str:
        return self.variable.name

    def get_bound(self) -> Any:
        return self.variable.bound


def get_context() -> Any:
    return current_build.get().state.setdefault("operator_context", _OperatorContext())


def get_te_var(name: str) -> _TeVar | None:
    variable = _dynamic.declared_variables().get(name)
    return None if variable is None else _TeVar(variable)


def get_op_mode() -> OpMode:
    return current_build.get().op_mode


def in_dynamic() -> bool:
    return get_op_mode() == "dynamic"


def in_static() -> bool:
    return get_op_mode() == "static"


def is_unify() -> bool:
    return current_build.get().dynamic_source


def in_record() -> bool:
    """True only while fusion records a graph."""
    return False


def add_compile_info(key: str, value: Any) -> None:
    current_build.get().compile_info[key] = value


add_compile_info_inner = add_compile_info


def get_compile_info() -> dict[str, Any]:
    return current_build.get().compile_info


def dynamic() -> OpContext:
    return OpContext("dynamic")


def static() -> OpContext:
    return OpContext("static")
