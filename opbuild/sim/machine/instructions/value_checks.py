"""A rule about the values of a call's sources, which only a run can check."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opbuild.model.diagnostic import Severity
from opbuild.sim.machine.memory.patterns import contiguous
from opbuild.sim.machine.numbers.conversion import Array, numpy_dtype
from opbuild.sim.machine.operations.operation import AnyOperand, Operation, Port


class ValueCheck(Operation):
    """`breaks` takes the sources and then the scalars. Lanes with garbage do not count."""

    pipe = "V"

    def __init__(
        self,
        breaks: Callable[..., Array],
        code: str,
        severity: Severity,
        message: str,
        dtype: str,
        count: int,
    ) -> None:
        self._breaks = breaks
        self._finding = code, severity, "values", message
        self._pattern = contiguous(numpy_dtype(dtype), (count,))

    def apply(self, port: Port, operands: Sequence[AnyOperand], scalars: Sequence[Any]) -> None:
        loaded = [port.load(operand, self._pattern) for operand in operands]
        # A batch has a scalar for each row.
        columns = [np.asarray(scalar)[..., None] for scalar in scalars]
        is_broken = self._breaks(*(values for values, _ in loaded), *columns)
        for _, taint in loaded:
            if taint is not None:
                is_broken = is_broken & (taint == 0)
        if is_broken.any():
            port.report(*self._finding)
