"""How one run of a kernel differs from the other runs of the same launch."""

from dataclasses import dataclass

from opbuild.sim.machine.checks.races import SharedBytes
from opbuild.sim.machine.checks.scalar_garbage import Filler


@dataclass(frozen=True)
class Attempt:
    # Cores may run side by side and ahead of their calls. Such a run counts only if it is clean.
    is_optimistic: bool = False
    # Native code gets a copy of every tensor from the start.
    copies_tensors: bool = False
    # An input may hold a flag, so its reads are logged as those of other tensors are.
    shares_inputs: bool = False
    # The bytes at which a race checker watches.
    shared: SharedBytes | None = None
    filler: Filler | None = None
    # A limit below the kernel's own.
    cpu_seconds: float | None = None
