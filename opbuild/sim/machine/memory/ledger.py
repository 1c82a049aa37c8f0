"""Where a run stands, and what it has found so far."""

from collections.abc import Callable
from typing import Any

from opbuild.model.diagnostic import Severity
from opbuild.sim.kernel import Unsupported
from opbuild.sim.machine.faults import Fault, Findings, Replay, Site
from opbuild.sim.machine.memory.access_log import Authors
from opbuild.sim.machine.memory.buffers import Operand
from opbuild.sim.machine.memory.patterns import Pattern
from opbuild.sim.machine.memory.taint import UNWRITTEN, Origin, Origins, Tainted, as_bytes
from opbuild.sim.machine.numbers.conversion import Array
from opbuild.sim.source import SourceLine

_MOST_PRINTED = 1 << 20


class Ledger:
    """The part of a machine that tensors and checks write to."""

    def __init__(self, resolve: Callable[[Site], SourceLine]) -> None:
        # The front end sets these two. `loop_indices` gives text such as "i=3, j=0".
        self.site: Site = None
        self.loop_indices: Callable[[], str] = str

        self.findings = Findings(resolve)
        self.origins = Origins()
        self.authors = Authors()
        self.printed: list[str] = []
        self.halted = False
        self.report_count = 0
        self._printed_characters = 0

    # Garbage

    def attributed(self, taint: Array, operand: Operand, pattern: Pattern) -> Array:
        """Makes this read the origin of the unwritten bytes in `taint`."""
        marks = as_bytes(taint)
        unwritten = marks == UNWRITTEN
        if unwritten.any():
            marks[unwritten] = self.origins.mark(self._origin(operand, pattern, unwritten))
        return taint

    def _origin(self, operand: Operand, pattern: Pattern, unwritten: Array) -> Origin:
        buffer, offset = operand
        key = self.findings.line_of(self.site), buffer.name
        if key not in self.origins.by_key:
            if self.origins.frozen:
                raise Replay
            element, byte = divmod(int(unwritten.argmax()), pattern.dtype.itemsize)
            first = offset + int(pattern.element_offsets().flat[element]) + byte
            inside = first < buffer.size_bytes
            state = "which was never written" if inside else "which is past its end"
            description = f"byte {first} of {buffer.name}, {state}"
            self.origins.by_key[key] = Origin(
                self.site, buffer.name, description, inside, position=self.position()
            )
        return self.origins.by_key[key]

    def decide(self, value: Any, what: str) -> Any:
        """The number in `value`, which is about to decide `what`, such as "a branch"."""
        if not isinstance(value, Tainted):
            return value
        self.depends_on(value.origin, what)
        return value.value

    def depends_on(self, origin: Origin, what: str) -> None:
        source = self.site if origin.site is None else origin.site
        origin.effect = origin.effect or f"{what} at {self.findings.mention(self.site, source)}"
        if not origin.racy:
            cause = origin.description
            if source != self.site:
                cause = f"{self.findings.mention(source, self.site)} {origin.verb} {cause}"
            raise Fault("uninitialized", f"{what} depends on garbage: {cause}")

    # Findings

    def position(self) -> str:
        return ", ".join(filter(None, (f"core {self.authors.core}", self.loop_indices())))

    def report(self, code: str, severity: Severity, subject: str, message: str) -> None:
        """Adds a finding at the current site. Later ones on that line and subject are folded."""
        self.report_count += 1
        if not self.findings.has(code, severity, self.site, subject):
            if self.origins.frozen:
                raise Replay
            self.findings.add(code, severity, self.site, subject, f"{message} ({self.position()})")

    def print(self, text: str) -> None:
        """Keeps what the kernel prints, up to a limit."""
        if self._printed_characters < _MOST_PRINTED:
            self._printed_characters += len(text)
            self.printed.append(text)
            if self._printed_characters >= _MOST_PRINTED:
                self.printed.append("\n[further output was dropped]\n")

    def halt(self, fault: Fault) -> None:
        """Records the fault that stopped the running core. Other cores may still run."""
        if fault.code == "unsupported":
            raise Unsupported(self.findings.line_of(self.site).finding(fault.code, fault.message))
        self.report(fault.code, "error", "", fault.message)
        self.halted = True
