"""Instructions on whole views of tensors, of any shape and alignment.

`shapes` and `strides` have an item for each operand, and strides count elements. The vendor's
compiler turns each such call into many vector instructions; here it is one.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from math import prod
from typing import Any

import numpy as np

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import require
from opbuild.sim.machine.instructions.arithmetic import zero_absorbs
from opbuild.sim.machine.instructions.comparisons import comparer
from opbuild.sim.machine.instructions.conversions import (
    DEQUANTIZING,
    conversion_signature,
    converter,
    dequantizer,
)
from opbuild.sim.machine.instructions.moves import as_move
from opbuild.sim.machine.instructions.reductions import tree_sum
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.buffers import Operand
from opbuild.sim.machine.memory.patterns import Pattern, strided
from opbuild.sim.machine.memory.taint import Tainted, per_element
from opbuild.sim.machine.numbers.conversion import Array, numpy_dtype
from opbuild.sim.machine.numbers.extremes import maximum, minimum
from opbuild.sim.machine.numbers.functions import cosine, relu, rsqrt, sine
from opbuild.sim.machine.operations.computation import Computation, TaintRule, lane_by_lane
from opbuild.sim.machine.operations.lanes import dtypes_of
from opbuild.sim.machine.operations.operation import CorePort, Operation, Pipe, Port, Procedure
from opbuild.sim.machine.operations.table import (
    Accepts,
    Instruction,
    OperandTypes,
    common_dtype,
    declare,
    listed_as,
    require_intrinsic,
    require_listed,
    require_space,
)

Shapes = Sequence[tuple[int, ...]]

_MOST_AXES = 8
_VIEWS: dict[str, range | None] = {"shapes": None, "strides": None}


def _views(types: OperandTypes, shapes: Shapes, strides: Shapes) -> list[Pattern]:
    """A first axis of length 1 makes each view one repeat."""
    return [
        strided(dtype, (1, *shape), (0, *(n * dtype.itemsize for n in steps)), dtype.itemsize)
        for dtype, shape, steps in zip(dtypes_of(types), shapes, strides, strict=True)
    ]


def _require_shape(wanted: Sequence[int | None], found: Sequence[int | None]) -> None:
    require(1 <= len(found) <= _MOST_AXES, f"a view must have 1 to {_MOST_AXES} dimensions")
    require(all((length or 0) >= 0 for length in found), f"the shape {list(found)} is negative")
    if None not in (*wanted, *found) or len(wanted) != len(found):
        require(tuple(wanted) == tuple(found), f"the shape {list(found)} is not {list(wanted)}")


def _require_one_shape(shapes: Shapes) -> None:
    for shape in shapes:
        _require_shape(shapes[0], shape)


def _declare(
    name: str,
    rule: Accepts,
    function: Callable[..., Callable[..., Array]],
    *options: str,
    taint: TaintRule = lane_by_lane,
) -> None:
    """`function` takes the chip, the operand types and the options, and gives the arithmetic.

    `scalar_at` is the place among its arguments of the scalar, or -1 if there is none.
    """

    def accepts(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
        require_space(types)
        rule(chip, types, parameters)
        _require_one_shape(parameters["shapes"])

    def plan(
        chip: Chip, types: OperandTypes, shapes: Shapes, strides: Shapes, at: int, *chosen: Any
    ) -> Operation:
        if not prod(shapes[0]):
            return Operation()
        compute = function(chip, types, *chosen)

        def placed(inputs: Sequence[Array]) -> list[Array]:
            return list(inputs) if at < 0 else [*inputs[:at], inputs[-1], *inputs[at:-1]]

        data = [dtype for _, dtype in types if dtype != "bool"]
        return Computation(
            _views(types, shapes, strides),
            lambda *inputs: compute(*placed(inputs)),
            lambda port, result, *inputs: taint(port, result, *map(placed, inputs)),
            scalar_dtype=numpy_dtype(data[0]),
            overlap="vector",
        )

    parameters = _VIEWS | dict.fromkeys(("scalar_at", *options))
    operands = ("dst", "src0", "src1", "mask")
    declare(Instruction(name, "V", operands, parameters, accepts, plan, ("scalar",)))


def _one_of(*offered: str) -> Accepts:
    return lambda chip, types, _: require_listed(chip, offered, common_dtype(types))


def _always(compute: Callable[..., Array]) -> Callable[..., Callable[..., Array]]:
    return lambda chip, types: compute


_ARITHMETIC: dict[str, Callable[..., Array]] = {
    "add": np.add,
    "sub": np.subtract,
    "div": np.divide,
    "max": maximum,
    "min": minimum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "abs": np.absolute,
    "relu": relu,
    "not": np.invert,
    "exp": np.exp,
    "ln": np.log,
    "rec": np.reciprocal,
    "rsqrt": rsqrt,
}
for _name, _compute in _ARITHMETIC.items():
    _declare(f"h_{_name}", listed_as(f"v{_name}"), _always(_compute))
_declare("h_mul", listed_as("vmul"), _always(np.multiply), taint=zero_absorbs)
_declare("h_sin", _one_of("float16", "float32"), _always(sine))
_declare("h_cos", _one_of("float16", "float32"), _always(cosine))
_declare(
    "h_duplicate",
    _one_of("int16", "uint16", "float16", "int32", "uint32", "float32"),
    _always(lambda value: value),
)


def _accepts_cast(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    source, target, mode = types[1][1], types[0][1], parameters["round_mode"]
    signature = conversion_signature(source, target, mode)
    require_intrinsic(chip, "vconv", signature, f"{source} to {target} with rounding {mode}")
    require((source, target) not in DEQUANTIZING, f"{source} to {target} needs h_quant")


def _cast(chip: Chip, types: OperandTypes, mode: Any) -> Callable[..., Array]:
    return converter(chip, types[1][1], types[0][1], mode)


def _accepts_quant(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    source, target = types[1][1], types[0][1]
    require((source, target) in DEQUANTIZING, f"it cannot make {target} of {source}")
    require(target == "float16", f"{source} to {target} is not modelled", "unsupported")


def _with_mask(mask: int, data: slice) -> Accepts:
    def rule(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
        require(types[mask][1] == "bool", f"mask_tensor must be bool, not {types[mask][1]}")
        offered = ["float16", "float32"] if chip.abilities.masked_float32 else ["float16"]
        require_listed(chip, offered, common_dtype(types[data]))

    return rule


def _selected(first: Array, second: Array, mask: Array) -> Array:
    return np.where(mask, first, second)


def _chosen_taint(
    port: Port, result: Array, values: Sequence[Array], taints: Sequence[Array]
) -> Array:
    first, second, mask = map(per_element, taints)
    return np.asarray(np.maximum(np.where(values[2], first, second), mask))


_declare("h_cast", _accepts_cast, _cast, "round_mode")
_declare("h_quant", _accepts_quant, lambda chip, types: dequantizer(chip))
_declare(
    "h_cmpv",
    _with_mask(0, slice(1, None)),
    lambda chip, types, mode: comparer(chip, mode, types[1][1]),
    "cmp_mode",
)
_declare(
    "h_sel",
    _with_mask(-1, slice(-1)),
    _always(_selected),
    taint=_chosen_taint,
)


def _accepts_move(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
    target, source = (space for space, _ in types)
    reachable = {source, target} in ({"UB"}, {"UB", "GM"})
    require(reachable, f"there is no path from {source} to {target}")
    common_dtype(types)
    _require_one_shape(parameters["shapes"])


class _Copy(Computation):
    def run(self, machine: CorePort, operands: Sequence[Operand], scalars: Sequence[Any]) -> None:
        atomic = machine.core.atomic is not None and operands[0][0].memory.space == "GM"
        require(not atomic, "h_data_move in an atomic mode is not modelled", "unsupported")
        super().run(machine, operands, scalars)


def _plan_move(chip: Chip, types: OperandTypes, shapes: Shapes, strides: Shapes) -> Operation:
    if not prod(shapes[0]):
        return Operation()
    return as_move(types, _Copy(_views(types, shapes, strides), lambda x: x, taint=None))


def _move_pipe(types: OperandTypes) -> Pipe:
    return "MTE3" if types[0][0] == "GM" else "MTE2" if types[1][0] == "GM" else "V"


declare(Instruction("h_data_move", _move_pipe, ("dst", "src"), _VIEWS, _accepts_move, _plan_move))


def _declare_reduction(kind: str, intrinsic: str, reduce: Callable[[Array], Array]) -> None:
    """`reduce` works along the last axis. With no `dst`, the result goes to the front end."""

    def accepts(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
        require_space(types)
        require_intrinsic(chip, intrinsic, types[-1][1])
        *target, source = parameters["shapes"]
        if target:
            dtype = "int32" if kind.startswith("arg") else types[-1][1]
            require(types[0][1] == dtype, f"dst must be {dtype}, not {types[0][1]}")
            kept = [n for axis, n in enumerate(source) if axis not in parameters["axes"]]
            _require_shape(kept, target[0])

    def plan(
        chip: Chip, types: OperandTypes, shapes: Shapes, strides: Shapes, axes: Sequence[int]
    ) -> Operation:
        require(prod(shapes[-1]), "the view is empty")
        patterns = _views(types, shapes, strides)
        from_end = sorted(axis - len(shapes[-1]) for axis in axes)

        on_chip = partial(tree_sum, saturates=chip.abilities.saturates) if kind == "sum" else reduce

        def rows(values: Array) -> Array:
            moved = np.moveaxis(values, from_end, range(-len(axes), 0))
            return moved.reshape(*moved.shape[: -len(axes)], -1)

        def taint(port: Port, result: Array, values: Any, taints: Sequence[Array]) -> Array:
            return np.asarray(rows(per_element(taints[0])).max(-1))

        def to_scalar(machine: Machine, operands: Sequence[Operand], scalars: Any) -> list[Any]:
            values, marks = machine.load(operands[0], patterns[0])
            value = on_chip(rows(values)).item()
            if marks is None:
                return [value]
            return [Tainted(value, machine.origins[int(per_element(marks).max())])]

        if len(patterns) == 1:
            return Procedure(to_scalar)
        return Computation(patterns, lambda values: on_chip(rows(values)), taint)

    parameters = _VIEWS | {"axes": None}
    declare(Instruction(f"h_reduce_{kind}", "V", ("dst", "src"), parameters, accepts, plan))


_declare_reduction("sum", "vcadd", tree_sum)
_declare_reduction("max", "vcmax", partial(np.max, axis=-1))
_declare_reduction("min", "vcmin", partial(np.min, axis=-1))
_declare_reduction("argmax", "vcmax", lambda rows: np.asarray(rows.argmax(-1)))
_declare_reduction("argmin", "vcmin", lambda rows: np.asarray(rows.argmin(-1)))
