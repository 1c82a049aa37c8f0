"""What the vector families share."""

from collections.abc import Sequence
from typing import Any

from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.taint import Tainted
from opbuild.sim.machine.operations.lanes import COUNTER
from opbuild.sim.source import refusal, unsupported
from opbuild.sim.tbe.tik.expressions import BasicExpr, to_node
from opbuild.sim.tbe.tik.nodes import Node
from opbuild.sim.tbe.tik.program import Frame
from opbuild.sim.tbe.tik.scalar_math import is_integer
from opbuild.sim.tbe.tik.scalars import Scalar
from opbuild.sim.tbe.tik.tracer import Tracer, as_tensor


def rounding_mode(spelling: str) -> str:
    return {"": "none", "ceiling": "ceil"}.get(spelling, spelling)


def traced_mask(mask: Any, mask_mode: str = "normal") -> Any:
    if mask_mode not in ("normal", "counter"):
        raise refusal("bad-argument", f"mask_mode must be normal or counter, not {mask_mode!r}")
    is_list = isinstance(mask, list | tuple)
    if isinstance(mask, str) or (is_list and (len(mask) != 2 or mask_mode == "counter")):
        raise refusal("bad-argument", "a mask is a count, or in normal mode two 64-bit words")
    return (COUNTER, mask) if mask_mode == "counter" else mask


def check_repeats(tracer: Tracer, repeat_times: object, stride_unit: object = 0) -> None:
    """A Scalar may hold 0 repeats, but a literal may not."""
    if not isinstance(stride_unit, int) or stride_unit:
        raise unsupported("a stride_unit other than 0")
    if isinstance(repeat_times, int) and repeat_times == 0 and not tracer.scope.dead:
        raise refusal("bad-argument", "repeat_times must be at least 1, not 0")


def scalar_operand(value: object, beside: object) -> Node:
    """The value in the dtype of the tensor `beside` it."""
    dtype = as_tensor(beside, "an operand").dtype
    if isinstance(value, Scalar) and value.dtype != dtype:
        raise refusal("bad-argument", f"the Scalar is {value.dtype}, but the tensor is {dtype}")
    if isinstance(value, float) and is_integer(dtype) and not value.is_integer():
        raise refusal("bad-argument", f"{value} is not whole, but the tensor is {dtype}")
    return to_node(value, dtype)


def _without_high_word(tracer: Tracer, mask: Any, operands: Sequence[object]) -> Any:
    """Shipped kernels put one Scalar in both words of a mask for 64 lanes, against the rules."""
    if not (isinstance(mask, list | tuple) and len(mask) == 2 and isinstance(mask[0], BasicExpr)):
        return mask
    if as_tensor(operands[0], "dst").itemsize < 4:
        return mask

    def warn(machine: Machine, frame: Frame, values: Sequence[Any]) -> None:
        if not isinstance(values[0], Tainted) and values[0]:
            message = "the high mask word should be 0 for 64 lanes, and is ignored here"
            machine.report("bad-argument", "warning", "mask", message)

    tracer.effect(warn, mask[0])
    return 0, mask[1]


def call_lanes(
    tracer: Tracer,
    instruction: str,
    operands: Sequence[object],
    mask: object,
    repeat_times: object,
    block_strides: Sequence[object] | None,
    repeat_strides: Sequence[object],
    *extra: object,
    scalars: Sequence[Node] = (),
    stride_unit: object = 0,
    mask_mode: str = "normal",
) -> None:
    """Records an instruction with the usual addressing. The `vec_*` forms have no block strides."""
    if mask_mode == "counter" and not tracer.chip.abilities.counter_mask and not tracer.scope.dead:
        raise refusal("unsupported-on-soc", f"{tracer.chip.name} has no counter mode")
    check_repeats(tracer, 1 if mask_mode == "counter" else repeat_times, stride_unit)
    blocks = (1,) * len(repeat_strides) if block_strides is None else block_strides
    mask = _without_high_word(tracer, mask, operands)
    parameters = (traced_mask(mask, mask_mode), repeat_times, blocks, repeat_strides, *extra)
    tracer.call(instruction, operands, parameters, scalars)


def call_into(
    tracer: Tracer,
    target: Scalar | None,
    instruction: str,
    operands: Sequence[object],
    parameters: Sequence[object],
) -> None:
    """Records an instruction that gives a number, which goes to `target` if there is one."""
    if target is None:
        tracer.call(instruction, operands, parameters)
        return
    # An item of a ScalarArray has no register of its own, and `set_as` checks the target's scope.
    result = Scalar(tracer, target.dtype, target.name)
    tracer.call(instruction, operands, parameters, results=[result])
    target.set_as(result)
