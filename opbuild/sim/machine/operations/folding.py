"""Repeats that accumulate into one row, which is how kernels reduce, as one NumPy call."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from opbuild.sim.machine.numbers.extremes import has_negative_zero
from opbuild.sim.machine.numbers.saturation import overflow
from opbuild.sim.machine.operations.computation import Computation
from opbuild.sim.machine.operations.operation import AnyOperand, Operation, Port

_EXTREMES = (np.maximum, np.minimum)
_COMMUTING = (np.add, np.multiply, *_EXTREMES)


class Fold(Operation):
    """`whole` is all repeats, `single` is one, and `in_turn` takes over if anything is unusual."""

    def __init__(self, whole: Computation, single: Computation, in_turn: Operation) -> None:
        self._ufunc = whole.ufunc
        self._rows = whole.sources[0]
        self._total = single.target
        self._in_turn = in_turn

    @staticmethod
    def suits(single: Computation, advance_bytes: Sequence[int]) -> bool:
        return (
            single.ufunc in _COMMUTING
            and len(single.sources) == 2
            and advance_bytes[0] == advance_bytes[2] == 0
            and single.target is single.sources[1]
            # With one lane, NumPy would add in pairs instead of in order.
            and single.target.shape[-1] > 1
        )

    def identify(self, name: str, pipe: Any) -> None:
        self._in_turn.identify(name, pipe)

    def apply(self, port: Port, operands: Sequence[AnyOperand], scalars: Sequence[Any]) -> None:
        if not self._at_once(port, *operands):
            self._in_turn.apply(port, operands, scalars)

    def _at_once(self, port: Port, target: AnyOperand, rows: AnyOperand, old: AnyOperand) -> bool:
        total = self._total
        if port.distance(target, total, old, total) != 0:
            return False
        if port.distance(target, total, rows, self._rows) is not None:
            return False
        (first, old_taint), (rest, taint) = port.load(old, total), port.load(rows, self._rows)
        axis = first.ndim - len(total.shape)
        if old_taint is not None or taint is not None or first.shape[:axis] != rest.shape[:axis]:
            return False
        assert self._ufunc is not None
        terms = np.ascontiguousarray(np.concatenate([first, rest], axis))
        if self._ufunc in _EXTREMES and has_negative_zero(terms):
            return False
        overflow.seen = False
        result = self._ufunc.reduce(terms, axis, first.dtype, keepdims=True, initial=None)
        if overflow.seen:
            return False
        port.store(target, total, result)
        return True
