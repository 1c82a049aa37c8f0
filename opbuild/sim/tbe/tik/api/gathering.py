"""Gathers, scatters, compaction and other rearrangements inside UB."""

from opbuild.sim.source import refusal
from opbuild.sim.tbe.tik.api.vector import call_into, check_repeats, scalar_operand, traced_mask
from opbuild.sim.tbe.tik.scalars import Scalar
from opbuild.sim.tbe.tik.tensor import Tensor
from opbuild.sim.tbe.tik.tracer import Family


def _counter(mask: object, mask_mode: str) -> object:
    """Compaction ignores any other mask, which may even be None."""
    return mask if mask_mode == "counter" else 0


class Gathering(Family):
    def _lanes(
        self, mask: object, mask_mode: str, repeat_times: object, stride_unit: object = 0
    ) -> tuple[object, object]:
        check_repeats(self._tracer, 1 if mask_mode == "counter" else repeat_times, stride_unit)
        return traced_mask(mask, mask_mode), repeat_times

    def vgather(
        self,
        mask: object,
        dst: Tensor,
        src: Tensor,
        src_offset: Tensor,
        repeat_times: object,
        dst_rep_stride: object,
        base_addr: object = 0,
        stride_unit: object = 0,
        mask_mode: str = "normal",
    ) -> None:
        lanes = self._lanes(mask, mask_mode, repeat_times, stride_unit)
        self._tracer.call("vgather", (dst, src, src_offset), (*lanes, dst_rep_stride, base_addr))

    def vscatter(
        self,
        mask: object,
        dst: Tensor,
        src: Tensor,
        dst_offset: Tensor,
        repeat_times: object,
        src_rep_stride: object,
        base_addr: object = 0,
        stride_unit: object = 0,
        mask_mode: str = "normal",
    ) -> None:
        lanes = self._lanes(mask, mask_mode, repeat_times, stride_unit)
        self._tracer.call("vscatter", (dst, src, dst_offset), (*lanes, src_rep_stride, base_addr))

    def vgatherb(
        self,
        dst: Tensor,
        src: Tensor,
        src_offsets: Tensor,
        repeat_times: object,
        dst_blk_stride: object,
        dst_rep_stride: object,
    ) -> None:
        check_repeats(self._tracer, repeat_times)
        parameters = repeat_times, dst_blk_stride, dst_rep_stride
        self._tracer.call("vgatherb", (dst, src, src_offsets), parameters)

    def vbcb(
        self,
        dst: Tensor,
        src: Tensor,
        repeat_times: object,
        dst_blk_stride: object,
        dst_rep_stride: object,
    ) -> None:
        check_repeats(self._tracer, repeat_times)
        self._tracer.call("vbrcb", (dst, src), (repeat_times, dst_blk_stride, dst_rep_stride))

    def vbi(
        self,
        mask: object,
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        src0_offset: Tensor,
        dst_blk_stride: object,
        vertical_repeat_times: object,
        horizontal_repeat_times: object,
        repeat_mode: object,
        vertical_repeat_offset: object,
    ) -> None:
        repeats = vertical_repeat_times, horizontal_repeat_times
        for count in repeats:
            check_repeats(self._tracer, count)
        layout = dst_blk_stride, *repeats, repeat_mode, vertical_repeat_offset
        self._tracer.call("vbi", (dst, src0, src1, src0_offset), (traced_mask(mask), *layout))

    def set_vbi_options(self, enable_double_buffer: bool = False) -> None:
        """It chooses how the vendor's compiler schedules `vbi`, which changes no result."""

    def vci(
        self,
        mask: object,
        dst_index: Tensor,
        start_point: object,
        repeat_times: object,
        dst_blk_stride: object,
        dst_rep_stride: object,
        stride_unit: object = 0,
        mask_mode: str = "normal",
    ) -> None:
        lanes = self._lanes(mask, mask_mode, repeat_times, stride_unit)
        first = [scalar_operand(start_point, dst_index)]
        self._tracer.call("vci", [dst_index], (*lanes, dst_blk_stride, dst_rep_stride), first)

    def v4dtrans(
        self, chw2hwc: bool, dst: Tensor, src: Tensor, m_len: object, channels: object
    ) -> None:
        self._tracer.call("v4dtrans", (dst, src), (bool(chw2hwc), m_len, channels))

    def vmrgch(self, dst: Tensor, src: Tensor, repeat_times: object) -> None:
        check_repeats(self._tracer, repeat_times)
        self._tracer.call("vmrgch", (dst, src), [repeat_times])

    def vreduce(
        self,
        mask: object,
        dst: Tensor,
        src0: Tensor,
        src1_pattern: object,
        repeat_times: object,
        src0_blk_stride: object,
        src0_rep_stride: object,
        src1_rep_stride: object,
        stride_unit: object = 0,
        rsvd_scalar: Scalar | None = None,
        mask_mode: str = "normal",
    ) -> None:
        lanes = self._lanes(_counter(mask, mask_mode), mask_mode, repeat_times, stride_unit)
        strides = src0_blk_stride, src0_rep_stride, src1_rep_stride
        self._compact("vreduce", (dst, src0), src1_pattern, lanes, strides, rsvd_scalar)

    def vreducev2(
        self,
        mask: object,
        dst: Tensor,
        src0: Tensor,
        src1_pattern: object,
        repeat_times: object,
        src0_blk_stride: object,
        src0_rep_stride: object,
        src1_rep_stride: object,
        rsvd_scalar: Scalar | None = None,
        mask_mode: str = "normal",
    ) -> None:
        if mask_mode == "counter" and not isinstance(src1_pattern, Tensor):
            raise refusal("bad-argument", "in counter mode, src1_pattern must be a Tensor")
        lanes = self._lanes(_counter(mask, mask_mode), mask_mode, repeat_times)
        strides = src0_blk_stride, src0_rep_stride, src1_rep_stride
        self._compact("vreducev2", (dst, src0), src1_pattern, lanes, strides, rsvd_scalar)

    def _compact(
        self,
        instruction: str,
        operands: tuple[Tensor, ...],
        pattern: object,
        lanes: tuple[object, object],
        strides: tuple[object, ...],
        count: Scalar | None,
    ) -> None:
        if count is not None and not (isinstance(count, Scalar) and count.dtype == "uint32"):
            raise refusal("bad-argument", "rsvd_scalar must be a uint32 Scalar")
        if isinstance(pattern, Tensor):
            operands, pattern = (*operands, pattern), 0
        call_into(self._tracer, count, instruction, operands, (*lanes, pattern, *strides))
