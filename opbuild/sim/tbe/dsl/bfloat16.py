"""`support_bfp16`: lets a compute function written for float32 serve bfloat16 too."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from opbuild.sim.tbe.api_dtypes import dsl_supports, has_intrinsic
from opbuild.sim.tbe.dsl import casts
from opbuild.sim.tbe.dsl.tensor import Tensor


def through_float32(function: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(function)
    def compute(*args: Any, **kwargs: Any) -> Any:
        returned = function(*map(_widened, args), **kwargs)
        is_sequence = isinstance(returned, list | tuple)
        results = returned if is_sequence else [returned]
        # The descriptions among the arguments are those of the outputs.
        dtypes = [arg["dtype"] for arg in args if isinstance(arg, dict) and "dtype" in arg]
        if len(dtypes) != len(results):
            return returned
        narrowed = list(map(_narrowed, results, dtypes))
        return narrowed if is_sequence else narrowed[0]

    return compute


def _widened(argument: Any) -> Any:
    if isinstance(argument, list):
        return [_widened(item) if isinstance(item, Tensor) else item for item in argument]
    if isinstance(argument, dict) and argument.get("dtype") == "bfloat16":
        return argument | {"dtype": "float32"}
    if not isinstance(argument, Tensor) or argument.dtype != "bfloat16":
        return argument
    can_widen = has_intrinsic("vconv", "bf162f32") and not dsl_supports("vadd", "bfloat16")
    return casts.cast_to(argument, "float32") if can_widen else argument


def _narrowed(result: Any, dtype: str) -> Any:
    if dtype != "bfloat16" or result.dtype not in ("float16", "float32"):
        return result
    return casts.round(casts.cast_to(result, "float32"), "bfloat16")
