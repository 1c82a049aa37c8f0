"""What a run finds, and the exceptions that end it early."""

from collections.abc import Callable, Hashable, Iterable
from functools import cache

from opbuild.model.diagnostic import Finding, Severity
from opbuild.sim.source import SourceLine

# A front end's own token for a place in the kernel. It becomes a line only when one is needed.
Site = Hashable


class Fault(Exception):
    """A broken rule that stops the core. The code `unsupported` ends the run as `Unsupported`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message


class Replay(Exception):
    """A batch met something that it cannot prove harmless: its iterations must run one by one."""


class Split(Replay):
    """The iterations before this one act alike, so they may be tried again as a batch."""

    def __init__(self, iteration: int) -> None:
        super().__init__(iteration)
        self.iteration = iteration


class Restart(Exception):
    """The run is thrown away. The launch starts again, with one core and one call at a time."""

    def __init__(self, copies_tensors: bool = False, shares_inputs: bool = False) -> None:
        super().__init__()
        self.copies_tensors = copies_tensors or shares_inputs
        self.shares_inputs = shares_inputs


def require(condition: object, message: str, code: str = "bad-argument") -> None:
    if not condition:
        raise Fault(code, message)


class Findings:
    """Keeps the first finding of each code and severity, for each line and subject."""

    def __init__(self, resolve: Callable[[Site], SourceLine]) -> None:
        self.line_of = cache(resolve)
        self._first: dict[tuple[str, Severity, SourceLine, str], Finding] = {}

    def has(self, code: str, severity: Severity, site: Site, subject: str) -> bool:
        return (code, severity, self.line_of(site), subject) in self._first

    def add(self, code: str, severity: Severity, site: Site, subject: str, message: str) -> None:
        line = self.line_of(site)
        self._first.setdefault(
            (code, severity, line, subject), line.finding(code, message, severity)
        )

    def extend(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            line = SourceLine(finding.file, finding.line)
            self._first.setdefault((finding.code, finding.severity, line, ""), finding)

    def mention(self, site: Site, beside: Site) -> str:
        """How a message at `beside` refers to `site`."""
        line = self.line_of(site)
        same_file = line.file == self.line_of(beside).file
        return f"line {line.line}" if same_file else f"{line.file}:{line.line}"

    def all(self) -> list[Finding]:
        return list(self._first.values())
