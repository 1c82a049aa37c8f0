"""The `h_*` calls. They take a view's shape and strides, where other calls take only its start."""

from collections.abc import Callable, Sequence

from opbuild.sim.machine.instructions.comparisons import COMPARISONS
from opbuild.sim.source import refusal
from opbuild.sim.tbe.tik.api.vector import call_into, rounding_mode, scalar_operand
from opbuild.sim.tbe.tik.expressions import known
from opbuild.sim.tbe.tik.scalars import Scalar
from opbuild.sim.tbe.tik.tensor import Tensor
from opbuild.sim.tbe.tik.tracer import Family, Tracer, as_tensor

# What the vendor's compiler keeps for itself, once a kernel uses any of these calls.
RESERVED_UB_BYTES = 16 * 1024


def _views(tracer: Tracer, instruction: str, operands: Sequence[object]) -> list[object]:
    tracer.reserved_ub_bytes = RESERVED_UB_BYTES
    tensors = [as_tensor(operand, f"an operand of {instruction}") for operand in operands]
    return [
        [[known(length) for length in tensor.shape] for tensor in tensors],
        [[known(stride) for stride in tensor.strides] for tensor in tensors],
    ]


def _elementwise(
    tracer: Tracer, instruction: str, dst: Tensor, sources: Sequence[object], *options: object
) -> None:
    """One source may be a number."""
    operands = [dst, *(source for source in sources if isinstance(source, Tensor))]
    numbers = [at for at, source in enumerate(sources) if not isinstance(source, Tensor)]
    views = _views(tracer, instruction, operands)
    if len(numbers) > 1:
        raise refusal("bad-argument", f"{instruction} needs a Tensor as src0 or src1")
    beside = operands[-1] if dst.dtype == "bool" else dst
    scalars = [scalar_operand(sources[at], beside) for at in numbers]
    tracer.call(instruction, operands, (*views, *(numbers or [-1]), *options), scalars)


def _binary(instruction: str) -> Callable[..., None]:
    def method(self: Family, dst: Tensor, src0: object, src1: object) -> None:
        _elementwise(self._tracer, instruction, dst, (src0, src1))

    return method


def _unary(instruction: str) -> Callable[..., None]:
    def method(self: Family, dst: Tensor, src: Tensor) -> None:
        _elementwise(self._tracer, instruction, dst, [as_tensor(src, "src")])

    return method


def _reduction(instruction: str, gives_index: bool = False) -> Callable[..., None]:
    def method(
        self: Family, dst: Tensor | Scalar, src: Tensor, axis: int | tuple[int, ...] | None = None
    ) -> None:
        every = range(len(as_tensor(src, "src").shape))
        axes = tuple(every) if axis is None else axis if isinstance(axis, tuple) else (axis,)
        several = gives_index and isinstance(axis, tuple)
        if several or not axes or len(set(axes) & set(every)) != len(axes):
            raise refusal("bad-argument", f"{instruction} cannot reduce {src.shape} along {axis}")
        operands: list[object] = [dst, src]
        target = None
        if len(axes) == len(every):
            dtype = "int32" if gives_index else src.dtype
            if not isinstance(dst, Scalar) or dst.dtype != dtype:
                raise refusal("bad-argument", f"dst must be a {dtype} Scalar, as no axis is left")
            operands, target = [src], dst
        parameters = (*_views(self._tracer, instruction, operands), axes)
        call_into(self._tracer, target, instruction, operands, parameters)

    return method


class WholeTensors(Family):
    h_add = _binary("h_add")
    h_sub = _binary("h_sub")
    h_mul = _binary("h_mul")
    h_div = _binary("h_div")
    h_max = _binary("h_max")
    h_min = _binary("h_min")
    h_and = _binary("h_and")
    h_or = _binary("h_or")

    h_abs = _unary("h_abs")
    h_relu = _unary("h_relu")
    h_not = _unary("h_not")
    h_exp = _unary("h_exp")
    h_ln = _unary("h_ln")
    h_rec = _unary("h_rec")
    h_rsqrt = _unary("h_rsqrt")
    h_sin = _unary("h_sin")
    h_cos = _unary("h_cos")

    h_reduce_sum = _reduction("h_reduce_sum")
    h_reduce_max = _reduction("h_reduce_max")
    h_reduce_min = _reduction("h_reduce_min")
    h_reduce_argmax = _reduction("h_reduce_argmax", gives_index=True)
    h_reduce_argmin = _reduction("h_reduce_argmin", gives_index=True)

    def h_duplicate(self, dst: Tensor, src: object) -> None:
        if isinstance(src, Tensor):
            raise refusal("bad-argument", "src must be a number, a Scalar or an Expr")
        _elementwise(self._tracer, "h_duplicate", dst, [src])

    def h_cast(self, dst: Tensor, src: Tensor, round_mode: str) -> None:
        mode = rounding_mode(round_mode)
        _elementwise(self._tracer, "h_cast", dst, [as_tensor(src, "src")], mode)

    h_conv = h_cast

    def h_quant(self, dst: Tensor, src: Tensor, deqscale: object) -> None:
        _elementwise(self._tracer, "h_quant", dst, [as_tensor(src, "src"), deqscale])

    def h_cmpv(self, mask_tensor: Tensor, src0: object, src1: object, cmp_mode: str) -> None:
        modes = [mode.upper() for mode in COMPARISONS]
        if cmp_mode not in modes:
            raise refusal("bad-argument", f"cmp_mode must be one of {', '.join(modes)}")
        _elementwise(self._tracer, "h_cmpv", mask_tensor, (src0, src1), cmp_mode.lower())

    def h_sel(self, dst: Tensor, src0: object, src1: object, mask_tensor: Tensor) -> None:
        sources = src0, src1, as_tensor(mask_tensor, "mask_tensor")
        _elementwise(self._tracer, "h_sel", dst, sources)

    def h_data_move(self, dst: Tensor, src: Tensor) -> None:
        views = _views(self._tracer, "h_data_move", (dst, src))
        self._tracer.call("h_data_move", (dst, src), views)
