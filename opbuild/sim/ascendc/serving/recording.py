"""What a stretch of calls did to values, so that it can be done again with other data words."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from opbuild.sim.ascendc.bridge.arguments import Value
from opbuild.sim.ascendc.serving.steps import Step
from opbuild.sim.machine.batches.rows import Rows
from opbuild.sim.machine.memory.buffers import Buffer
from opbuild.sim.machine.memory.offsets import offsets_from
from opbuild.sim.machine.numbers.conversion import Array

_WORD = np.iinfo(np.int64)


class Remote(NamedTuple):
    """A step's tensor in global memory."""

    tensor: Buffer
    # The data word that holds the address, and its value for offset 0.
    word: int
    origin: int
    follows_loads: bool


class Use(NamedTuple):
    """A step, with all that one call adds to it but its data words. See `run_step`."""

    step: Step
    first_word: int
    scalars: tuple[Any, ...]
    remote: Remote | None


class ScalarWork(NamedTuple):
    """What a call did to values outside its steps."""

    run: Callable[[], None]
    first_word: int


def run_step(
    rows: Rows,
    words: Array,
    step: Step,
    first_word: int,
    scalars: Sequence[Any],
    remote: Remote | None,
) -> None:
    """`words` has a row for each of `rows`, in which those of the call start at `first_word`.

    A scalar is either the same in all rows, or the `Value` that says where to find it.
    """
    if scalars:
        scalars = [s.column(words, first_word) if type(s) is Value else s for s in scalars]
    if remote is None:
        rows.perform(step.operation, step.operands, scalars)
        return
    tensor, word, origin, rows.follows_loads = remote
    place = tensor, offsets_from(words[:, first_word + word], origin)
    step.operation.apply(rows, [operand or place for operand in step.operands], scalars)


class Recording:
    """It counts data words from the start of its stretch, which is `first_word` in the trace."""

    def __init__(self, first_word: int) -> None:
        self.first_word = first_word
        self.work: list[Use | ScalarWork] = []
        # The value of each word that all rows shared.
        self.same_words: dict[int, int] = {}
        self.word_count = 0
        # False if a call touched values in a way that was not recorded.
        self.is_whole = True

    @cached_property
    def uses(self) -> list[Use]:
        return [each for each in self.work if isinstance(each, Use)]

    def misfits(self, words: Array) -> Array:
        """Marks the words that set another mode, or that leave their tensor."""
        lowest, highest = self._limits
        return np.asarray((words < lowest) | (words > highest))

    @cached_property
    def _limits(self) -> tuple[Array, Array]:
        lowest, highest = np.full(self.word_count, _WORD.min), np.full(self.word_count, _WORD.max)
        for word, value in self.same_words.items():
            lowest[word] = highest[word] = value
        for step, first_word, _, remote in self.uses:
            if remote is not None:
                word = first_word + remote.word
                last = remote.origin + remote.tensor.size_bytes - step.remote_extent_bytes
                lowest[word] = max(lowest[word], remote.origin)
                highest[word] = min(highest[word], last)
        return lowest, highest
