"""The names of `te.lang.cce`, which casts operands to a dtype that the chip's instruction takes."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any

import numpy as np

from opbuild.sim.tbe.api_dtypes import dsl_dtypes, dsl_supports, has_intrinsic
from opbuild.sim.tbe.build_context import BadArgument, current_build
from opbuild.sim.tbe.dsl import api, arrays, casts, reductions, schedule, segments
from opbuild.sim.tbe.dsl.counting import counted
from opbuild.sim.tbe.dsl.operands import require_tensors
from opbuild.sim.tbe.dsl.tensor import Tensor, elementwise

_Call = Callable[..., Any]

# The instruction that decides the dtypes, on a chip that lacks the one of the call's name.
_SUBSTITUTES = {"vdiv": "vrec", "vsqrt": "vrsqrt", "vlog": "vln", "vmaxs": "vmax", "vmins": "vmin"}
_CAST_TO_INSTRUCTION = """
    vabs vadd vadds vand vaxpy vdiv vexp vmadd vmaddrelu vmax vmaxs vmin vmins vmla vmul vmuls
    vnot vor vrelu vsub
"""
_DEFAULT_PRIORITIES = {"vlog": 0, "vrec": 1, "vrsqrt": 0, "vsqrt": 0}
_CAST_TO_CALL = "ceil floor round trunc"
_UNCHANGED = """
    auto_schedule build cast_to concat inplace_add inplace_sub inplace_update split vaddrelu vcmp
    vcmpsel vlogic vlrelu vmod vsel vsubrelu round_half_up pooling2d
"""


def _instruction_takes(name: str, dtype: str) -> bool:
    return has_intrinsic(name if has_intrinsic(name) else _SUBSTITUTES.get(name, name), dtype)


def _casting(name: str, takes: Callable[[str, str], bool]) -> _Call:
    function = api.FUNCTIONS[name]

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        if current_build.get().dynamic_source:
            return function(*args, **kwargs)
        operands = inspect.signature(function).bind(*args, **kwargs).args if kwargs else args
        tensors = [operand for operand in operands if isinstance(operand, Tensor)]
        converted = iter(casts.auto_cast(tensors, partial(takes, name)) if tensors else ())
        return function(*(next(converted) if isinstance(x, Tensor) else x for x in operands))

    return call


def _by_priority(name: str, default: int) -> _Call:
    function = _casting(name, _instruction_takes)

    def call(raw_tensor: Tensor, priority_flag: Any = default) -> Any:
        is_precise = getattr(priority_flag, "value", priority_flag) == 1
        return function(raw_tensor, "high_precision" if is_precise else "high_performance")

    return call


def _reduce(name: str, tensor: Tensor, axis: Any, keepdims: bool, precise: bool = True) -> Any:
    require_tensors(name, tensor)
    if not current_build.get().dynamic_source:
        dtypes = set(dsl_dtypes(name) or ())
        if tensor.ndim - 1 not in reductions.axes_of(tensor, axis):
            dtypes.add("int32")
        elif not precise and not has_intrinsic("vcmax", "float32"):
            dtypes.discard("float32")
        (tensor,) = casts.auto_cast([tensor], dtypes.__contains__)
    return api.FUNCTIONS[name](tensor, axis, keepdims)


def _sum(raw_tensor: Tensor, axis: Any, keepdims: bool = False) -> Any:
    return _reduce("reduce_sum", raw_tensor, axis, keepdims)


def _product(raw_tensor: Tensor, axis: Any, keepdims: bool = False) -> Any:
    return _reduce("reduce_prod", raw_tensor, axis, keepdims)


def _extreme(
    name: str, raw_tensor: Tensor, axis: Any, keepdims: bool = False, priority_flag: bool = False
) -> Any:
    return _reduce(name, raw_tensor, axis, keepdims, bool(priority_flag))


def _broadcast(var: Any, shape: Any, output_dtype: str | None = None) -> Tensor:
    return arrays.broadcast(var, shape, output_dtype)


def _cast_to_round(data: Tensor, dtype: str) -> Tensor:
    if dtype.lower() != "int32":
        raise BadArgument(f"cast_to_round gives only int32, not {dtype}")
    can_round = has_intrinsic("vconv", f"{casts.cast_name(data.dtype, 'int32')}a")
    return casts.round_half_up(data) if can_round else casts.cast_to(data, "int32")


def _one_or_zero(input_tensor: Tensor, shape: Any, dtype: str) -> Tensor:
    """1 where the input is positive and 0 elsewhere, by a ramp as short as the dtype allows."""
    ramps = {"float16": 2.0**-24, "float32": 2.0**-126, "int32": 1}
    if dtype not in ramps:
        raise BadArgument(f"calculate_one_or_zero does not take {dtype}")

    def step(values: Any) -> Any:
        return np.clip(values.astype(np.float64) / ramps[dtype], 0, 1)

    return elementwise("one_or_zero", step, [arrays.broadcast(input_tensor, shape)], dtype)


def _tuple_sum(input_tensor_list: Sequence[Tensor], axis: Any, keepdims: bool = False) -> Any:
    return reductions.tuple_sum(input_tensor_list, axis, keepdims)


_FUNCTIONS: dict[str, _Call] = {
    **{name: api.FUNCTIONS[name] for name in _UNCHANGED.split()},
    **{name: _casting(name, _instruction_takes) for name in _CAST_TO_INSTRUCTION.split()},
    **{name: _by_priority(name, default) for name, default in _DEFAULT_PRIORITIES.items()},
    **{name: _casting(name, dsl_supports) for name in _CAST_TO_CALL.split()},
    **{name: partial(_extreme, name) for name in ("reduce_max", "reduce_min")},
    **{
        f"unsorted_segment_{kind}": partial(segments.unsorted_segment, kind)
        for kind in ("max", "mean", "min", "prod", "sum")
    },
    "broadcast": _broadcast,
    "calculate_one_or_zero": _one_or_zero,
    "cce_build_code": schedule.cce_build_code,
    "cast_to_round": _cast_to_round,
    "reduce_prod": _product,
    "round_to": api.FUNCTIONS["clip"],
    "sum": _sum,
    "tuple_sum": _tuple_sum,
}
globals().update(counted(_FUNCTIONS))
__all__ = list(_FUNCTIONS)
