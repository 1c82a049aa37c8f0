"""A traced kernel: statements over the slots of a frame, which is a list."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from opbuild.sim.machine.machine import Machine
from opbuild.sim.machine.memory.buffers import Space
from opbuild.sim.machine.operations.operation import Atomic
from opbuild.sim.machine.operations.table import OperandTypes
from opbuild.sim.source import SourceLine
from opbuild.sim.tbe.tik.nodes import Node, registers, value_of

Frame = list[Any]

# The first slots of every frame hold the machine and the state of the run.
MACHINE, RUN = 0, 1
RESERVED_SLOTS = 2


@dataclass(eq=False, slots=True)
class TracedLine:
    line: SourceLine
    loops: tuple["Loop", ...]


@dataclass(eq=False)
class Allocation:
    """The storage behind a tensor and all its views. Its slot holds a `Buffer`."""

    name: str
    space: Space
    dtype: str
    shape: tuple[Node, ...]
    size_bytes: Node
    slot: int
    site: TracedLine
    # False once its scope has closed.
    live: bool = True

    # On chip: the buffer that it is placed after, and how often the budget counts it.
    below: "Allocation | None" = None
    copies: int = 1
    address: int | None = None
    # Bytes of the budget taken by it and all below it, leaving out sizes not known while tracing.
    static_total_bytes: int = 0
    # Where it was last copied from, and how many bytes further on each byte lay there.
    copied_from: "tuple[Allocation, int] | None" = None

    # In global memory.
    is_workspace: bool = False
    is_atomic_add: bool = False
    initial: Any = None


class Field(NamedTuple):
    """The element of a global tensor that a value was copied from."""

    tensor: Allocation
    offset_bytes: int | None
    dtype: str


def field_of(node: Node) -> Field | None:
    if node.op != "load":
        return None
    allocation, offset = node.args
    origin = (allocation, 0) if allocation.space == "GM" else allocation.copied_from
    if origin is None:
        return None
    position = value_of(offset)
    return Field(origin[0], None if position is None else position + origin[1], node.dtype)


@dataclass(eq=False)
class Statement:
    site: TracedLine


@dataclass(eq=False)
class Assign(Statement):
    slot: int
    # None declares a Scalar that has no value yet.
    value: Node | None
    name: str
    declares: bool = False
    field: Field | None = None


@dataclass(eq=False)
class Store(Statement):
    allocation: Allocation
    offset_bytes: Node
    value: Node
    field: Field | None = None


@dataclass(eq=False)
class Declare(Statement):
    allocation: Allocation


@dataclass(eq=False)
class Call(Statement):
    instruction: str
    types: OperandTypes
    operands: tuple[tuple[Allocation, Node], ...]
    # Nested tuples, with a `Node` for each number that is known only at run time.
    parameters: tuple[Any, ...]
    scalars: tuple[Node, ...]
    # The slots and dtypes of the Scalars that take what the instruction returns.
    results: tuple[tuple[int, str], ...]


@dataclass(eq=False)
class Effect(Statement):
    """Anything else: `action` gets the machine, the frame, and the values of `arguments`."""

    action: Callable[[Machine, Frame, Sequence[Any]], None]
    arguments: tuple[Node, ...] = ()


@dataclass(eq=False)
class AtomicMode(Statement):
    atomic: Atomic | None


@dataclass(eq=False)
class Jump(Statement):
    kind: Literal["break", "continue", "return"]


@dataclass(eq=False)
class Barrier(Statement):
    pass


@dataclass(eq=False)
class Branch(Statement):
    condition: Node
    then: list[Statement] = field(default_factory=list)
    otherwise: list[Statement] = field(default_factory=list)


@dataclass(eq=False)
class Loop(Statement):
    name: str
    slot: int
    dtype: str
    begin: Node
    end: Node
    # Each iteration is a block of the launch.
    over_blocks: bool
    body: list[Statement] = field(default_factory=list)


def bodies(statement: Statement) -> tuple[list[Statement], ...]:
    if isinstance(statement, Branch):
        return statement.then, statement.otherwise
    return (statement.body,) if isinstance(statement, Loop) else ()


def live_bodies(statement: Statement) -> tuple[list[Statement], ...]:
    """Leaves out those that constants keep from ever running."""
    if isinstance(statement, Branch) and (taken := value_of(statement.condition)) is not None:
        return (statement.then if taken else statement.otherwise,)
    if isinstance(statement, Loop):
        begin, end = value_of(statement.begin), value_of(statement.end)
        if begin is not None and end is not None and end <= begin:
            return ()
    return bodies(statement)


def formulas(statement: Statement) -> Iterable[Node]:
    """What the statement itself evaluates or assigns to, leaving out its bodies."""
    match statement:
        case Call():
            offsets = (offset for _, offset in statement.operands)
            return *offsets, *_nodes_in(statement.parameters), *statement.scalars
        case Assign(value=Node() as value):
            return Node("register", value.dtype, (statement.slot,)), value
        case Store():
            return statement.offset_bytes, statement.value
        case Declare():
            return (statement.allocation.size_bytes,)
        case Effect():
            return statement.arguments
        case Branch():
            return (statement.condition,)
        case Loop():
            return statement.begin, statement.end
    return ()


def _nodes_in(parameters: tuple[Any, ...]) -> Iterator[Node]:
    for item in parameters:
        if type(item) is Node:
            yield item
        elif type(item) is tuple:
            yield from _nodes_in(item)


def walk(block: Sequence[Statement]) -> Iterator[Statement]:
    for statement in block:
        yield statement
        for body in bodies(statement):
            yield from walk(body)


def assigns_its_end(loop: Loop) -> bool:
    slots = () if loop.over_blocks else registers(loop.end)
    return bool(slots) and any(type(s) is Assign and s.slot in slots for s in walk(loop.body))
