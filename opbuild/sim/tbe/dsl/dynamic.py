"""Run-time shapes and attributes: the variables of a dynamic-shape kernel."""

import math
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal

from opbuild.sim.source import unsupported
from opbuild.sim.tbe.build_context import current_build
from opbuild.sim.tbe.dsl.expr import Var
from opbuild.sim.tbe.dsl.patterns import CUTS, PATTERNS, ROLE, SHARED, Description, shape_of


@dataclass(eq=False)
class SizeSource:
    """The input whose array gives a group of sizes their values."""

    shape: list[Any]
    # "axes" lists the axes to reduce, and "folded" is the tensor that they apply to.
    role: Literal["plain", "axes", "folded"]
    cuts: Sequence[int] = ()


class Size(Var):
    def __init__(self, name: str, origin: SizeSource) -> None:
        super().__init__(name)
        self.origin = origin


class InputValue(Var):
    """The first element of one of the kernel's inputs."""

    def __init__(self, name: str, position: int) -> None:
        super().__init__(name, "int64")
        self.position = position


def fold(shape: Sequence[int], axes: Sequence[int], rank: int) -> list[int]:
    """`shape` as `rank` sizes that are kept and reduced in turn, so that any axes become odd."""
    is_reduced = [axis in axes or axis - len(shape) in axes for axis in range(len(shape))]
    runs = groupby([(False, 1), *zip(is_reduced, shape, strict=True)], lambda pair: pair[0])
    sizes = [math.prod(size for _, size in run) for _, run in runs]
    return sizes + [1] * (rank - len(sizes))


def variable_shape(inputs: Sequence[Any], op_mode: str = "elewise") -> list[Any]:
    if op_mode not in PATTERNS:
        raise unsupported(f"variable_shape with the pattern {op_mode!r}")
    if op_mode == "segment":
        if len(inputs) != 3:
            raise unsupported("the segment pattern without an input for the number of segments")
        count = declared_variables()["num_segments"] = InputValue("num_segments", 2)
        return [*variable_shape(inputs[:2]), count]
    descriptions = inputs[0] if op_mode == "concat" else inputs
    shared: dict[tuple[int, ...], list[Any]] = {}

    def sizes(position: int, description: Description) -> list[Any]:
        own = _variables(position, description)
        if not description.get(SHARED):
            return own
        return list(shared.setdefault(tuple(shape_of(description)), own))

    return [
        sizes(position, each) if isinstance(each, dict) else each
        for position, each in enumerate(descriptions)
    ]


def _variables(position: int, description: Description) -> list[Any]:
    origin = SizeSource([], description.get(ROLE, "plain"), description.get(CUTS, ()))
    for axis, size in enumerate(shape_of(description)):
        origin.shape.append(Size(f"dim_{position}_{axis}", origin) if size == -1 else size)
    return list(origin.shape)


def declared_variables() -> dict[str, Var]:
    variables: dict[str, Var] = current_build.get().state.setdefault("variables", {})
    return variables


def var(name: str, bound: Any = None, dtype: str = "int32", addition: Any = None) -> Var:
    return declared_variables().setdefault(name, Var(name, dtype, bound))


var_attr = var


class Notes:
    """Hints that a kernel leaves for the scheduler, and may read back."""

    def __init__(self) -> None:
        self._notes: dict[str, Any] = {}

    def add(self, key: str, value: Any) -> None:
        self._notes[key] = value

    def get(self, key: str) -> Any:
        return self._notes.get(key)


def compute(_operator: Any = None) -> nullcontext[Notes]:
    notes = current_build.get().state["compute_notes"] = Notes()
    return nullcontext(notes)


def add_build_arg(key: str, value: Any) -> None:
    """Options of the compiler change no result."""


def add_exclude_bound_var(var_: Var) -> None:
    """A hint for the scheduler."""
