"""An integer divided by zero has no defined result, so a run can choose which one it gets.

If two runs with different choices agree, the kernel discards those elements.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from opbuild.sim.kernel import Array

Extreme = Literal["min", "max"]
EXTREMES: tuple[Extreme, ...] = ("min", "max")


@dataclass
class ZeroDivision:
    # The limit of the dtype that it gives. With None, it gives 0.
    gives: Extreme | None = None
    happened: bool = False


_current: ContextVar[ZeroDivision] = ContextVar("zero_division")


@contextmanager
def watching(gives: Extreme | None = None) -> Iterator[ZeroDivision]:
    division = ZeroDivision(gives)
    token = _current.set(division)
    try:
        yield division
    finally:
        _current.reset(token)


def watched(function: Callable[[Array, Array], Any]) -> Callable[[Array, Array], Any]:
    """`function` gives a quotient or a remainder, and 0 for an integer divided by zero."""

    def divide(left: Array, right: Array) -> Any:
        result = function(left, right)
        if result.dtype.kind not in "iu" or right.all():
            return result
        division = _current.get(ZeroDivision())
        division.happened = True
        if division.gives is None:
            return result
        return np.where(right == 0, getattr(np.iinfo(result.dtype), division.gives), result)

    return divide
