"""The scalar unit's loads and stores of one element."""

from functools import cache
from typing import Any

import numpy as np

from opbuild.sim.machine.memory.buffers import Buffer
from opbuild.sim.machine.memory.patterns import strided
from opbuild.sim.machine.memory.taint import Tainted, as_bytes, per_element
from opbuild.sim.machine.numbers.conversion import is_float, numpy_dtype
from opbuild.sim.machine.operations.operation import CorePort, Operation


class ElementAccess:
    """Integers are Python's, floats are NumPy scalars, and garbage is `Tainted`."""

    def __init__(self, dtype: str) -> None:
        self.pattern = strided(numpy_dtype(dtype), (), (), 1)
        self.loading, self.storing = Operation(), Operation()
        self.loading.identify("scalar_load", "S")
        self.storing.identify("scalar_store", "S")
        self._is_float = is_float(self.pattern.dtype)

    def load(self, machine: CorePort, buffer: Buffer, offset: int) -> Any:
        machine.core.executed[self.loading] += 1
        view = buffer.peek(offset, self.pattern) if machine.observer is None else None
        taint = None
        if view is None:
            machine.pipe = "S"
            view, taint = machine.load((buffer, offset), self.pattern)
        value = view[()] if self._is_float else view.item()
        if taint is None:
            return value
        origin = machine.origins[int(per_element(taint))]
        if self._is_float:
            return Tainted(value, origin)
        bits = machine.origins.garbage_bits[as_bytes(taint)].view(self.pattern.dtype)
        return Tainted(value, origin, int(bits[0]))

    def store(self, machine: CorePort, buffer: Buffer, offset: int, value: Any) -> None:
        machine.core.executed[self.storing] += 1
        taint = None
        if type(value) is Tainted:
            bits = as_bytes(np.asarray(value.bits % (1 << 64)).astype(self.pattern.shadow_dtype))
            marks = np.full_like(bits, machine.origins.mark(value.origin))
            taint = machine.origins.restrict(marks, bits).view(self.pattern.shadow_dtype)[..., 0]
            value = value.value
        elif machine.observer is None and (out := buffer.claim(offset, self.pattern)) is not None:
            out[()] = value
            return
        machine.pipe = "S"
        machine.store((buffer, offset), self.pattern, value, taint)


@cache
def element_access(dtype: str) -> ElementAccess:
    return ElementAccess(dtype)
