"""Transposition."""

from collections.abc import Sequence

from opbuild.sim.machine.instructions.transposes import SIDE
from opbuild.sim.source import refusal
from opbuild.sim.tbe.tik.tensor import Tensor
from opbuild.sim.tbe.tik.tracer import Family


class Transposes(Family):
    def vtranspose(self, dst: Tensor, src: Tensor) -> None:
        self.vec_trans(dst, src, 1, 0, 0)

    def vec_trans(
        self,
        dst: Tensor,
        src: Tensor,
        repeat_times: object,
        dst_rep_stride: object,
        src_rep_stride: object,
    ) -> None:
        self._tracer.call("vtranspose", (dst, src), (repeat_times, dst_rep_stride, src_rep_stride))

    def vnchwconv(
        self,
        dst_high_half: bool,
        src_high_half: bool,
        dst_list: Sequence[Tensor],
        src_list: Sequence[Tensor],
        repeat_times: object,
        dst_rep_stride: object,
        src_rep_stride: object,
        name: object = None,
    ) -> None:
        if len(dst_list) != SIDE or len(src_list) != SIDE:
            raise refusal("bad-argument", f"each list must have {SIDE} tensors")
        halves = bool(dst_high_half), bool(src_high_half)
        parameters = repeat_times, (dst_rep_stride, src_rep_stride), halves
        self._tracer.call("vnchwconv", (*dst_list, *src_list), parameters)

    vec_trans_scatter = vnchwconv
