"""Finds out whether a mismatch comes from the chip's estimates, by a run with exact values."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import redirect_stdout, suppress
from pathlib import Path
from typing import Protocol, TypeVar

from msgspec.structs import replace

from opbuild.model.diagnostic import Finding
from opbuild.runtime.errors import EARLY_ENDS
from opbuild.sim import Result
from opbuild.sim.machine.numbers.reciprocals import ESTIMATE, without_estimates
from opbuild.testing import evidence
from opbuild.testing.failure import MappedFinding

_MOST_NAMED_LINES = 3


class _HasResult(Protocol):
    @property
    def result(self) -> Result: ...


_Run = TypeVar("_Run", bound=_HasResult)


def compared_with_causes(
    run: Callable[[], _Run], first: _Run, compare: Callable[[_Run], Iterable[Finding]]
) -> list[Finding]:
    """What `compare` finds in `first`, which `run` gave."""
    findings = list(compare(first))
    estimates = [finding for finding in first.result.findings if finding.code == ESTIMATE]
    if not (estimates and _wrong_tensors(findings)):
        return findings
    cured: set[str] = set()
    with without_estimates(), evidence.collecting(), redirect_stdout(None), suppress(*EARLY_ENDS):
        if not (exact := run()).result.halted:
            cured = _wrong_tensors(findings) - _wrong_tensors(compare(exact))
    return [
        _with_cause(finding, estimates) if _wrong_tensors([finding]) & cured else finding
        for finding in findings
    ]


def _wrong_tensors(findings: Iterable[Finding]) -> set[str]:
    return {finding.map["tensor"] for finding in findings if isinstance(finding, MappedFinding)}


def _with_cause(mismatch: Finding, estimates: Sequence[Finding]) -> Finding:
    places = list(dict.fromkeys(f"{Path(each.file).name}:{each.line}" for each in estimates))
    if len(places) > _MOST_NAMED_LINES:
        places[_MOST_NAMED_LINES:] = ["another line"]
    cause = f"the cause is the estimate at {' or '.join(places)}, since exact values there pass"
    advice = dict.fromkeys(each.message for each in estimates)
    return replace(mismatch, message="; ".join([mismatch.message, cause, *advice]))
