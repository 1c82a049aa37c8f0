"""Finds the core and the line that stored an element of an output."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from opbuild.sim.kernel import Array
from opbuild.sim.work import Work, Writer


@dataclass(frozen=True)
class Writers:
    """Traces the elements of a tensor back to the stores of the kernel."""

    work: Work | None
    output_number: int
    stored_shape: tuple[int, ...]
    # What moved the elements between the kernel's memory and the caller's array.
    rearrangements: tuple[Callable[[Array], Array], ...] = ()

    def after(self, rearrangement: Callable[[Array], Array]) -> "Writers":
        return replace(self, rearrangements=(*self.rearrangements, rearrangement))

    def of(self, positions: Array) -> list[Writer | None]:
        """None stands for an element that was never written."""
        if self.work is None:
            return []
        stored = np.arange(np.prod(self.stored_shape, dtype=int)).reshape(self.stored_shape)
        for rearrange in self.rearrangements:
            stored = rearrange(stored)
        elements = stored.flat[positions].tolist()
        return [self.work.last_writer(self.output_number, element) for element in elements]
