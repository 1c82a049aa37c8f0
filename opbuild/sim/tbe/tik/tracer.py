"""Records the instructions of a kernel that is being traced."""

from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, Protocol

from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.operations.table import instructions
from opbuild.sim.source import refusal
from opbuild.sim.tbe.build_context import BuildContext
from opbuild.sim.tbe.tik import nodes
from opbuild.sim.tbe.tik.expressions import BasicExpr, integer_node, plain_number, to_node
from opbuild.sim.tbe.tik.nodes import Node
from opbuild.sim.tbe.tik.program import (
    Allocation,
    Call,
    Declare,
    Effect,
    Frame,
)
from opbuild.sim.tbe.tik.recorder import Recorder
from opbuild.sim.tbe.tik.tensor import Tensor

_REGISTER_SPACING_BYTES = 1024
# How the names of parameters that are one number end.
_NUMBERS = ("times", "burst", "bytes", "gap", "rep_stride", "blk_stride")


class Register(Protocol):
    """A Scalar that takes a result of an instruction."""

    slot: int

    @property
    def dtype(self) -> str: ...


class Tracer(Recorder):
    def __init__(self, build: BuildContext) -> None:
        super().__init__(build)
        self._registers: dict[str, Tensor] = {}

    def register(self, name: str, size_bytes: int) -> Tensor:
        """A register of the core, such as the compare mask, for use as an operand."""
        if name not in self._registers:
            size = nodes.constant(size_bytes, "int64")
            allocation = Allocation(
                name, "REG", "uint8", (size,), size, self.new_slot(), self.site()
            )
            allocation.address = _REGISTER_SPACING_BYTES * len(self._registers)
            self.root.body.insert(0, Declare(allocation.site, allocation))
            self._registers[name] = Tensor(self, allocation, "uint8", [size_bytes])
        return self._registers[name]

    def call(
        self,
        instruction: str,
        operands: Sequence[object],
        parameters: Sequence[object] = (),
        scalars: Sequence[Node] = (),
        results: Sequence[Register] = (),
    ) -> None:
        """Records an instruction of the machine's table, and checks what is known of it now.

        `operands` are tensors. Parameters may be Scalars and expressions, also inside lists.
        `scalars` come from `to_node`, and `results` take the sequence that the operation returns.
        """
        if self.scope.dead and not all(isinstance(operand, Tensor) for operand in operands):
            return  # An absent optional input is None, under a condition that is false.
        tensors = [as_tensor(operand, f"an operand of {instruction}") for operand in operands]
        types = tuple((tensor.allocation.space, tensor.dtype) for tensor in tensors)
        # The vendor's compiler builds 64-bit forms out of several instructions.
        emulation = f"{instruction} on int64" if types[-1:] == (("UB", "int64"),) else None
        if emulation and emulation in instructions():
            instruction, emulation = emulation, None
        declared = instructions()[instruction]
        traced = tuple(map(_parameter, declared.parameters, parameters))
        with self.refusing(emulation):
            declared.check(self.chip, types, _known(traced))
        addresses = tuple(tensor.address() for tensor in tensors)
        if tensors:
            tensors[0].allocation.copied_from = None
        slots = tuple((result.slot, result.dtype) for result in results)
        self.emit(Call(self.site(), instruction, types, addresses, traced, tuple(scalars), slots))

    def effect(
        self, action: Callable[[Machine, Frame, Sequence[Any]], None], *arguments: object
    ) -> None:
        self.emit(Effect(self.site(), action, tuple(map(to_node, arguments))))


def as_tensor(value: object, what: str) -> Tensor:
    if not isinstance(value, Tensor):
        raise refusal("bad-argument", f"{what} must be a Tensor, not {type(value).__name__}")
    return value


def _parameter(name: str, value: object) -> Any:
    if type(value) is int or isinstance(value, bool):
        return value
    if isinstance(value, str) and not name.endswith((*_NUMBERS, "strides")):
        return value
    if isinstance(value, list | tuple) and not name.endswith(_NUMBERS):
        return tuple(_parameter(name, item) for item in value)
    if isinstance(value, BasicExpr):
        return integer_node(value, name)
    number = plain_number(value)
    if not isinstance(number, int):
        raise refusal("bad-argument", f"{name} must be an integer, a Scalar or an Expr: {value!r}")
    return number


def _known(parameter: Any) -> Any:
    if isinstance(parameter, Node):
        return None
    return tuple(map(_known, parameter)) if isinstance(parameter, tuple) else parameter


class Family:
    """A group of `Tik` methods. Everything public on one is a name of the vendor's."""

    _tracer: Tracer

    def __init_subclass__(cls) -> None:
        """Python names a function when a call lacks an argument, and many here share one body."""
        for name, method in vars(cls).items():
            if isinstance(method, FunctionType):
                method.__name__, method.__qualname__ = name, f"Tik.{name}"
