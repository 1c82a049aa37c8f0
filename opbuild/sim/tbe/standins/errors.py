"""The error manager: each `raise_err_*` function refuses the build with a message."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

from opbuild.sim.tbe.build_context import Refusal

# The vendor's parameter names after `op_name`, and a message made from them.
_VECTOR_ERRORS = {
    "input_value_invalid": (
        "param_name excepted_value real_value",
        "{0} must be {1}, not {2}",
    ),
    "miss_mandatory_parameter": ("param_name", "{0} is required"),
    "input_param_not_in_range": (
        "param_name min_value max_value value",
        "{0} must lie in [{1}, {2}], but is {3}",
    ),
    "input_param_range_invalid": (
        "param_name min_value max_value real_value",
        "the rank of {0} must lie in [{1}, {2}], but is {3}",
    ),
    "input_dtype_not_supported": (
        "param_name excepted_dtype_list dtype",
        "the dtype of {0} must be one of {1}, not {2}",
    ),
    "dtype_invalid": (
        "param_name expected_list dtype",
        "the dtype of {0} must be one of {1}, not {2}",
    ),
    "check_params_rules": ("rule_desc param_name param_value", "{0}, but {1} is {2}"),
    "input_format_invalid": (
        "param_name excepted_format_list actual_format",
        "the format of {0} must be one of {1}, not {2}",
    ),
    "inputs_shape_not_equal": (
        "param_name1 param_name2 param1_shape param2_shape expect_shape",
        "{0} and {1} must have the shape {4}, not {2} and {3}",
    ),
    "inputs_dtype_not_equal": (
        "param_name1 param_name2 param1_dtype param2_dtype",
        "{0} and {1} must have one dtype, not {2} and {3}",
    ),
    "input_shape_invalid": ("param_name error_detail", "bad shape of {0}: {1}"),
    "two_input_shape_invalid": (
        "param_name1 param_name2 error_detail",
        "bad shapes of {0} and {1}: {2}",
    ),
    "two_input_dtype_invalid": (
        "param_name1 param_name2 error_detail",
        "bad dtypes of {0} and {1}: {2}",
    ),
    "two_input_format_invalid": (
        "param_name1 param_name2 error_detail",
        "bad formats of {0} and {1}: {2}",
    ),
    "specific_reson": ("reason", "{0}"),
    "pad_mode_invalid": (
        "expected_pad_mode actual_pad_mode",
        "the padding mode must be {0}, not {1}",
    ),
}


def _raiser(parameters: str, message: str) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        names = ["op_name", *parameters.split()]
        signature = inspect.Signature([inspect.Parameter(name, kind) for name in names])
        op_name, *values = signature.bind(*args, **kwargs).args
        raise Refusal(f"{op_name}: {message.format(*values)}")

    return refuse


globals().update({f"raise_err_{name}": _raiser(*error) for name, error in _VECTOR_ERRORS.items()})


def get_error_message(args: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}: {value}" for key, value in args.items())


def raise_runtime_error(dict_args: Mapping[str, Any]) -> NoReturn:
    raise Refusal(get_error_message(dict_args))


def raise_runtime_error_cube(args_dict: Mapping[str, Any], *msgs: Any) -> NoReturn:
    raise Refusal("; ".join([get_error_message(args_dict), *map(str, msgs)]))
