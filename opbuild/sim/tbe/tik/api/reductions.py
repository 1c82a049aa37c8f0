"""Sums, maxima and minima."""

from collections.abc import Callable, Sequence

from opbuild.sim.machine.faults import Fault
from opbuild.sim.source import unsupported
from opbuild.sim.tbe.tik.api.vector import check_repeats, traced_mask
from opbuild.sim.tbe.tik.expressions import is_static, known
from opbuild.sim.tbe.tik.tensor import Tensor
from opbuild.sim.tbe.tik.tracer import Family, Tracer


def _call_groups(
    tracer: Tracer,
    instruction: str,
    operands: Sequence[Tensor],
    mask: object,
    repeat_times: object,
    *rest: object,
    stride_unit: object = 0,
) -> None:
    check_repeats(tracer, repeat_times, stride_unit)
    tracer.call(instruction, operands, (traced_mask(mask), repeat_times, *rest))


def _of_groups(instruction: str) -> Callable[..., None]:
    def method(
        self: Family,
        mask: object,
        dst: Tensor,
        src: Tensor,
        repeat_times: object,
        dst_rep_stride: object,
        src_blk_stride: object,
        src_rep_stride: object,
        stride_unit: object = 0,
    ) -> None:
        strides = dst_rep_stride, src_blk_stride, src_rep_stride
        _call_groups(
            self._tracer,
            instruction,
            (dst, src),
            mask,
            repeat_times,
            *strides,
            stride_unit=stride_unit,
        )

    return method


def _with_index(instruction: str) -> Callable[..., None]:
    def method(
        self: Family,
        mask: object,
        dst: Tensor,
        src: Tensor,
        repeat_times: object,
        dst_rep_stride: object,
        src_blk_stride: object,
        src_rep_stride: object,
        stride_unit: object = 0,
        index_low: bool = False,
        max_cnt_index: object = None,
        min_cnt_index: object = None,
    ) -> None:
        if max_cnt_index is not None or min_cnt_index is not None:
            raise unsupported(f"{instruction} into Scalars")
        rest = (
            dst_rep_stride,
            src_blk_stride,
            src_rep_stride,
            "index_value" if index_low else "value_index",
        )
        _call_groups(
            self._tracer,
            instruction,
            (dst, src),
            mask,
            repeat_times,
            *rest,
            stride_unit=stride_unit,
        )

    return method


def _of_all(instruction: str) -> Callable[..., None]:
    def method(
        self: Family,
        mask: object,
        dst: Tensor,
        src: Tensor,
        work_tensor: Tensor,
        repeat_times: object,
        src_rep_stride: object,
        cal_index: bool = False,
    ) -> None:
        operands, layout = (dst, src, work_tensor), "value_index" if cal_index else "value"
        _call_groups(
            self._tracer, instruction, operands, mask, repeat_times, src_rep_stride, layout
        )

    return method


class Reductions(Family):
    vcadd = _of_groups("vcadd")
    vcgadd = _of_groups("vcgadd")
    vcgmax = _of_groups("vcgmax")
    vcgmin = _of_groups("vcgmin")
    vcpadd = _of_groups("vcpadd")
    vcmax = _with_index("vcmax")
    vcmin = _with_index("vcmin")
    vec_reduce_max = _of_all("reduce_max")
    vec_reduce_min = _of_all("reduce_min")

    def vec_cpadd(
        self,
        mask: object,
        dst: Tensor,
        src: Tensor,
        repeat_times: object,
        dst_rep_stride: object,
        src_rep_stride: object,
    ) -> None:
        strides = dst_rep_stride, 1, src_rep_stride
        _call_groups(self._tracer, "vcpadd", (dst, src), mask, repeat_times, *strides)

    def vec_reduce_add(
        self,
        mask: object,
        dst: Tensor,
        src: Tensor,
        work_tensor: Tensor,
        repeat_times: object,
        src_rep_stride: object,
    ) -> None:
        operands = dst, src, work_tensor
        _call_groups(self._tracer, "reduce_add", operands, mask, repeat_times, src_rep_stride)
        # The sum of each repeat goes to `work_tensor` first, except on the register cores.
        is_used = self._tracer.chip.abilities.reduce_add_uses_work_tensor
        if is_used and dst.allocation is work_tensor.allocation:
            distance, sums = known(dst.offset - work_tensor.offset), known(repeat_times)
            if is_static(distance, sums) and 0 <= distance < sums:
                with self._tracer.refusing():
                    raise Fault("overlap", f"work_tensor overlaps dst, in {dst.name}")
