"""What instructions give when a kernel has switched the chip's saturation modes.

Each is named after the usual instruction, whose checks the front end must pass first.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.instructions.arithmetic import (
    declare_elementwise,
    leaky_relu,
    zero_absorbs,
)
from opbuild.sim.machine.instructions.conversions import converter
from opbuild.sim.machine.numbers.conversion import (
    Array,
    convert,
    is_float,
    numpy_dtype,
    round_to_integral,
)
from opbuild.sim.machine.numbers.extremes import maximum, minimum
from opbuild.sim.machine.numbers.functions import relu
from opbuild.sim.machine.numbers.reciprocals import reciprocal_estimate, rsqrt_estimate
from opbuild.sim.machine.numbers.saturation import finite, then_finite
from opbuild.sim.machine.operations.lanes import WIDE_STRIDE, Mask, elementwise, lane_parameters
from opbuild.sim.machine.operations.operation import Operation
from opbuild.sim.machine.operations.table import Instruction, OperandTypes, declare

_Compute = Callable[..., Array]


def _saturating(compute: _Compute) -> _Compute:
    def saturate(*operands: Array) -> Array:
        if is_float(operands[0].dtype):
            return finite(compute(*operands))
        exact = compute(*(operand.astype(np.int64) for operand in operands))
        return convert(exact, operands[0].dtype)

    return saturate


_add, _multiply = _saturating(np.add), _saturating(np.multiply)


def _multiply_add(total: Array, first: Array, second: Array) -> Array:
    return _add(_multiply(first, second), total)


def _scale_add(old: Array, factor: Array, term: Array) -> Array:
    return _multiply_add(term, factor, old)


def _is_checked(*_: Any) -> None:
    """The usual instruction has checked it."""


def _declare(name: str, compute: _Compute, sources: int, **options: Any) -> None:
    declare_elementwise(f"{name} saturating", compute, sources, dtypes=_is_checked, **options)


_UNARY: dict[str, _Compute] = {
    "vabs": np.absolute,
    "vrelu": relu,
    "vexp": np.exp,
    "vln": np.log,
    "vsqrt": np.sqrt,
    "vrec": reciprocal_estimate,
    "vrsqrt": rsqrt_estimate,
}
for _name, _compute in _UNARY.items():
    _declare(_name, _saturating(_compute), 1)
for _name, _compute in (("vadd", np.add), ("vmax", maximum), ("vmin", minimum)):
    _declare(_name, _saturating(_compute), 2)
    _declare(f"{_name}s", _saturating(_compute), 1, scalar=True)
_declare("vmul", _multiply, 2, taint=zero_absorbs)
_declare("vmuls", _multiply, 1, scalar=True, taint=zero_absorbs)
_declare("vsub", _saturating(np.subtract), 2)
_declare("vdiv", _saturating(np.divide), 2)
_declare("vlrelu", _saturating(leaky_relu), 1, scalar=True)
_declare("vaddrelu", _saturating(lambda first, second: relu(first + second)), 2)
_declare("vsubrelu", _saturating(lambda first, second: relu(first - second)), 2)
_declare("vaxpy", _multiply_add, 1, scalar=True, accumulates=True)
_declare("vmla", _multiply_add, 2, accumulates=True)
_declare("vmadd", _scale_add, 2, accumulates=True)
_declare("vmaddrelu", lambda *operands: relu(_scale_add(*operands)), 2, accumulates=True)


def _to_finite(chip: Chip, source: str, target: str, mode: Any) -> _Compute:
    return then_finite(converter(chip, source, target, mode))


def _to_low_bits(chip: Chip, source: str, target: str, mode: Any) -> _Compute:
    def wrap(values: Array) -> Array:
        if is_float(values.dtype):
            values = round_to_integral(values, "round" if mode == "none" else mode)
            message = "without saturation, a Cast of NaN or of 2^63 and more is not modelled"
            require(bool((np.abs(values) < 2.0**63).all()), message, "unsupported")
        return values.astype(np.int64).astype(numpy_dtype(target))

    return wrap


def _declare_conversion(name: str, compute_for: Callable[..., _Compute]) -> None:
    def plan(chip: Chip, types: OperandTypes, mask: Mask, repeats: int, *rest: Any) -> Operation:
        blocks, strides, mode = rest
        compute = compute_for(chip, types[1][1], types[0][1], mode)
        return elementwise(types, mask, repeats, blocks, strides, compute)

    parameters = {**lane_parameters(WIDE_STRIDE), "rounding": None}
    declare(Instruction(name, "V", ("dst", "src"), parameters, _is_checked, plan))


_declare_conversion("vconv saturating", _to_finite)
_declare_conversion("vconv wrapping", _to_low_bits)
