"""The DSL's comparisons and selections."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from opbuild.sim.tbe.api_dtypes import has_intrinsic
from opbuild.sim.tbe.build_context import BadArgument, current_build
from opbuild.sim.tbe.dsl.casts import auto_cast, cast
from opbuild.sim.tbe.dsl.expr import COMPARISONS
from opbuild.sim.tbe.dsl.operands import require_one_dtype, require_support, require_tensors
from opbuild.sim.tbe.dsl.tensor import Operand, Tensor, elementwise, node, scalar


def _comparison(operation: str) -> Callable[..., Any]:
    if operation not in COMPARISONS:
        raise BadArgument(
            f"the operation must be one of {', '.join(COMPARISONS)}, not {operation!r}"
        )
    return COMPARISONS[operation]


def _is_float16(dtype: str) -> bool:
    return dtype == "float16"


def _prepared(call: str, operands: list[Any], supports: Callable[[str], bool]) -> list[Operand]:
    """The operands in one dtype. Outside dynamic-shape kernels, that may take a cast."""
    tensors = [operand for operand in operands if isinstance(operand, Tensor)]
    if not tensors:
        return [scalar(operand, "float16") for operand in operands]
    if current_build.get().dynamic_source:
        require_one_dtype(call, *tensors)
        require_support(call, tensors[0].dtype)
        converted = tensors
    else:
        converted = auto_cast(tensors, supports, automatic=call != "vcmp")
    replacements = dict(zip(tensors, converted, strict=True))
    dtype = converted[0].dtype
    return [replacements[x] if isinstance(x, Tensor) else scalar(x, dtype) for x in operands]


def vcmp(lhs: Tensor, rhs: Any, operation: str = "lt", mode: str = "bool") -> Tensor:
    require_tensors("vcmp", lhs)
    if isinstance(rhs, Tensor):
        require_one_dtype("vcmp", lhs, rhs)
    if mode not in ("bool", "bit"):
        raise BadArgument(f"the mode must be bool or bit, not {mode!r}")
    supports = _is_float16 if mode == "bit" else partial(has_intrinsic, "vcmp")
    operands = _prepared("vcmp", [lhs, rhs], supports)
    compare = partial(elementwise, f"elewise_binary_vcmpv_{operation}", _comparison(operation))
    if current_build.get().dynamic_source:
        bool_dtype = "int8" if lhs.dtype in ("int64", "uint64") else "bool"
        return compare(operands, "uint1" if mode == "bit" else bool_dtype)
    return _packed(compare(operands, "bool")) if mode == "bit" else compare(operands, "bool")


def _packed(flags: Tensor) -> Tensor:
    *leading, length = flags.sizes
    if length % 8:
        raise BadArgument(f"in bit mode the last dimension must be a multiple of 8, not {length}")
    pack = partial(np.packbits, axis=-1, bitorder="little")
    return node("elewise_binary_vcmpv_bit", pack, [flags], [*leading, length // 8], "uint8")


def _unpacked(bits: Tensor) -> Tensor:
    *leading, length = bits.sizes
    unpack = partial(np.unpackbits, axis=-1, bitorder="little")
    return node("elewise_single_cast", unpack, [bits], [*leading, length * 8], "bool")


def vsel(condition: Tensor, lhs: Any, rhs: Any) -> Tensor:
    require_tensors("vsel", condition)
    bits = "uint1" if current_build.get().dynamic_source else "uint8"
    if condition.dtype not in ("bool", bits):
        raise BadArgument(f"the condition of vsel must be bool or {bits}, not {condition.dtype}")
    supports: Callable[[str], bool] = partial(has_intrinsic, "vsel")
    tag = "elewise_multiple_sel"
    if condition.dtype == "uint8":
        tag += "|bit"
        condition, supports = _unpacked(condition), _is_float16
    choices = _prepared("vsel", [lhs, rhs], supports)
    result = elementwise(tag, np.where, [condition, *choices], choices[0].dtype)
    dtype = next((x.dtype for x in (lhs, rhs) if isinstance(x, Tensor)), "float16")
    return cast(result, dtype, automatic=False)


def vcmpsel(
    lhs: Tensor, rhs: Any = None, operation: str = "lt", slhs: Any = None, srhs: Any = None
) -> Tensor:
    require_tensors("vcmpsel", lhs)
    compare = _comparison(operation)
    if srhs is None:
        srhs = rhs if isinstance(rhs, Tensor) else 0.0
    given = [lhs, 2.0 if rhs is None else rhs, lhs if slhs is None else slhs, srhs]
    require_one_dtype("vcmpsel", *(operand for operand in given if isinstance(operand, Tensor)))
    return elementwise(
        f"elewise_binary_cmpsel_{operation}",
        lambda left, right, if_true, if_false: np.where(compare(left, right), if_true, if_false),
        _prepared("vcmpsel", given, partial(has_intrinsic, "vsel")),
    )
