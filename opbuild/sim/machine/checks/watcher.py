"""What a run that studies polls is told by the machine and the front end."""

from typing import Protocol

from opbuild.sim.machine.memory.buffers import Buffer
from opbuild.sim.machine.memory.patterns import Pattern


class Watcher(Protocol):
    # Whether the running core should now let the others run. The front end clears it.
    asks_to_give_way: bool
    # Whether cores that are in the middle of a hand-off go before those that have yet to run.
    hurries_hand_offs: bool
    # Whether the highest core goes first, of those that are on the chip together.
    reverses_cores: bool
    # How many reads got an older value than memory has. Such a core is not really waiting.
    stale_reads: int

    def begin_turn(self) -> None: ...

    def catch_up(self) -> None:
        """Call it whenever native code has run, since its raw pointers tell nobody."""

    def before_read(self, buffer: Buffer, start: int, pattern: Pattern) -> None: ...

    def before_write(self, buffer: Buffer, start: int, pattern: Pattern) -> None: ...

    def after_write(self, buffer: Buffer, start: int, pattern: Pattern, atomic: bool) -> None: ...

    def orders_scalar_writes(self, buffer: Buffer, start: int, end: int) -> bool:
        """Whether the scalar units' writes to this range are known to follow one another."""
