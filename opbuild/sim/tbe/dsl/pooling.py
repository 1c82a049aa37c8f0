"""`pooling2d`, over tensors in NC1HWC0."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from opbuild.sim.kernel import Array
from opbuild.sim.source import unsupported
from opbuild.sim.tbe.build_context import BadArgument
from opbuild.sim.tbe.dsl import numerics, shapes
from opbuild.sim.tbe.dsl.expr import Expr
from opbuild.sim.tbe.dsl.operands import require
from opbuild.sim.tbe.dsl.tensor import Tensor, node

_CAFFE = 0  # a value of data_mode; 1 is TensorFlow


class _Sweep(NamedTuple):
    """The windows along one axis."""

    size: int
    window: int
    stride: int
    steps: int
    before: int

    @property
    def after(self) -> int:
        return max(0, (self.steps - 1) * self.stride + self.window - self.size - self.before)


def tensorflow_windows(
    size: int, window: int, stride: int, padding_mode: str
) -> tuple[int, int, int]:
    """The number of windows along an axis, and the padding before and after it."""
    if padding_mode == "VALID":
        return (size - window) // stride + 1, 0, 0
    steps = -(-size // stride)
    padding = max(0, (steps - 1) * stride + window - size)
    return steps, padding // 2, padding - padding // 2


def _tensorflow_sweep(size: int, window: int, stride: int, padding_mode: str) -> _Sweep:
    steps, before, _ = tensorflow_windows(size, window, stride, padding_mode)
    return _Sweep(size, window, stride, steps, before)


def _caffe_sweep(size: int, window: int, stride: int, pad: Sequence[int], floors: bool) -> _Sweep:
    room = size + sum(pad) - window
    steps = 1 + (room // stride if floors else -(-room // stride))
    # The last window must not start in the padding.
    if pad[0] and (steps - 1) * stride >= size + pad[0]:
        steps -= 1
    return _Sweep(size, window, stride, steps, pad[0])


def pooling2d(
    tensor_in: Tensor,
    window: Sequence[int],
    stride: Sequence[int],
    pooling_mode: str,
    padding_mode: str = "SAME",
    pad: Sequence[int] = (0, 0, 0, 0),
    dilation: Sequence[int] = (1, 1),
    data_mode: int = 1,
    ceil_mode: int = 0,
    fusion_params: Any = None,
    impl_mode: str = "high_performance",
) -> Tensor:
    require("pooling2d", tensor_in)
    if tensor_in.ndim != 5 or pooling_mode not in ("MAX", "AVG", "GMP", "GAP"):
        raise BadArgument("pooling2d needs a tensor in NC1HWC0, and the mode MAX, AVG, GMP or GAP")
    if tuple(dilation) != (1, 1) or (data_mode != _CAFFE and padding_mode not in ("SAME", "VALID")):
        raise unsupported(f"pooling2d with the dilation {dilation} and padding {padding_mode}")
    batch, channels, *image, block = tensor_in.sizes
    if any(isinstance(size, Expr) for size in shapes.plain([*image, *window, *stride])):
        raise unsupported("pooling2d with an image, window or stride of unknown size")
    axes = list(zip(image, window, stride, strict=True))
    if pooling_mode in ("GMP", "GAP"):
        sweeps = [_Sweep(size, size, 1, 1, 0) for size in image]
    elif data_mode == _CAFFE:
        pads = (pad[:2], pad[2:])
        sweeps = [_caffe_sweep(*axes[index], pads[index], ceil_mode == 1) for index in (0, 1)]
    else:
        sweeps = [_tensorflow_sweep(*axis, padding_mode) for axis in axes]
    rows, columns = sweeps
    if min(rows.steps, columns.steps) < 1:
        raise BadArgument(f"the window {window} does not fit the image {image}")
    is_maximum = pooling_mode in ("MAX", "GMP")
    if not is_maximum and any(sweep.before or sweep.after for sweep in sweeps):
        raise unsupported("average pooling with padding")
    shape = [batch, channels, rows.steps * columns.steps, block]

    def pool(values: Array) -> Any:
        pooled = _pool(values, rows, columns, is_maximum)
        return pooled.reshape(*values.shape[:2], rows.steps * columns.steps, values.shape[-1])

    return node(f"pooling2d_{pooling_mode.lower()}", pool, [tensor_in], shape, tensor_in.dtype)


def _pool(values: Array, rows: _Sweep, columns: _Sweep, is_maximum: bool) -> Any:
    padding = [(0, 0), (0, 0), (rows.before, rows.after), (columns.before, columns.after), (0, 0)]
    lowest = numerics.limits(values.dtype).min
    padded = np.pad(values.astype(np.float32), padding, constant_values=lowest)
    windows = sliding_window_view(padded, (rows.window, columns.window), axis=(2, 3))
    windows = windows[:, :, :: rows.stride, :: columns.stride][:, :, : rows.steps, : columns.steps]
    return windows.max(axis=(-2, -1)) if is_maximum else windows.mean(axis=(-2, -1))
