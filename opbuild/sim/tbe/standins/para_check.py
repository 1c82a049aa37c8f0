"""`para_check`: the checks that an entry function applies to its arguments."""

import functools
import inspect
import itertools
import math
import re
from collections.abc import Callable, Collection, Sequence
from typing import Any

from opbuild.sim.source import unsupported
from opbuild.sim.tbe.build_context import Refusal, current_build

_Function = Callable[..., Any]

SHAPE_SIZE_LIMIT = DIM_LIMIT = MAX_UNKNOWN_SHAPE_NUM = 2**31 - 1
SHAPE_SIZE_LIMIT_INT64 = DIM_LIMIT_INT64 = MAX_UNKNOWN_SHAPE_NUM_INT64 = 2**63 - 1
SHAPE_SIZE_ZERO = RANK_ZERO = ZERO_DIM = 0
RANK_LIMIT = DEFAULT_MAX_SHAPE_DIM = 8
DEFAULT_MIN_SHAPE_DIM = 1
DEFAULT_MAX_SHAPE_NUM = 200_000_000
DYNAMIC_SHAPE_FLAG = -1
MAX_KERNEL_NAME_LEN = 200
NONE_TYPE = type(None)
OP_NAME = PARAM_NAME = ""
CONST, SPECIAL, ORIGINAL = "const", "special", "original"

KERNEL_NAME = "kernel_name"
REQUIRED_INPUT, REQUIRED_OUTPUT = "required_input", "required_output"
OPTION_INPUT, OPTION_OUTPUT = "option_input", "option_output"
DYNAMIC_INPUT, DYNAMIC_OUTPUT = "dynamic_input", "dynamic_output"

ALL_DTYPE_LIST = (
    *("int4", "int8", "int16", "int32", "int64", "uint1", "uint8", "uint16", "uint32", "uint64"),
    *("float16", "bfloat16", "float32", "float64", "double", "bool", "complex32", "complex64"),
)
ALL_FORMAT_LIST = [
    *("ND", "NC", "NCL", "NCHW", "NHWC", "CHWN", "HWCN", "NDHWC", "NCDHW", "DHWCN", "C1HWC0"),
    *("NC1HWC0", "NC1HWC0_C04", "NDC1HWC0", "C1HWNCoC0", "ND_RNN_BIAS", "FRACTAL_NZ", "FRACTAL_Z"),
    *("FRACTAL_Z_C04", "FRACTAL_Z_3D", "FRACTAL_ZN_LSTM", "FRACTAL_ZN_RNN"),
]

_SCALAR_TYPES = {"INT": int, "FLOAT": float, "STR": str, "BOOL": bool}
_ATTRIBUTE_KINDS = [
    f"{presence}_ATTR_{kind}"
    for presence in ("REQUIRED", "OPTION")
    for kind in (*_SCALAR_TYPES, "TYPE", "LIST_INT", "LIST_FLOAT", "LIST_BOOL", "LIST_LIST_INT")
]
_ERROR_CODES = {f"OP_ERROR_CODE_{number:03}": f"E80{number:03}" for number in range(28)}
globals().update({kind: kind for kind in _ATTRIBUTE_KINDS}, **_ERROR_CODES)


def check_op_params(*type_args: str, **type_kwargs: str) -> Callable[[_Function], _Function]:
    return _checking(_check_parameter, type_args)


def check_input_type(*type_args: Any, **type_kwargs: Any) -> Callable[[_Function], _Function]:
    return _checking(_check_type, type_args)


def _checking(
    check: Callable[[str, Any, Any], None], kinds: Sequence[Any]
) -> Callable[[_Function], _Function]:
    """A decorator that checks the arguments that are passed. Defaults go unchecked."""

    def decorate(function: _Function) -> _Function:
        @functools.wraps(function)
        def checked(*args: Any, **kwargs: Any) -> Any:
            names = inspect.unwrap(function).__code__.co_varnames
            if len(args) > len(kinds):
                raise TypeError(
                    f"{function.__name__} got {len(args)} arguments, "
                    f"but its decorator describes only {len(kinds)}"
                )
            passed = dict(zip(names, args, strict=False)) | kwargs
            for name, kind in zip(names, kinds, strict=False):
                if name in passed:
                    check(name, passed[name], kind)
            return function(*args, **kwargs)

        return checked

    return decorate


def _check_type(name: str, value: Any, expected: Any) -> None:
    if not isinstance(value, expected):
        raise Refusal(f"{name} must be {expected}, not {value!r}")


def _check_parameter(name: str, value: Any, kind: Any) -> None:
    """Kernels also give types and tuples as kinds, which the vendor's check lets through."""
    if kind == KERNEL_NAME:
        _check_type(name, value, (str, NONE_TYPE))
        check_kernel_name(value)
    elif value is None:
        if str(kind).upper().startswith(("REQUIRED", "DYNAMIC")):
            raise Refusal(f"{name} is required, but is None")
    elif kind in (DYNAMIC_INPUT, DYNAMIC_OUTPUT):
        if not isinstance(value, list | tuple) or not value:
            raise Refusal(f"{name} must be a list of at least one tensor description")
        for description in value:
            _check_description(name, description)
    elif kind in (REQUIRED_INPUT, OPTION_INPUT, REQUIRED_OUTPUT, OPTION_OUTPUT):
        _check_description(name, value)
    elif kind in _ATTRIBUTE_KINDS and value:
        # Like the vendor's check, this lets zero and empty values of any type through.
        _check_attribute(name, value, kind.partition("_ATTR_")[2])


def _check_attribute(name: str, value: Any, kind: str) -> None:
    if kind == "TYPE":
        check_dtype(value, param_name=name)
    elif kind.startswith("LIST_"):
        _check_type(name, value, (list, tuple))
        for item in value:
            _check_attribute(f"each item of {name}", item, kind.removeprefix("LIST_"))
    else:
        _check_type(name, value, _SCALAR_TYPES[kind])


def _check_description(name: str, description: Any) -> None:
    _check_type(name, description, dict)
    for key in ("shape", "format", "ori_shape", "ori_format", "dtype"):
        if key not in description:
            raise Refusal(f"the description of {name} has no '{key}'")
    check_shape(description["shape"], param_name=name)
    check_shape(description["ori_shape"], param_name=name)
    check_format(description["format"], param_name=name)
    check_format(description["ori_format"], param_name=name)
    check_dtype(description["dtype"], param_name=name)
    if -2 in description["shape"]:
        description["range"] = [(0, None)]
    elif -1 in description["ori_shape"]:
        _check_range(name, description["shape"], description.get("range"))
    description.setdefault("param_name", name)


def _check_range(name: str, shape: Sequence[int], ranges: Any) -> None:
    if not isinstance(ranges, list | tuple) or len(ranges) != len(shape):
        raise Refusal(f"{name} has an unknown size, and so needs a 'range' for each dimension")
    for bounds in ranges:
        is_pair = len(bounds) == 2 and isinstance(bounds[0], int) and bounds[0] >= 0
        if not is_pair or (bounds[1] is not None and bounds[1] < bounds[0]):
            raise Refusal(f"{bounds} in the range of {name} is not (least, greatest or None)")


def check_shape(
    shape: Any,
    min_dim: int = 0,
    max_dim: int = DIM_LIMIT_INT64,
    min_rank: int = 0,
    max_rank: int = RANK_LIMIT,
    min_size: int = 0,
    max_size: int = SHAPE_SIZE_LIMIT,
    param_name: str = PARAM_NAME,
) -> None:
    """CANN 8.1 no longer enforces `max_size`, nor `max_dim` on fixed shapes."""
    subject = f"the shape of {param_name}" if param_name else "the shape"
    if not isinstance(shape, list | tuple) or not all(isinstance(size, int) for size in shape):
        raise Refusal(f"{subject} must be a list of integers, not {shape!r}")
    dynamic = current_build.get().op_mode == "dynamic"
    if dynamic:
        min_rank, min_dim = 0, -2
    if not min_rank <= len(shape) <= max_rank:
        raise Refusal(f"{subject}, {shape}, must have {min_rank} to {max_rank} dimensions")
    if any(size < min_dim or (dynamic and size > max_dim) for size in shape):
        raise Refusal(f"{subject}, {shape}, has a size outside [{min_dim}, {max_dim}]")
    if not dynamic and math.prod(shape) < min_size:
        raise Refusal(f"{subject}, {shape}, must hold at least {min_size} elements")


def check_dtype(
    dtype: Any, check_list: Collection[str] = ALL_DTYPE_LIST, param_name: str = PARAM_NAME
) -> None:
    if not isinstance(dtype, str) or dtype.lower() not in check_list:
        subject = f"the dtype of {param_name}" if param_name else "the dtype"
        raise Refusal(f"{subject} must be one of {check_list}, not {dtype!r}")


def check_dtype_rule(dtype: Any, check_list: Collection[str], param_name: str = "") -> None:
    check_dtype(dtype, check_list, param_name)


def check_format(
    data_format: Any, check_list: Collection[str] | None = None, param_name: str = PARAM_NAME
) -> None:
    formats = ALL_FORMAT_LIST if check_list is None else check_list
    if data_format is None or data_format not in formats:
        subject = f"the format of {param_name}" if param_name else "the format"
        raise Refusal(f"{subject} must be one of {formats}, not {data_format!r}")


def check_shape_rule(
    shape: Any,
    min_dim: int | None = None,
    max_dim: int | None = None,
    max_shape_num: int | None = None,
) -> None:
    """Here `min_dim` and `max_dim` bound the rank."""
    least = DEFAULT_MIN_SHAPE_DIM if min_dim is None else min_dim
    most = DEFAULT_MAX_SHAPE_DIM if max_dim is None else max_dim
    check_shape(shape, min_rank=least, max_rank=most)
    if len(shape) < least or any(size <= 0 for size in shape):
        raise Refusal(f"the shape {shape} must have {least} to {most} positive sizes")


def check_shape_size(shape: Sequence[int], limit: int = SHAPE_SIZE_LIMIT + 1) -> None:
    if math.prod(shape) >= limit:
        raise Refusal(f"the shape {shape} must hold fewer than {limit} elements")


def check_tensor_shape_size(shape: Sequence[int]) -> int:
    return math.prod(shape)


def check_reduce_shape_rule(shape: Sequence[int]) -> None:
    """The vendor's function checks nothing any more."""


def check_kernel_name(kernel_name: Any) -> None:
    if kernel_name is not None and not re.fullmatch(r"[A-Za-z_]\w{0,199}", str(kernel_name), re.A):
        raise Refusal(f"kernel_name {kernel_name!r} must be a C name of at most 200 characters")


def check_elewise_shape_range(
    inputs: Sequence[dict[str, Any]], support_broadcast: bool = False
) -> None:
    if current_build.get().op_mode != "dynamic" or len(inputs) < 2:
        return
    if not all("range" in description for description in inputs):
        raise Refusal("each input needs a 'range'")
    for left, right in itertools.pairwise(inputs):
        for bounds in zip(reversed(left["range"]), reversed(right["range"]), strict=False):
            lows = [low for low, _ in bounds]
            high = min(math.inf if high is None else high for _, high in bounds)
            if max(lows) > high and not (support_broadcast and min(lows) <= 1):
                raise Refusal(f"the ranges {bounds[0]} and {bounds[1]} have no size in common")


def check_and_init_5hdc_reduce_support(input_tensor: dict[str, Any], axis: Sequence[int]) -> bool:
    """Whether this reduces the channels of a float16 NC1HWC0 tensor."""
    is_blocked = input_tensor.get("format") == "NC1HWC0" and input_tensor["dtype"] == "float16"
    if not (is_blocked and 1 in axis and 4 in axis):
        return False
    if input_tensor["ori_shape"][input_tensor["ori_format"].index("C")] % 16:
        raise unsupported("a reduction that skips the padding channels of NC1HWC0")
    return True


def is_scalar(shape: Any) -> bool:
    return isinstance(shape, list | tuple) and list(shape) == [1]
