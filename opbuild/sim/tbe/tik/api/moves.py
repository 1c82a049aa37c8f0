"""Copies between memories."""

from typing import Any

from opbuild.sim.machine.operations.table import check_range
from opbuild.sim.source import unsupported
from opbuild.sim.tbe.tik import nodes
from opbuild.sim.tbe.tik.api.accumulator import (
    involves_accumulator,
    mode_has_relu,
    move_accumulator,
)
from opbuild.sim.tbe.tik.expressions import to_node
from opbuild.sim.tbe.tik.tensor import Tensor
from opbuild.sim.tbe.tik.tracer import Family, as_tensor


class Moves(Family):
    def data_move(
        self,
        dst: Tensor,
        src: Tensor,
        sid: object,
        nburst: object,
        burst: object,
        src_stride: object,
        dst_stride: object,
        *args: object,
        **argv: object,
    ) -> None:
        """Bursts count blocks, and strides are gaps. Further arguments concern only L0C."""
        if isinstance(sid, int):
            with self._tracer.refusing():
                check_range("sid", sid, range(16))
        bursts = nburst, burst, src_stride, dst_stride
        if involves_accumulator(dst, src):
            move_accumulator(self._tracer, (dst, src), bursts, mode_has_relu(args, argv))
            return
        self._tracer.call("data_move", (dst, src), bursts)
        _remember_source(dst, src, nburst)

    def tensor_mov(
        self,
        dst: Tensor,
        src: Tensor,
        block_mode: str,
        nburst: object,
        burst_len: object,
        dst_stride: object,
        src_stride: object,
        deqscale: object = None,
        sid_store_mode: int = 0,
        relu: bool = False,
        pad_mode: object = None,
        pad_value: object = None,
        onthefly_mode: int = 0,
        src_onthefly: object = None,
        src_onthefly_stride: int = 0,
    ) -> None:
        bursts = nburst, burst_len, src_stride, dst_stride
        if involves_accumulator(dst, src) and not onthefly_mode:
            move_accumulator(self._tracer, (dst, src), bursts, relu, deqscale, block_mode)
            return
        if deqscale is not None or relu or pad_mode or onthefly_mode:
            raise unsupported("tensor_mov with a conversion or padding mode")
        self._tracer.call("data_move", (dst, src), bursts)
        _remember_source(dst, src, nburst)

    def data_move_pad(
        self,
        dst: Tensor,
        src: Tensor,
        nburst: object,
        burst: object,
        dst_gap: object,
        src_gap: object,
        right_padding: object = 0,
        left_padding: object = 0,
        padding_value: object = None,
    ) -> None:
        """Bursts and gaps in GM count bytes, gaps in UB count blocks, and paddings elements."""
        dtype = as_tensor(dst, "dst").dtype
        filler = () if padding_value is None else (to_node(padding_value, dtype),)
        parameters = (nburst, burst, src_gap, dst_gap, left_padding, right_padding)
        self._tracer.call("data_move_pad", (dst, src), parameters, filler)
        if isinstance(left_padding, int) and not left_padding:
            _remember_source(dst, src, nburst)


def _remember_source(dst: Tensor, src: Tensor, nburst: Any) -> None:
    """Lets a later scalar load be traced back to a field of the tiling data."""
    if not (isinstance(dst, Tensor) and isinstance(src, Tensor)):
        return
    to, at = (nodes.value_of(tensor.address()[1]) for tensor in (dst, src))
    single = isinstance(nburst, int) and nburst == 1
    if src.allocation.space == "GM" and single and to == 0 and at is not None:
        dst.allocation.copied_from = src.allocation, at
