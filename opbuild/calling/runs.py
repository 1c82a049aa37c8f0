"""What one run of an operator gives its caller."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from opbuild.model.diagnostic import Finding


class Outputs(tuple[Any, ...]):
    """The outputs in their declared order. A name works as an index too."""

    by_name: dict[str, Any]

    @classmethod
    def of(cls, by_name: Mapping[str, Any]) -> Self:
        outputs = cls(by_name.values())
        outputs.by_name = dict(by_name)
        return outputs

    def __getitem__(self, index: Any) -> Any:
        return self.by_name[index] if isinstance(index, str) else super().__getitem__(index)


@dataclass(frozen=True)
class RunReport:
    # Empty if the kernel did not start, or took its process with it.
    outputs: Outputs
    # A finding that is waived is a note.
    findings: tuple[Finding, ...]
    # By the kernel and by the host code.
    printed: str

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "error")
