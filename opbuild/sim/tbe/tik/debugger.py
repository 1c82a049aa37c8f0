"""`tikdb`: runs the built kernel from a dict of arrays, with every check on."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opbuild.sim.kernel import Array, KernelError
from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.taint import Tainted
from opbuild.sim.machine.numbers.conversion import numpy_dtype
from opbuild.sim.source import refusal
from opbuild.sim.tbe.tik import scalar_math
from opbuild.sim.tbe.tik.arguments import Given
from opbuild.sim.tbe.tik.evaluation import evaluator
from opbuild.sim.tbe.tik.expressions import BasicExpr
from opbuild.sim.tbe.tik.kernel import TikKernel
from opbuild.sim.tbe.tik.nodes import Node
from opbuild.sim.tbe.tik.program import RUN, Allocation, Frame
from opbuild.sim.tbe.tik.scalars import InputScalar
from opbuild.sim.tbe.tik.tensor import Tensor
from opbuild.sim.tbe.tik.tracer import Tracer


class Debugger:
    def __init__(self, tracer: Tracer) -> None:
        self._tracer = tracer
        self.kernel: TikKernel | None = None

    def start_debug(
        self, feed_dict: Mapping[str, Any], interactive: bool = True, desc_tensor: object = None
    ) -> list[Array]:
        """Returns the outputs. It never stops for commands, and raises on any error."""
        if self.kernel is None:
            raise refusal("bad-argument", "start_debug needs BuildCCE to be called first")
        signature = self.kernel.signature
        fed = [*signature.inputs, *signature.flowtable]
        if missing := [argument.name for argument in fed if argument.name not in feed_dict]:
            raise refusal("bad-argument", f"feed_dict lacks {', '.join(missing)}")
        frame: Frame = [None] * self._tracer.slots
        for argument in fed:
            if isinstance(argument, InputScalar):
                frame[argument.slot] = scalar_math.cast(feed_dict[argument.name], argument.dtype)
        outputs = [_blank(allocation, frame) for allocation in signature.outputs]
        values = [feed_dict[argument.name] for argument in fed]
        count = len(signature.inputs)
        result = self.kernel.launch(Given(values[:count], outputs, values[count:]), None, True)
        print(result.printed, end="")
        if result.errors:
            raise KernelError(*result.errors)
        return outputs

    def debug_print(self, expr: str) -> None:
        """Under `start_debug`, prints a Python expression over the tensors and Scalars."""
        here = inspect.currentframe()
        assert here is not None and here.f_back is not None
        code = compile(expr, "<debug_print>", "eval")
        visible = here.f_back.f_globals | dict(here.f_back.f_locals)
        names = {name: visible[name] for name in code.co_names if name in visible}

        def show(machine: Machine, frame: Frame, _: Sequence[Any]) -> None:
            if frame[RUN].debugging:
                machine.print(f"{eval(code, {n: _live(v, frame) for n, v in names.items()})}\n")

        self._tracer.effect(show)


def _blank(allocation: Allocation, frame: Frame) -> Array:
    shape = [evaluator(length)(frame) for length in allocation.shape]
    return np.zeros(shape, numpy_dtype(allocation.dtype))


class _Attributes:
    """An object of the author's, such as `self`, whose tensors and Scalars have their values."""

    def __init__(self, owner: object, frame: Frame) -> None:
        self._owner, self._frame = owner, frame

    def __getattr__(self, name: str) -> Any:
        return _live(getattr(self._owner, name), self._frame)


def _live(value: Any, frame: Frame) -> Any:
    if isinstance(value, Tensor):
        return current_values(value, frame)
    if isinstance(value, BasicExpr):
        return _number(getattr(value, "_node", None) or value.node, frame)
    attributes = getattr(value, "__dict__", {}).values()
    if any(isinstance(item, Tensor | BasicExpr) for item in attributes):
        return _Attributes(value, frame)
    return value


def _number(node: Node, frame: Frame) -> Any:
    value = evaluator(node)(frame)
    return value.value if isinstance(value, Tainted) else value


def current_values(tensor: Tensor, frame: Frame) -> Array:
    """A copy of a view's elements, or of as many as its buffer has."""

    def number(index: Any) -> int:
        return index if isinstance(index, int) else int(_number(index._node, frame))

    buffer = frame[tensor.allocation.slot]
    data = buffer.memory.data[buffer.start_bytes : buffer.start_bytes + buffer.size_bytes]
    whole = len(data) // tensor.itemsize * tensor.itemsize
    flat: Array = data[:whole].view(numpy_dtype(tensor.dtype))[number(tensor.offset) :]
    shape, strides = list(map(number, tensor.shape)), list(map(number, tensor.strides))
    last = sum((length - 1) * stride for length, stride in zip(shape, strides, strict=True))
    if last >= len(flat):
        return flat.copy()
    byte_strides = [stride * tensor.itemsize for stride in strides]
    return np.lib.stride_tricks.as_strided(flat, shape, byte_strides).copy()
