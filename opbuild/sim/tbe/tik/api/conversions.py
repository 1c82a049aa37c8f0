"""Conversion between dtypes."""

from opbuild.sim.machine.instructions.conversions import DEQUANTIZING
from opbuild.sim.source import unsupported
from opbuild.sim.tbe.tik.api.vector import call_lanes, rounding_mode
from opbuild.sim.tbe.tik.expressions import to_node
from opbuild.sim.tbe.tik.tensor import Tensor
from opbuild.sim.tbe.tik.tracer import Family, as_tensor


class Conversions(Family):
    def vconv(
        self,
        mask: object,
        round_mode: str,
        dst: Tensor,
        src: Tensor,
        repeat_times: object,
        dst_blk_stride: object,
        src_blk_stride: object,
        dst_rep_stride: object,
        src_rep_stride: object,
        deqscale: object = None,
        ldst_high_half: bool = False,
        stride_unit: object = 0,
        name: object = "vconv",
        mask_o: object = None,
    ) -> None:
        mode = rounding_mode(round_mode)
        addressing = (
            (dst, src),
            mask,
            repeat_times,
            (dst_blk_stride, src_blk_stride),
            (dst_rep_stride, src_rep_stride),
        )
        dtypes = as_tensor(src, "src").dtype, as_tensor(dst, "dst").dtype
        if deqscale is None or mode != "none" or dtypes not in DEQUANTIZING:
            call_lanes(self._tracer, "vconv", *addressing, mode, stride_unit=stride_unit)
        elif isinstance(deqscale, Tensor | list | tuple):
            raise unsupported("vconv with a deqscale that is not one number")
        else:
            scale = [to_node(deqscale, "float16")]
            call_lanes(
                self._tracer, "vconv_deq", *addressing, scalars=scale, stride_unit=stride_unit
            )

    def vec_conv(
        self,
        mask: object,
        round_mode: str,
        dst: Tensor,
        src: Tensor,
        repeat_times: object,
        dst_rep_stride: object,
        src_rep_stride: object,
        deqscale: object = None,
        ldst_high_half: bool = False,
    ) -> None:
        strides = 1, 1, dst_rep_stride, src_rep_stride
        self.vconv(mask, round_mode, dst, src, repeat_times, *strides, deqscale, ldst_high_half)

    def vcbd(
        self,
        mask: object,
        dst: Tensor,
        src: Tensor,
        repeat_times: object,
        dst_blk_stride: object,
        src_blk_stride: object,
        dst_rep_stride: object,
        src_rep_stride: object,
        stride_unit: object = 0,
        mask_mode: str = "normal",
    ) -> None:
        blocks = dst_blk_stride, src_blk_stride
        strides = dst_rep_stride, src_rep_stride
        call_lanes(
            self._tracer,
            "vcbd",
            (dst, src),
            mask,
            repeat_times,
            blocks,
            strides,
            stride_unit=stride_unit,
            mask_mode=mask_mode,
        )

    def vadddeqrelu(
        self,
        mask: object,
        dst: Tensor,
        deqscale: object,
        src0: Tensor,
        src1: Tensor,
        repeat_times: object,
        dst_blk_stride: object,
        src0_blk_stride: object,
        src1_blk_stride: object,
        dst_rep_stride: object,
        src0_rep_stride: object,
        src1_rep_stride: object,
        stride_unit: object = 0,
    ) -> None:
        scale = [to_node(deqscale, "float16")]
        blocks = dst_blk_stride, src0_blk_stride, src1_blk_stride
        strides = dst_rep_stride, src0_rep_stride, src1_rep_stride
        call_lanes(
            self._tracer,
            "vadddeqrelu",
            (dst, src0, src1),
            mask,
            repeat_times,
            blocks,
            strides,
            scalars=scale,
            stride_unit=stride_unit,
        )
