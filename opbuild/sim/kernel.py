"""What every front end gives back: a kernel that can be run, or the reason why there is none."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from opbuild.model.diagnostic import Finding
from opbuild.model.tiling import TilingData
from opbuild.sim.work import Work

Array = NDArray[Any]

# The host's bytes, or by hand: a number for each InputScalar and an array for each GM tensor.
Flowtable = TilingData | Sequence[int | float | Array]


class KernelError(Exception):
    """The kernel was refused while it was traced or compiled."""

    def __init__(self, *findings: Finding) -> None:
        super().__init__(*findings)
        self.findings = findings

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))


class Unsupported(Exception):
    """The kernel used something that the simulator does not model."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding
        for raised in _raised_in_blocks.get():
            raised.append(self)


# A list for each `keeping_unsupported` block that is open.
_raised_in_blocks: ContextVar[tuple[list[Unsupported], ...]] = ContextVar("raised", default=())


@contextmanager
def keeping_unsupported() -> Iterator[None]:
    """Goes round an author's Python, whose `except` must not turn `Unsupported` into a pass.

    The first one that is raised inside leaves the block, whatever that code did with it.
    """
    raised: list[Unsupported] = []
    token = _raised_in_blocks.set((*_raised_in_blocks.get(), raised))
    try:
        yield
    except (Exception, SystemExit):
        if not raised:
            raise
    finally:
        _raised_in_blocks.reset(token)
    if raised:
        raise raised[0]


@dataclass(frozen=True)
class Result:
    findings: tuple[Finding, ...] = ()
    # None where the kernel did not run as machine instructions.
    work: Work | None = None
    # What the kernel printed.
    printed: str = ""
    # Whether an error stopped a core before its end.
    halted: bool = False
    # Instead of `work`, for a DSL kernel that ran to its end: its calls and its tensors' bytes.
    graph_work: Work | None = None
    # The file and line of a SyncAll at which several cores waited for each other.
    barrier: tuple[str, int] | None = None

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.severity == "error")


class Kernel(ABC):
    """A kernel that is built for one chip, and runs any number of times."""

    def __init__(self) -> None:
        # What the kernel told the host through `add_compile_info`.
        self.compile_info: dict[str, Any] = {}

    @abstractmethod
    def run(
        self,
        inputs: Sequence[Array],
        outputs: Sequence[Array],
        flowtable: Flowtable | None = None,
        *,
        block_dim: int | None = None,
        tiling_key: int = 0,
        workspace_bytes: Sequence[int] = (),
        padding: Sequence[NDArray[np.bool_] | None] = (),
        prefilled: Collection[int] = (),
        in_place: Sequence[Array] = (),
    ) -> Result:
        """Fills `outputs`. One array in both lists is updated in place.

        Absent optional tensors are left out and dynamic ones are flattened. `padding` marks, for
        each output, the elements that nobody reads: they may stay unwritten or hold garbage.
        `prefilled` has the positions of the outputs whose content the kernel may read and keep.
        `in_place` has the arrays of `inputs` that it may change although no output aliases them;
        in `padding` and in the result's `work`, they count as further outputs.
        A fault of the kernel's is a finding; only `Unsupported` is raised.
        """
