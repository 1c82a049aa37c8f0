"""Records statements, and keeps the scopes and the memory budget while a kernel is traced."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from opbuild.model.soc import Chip
from opbuild.sim.kernel import Unsupported
from opbuild.sim.machine.faults import Fault
from opbuild.sim.machine.memory.buffers import Space, capacity_bytes
from opbuild.sim.source import SourceLine, caller, refusal, unsupported
from opbuild.sim.tbe.build_context import BuildContext
from opbuild.sim.tbe.tik import nodes
from opbuild.sim.tbe.tik.program import (
    RESERVED_SLOTS,
    Allocation,
    Branch,
    Declare,
    Loop,
    Statement,
    TracedLine,
    formulas,
)


@dataclass
class Scope:
    body: list[Statement]
    loops: tuple[Loop, ...] = ()
    # Whether it can never run, as under a condition that is false while tracing.
    dead: bool = False
    copies: int = 1
    # The latest live buffer of each memory.
    top: dict[Space, Allocation] = field(default_factory=dict)
    tensors: list[Allocation] = field(default_factory=list)
    # What to call each Scalar and loop index that is declared here, by slot.
    registers: dict[int, str] = field(default_factory=dict)
    # The branch that an `else_scope` would belong to, and whether an earlier arm is sure to run.
    open_branch: tuple[Branch, bool] | None = None
    sites: dict[SourceLine, TracedLine] = field(default_factory=dict)


class Recorder:
    def __init__(self, build: BuildContext) -> None:
        self.build = build
        self.chip = build.chip
        self.root = self.scope = Scope([])
        self.slots = RESERVED_SLOTS
        self.global_tensors: list[Allocation] = []
        self.has_aliases = False
        self.has_barrier = False
        # Inside `new_stmt_scope(disable_sync=True)`.
        self.unsynchronised = False
        # Room that must be left in UB when the kernel is built.
        self.reserved_ub_bytes = 0
        self._closed: dict[int, str] = {}

    def new_slot(self, count: int = 1) -> int:
        self.slots += count
        return self.slots - count

    def site(self) -> TracedLine:
        line, sites = caller(), self.scope.sites
        if line not in sites:
            sites[line] = TracedLine(line, self.scope.loops)
        return sites[line]

    def emit(self, statement: Statement) -> None:
        self.check_scopes(statement)
        self.scope.body.append(statement)
        self.scope.open_branch = None

    def check_scopes(self, statement: Statement) -> None:
        """An expression or a view can carry a Scalar or a loop index out of its scope."""
        if not self._closed or self.scope.dead:
            return
        for formula in formulas(statement):
            for slot in nodes.registers(formula):
                if slot in self._closed:
                    message = f"{self._closed[slot]} is used after its scope has closed"
                    raise refusal("bad-argument", message)

    @contextmanager
    def nested(
        self,
        body: list[Statement],
        *,
        dead: bool = False,
        loop: Loop | None = None,
        copies: int | None = None,
    ) -> Iterator[None]:
        """What is declared inside dies at the end. Statements go to `body`."""
        outer = self.scope
        self.scope = Scope(
            body,
            outer.loops if loop is None else (*outer.loops, loop),
            outer.dead or dead,
            copies or outer.copies,
            dict(outer.top),
        )
        try:
            yield
        finally:
            for allocation in self.scope.tensors:
                allocation.live = False
            self._closed |= self.scope.registers
            self.scope = outer

    @contextmanager
    def refusing(self, emulation: str | None = None) -> Iterator[None]:
        """Turns a fault of the machine's into a refusal at the author's line.

        `emulation` names what the vendor would use if the chip itself lacks the instruction.
        """
        try:
            yield
        except Fault as fault:
            if self.scope.dead:
                return
            if fault.code == "unsupported-on-soc" and emulation:
                raise unsupported(emulation) from None
            if fault.code == "unsupported":
                raise Unsupported(caller().finding(fault.code, fault.message)) from None
            raise refusal(fault.code, fault.message) from None

    def used_bytes(self, space: Space) -> int:
        top = self.scope.top.get(space)
        return 0 if top is None else top.static_total_bytes

    def place(self, allocation: Allocation, free: bool = False) -> None:
        """Declares an on-chip buffer in the current scope."""
        space, used = allocation.space, self.used_bytes(allocation.space)
        allocation.below = self.scope.top.get(space)
        allocation.copies = 0 if free else self.scope.copies
        size = (nodes.value_of(allocation.size_bytes) or 0) * allocation.copies
        total = used + size if allocation.address is None else max(used, allocation.address + size)
        allocation.static_total_bytes = total
        self.has_aliases |= allocation.address is not None
        if total > capacity_bytes(self.chip, space):
            raise refusal("ub-overflow", overflow_message(allocation, size, total, self.chip))
        self.scope.top[space] = allocation
        self.scope.tensors.append(allocation)
        self.emit(Declare(self.site(), allocation))


def overflow_message(allocation: Allocation, size: int, total: int, chip: Chip) -> str:
    copies = f" for {allocation.copies} copies (thread_num)" if allocation.copies > 1 else ""
    return (
        f"{allocation.name} needs {size} bytes{copies}, which makes {total} live in "
        f"{allocation.space}; {chip.name} has {capacity_bytes(chip, allocation.space)}"
    )
