"""The cube unit's error manager. A message is the function's name and its arguments."""

from collections.abc import Callable
from typing import Any, NoReturn

from opbuild.sim.tbe.build_context import Refusal

_FAULTS = """
    attr_range_invalid check_the_validity_of_one_variable check_the_validity_of_variable check_type
    common contain_key_invalid dilation_invalid equal_invalid exceed_l1_buffer format_not_in_list
    four_paras input_format_invalid input_mem_type input_params_not_expected
    input_params_not_supported message_cube one_para output_mem_type param_should_be_equal
    scene_equal_limitation scene_limitation should_4d should_be_4d specific specific_input_shape
    specific_user three_paras two_paras value_or_format_invalid
"""


def _raiser(fault: str) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        details = ", ".join(map(str, (*args, *kwargs.values())))
        raise Refusal(f"{fault.replace('_', ' ')}: {details}")

    return refuse


globals().update({f"raise_err_{fault}": _raiser(fault) for fault in _FAULTS.split()})
raise_invalid_range = _raiser("invalid_range")
