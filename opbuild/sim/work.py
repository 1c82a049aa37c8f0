"""What a run cost, counted as it went. None of it is a prediction of time on a device."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray

from opbuild.model.diagnostic import Finding


class Writer(NamedTuple):
    core: int
    file: str
    line: int


class MemoryUse(NamedTuple):
    """What a launch did to memory that outlives it."""

    # The starts and the ends, in bytes.
    read: tuple[NDArray[Any], NDArray[Any]]
    written: tuple[NDArray[Any], NDArray[Any]]
    # For each byte: 0 for a value, 1 for what it held before, and else a key of `causes`.
    marks: NDArray[Any] | None
    causes: Mapping[int, Finding]


_Lines = Callable[[], Sequence[tuple[str, int]]]


@dataclass(frozen=True, kw_only=True)
class Work:
    """The defaults stand for what a DSL kernel leaves to the vendor's compiler."""

    # The most that was live at once in each on-chip memory, such as "UB".
    peak_bytes: Mapping[str, int] = field(default_factory=dict)
    # By route, such as "GM->UB". For a DSL kernel, the sizes of its "inputs" and "outputs".
    moved_bytes: Mapping[str, int]
    # The longest load from GM among those that bring an eighth of all bytes or more.
    tile_bytes: int = 0
    # Whether a copy skipped bytes of GM between its bursts.
    has_strided_copies: bool = False
    # How often each instruction or DSL call ran.
    instructions: Mapping[str, int]
    # The elements in the results of each DSL call.
    elements: Mapping[str, int] = field(default_factory=dict)
    # Vector lanes that masks left on, and the lanes of the same repeats at full width.
    lanes_used: int = 0
    lanes_offered: int = 0
    instructions_per_core: tuple[int, ...] = ()
    # How many loop iterations the simulator ran side by side. It changes only its speed.
    batched_iterations: int = field(default=0, compare=False)
    # The file and line of each statement that was traced but that this run never reached.
    lines_not_run: _Lines = field(default=tuple, compare=False, repr=False)
    # The file and line of each TIK statement, or call of the Ascend C API, that this run reached.
    lines_run: _Lines = field(default=tuple, compare=False, repr=False)
    # For a launch of a program: one for each region of its memory.
    memory_uses: Sequence[MemoryUse] = field(default=(), compare=False, repr=False)
    # Takes the number of an output and a flat element index in it.
    last_writer: Callable[[int, int], Writer | None] = field(
        default=lambda output, element: None, compare=False, repr=False
    )
