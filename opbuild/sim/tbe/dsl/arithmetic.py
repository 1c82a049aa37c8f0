"""The DSL's element-wise arithmetic."""

from collections.abc import Callable
from typing import Any

import numpy as np

from opbuild.sim.kernel import Array
from opbuild.sim.machine.numbers import functions, reciprocals
from opbuild.sim.tbe.api_dtypes import has_intrinsic
from opbuild.sim.tbe.build_context import BadArgument, current_build, simulated_chip
from opbuild.sim.tbe.dsl import numerics, zero_division
from opbuild.sim.tbe.dsl.casts import auto_cast, cast
from opbuild.sim.tbe.dsl.operands import lacking, require, require_tensors
from opbuild.sim.tbe.dsl.tensor import Tensor, elementwise, scalar

_PRECISE = "high_precision"
_USE_PRECISE = f'pass impl_mode="{_PRECISE}", or priority_flag=1 in te.lang.cce'


def _unary(call: str, function: Callable[..., Any], tensor: Tensor) -> Tensor:
    require(call, tensor)
    return elementwise(f"elewise_single_{call[1:]}", function, [tensor])


def _binary(call: str, function: Callable[..., Any], lhs: Tensor, rhs: Tensor) -> Tensor:
    require(call, lhs, rhs)
    return elementwise(f"elewise_binary_{call[1:]}", function, [lhs, rhs])


def _with_scalar(call: str, function: Callable[..., Any], tensor: Tensor, value: Any) -> Tensor:
    require(call, tensor)
    operands = (tensor, scalar(value, tensor.dtype))
    return elementwise(f"elewise_single_VS_{call[1:-1]}", function, operands)


def _activation(call: str, function: Callable[..., Any], tensor: Tensor) -> Tensor:
    require_tensors(call, tensor)
    if not has_intrinsic(call, tensor.dtype):
        raise lacking(f"{call} for {tensor.dtype}")
    return elementwise(f"elewise_single_{call[1:]}", function, [tensor])


def vadd(lhs: Tensor, rhs: Tensor) -> Tensor:
    return _binary("vadd", np.add, lhs, rhs)


def vsub(lhs: Tensor, rhs: Tensor) -> Tensor:
    return _binary("vsub", np.subtract, lhs, rhs)


def vmul(lhs: Tensor, rhs: Tensor) -> Tensor:
    return _binary("vmul", np.multiply, lhs, rhs)


def vdiv(lhs: Tensor, rhs: Tensor) -> Tensor:
    require("vdiv", lhs, rhs)
    if not numerics.is_floating(lhs.dtype):
        return _binary("vdiv", zero_division.watched(np.floor_divide), lhs, rhs)
    if not has_intrinsic("vdiv"):
        return vmul(lhs, vrec(rhs, _PRECISE))
    return _binary("vdiv", np.divide, lhs, rhs)


def vmod(lhs: Tensor, rhs: Tensor) -> Tensor:
    """The remainder has the sign of `rhs`. Floats go through a float32 quotient, as on the chip."""
    require("vmod", lhs, rhs)
    if not numerics.is_floating(lhs.dtype):
        return _binary("vmod", zero_division.watched(np.remainder), lhs, rhs)
    return _binary("vmod", functions.rounded_once(lambda a, b: a - b * np.floor(a / b)), lhs, rhs)


def vmax(lhs: Tensor, rhs: Tensor) -> Tensor:
    return _binary("vmax", np.maximum, lhs, rhs)


def vmin(lhs: Tensor, rhs: Tensor) -> Tensor:
    return _binary("vmin", np.minimum, lhs, rhs)


def vand(lhs: Tensor, rhs: Tensor) -> Tensor:
    return _binary("vand", np.bitwise_and, lhs, rhs)


def vor(lhs: Tensor, rhs: Tensor) -> Tensor:
    return _binary("vor", np.bitwise_or, lhs, rhs)


def vgcd(lhs: Tensor, rhs: Tensor) -> Tensor:
    return _binary("vgcd", np.gcd, lhs, rhs)


def vnot(raw_tensor: Tensor) -> Tensor:
    require("vnot", raw_tensor)
    return _unary("vnot", np.logical_not if raw_tensor.dtype == "uint1" else np.invert, raw_tensor)


def vlogic(lhs: Tensor, rhs: Any = None, operation: str = "logic_and") -> Tensor:
    if current_build.get().dynamic_source:
        raise BadArgument("vlogic is not available to a dynamic-shape kernel")
    if operation == "logic_not":
        return _unary("vlogic", np.logical_not, lhs)
    if operation not in ("logic_and", "logic_or"):
        raise BadArgument(
            f"the operation must be logic_and, logic_or or logic_not, not {operation!r}"
        )
    return _binary(
        "vlogic", np.logical_and if operation == "logic_and" else np.logical_or, lhs, rhs
    )


def vadds(raw_tensor: Tensor, scalar: Any) -> Tensor:
    return _with_scalar("vadds", np.add, raw_tensor, scalar)


def vmuls(raw_tensor: Tensor, scalar: Any) -> Tensor:
    return _with_scalar("vmuls", np.multiply, raw_tensor, scalar)


def vmaxs(raw_tensor: Tensor, scalar: Any) -> Tensor:
    return _with_scalar("vmaxs", np.maximum, raw_tensor, scalar)


def vmins(raw_tensor: Tensor, scalar: Any) -> Tensor:
    return _with_scalar("vmins", np.minimum, raw_tensor, scalar)


def vabs(raw_tensor: Tensor) -> Tensor:
    return _unary("vabs", np.abs, raw_tensor)


def vexp(raw_tensor: Tensor) -> Tensor:
    return _unary("vexp", np.exp, raw_tensor)


def vlog(raw_tensor: Tensor, impl_mode: str = "high_performance") -> Tensor:
    return _unary("vlog", np.log, raw_tensor)


def vrec(raw_tensor: Tensor, impl_mode: str = "high_performance") -> Tensor:
    require("vrec", raw_tensor)
    if impl_mode == _PRECISE:
        return _refined_reciprocal(raw_tensor)
    return _estimated("vrec", reciprocals.reciprocal_estimate, raw_tensor, _USE_PRECISE)


def _estimated(call: str, function: Callable[..., Any], tensor: Tensor, cure: str) -> Tensor:
    result = elementwise(f"elewise_single_{call[1:]}", function, [tensor])
    result.estimate_note = reciprocals.estimate_note(call, cure)
    return result


def _refined_reciprocal(tensor: Tensor) -> Tensor:
    abilities = simulated_chip(current_build.get()).abilities

    def newton_step(values: Array, guess: Array) -> Array:
        refined = np.asarray((2 - values * guess) * guess)
        # A chip that saturates gives 0 for infinity times 0.
        return np.where(np.isinf(values), guess, refined) if abilities.saturates else refined

    result = elementwise("elewise_single_rec", reciprocals.first_reciprocal, [tensor])
    for _ in range(abilities.reciprocal_newton_steps):
        result = elementwise("elewise_binary_mul", newton_step, [tensor, result])
    return result


def vsqrt(raw_tensor: Tensor, impl_mode: str = "high_performance") -> Tensor:
    if has_intrinsic("vsqrt") or impl_mode == _PRECISE:
        return _unary("vsqrt", np.sqrt, raw_tensor)
    require("vsqrt", raw_tensor)
    inverse = elementwise("elewise_single_rsqrt", reciprocals.rsqrt_estimate, [raw_tensor])
    inverse.estimate_note = reciprocals.estimate_note("vsqrt on this chip", _USE_PRECISE)
    return _refined_reciprocal(inverse)


def vrsqrt(raw_tensor: Tensor, impl_mode: str = "high_performance") -> Tensor:
    """The vendor's DSL heeds `impl_mode` only on a chip that has no square root."""
    has_root = has_intrinsic("vsqrt")
    if impl_mode == _PRECISE and not has_root:
        return _unary("vrsqrt", functions.rsqrt, raw_tensor)
    require("vrsqrt", raw_tensor)
    cure = "use vsqrt and vdiv" if has_root else _USE_PRECISE
    return _estimated("vrsqrt", reciprocals.rsqrt_estimate, raw_tensor, cure)


def vsignbit(raw_tensor: Tensor) -> Tensor:
    return _unary("vsignbit", np.signbit, raw_tensor)


def vtanh(raw_tensor: Tensor) -> Tensor:
    return _activation("vtanh", np.tanh, raw_tensor)


def vsigmoid(raw_tensor: Tensor) -> Tensor:
    return _activation("vsigmoid", numerics.sigmoid, raw_tensor)


def vrelu(raw_tensor: Tensor) -> Tensor:
    return _unary("vrelu", functions.relu, raw_tensor)


def vlrelu(raw_tensor: Tensor, alpha: Any = 0) -> Tensor:
    require("vlrelu", raw_tensor)
    operands = (raw_tensor, scalar(alpha, raw_tensor.dtype))
    return elementwise("elewise_single_lrelu", lambda x, a: np.where(x < 0, x * a, x), operands)


def vaddrelu(lhs: Tensor, rhs: Tensor) -> Tensor:
    return _binary("vaddrelu", lambda a, b: functions.relu(a + b), lhs, rhs)


def vsubrelu(lhs: Tensor, rhs: Tensor) -> Tensor:
    return _binary("vsubrelu", lambda a, b: functions.relu(a - b), lhs, rhs)


def _accumulating(call: str, term: Tensor, total: Tensor) -> Tensor:
    """These instructions may add a float16 term to a float32 total."""
    require_tensors(call, term, total)
    return cast(term, "float32") if (term.dtype, total.dtype) == ("float16", "float32") else term


def vaxpy(lhs: Tensor, rhs: Tensor, scalar: Any) -> Tensor:
    term = _accumulating("vaxpy", lhs, rhs)
    require("vaxpy", term, rhs)
    return vadd(vmuls(term, scalar), rhs)


def vmla(tensor_0: Tensor, tensor_1: Tensor, tensor_2: Tensor) -> Tensor:
    require("vmla", tensor_0, tensor_1)
    return vadd(_accumulating("vmla", vmul(tensor_0, tensor_1), tensor_2), tensor_2)


def vmadd(tensor_0: Tensor, tensor_1: Tensor, tensor_2: Tensor) -> Tensor:
    require("vmadd", tensor_0, tensor_1, tensor_2)
    return vadd(vmul(tensor_0, tensor_2), tensor_1)


def vmaddrelu(tensor_0: Tensor, tensor_1: Tensor, tensor_2: Tensor) -> Tensor:
    require("vmaddrelu", tensor_0, tensor_1, tensor_2)
    return elementwise("elewise_single_relu", functions.relu, [vmadd(tensor_0, tensor_1, tensor_2)])


def clip(data: Tensor, max_value: Any, min_value: Any) -> Tensor:
    require_tensors("clip", data)
    (tensor,) = auto_cast([data], lambda dtype: has_intrinsic("vmuls", dtype))
    bounds = (scalar(min_value, tensor.dtype), scalar(max_value, tensor.dtype))
    return elementwise("elewise_binary_min", np.clip, (tensor, *bounds))
