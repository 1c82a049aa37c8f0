"""The `scalar_*` functions."""

from opbuild.sim.machine.faults import require
from opbuild.sim.machine.instructions.conversions import conversion_signature
from opbuild.sim.machine.operations.table import require_intrinsic
from opbuild.sim.source import refusal
from opbuild.sim.tbe.api_dtypes import tik_supports
from opbuild.sim.tbe.tik import nodes
from opbuild.sim.tbe.tik.api.vector import rounding_mode
from opbuild.sim.tbe.tik.expressions import Expr, to_node
from opbuild.sim.tbe.tik.scalars import Scalar
from opbuild.sim.tbe.tik.tracer import Family


class ScalarUnit(Family):
    def scalar_abs(self, dst: Scalar, src: object) -> None:
        self._compute("abs", dst, src)

    def scalar_sqrt(self, dst: Scalar, src: object) -> None:
        self._compute("sqrt", dst, src)

    def scalar_countbit0(self, dst: Scalar, src: object) -> None:
        self._compute("bcnt0", dst, src)

    def scalar_countbit1(self, dst: Scalar, src: object) -> None:
        self._compute("bcnt1", dst, src)

    def scalar_countleading0(self, dst: Scalar, src: object) -> None:
        self._compute("clz", dst, src)

    def scalar_max(self, dst: Scalar, src0: object, src1: object) -> None:
        self._compute("max", dst, src0, src1)

    def scalar_min(self, dst: Scalar, src0: object, src1: object) -> None:
        self._compute("min", dst, src0, src1)

    def _compute(self, op: str, dst: Scalar, *sources: object) -> None:
        _require_scalars(dst)
        if any(isinstance(source, Scalar) and source.dtype != dst.dtype for source in sources):
            raise refusal("bad-argument", f"the Scalars of {op} must have one dtype")
        with self._tracer.refusing():
            require_intrinsic(self._tracer.chip, op, dst.dtype, f"the {op} of a {dst.dtype} Scalar")
            operands = (to_node(source, dst.dtype) for source in sources)
            dst.set_as(Expr(nodes.apply(op, dst.dtype, *operands)))

    def scalar_conv(self, round_mode: str, dst: Scalar, src: Scalar) -> None:
        _require_scalars(dst, src)
        chip, mode = self._tracer.chip, rounding_mode(round_mode)
        with self._tracer.refusing():
            signature = conversion_signature(src.dtype, dst.dtype, mode)
            offered = tik_supports("scalar_conv", signature)
            wording = f"scalar_conv from {src.dtype} to {dst.dtype} with rounding {mode}"
            require(offered, f"{chip.name} has no {wording}", "unsupported-on-soc")
            if mode == "away-zero" and chip.abilities.scalar_rounds_outward:
                # Here the training chips move every fraction outward, not only ties.
                up, down = _converted(src, dst.dtype, "ceil"), _converted(src, dst.dtype, "floor")
                dst.set_as(up * (src > 0) + down * (src < 0))
            else:
                dst.set_as(_converted(src, dst.dtype, "round" if mode == "none" else mode))


def _converted(value: Scalar, dtype: str, rounding: str) -> Expr:
    return Expr(nodes.apply(f"convert:{rounding}", dtype, value.node))


def _require_scalars(*values: object) -> None:
    for value in values:
        if not isinstance(value, Scalar):
            raise refusal("bad-argument", f"expected a Scalar, not {type(value).__name__}")
