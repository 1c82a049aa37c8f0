"""Helpers inside `tbe.dsl.compute` that kernels import although they are not public."""

from opbuild.model.dtypes import DTYPES
from opbuild.sim.tbe.build_context import Refusal
from opbuild.sim.tbe.dsl import casts
from opbuild.sim.tbe.dsl.casts import is_cast_support
from opbuild.sim.tbe.dsl.pooling import tensorflow_windows
from opbuild.sim.tbe.dsl.tensor import Tensor
from opbuild.sim.tbe.standins.platform import api_check_support as dsl_check_support
from opbuild.sim.tbe.standins.shape_util import shape_to_list

__all__ = [
    "DTYPE_BYTE",
    "_cast",
    "align",
    "dsl_check_support",
    "int_ceil_div",
    "is_cast_support",
    "shape_to_list",
    "tf_get_windowed_output_size",
    "tf_get_windowed_output_size_verbose",
    "tf_get_windowed_output_size_verbose_v2",
]

DTYPE_BYTE = {
    name: dtype.bits / 8 if dtype.bits % 8 else dtype.itemsize
    for name, dtype in DTYPES.items()
    if dtype.kind != "opaque"
}


def _cast(raw_tensor: Tensor, dst_dtype: str, is_auto_cast: bool = True) -> Tensor:
    return casts.cast(raw_tensor, dst_dtype, automatic=is_auto_cast)


def int_ceil_div(num_a: int, num_b: int) -> int:
    return (num_a + num_b - 1) // num_b


def align(x_1: int, x_2: int) -> int:
    return int_ceil_div(x_1, x_2) * x_2


def tf_get_windowed_output_size_verbose_v2(
    input_size: int, filter_size: int, dilation_rate: int, stride: int, padding_type: str
) -> tuple[int, int, int]:
    """The size of a window's output, and the padding before and after, by TensorFlow's rule."""
    if stride < 1 or dilation_rate < 1 or padding_type not in ("SAME", "VALID"):
        raise Refusal("the stride and dilation must be positive, and the padding SAME or VALID")
    reach = (filter_size - 1) * dilation_rate + 1
    return tensorflow_windows(input_size, reach, stride, padding_type)


def tf_get_windowed_output_size_verbose(
    input_size: int, filter_size: int, stride: int, padding_type: str
) -> tuple[int, int, int]:
    return tf_get_windowed_output_size_verbose_v2(input_size, filter_size, 1, stride, padding_type)


def tf_get_windowed_output_size(
    input_size: int, filter_size: int, stride: int, padding_type: str
) -> tuple[int, int]:
    return tf_get_windowed_output_size_verbose(input_size, filter_size, stride, padding_type)[:2]
