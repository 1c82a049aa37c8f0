"""Elementwise arithmetic. Each `vec_x` is `vx` with block strides of 1."""

from collections.abc import Callable

from opbuild.model.soc import Chip
from opbuild.sim.tbe.tik.api.vector import call_lanes, scalar_operand, traced_mask
from opbuild.sim.tbe.tik.tensor import Tensor
from opbuild.sim.tbe.tik.tracer import Family, as_tensor


def _binary(instruction: str) -> Callable[..., None]:
    def method(
        self: Family,
        mask: object,
        dst: Tensor,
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
        blocks = dst_blk_stride, src0_blk_stride, src1_blk_stride
        strides = dst_rep_stride, src0_rep_stride, src1_rep_stride
        call_lanes(
            self._tracer,
            instruction,
            (dst, src0, src1),
            mask,
            repeat_times,
            blocks,
            strides,
            stride_unit=stride_unit,
        )

    return method


def _short_binary(instruction: str) -> Callable[..., None]:
    def method(
        self: Family,
        mask: object,
        dst: Tensor,
        src0: Tensor,
        src1: Tensor,
        repeat_times: object,
        dst_rep_stride: object,
        src0_rep_stride: object,
        src1_rep_stride: object,
    ) -> None:
        strides = dst_rep_stride, src0_rep_stride, src1_rep_stride
        call_lanes(self._tracer, instruction, (dst, src0, src1), mask, repeat_times, None, strides)

    return method


def _unary(instruction: str) -> Callable[..., None]:
    def method(
        self: Family,
        mask: object,
        dst: Tensor,
        src: Tensor,
        repeat_times: object,
        dst_blk_stride: object,
        src_blk_stride: object,
        dst_rep_stride: object,
        src_rep_stride: object,
        stride_unit: object = 0,
    ) -> None:
        blocks = dst_blk_stride, src_blk_stride
        strides = dst_rep_stride, src_rep_stride
        call_lanes(
            self._tracer,
            instruction,
            (dst, src),
            mask,
            repeat_times,
            blocks,
            strides,
            stride_unit=stride_unit,
        )

    return method


def _short_unary(instruction: str) -> Callable[..., None]:
    def method(
        self: Family,
        mask: object,
        dst: Tensor,
        src: Tensor,
        repeat_times: object,
        dst_rep_stride: object,
        src_rep_stride: object,
    ) -> None:
        strides = dst_rep_stride, src_rep_stride
        call_lanes(self._tracer, instruction, (dst, src), mask, repeat_times, None, strides)

    return method


def _work_copies(instruction: str, chip: Chip, dtype: str) -> int:
    """How many times the source's span the vendor's sequence uses of `work_tensor`."""
    if not chip.abilities.high_precision_uses_work_tensor:
        return 0
    widening = 2 if dtype == "float16" else 0
    vrec_uses_it = widening or chip.abilities.float32_vrec_uses_work_tensor
    has_exact_forms = "vsqrt" in chip.intrinsics
    return {
        "vrec_high_preci": 2 + widening if vrec_uses_it else 0,
        "vrsqrt_high_preci": (3 if has_exact_forms else 4) + widening,
        "vln_high_preci": 0 if has_exact_forms else 10,
        "vexpm1_high_preci": 11,
    }[instruction]


def _refined(instruction: str) -> Callable[..., None]:
    def method(
        self: Family,
        mask: object,
        dst: Tensor,
        src: Tensor,
        work_tensor: Tensor,
        repeat_times: object,
        dst_rep_stride: object,
        src_rep_stride: object,
    ) -> None:
        strides = dst_rep_stride, src_rep_stride
        if copies := _work_copies(instruction, self._tracer.chip, as_tensor(src, "src").dtype):
            room = traced_mask(mask), repeat_times, strides, copies
            self._tracer.call("work_tensor", (work_tensor, dst, src), room)
        call_lanes(self._tracer, instruction, (dst, src), mask, repeat_times, None, strides)

    return method


def _with_scalar(instruction: str) -> Callable[..., None]:
    def method(
        self: Family,
        mask: object,
        dst: Tensor,
        src: Tensor,
        scalar: object,
        repeat_times: object,
        dst_blk_stride: object,
        src_blk_stride: object,
        dst_rep_stride: object,
        src_rep_stride: object,
        stride_unit: object = 0,
        mask_mode: str = "normal",
    ) -> None:
        scalars = [scalar_operand(scalar, src)]
        blocks = dst_blk_stride, src_blk_stride
        strides = dst_rep_stride, src_rep_stride
        call_lanes(
            self._tracer,
            instruction,
            (dst, src),
            mask,
            repeat_times,
            blocks,
            strides,
            scalars=scalars,
            stride_unit=stride_unit,
            mask_mode=mask_mode,
        )

    return method


def _short_with_scalar(instruction: str) -> Callable[..., None]:
    def method(
        self: Family,
        mask: object,
        dst: Tensor,
        src: Tensor,
        scalar: object,
        repeat_times: object,
        dst_rep_stride: object,
        src_rep_stride: object,
        mask_mode: str = "normal",
    ) -> None:
        scalars = [scalar_operand(scalar, src)]
        strides = dst_rep_stride, src_rep_stride
        call_lanes(
            self._tracer,
            instruction,
            (dst, src),
            mask,
            repeat_times,
            None,
            strides,
            scalars=scalars,
            mask_mode=mask_mode,
        )

    return method


class Arithmetic(Family):
    vadd = _binary("vadd")
    vsub = _binary("vsub")
    vmul = _binary("vmul")
    vdiv = _binary("vdiv")
    vmax = _binary("vmax")
    vmin = _binary("vmin")
    vand = _binary("vand")
    vor = _binary("vor")
    vmla = _binary("vmla")
    vmadd = _binary("vmadd")
    vmaddrelu = _binary("vmaddrelu")
    vaddrelu = _binary("vaddrelu")
    vsubrelu = _binary("vsubrelu")
    vmulconv = _binary("vmulconv")

    vec_add = _short_binary("vadd")
    vec_sub = _short_binary("vsub")
    vec_mul = _short_binary("vmul")
    vec_max = _short_binary("vmax")
    vec_min = _short_binary("vmin")
    vec_and = _short_binary("vand")
    vec_or = _short_binary("vor")

    vabs = _unary("vabs")
    vrelu = _unary("vrelu")
    vexp = _unary("vexp")
    vln = _unary("vln")
    vrec = _unary("vrec")
    vsqrt = _unary("vsqrt")
    vrsqrt = _unary("vrsqrt")
    vnot = _unary("vnot")

    vec_abs = _short_unary("vabs")
    vec_relu = _short_unary("vrelu")
    vec_exp = _short_unary("vexp")
    vec_ln = _short_unary("vln")
    vec_rec = _short_unary("vrec")
    vec_rsqrt = _short_unary("vrsqrt")
    vec_not = _short_unary("vnot")

    vec_rec_high_preci = _refined("vrec_high_preci")
    vec_rsqrt_high_preci = _refined("vrsqrt_high_preci")
    vec_ln_high_preci = _refined("vln_high_preci")
    vec_expm1_high_preci = _refined("vexpm1_high_preci")

    vadds = _with_scalar("vadds")
    vmuls = _with_scalar("vmuls")
    vmaxs = _with_scalar("vmaxs")
    vmins = _with_scalar("vmins")
    vlrelu = _with_scalar("vlrelu")
    vshl = _with_scalar("vshl")
    vaxpy = _with_scalar("vaxpy")

    vec_adds = _short_with_scalar("vadds")
    vec_muls = _short_with_scalar("vmuls")
    vec_axpy = _short_with_scalar("vaxpy")

    def vshr(
        self,
        mask: object,
        dst: Tensor,
        src: Tensor,
        scalar: object,
        repeat_times: object,
        dst_blk_stride: object,
        src_blk_stride: object,
        dst_rep_stride: object,
        src_rep_stride: object,
        stride_unit: object = 0,
        round_en: bool = False,
        mask_mode: str = "normal",
    ) -> None:
        instruction = "vshr_round" if round_en else "vshr"
        scalars = [scalar_operand(scalar, src)]
        blocks = dst_blk_stride, src_blk_stride
        strides = dst_rep_stride, src_rep_stride
        call_lanes(
            self._tracer,
            instruction,
            (dst, src),
            mask,
            repeat_times,
            blocks,
            strides,
            scalars=scalars,
            stride_unit=stride_unit,
            mask_mode=mask_mode,
        )

    def vcopy(
        self,
        mask: object,
        dst: Tensor,
        src: Tensor,
        repeat_times: object,
        dst_blk_stride: object,
        src_blk_stride: object,
        dst_rep_stride: object,
        src_rep_stride: object,
        mask_mode: str = "normal",
    ) -> None:
        blocks = dst_blk_stride, src_blk_stride
        strides = dst_rep_stride, src_rep_stride
        call_lanes(
            self._tracer,
            "vcopy",
            (dst, src),
            mask,
            repeat_times,
            blocks,
            strides,
            mask_mode=mask_mode,
        )

    def vector_dup(
        self,
        mask: object,
        dst: Tensor,
        scalar: object,
        repeat_times: object,
        dst_blk_stride: object,
        dst_rep_stride: object,
        stride_unit: object = 0,
    ) -> None:
        scalars = [scalar_operand(scalar, dst)]
        blocks = (dst_blk_stride,)
        strides = (dst_rep_stride,)
        call_lanes(
            self._tracer,
            "vector_dup",
            (dst,),
            mask,
            repeat_times,
            blocks,
            strides,
            scalars=scalars,
            stride_unit=stride_unit,
        )

    def vec_dup(
        self,
        mask: object,
        dst: Tensor,
        scalar: object,
        repeat_times: object,
        dst_rep_stride: object,
    ) -> None:
        self.vector_dup(mask, dst, scalar, repeat_times, 1, dst_rep_stride)
