"""The one table of instructions. Each module in `instructions` declares a family in it."""

import importlib
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Protocol
from weakref import WeakSet

from opbuild.model.soc import Chip
from opbuild.sim.machine.faults import Fault, require
from opbuild.sim.machine.memory.buffers import Space
from opbuild.sim.machine.operations.operation import Operation, Pipe

# The memory and dtype name of each operand, destinations first.
OperandTypes = tuple[tuple[Space, str], ...]
# Hashable values in the order of `Instruction.parameters`. Lists are tuples.
Parameters = tuple[Any, ...]
# Takes the chip, the operand types and the parameters, and raises `Fault` for what the chip lacks
# or the rules forbid. A parameter, or an item of one, is None if it is not known yet.
Accepts = Callable[[Chip, OperandTypes, Mapping[str, Any]], None]

# An operation may keep an index for each lane, and costs about as much as 256 of them anyway.
_KEPT_LANES = 1 << 21
_LANES_PER_OPERATION = 256


@dataclass(frozen=True)
class Instruction:
    name: str
    pipe: Pipe | Callable[[OperandTypes], Pipe]
    operands: tuple[str, ...]
    # Each parameter with the numbers that it, or each of its items, may take.
    parameters: Mapping[str, range | None]
    accepts: Accepts
    # Takes the chip, the operand types and then each parameter.
    plan: Callable[..., Operation]
    # The values that go into the arithmetic, which may be garbage without being a fault.
    scalars: tuple[str, ...] = ()

    def check(self, chip: Chip, types: OperandTypes, parameters: Parameters) -> None:
        named = dict(zip(self.parameters, parameters, strict=True))
        try:
            self.accepts(chip, types, named)
            for name, allowed in self.parameters.items():
                if allowed is not None:
                    check_range(name, named[name], allowed)
        except Fault as fault:
            raise Fault(fault.code, f"{self.name}: {fault.message}") from None

    def prepare(self, chip: Chip, types: OperandTypes, parameters: Parameters) -> Operation:
        self.check(chip, types, parameters)
        operation = self.plan(chip, types, *parameters)
        operation.identify(self.name, self.pipe_for(types))
        return operation

    def pipe_for(self, types: OperandTypes) -> Pipe:
        return self.pipe(types) if callable(self.pipe) else self.pipe


_declared: dict[str, Instruction] = {}


def declare(instruction: Instruction) -> None:
    assert instruction.name not in _declared, instruction.name
    _declared[instruction.name] = instruction


@cache
def instructions() -> Mapping[str, Instruction]:
    package = importlib.import_module("opbuild.sim.machine.instructions")
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{package.__name__}.{module.name}")
    return _declared


class PlanUser(Protocol):
    def forget_plans(self) -> None: ...


class Prepared(dict[tuple[str, OperandTypes, Parameters], Operation]):
    """A chip's operations, each checked and planned when it is first asked for."""

    def __init__(self, chip: Chip) -> None:
        self.chip = chip
        self.users: WeakSet[PlanUser] = WeakSet()
        self._lanes = 0

    def __missing__(self, key: tuple[str, OperandTypes, Parameters]) -> Operation:
        name, types, parameters = key
        if self._lanes >= _KEPT_LANES:
            self.clear()
            self._lanes = 0
            for user in self.users:
                user.forget_plans()
        operation = self[key] = instructions()[name].prepare(self.chip, types, parameters)
        self._lanes += _LANES_PER_OPERATION + operation.lanes_used
        return operation


@cache
def prepared_for(chip: Chip) -> Prepared:
    return Prepared(chip)


def check_range(name: str, value: Any, allowed: range) -> None:
    if isinstance(value, tuple):
        for item in value:
            check_range(name, item, allowed)
    elif value is not None and not allowed.start <= value < allowed.stop:
        message = f"{name} must be {allowed.start} to {allowed.stop - 1}, not {value}"
        raise Fault("bad-argument", message)


def require_space(types: OperandTypes, space: Space = "UB") -> None:
    for found, _ in types:
        require(found == space, f"operands must be in {space}, not {found}")


def common_dtype(types: OperandTypes) -> str:
    dtypes = list(dict.fromkeys(dtype for _, dtype in types))
    require(len(dtypes) == 1, f"operands must have one dtype, not {' and '.join(dtypes)}")
    return dtypes[0]


def short_dtype(dtype: str) -> str:
    """How the chip tables spell a dtype inside a signature such as f162s32."""
    for long, short in (("bfloat", "bf"), ("float", "f"), ("uint", "u"), ("int", "s")):
        if dtype.startswith(long):
            return dtype.replace(long, short)
    return dtype


def require_listed(chip: Chip, offered: Sequence[str], dtype: str, wording: str = "") -> None:
    """`offered` is a row of the chip's table, such as `chip.intrinsics.get("vadd", ())`."""
    short = short_dtype(dtype)
    if not {dtype, short, short * 2} & set(offered):
        problem = f"does not have it for {wording or dtype}" if offered else "does not have it"
        raise Fault("unsupported-on-soc", f"{chip.name} {problem}")


def require_intrinsic(chip: Chip, intrinsic: str, dtype: str, wording: str = "") -> None:
    require_listed(chip, chip.intrinsics.get(intrinsic, ()), dtype, wording)


def listed_as(intrinsic: str) -> Accepts:
    """For operands in UB with one dtype, which the chip lists under `intrinsic`."""

    def accepts(chip: Chip, types: OperandTypes, parameters: Mapping[str, Any]) -> None:
        require_space(types)
        require_intrinsic(chip, intrinsic, common_dtype(types))

    return accepts
