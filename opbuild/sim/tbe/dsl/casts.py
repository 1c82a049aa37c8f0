"""Casts: those that a kernel asks for, and those that the older API inserts by itself."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opbuild.sim.kernel import Array
from opbuild.sim.machine.numbers.conversion import Rounding, convert, round_to_integral
from opbuild.sim.source import unsupported
from opbuild.sim.tbe.api_dtypes import dsl_supports, has_intrinsic
from opbuild.sim.tbe.build_context import current_build
from opbuild.sim.tbe.dsl import numerics
from opbuild.sim.tbe.dsl.expr import const
from opbuild.sim.tbe.dsl.operands import lacking, require_support, require_tensors
from opbuild.sim.tbe.dsl.tensor import Tensor, elementwise

# The tags of casts.
AUTOMATIC = "elewise_single_cast"
DELIBERATE = "elewise_single_cast|not_auto_cast"

# The compiler builds these from several instructions, on any chip.
_COMPOSED_CASTS = ("s322s64", "s642s32", "s642f16", "s322s16")


def cast_name(source: str, target: str) -> str:
    """The vendor's name for a conversion, such as f162s32."""
    prefixes = {"bool": "s8", "bfloat": "bf", "float": "f", "uint": "u", "int": "s"}
    name = f"{source}2{target}"
    for word, letters in prefixes.items():
        name = name.replace(word, letters)
    return name


def is_cast_support(src_type: str, dst_type: str) -> bool:
    name = cast_name(src_type, dst_type)
    if src_type == dst_type or name in _COMPOSED_CASTS:
        return True
    if current_build.get().dynamic_source and dsl_supports("integer_casts", name):
        return True
    name = "deq" if name == "s322f16" else name
    return has_intrinsic("vconv", name) or has_intrinsic("vconv", f"{name}z")


def cast(tensor: Tensor, dtype: str, *, automatic: bool = True) -> Tensor:
    target = numerics.dtype_name(dtype)
    if tensor.dtype == target:
        return tensor
    if not is_cast_support(tensor.dtype, target):
        tensor = _convert(tensor, _stepping_stone(tensor.dtype, target))
    result = _convert(tensor, target)
    result.op.tag = AUTOMATIC if automatic else DELIBERATE
    return result


def _stepping_stone(source: str, target: str) -> str:
    for middle in ("float32", "float16"):
        if is_cast_support(source, middle) and is_cast_support(middle, target):
            return middle
    if not has_intrinsic("vconv", "deq") and has_intrinsic("vcbd", "s322s16"):
        return "int16"
    raise lacking(f"cast from {source} to {target}")


def _convert(tensor: Tensor, target: str) -> Tensor:
    # The vendor spells out truncation to int32 where it is no instruction, but not to 8 bits.
    can_truncate = target == "int32" or has_intrinsic(
        "vconv", cast_name(tensor.dtype, target) + "z"
    )
    if numerics.is_floating(tensor.dtype) and not numerics.is_floating(target) and not can_truncate:
        return _rounded(tensor, target, "round", AUTOMATIC)
    return elementwise(AUTOMATIC, lambda x: numerics.cast(x, target), [tensor], target)


def cast_to(data: Tensor, dtype: str, f1628IntegerFlag: bool = True) -> Tensor:
    require_tensors("cast_to", data)
    if data.dtype == "float16" and dtype in ("int8", "uint8") and not f1628IntegerFlag:
        data = elementwise("elewise_single_VS_add", np.add, [data, const(-0.5, "float16")])
    return cast(data, dtype, automatic=False)


def auto_cast(
    tensors: Sequence[Tensor], supports: Callable[[str], bool], *, automatic: bool = True
) -> list[Tensor]:
    """The tensors in one dtype that an instruction takes: their own, float32 or else float16."""
    dtypes = {tensor.dtype for tensor in tensors}
    if len(dtypes) == 1 and supports(tensors[0].dtype):
        return list(tensors)
    is_wide = supports("float32") and all(is_cast_support(dtype, "float32") for dtype in dtypes)
    dtype = "float32" if is_wide else "float16"
    return [cast(tensor, dtype, automatic=automatic) for tensor in tensors]


def _rounded(tensor: Tensor, dtype: str, rounding: Rounding, tag: str) -> Tensor:
    def compute(values: Array) -> Any:
        if dtype == tensor.dtype or not numerics.is_floating(dtype):
            return numerics.cast(round_to_integral(values, rounding), dtype)
        return convert(values, numerics.storage(dtype), rounding)

    return elementwise(tag, compute, [tensor], dtype)


def _round(call: str, tensor: Tensor, dtype: str, rounding: Rounding) -> Tensor:
    require_tensors(call, tensor)
    require_support(call, cast_name(tensor.dtype, dtype))
    return _rounded(tensor, dtype, rounding, f"elewise_single_{call}")


def ceil(raw_tensor: Tensor, dtype: str = "int32") -> Tensor:
    return _round("ceil", raw_tensor, dtype, "ceil")


def floor(raw_tensor: Tensor, dtype: str = "int32") -> Tensor:
    return _round("floor", raw_tensor, dtype, "floor")


def trunc(raw_tensor: Tensor, dtype: str = "int32") -> Tensor:
    return _round("trunc", raw_tensor, dtype, "to-zero")


def round_half_up(raw_tensor: Tensor, dtype: str = "int32") -> Tensor:
    return _round("round_half_up", raw_tensor, dtype, "away-zero")


def round(raw_tensor: Tensor, dtype: str = "int32", decimals: int = 0) -> Tensor:
    if decimals:
        raise unsupported("round with decimals")
    return _round("round", raw_tensor, dtype, "round")
