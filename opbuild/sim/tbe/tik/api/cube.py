"""Matrix products, and the loads that feed them."""

from collections.abc import Sequence
from typing import Any

from opbuild.sim.machine.memory.patterns import BLOCK_BYTES
from opbuild.sim.machine.operations.fractals import SIDE
from opbuild.sim.source import refusal, unsupported
from opbuild.sim.tbe.tik.api.vector import check_repeats
from opbuild.sim.tbe.tik.expressions import to_node
from opbuild.sim.tbe.tik.tensor import Tensor
from opbuild.sim.tbe.tik.tracer import Family, as_tensor

# `mmad` has more than these, where the chip does.
_PRODUCT_DTYPES = {"float16": "float32", "float32": "float32", "int8": "int32"}


def _sized(values: Any, length: int, name: str) -> Sequence[Any]:
    if not isinstance(values, list | tuple) or len(values) != length:
        raise refusal("bad-argument", f"{name} must be a list of {length} numbers, not {values!r}")
    return values


def _product_operands(dst: Tensor, a: Tensor, b: Tensor, bias: Tensor | None) -> list[Tensor]:
    total, left, right = (as_tensor(operand, "an operand").dtype for operand in (dst, a, b))
    if left != right or _PRODUCT_DTYPES.get(left) != total:
        raise refusal("bad-argument", f"{left} times {right} cannot go into {total}")
    return [dst, a, b] if bias is None else [dst, a, b, bias]


def _padding(value: object, dst: Tensor) -> Any:
    return [to_node(0 if value is None else value, as_tensor(dst, "dst").dtype)]


class Cube(Family):
    def matmul(
        self,
        dst: Tensor,
        a: Tensor,
        b: Tensor,
        m: int,
        k: int,
        n: int,
        init_l1out: bool = True,
        bias: Tensor | None = None,
    ) -> None:
        if not all(isinstance(size, int) for size in (m, k, n)):
            raise refusal("bad-argument", "m, k and n must be Python integers")
        self._tracer.call("matmul", _product_operands(dst, a, b, bias), (m, k, n, not init_l1out))

    def conv2d(
        self,
        dst: Tensor,
        feature_map: Tensor,
        weight: Tensor,
        fm_shape: Sequence[int],
        kernel_shape: Sequence[int],
        stride: Sequence[int],
        pad: Sequence[int],
        dilation: Sequence[int],
        pad_value: object = 0,
        init_l1out: bool = True,
        bias: Tensor | None = None,
    ) -> None:
        operands = _product_operands(dst, feature_map, weight, bias)
        planes, height, width, channels = _sized(fm_shape, 4, "fm_shape")
        filter_planes, *filter_size, columns, depth = _sized(kernel_shape, 5, "kernel_shape")
        per_block = BLOCK_BYTES // feature_map.itemsize
        if channels == depth == 4:
            raise unsupported("conv2d with a C0 of 4")
        if (filter_planes, channels, depth) != (planes, per_block, per_block) or columns % SIDE:
            message = f"the shapes need one C1, a C0 of {per_block}, and a Cout of whole {SIDE}s"
            raise refusal("bad-argument", message)
        steps, gaps = _sized(stride, 2, "stride"), _sized(dilation, 2, "dilation")
        windows = (height, width), _sized(pad, 4, "pad"), steps, filter_size, gaps
        parameters = (planes, columns, not init_l1out, *windows)
        self._tracer.call("conv2d", operands, parameters, _padding(pad_value, feature_map))

    def mmad(
        self,
        dst_fm: Tensor,
        src_fm: Tensor,
        src_filter: Tensor,
        matrix_m: object,
        matrix_k: object,
        matrix_n: object,
        is_bias: Any,
        fm_offset: object = 0,
        en_weight_offset: bool = False,
        smask: object = None,
        en_small_channel: bool = False,
        en_small_k: bool = False,
        en_ssparse: bool = False,
        en_winograd_a: bool = False,
        en_winograd_b: bool = False,
        bias_tensor: Tensor | None = None,
    ) -> None:
        """`is_bias` adds to what `dst_fm` holds."""
        modes = en_weight_offset, en_small_channel, en_small_k, en_ssparse
        if any(modes) or en_winograd_a or en_winograd_b or not _is_zero(fm_offset):
            raise unsupported("mmad with an offset or an en_* mode")
        operands = [dst_fm, src_fm, src_filter]
        if bias_tensor is not None:
            if not _is_zero(is_bias):
                raise unsupported("mmad with both is_bias and bias_tensor")
            operands.append(bias_tensor)
        self._tracer.call("mmad", operands, (matrix_m, matrix_k, matrix_n, is_bias))

    def load2dv1(
        self,
        dst: Tensor,
        src: Tensor,
        index: object,
        repeat_times: object,
        src_stride: object,
        sid: object,
        if_transpose: bool = False,
        addr_mode: object = None,
    ) -> None:
        self.load2dv2(dst, src, index, repeat_times, 0, src_stride, sid, if_transpose, addr_mode)

    def load2dv2(
        self,
        dst: Tensor,
        src: Tensor,
        start_index: object,
        repeat_times: object,
        dst_gap: object,
        src_stride: object,
        sid: object,
        if_transpose: bool = False,
        addr_mode: object = None,
    ) -> None:
        if addr_mode not in (None, "inc", "dec", 0, 1):
            raise refusal("bad-argument", f"addr_mode must be inc or dec, not {addr_mode!r}")
        check_repeats(self._tracer, repeat_times)
        modes = bool(if_transpose), addr_mode in ("dec", 1)
        parameters = (start_index, repeat_times, src_stride, dst_gap, *modes)
        self._tracer.call("load2d", (dst, src), parameters)

    def load3dv1(
        self,
        dst: Tensor,
        src: Tensor,
        pad: Sequence[object],
        l1_h: object,
        l1_w: object,
        c1_index: object,
        fetch_filter_w: object,
        fetch_filter_h: object,
        left_top_w: object,
        left_top_h: object,
        stride_w: object,
        stride_h: object,
        filter_w: object,
        filter_h: object,
        dilation_filter_w: object,
        dilation_filter_h: object,
        jump_offset: object,
        repeat_mode: object,
        repeat_time: object,
        _csize: object = 0,
        pad_value: object = 0,
    ) -> None:
        if not _is_zero(_csize):
            raise unsupported("load3dv1 with a _csize of 1")
        check_repeats(self._tracer, repeat_time)
        start = c1_index, (fetch_filter_h, fetch_filter_w), (left_top_h, left_top_w)
        image = (l1_h, l1_w), _sized(pad, 4, "pad")
        sliding = (stride_h, stride_w), (filter_h, filter_w), (dilation_filter_h, dilation_filter_w)
        parameters = (*start, jump_offset, repeat_mode, repeat_time, *image, *sliding)
        self._tracer.call("load3dv1", (dst, src), parameters, _padding(pad_value, dst))

    def load3dv2(
        self,
        dst: Tensor,
        src: Tensor,
        pad_list: Sequence[object],
        l1_h: object,
        l1_w: object,
        channel_size: object,
        k_extension: object,
        m_extension: object,
        k_start_pt: object,
        m_start_pt: object,
        stride_w: object,
        stride_h: object,
        filter_w: object,
        filter_h: object,
        dilation_filter_w: object,
        dilation_filter_h: object,
        en_transpose: bool = False,
        en_small_k: bool = False,
        pad_value: object = None,
    ) -> None:
        if en_transpose or en_small_k:
            raise unsupported("load3dv2 with en_transpose or en_small_k")
        area = channel_size, k_extension, m_extension, k_start_pt, m_start_pt
        image = (l1_h, l1_w), _sized(pad_list, 4, "pad_list")
        sliding = (stride_h, stride_w), (filter_h, filter_w), (dilation_filter_h, dilation_filter_w)
        parameters = (*area, *image, *sliding)
        self._tracer.call("load3dv2", (dst, src), parameters, _padding(pad_value, dst))

    def col2img(
        self,
        dst: Tensor,
        src: Tensor,
        pad: Sequence[object],
        l1_h: object,
        l1_w: object,
        fetch_filter_w: object,
        fetch_filter_h: object,
        left_top_w: object,
        left_top_h: object,
        stride_w: object,
        stride_h: object,
        filter_w: object,
        filter_h: object,
        dilation_filter_w: object,
        dilation_filter_h: object,
        repeat_time: object,
    ) -> None:
        check_repeats(self._tracer, repeat_time)
        start = (fetch_filter_h, fetch_filter_w), (left_top_h, left_top_w)
        image = (l1_h, l1_w), _sized(pad, 4, "pad")
        sliding = (stride_h, stride_w), (filter_h, filter_w), (dilation_filter_h, dilation_filter_w)
        self._tracer.call("col2img", (dst, src), (*start, repeat_time, *image, *sliding))

    def data_move_multi_nd2nz(
        self,
        dst: Tensor,
        src: Tensor,
        nd_num: object,
        nd_n: object,
        nd_d: object,
        src_nd_stride: object,
        src_n_stride: object,
        dst_c0_stride: object,
        dst_n_stride: object,
        dst_nd_stride: object,
    ) -> None:
        strides = src_nd_stride, src_n_stride, dst_c0_stride, dst_n_stride, dst_nd_stride
        self._tracer.call("nd2nz", (dst, src), (nd_num, nd_n, nd_d, *strides))

    def set_l0_set_value(self, value: object, dtype: str) -> None:
        self._fill_value(dtype).set_as(value)

    def tensor_padding_with_matrix(
        self, dst: Tensor, repeat_times: object, value: object = None
    ) -> None:
        """Fills so many fractals: with `value`, or else with the value that was set last."""
        if not self._tracer.chip.abilities.padding_with_matrix:
            raise unsupported(f"tensor_padding_with_matrix on {self._tracer.chip.name}")
        check_repeats(self._tracer, repeat_times)
        register = self._fill_value(as_tensor(dst, "dst").dtype)
        if value is not None:
            register.set_as(value)
        self._tracer.call("fill_matrix", [dst], (repeat_times, SIDE, 0), [register.element()])

    def _fill_value(self, dtype: str) -> Tensor:
        return self._tracer.register("the value for filling L0", 8).reinterpret_cast_to(dtype)


def _is_zero(value: object) -> bool:
    return isinstance(value, int) and not value
