"""The rules that DSL calls apply to their operands."""

from typing import Any

from opbuild.sim.tbe import api_dtypes
from opbuild.sim.tbe.build_context import BadArgument, Refusal, current_build
from opbuild.sim.tbe.dsl.tensor import Tensor


def require_tensors(call: str, *operands: Any) -> None:
    for operand in operands:
        if not isinstance(operand, Tensor):
            raise BadArgument(f"{call} needs a tensor, not {operand!r}")


def require_one_dtype(call: str, *tensors: Tensor) -> None:
    dtypes = list(dict.fromkeys(tensor.dtype for tensor in tensors))
    if len(dtypes) > 1:
        raise BadArgument(f"{call} needs operands of one dtype, not {' and '.join(dtypes)}")


def require_support(call: str, dtype: str) -> None:
    if not api_dtypes.dsl_supports(call, dtype):
        takes = ", ".join(api_dtypes.dsl_dtypes(call) or ())
        raise lacking(f"{call} for {dtype}" + (f"; it takes {takes}" if takes else ""))


def require(call: str, *tensors: Any) -> None:
    """The usual rule: tensors of one dtype, for which this chip has the call."""
    require_tensors(call, *tensors)
    require_one_dtype(call, *tensors)
    require_support(call, tensors[0].dtype)


def lacking(what: str) -> Refusal:
    return Refusal(f"{current_build.get().chip.name} has no {what}", "unsupported-on-soc")
