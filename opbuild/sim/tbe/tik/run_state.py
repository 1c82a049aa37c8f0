"""What one run of a TIK kernel keeps beside the machine."""

from collections import Counter
from dataclasses import dataclass, field

from opbuild.model.tiling import TilingData

# The pipe that sets a flag, the pipe that waits for it, and the event number.
Flag = tuple[str, str, int]


@dataclass
class RunState:
    # The launch's number of blocks. Unless the caller gives it, the first block finds it out.
    blocks: int | None
    tiling: TilingData | None
    batching: bool
    debugging: bool
    blocks_are_inferred: bool = False
    # The id() of every list of statements that was entered.
    entered: set[int] = field(default_factory=set)
    # For each core and flag: how many more times it was set than waited for.
    flags: Counter[tuple[int, Flag]] = field(default_factory=Counter)
    last_waits: dict[tuple[int, Flag], object] = field(default_factory=dict)
    # What batching has learnt about each loop.
    loop_histories: dict[object, object] = field(default_factory=dict)
