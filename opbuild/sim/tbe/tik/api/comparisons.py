"""Comparison and selection."""

from collections.abc import Callable
from typing import Any

from opbuild.sim.machine.instructions.comparisons import MASK_REGISTER_BYTES
from opbuild.sim.machine.memory.patterns import REPEAT_BYTES
from opbuild.sim.source import refusal
from opbuild.sim.tbe.tik.api.vector import call_lanes, scalar_operand
from opbuild.sim.tbe.tik.tensor import Tensor
from opbuild.sim.tbe.tik.tracer import Family, Tracer, as_tensor


def _mask_register(tracer: Tracer) -> Tensor:
    return tracer.register("the compare mask", MASK_REGISTER_BYTES)


def _bits(tensor: object, what: str) -> Tensor:
    bits = as_tensor(tensor, what)
    if not bits.dtype.startswith("uint"):
        raise refusal("bad-argument", f"{what} must have an unsigned dtype, not {bits.dtype}")
    return bits


def _all_lanes(source: object) -> int:
    return REPEAT_BYTES // as_tensor(source, "a source").itemsize


def _into_register(instruction: str) -> Callable[..., Tensor]:
    def method(
        self: Family,
        mask: object,
        src0: Tensor,
        src1: Tensor,
        src0_stride: object,
        src1_stride: object,
    ) -> Tensor:
        operands = _mask_register(self._tracer), src0, src1
        call_lanes(self._tracer, instruction, operands, mask, 1, (src0_stride, src1_stride), (0, 0))
        return operands[0]

    return method


def _into_tensor(instruction: str) -> Callable[..., None]:
    def method(
        self: Family,
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        repeat_times: object,
        src0_blk_stride: object,
        src1_blk_stride: object,
        src0_rep_stride: object,
        src1_rep_stride: object,
    ) -> None:
        operands, mask = (_bits(dst, "dst"), src0, src1), _all_lanes(src0)
        blocks = src0_blk_stride, src1_blk_stride
        strides = src0_rep_stride, src1_rep_stride
        call_lanes(self._tracer, instruction, operands, mask, repeat_times, blocks, strides)

    return method


def _short_into_tensor(instruction: str) -> Callable[..., None]:
    def method(
        self: Family,
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        repeat_times: object,
        src0_rep_stride: object,
        src1_rep_stride: object,
    ) -> None:
        operands, mask = (_bits(dst, "dst"), src0, src1), _all_lanes(src0)
        strides = src0_rep_stride, src1_rep_stride
        call_lanes(self._tracer, instruction, operands, mask, repeat_times, None, strides)

    return method


def _with_scalar(instruction: str) -> Callable[..., None]:
    def method(
        self: Family,
        dst: Tensor,
        src: Tensor,
        scalar: object,
        repeat_times: object,
        src_blk_stride: object,
        src_rep_stride: object,
    ) -> None:
        operands, mask = (_bits(dst, "dst"), src), _all_lanes(src)
        scalars = [scalar_operand(scalar, src)]
        blocks = (src_blk_stride,)
        strides = (src_rep_stride,)
        call_lanes(
            self._tracer,
            instruction,
            operands,
            mask,
            repeat_times,
            blocks,
            strides,
            scalars=scalars,
        )

    return method


class Comparisons(Family):
    vcmp_lt = _into_register("vcmp_lt")
    vcmp_le = _into_register("vcmp_le")
    vcmp_gt = _into_register("vcmp_gt")
    vcmp_ge = _into_register("vcmp_ge")
    vcmp_eq = _into_register("vcmp_eq")
    vcmp_ne = _into_register("vcmp_ne")

    vcmpv_lt = _into_tensor("vcmpv_lt")
    vcmpv_le = _into_tensor("vcmpv_le")
    vcmpv_gt = _into_tensor("vcmpv_gt")
    vcmpv_ge = _into_tensor("vcmpv_ge")
    vcmpv_eq = _into_tensor("vcmpv_eq")
    vcmpv_ne = _into_tensor("vcmpv_ne")

    vec_cmpv_lt = _short_into_tensor("vcmpv_lt")
    vec_cmpv_le = _short_into_tensor("vcmpv_le")
    vec_cmpv_gt = _short_into_tensor("vcmpv_gt")
    vec_cmpv_ge = _short_into_tensor("vcmpv_ge")
    vec_cmpv_eq = _short_into_tensor("vcmpv_eq")
    vec_cmpv_ne = _short_into_tensor("vcmpv_ne")

    vcmpvs_lt = _with_scalar("vcmpvs_lt")
    vcmpvs_le = _with_scalar("vcmpvs_le")
    vcmpvs_gt = _with_scalar("vcmpvs_gt")
    vcmpvs_ge = _with_scalar("vcmpvs_ge")
    vcmpvs_eq = _with_scalar("vcmpvs_eq")
    vcmpvs_ne = _with_scalar("vcmpvs_ne")

    def vsel(
        self,
        mask: object,
        mode: int,
        dst: Tensor,
        sel: object,
        src0: Tensor,
        src1: Any,
        repeat_times: object,
        dst_blk_stride: object,
        src0_blk_stride: object,
        src1_blk_stride: object,
        dst_rep_stride: object = 0,
        src0_rep_stride: object = 0,
        src1_rep_stride: object = 0,
        name: object = "vsel",
        mask_o: object = None,
    ) -> None:
        """Mode 0 uses the mask register. Modes 1 and 2 use bits in a tensor, 1 with a scalar."""
        tracer, bits = self._tracer, _bits(sel, "sel")
        if mode not in (0, 1, 2):
            raise refusal("bad-argument", f"mode must be 0, 1 or 2, not {mode}")
        if (mode == 0) != (bits.allocation.space == "REG"):
            raise refusal("bad-argument", "sel is a compare mask in mode 0, and otherwise a tensor")
        blocks = dst_blk_stride, src0_blk_stride, src1_blk_stride
        strides = dst_rep_stride, src0_rep_stride, src1_rep_stride
        if mode == 1:
            addressing = (dst, bits, src0), mask, repeat_times, blocks[:2], strides[:2]
            call_lanes(
                tracer, "vsel_scalar", *addressing, True, scalars=[scalar_operand(src1, dst)]
            )
        else:
            operands = dst, bits, src0, src1
            call_lanes(tracer, "vsel", operands, mask, repeat_times, blocks, strides, mode == 2)

    def vec_sel(
        self,
        mask: object,
        mode: int,
        dst: Tensor,
        sel: object,
        src0: Tensor,
        src1: Any,
        repeat_times: object,
        dst_rep_stride: object = 0,
        src0_rep_stride: object = 0,
        src1_rep_stride: object = 0,
    ) -> None:
        bits = self.mov_tensor_to_cmpmask(_bits(sel, "sel")) if mode == 0 else sel
        strides = 1, 1, 1, dst_rep_stride, src0_rep_stride, src1_rep_stride
        self.vsel(mask, mode, dst, bits, src0, src1, repeat_times, *strides)

    def mov_tensor_to_cmpmask(self, src: Tensor) -> Tensor:
        register = _mask_register(self._tracer)
        self._tracer.call("move_cmpmask", (register, src))
        return register

    def mov_cmpmask_to_tensor(self, dst: Tensor, src_cmpmask: object) -> None:
        self._tracer.call("move_cmpmask", (dst, src_cmpmask))
