"""Decides how many iterations of a loop to try side by side, and falls back where that fails."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from opbuild.sim.machine.batches.iterations import Batch
from opbuild.sim.machine.faults import Fault, Replay, Split
from opbuild.sim.machine.memory.taint import Tainted
from opbuild.sim.tbe.tik import nodes
from opbuild.sim.tbe.tik.evaluation import evaluator
from opbuild.sim.tbe.tik.lockstep import BatchedBody, Lockstep, progression
from opbuild.sim.tbe.tik.nodes import Node
from opbuild.sim.tbe.tik.program import (
    MACHINE,
    RUN,
    Allocation,
    Assign,
    Barrier,
    Call,
    Effect,
    Field,
    Frame,
    Jump,
    Loop,
    Store,
    assigns_its_end,
    walk,
)
from opbuild.sim.tbe.tik.scalar_math import is_integer
from opbuild.sim.tbe.tik.sweep_runs import run_sweep
from opbuild.sim.tbe.tik.sweeps import is_invariant, sweep_strides

# A batched instruction costs about as much as this many sequential ones.
_FEWEST_ITERATIONS = 12
_FIRST_ITERATIONS = 64
_MOST_ITERATIONS = 1 << 16
# Batches of this size stay in the processor's cache.
_BATCH_BYTES = 1 << 21
_GROWTH = 8
# Enough for a first tile and a tail that differ from the rest.
_MOST_SPLITS = 3
_NEVER = 1 << 62

# glibc returns freed memory to the system until it has once freed a block this large. Otherwise
# every batch would fault in the pages of its temporary arrays, which costs more than the sums.
np.empty(8 * _BATCH_BYTES, np.uint8)


@dataclass
class _History:
    """How batching has fared with one loop, in one run."""

    size: int = _FIRST_ITERATIONS
    failures_in_a_row: int = 0
    # How many iterations to run one by one before the next try.
    pause: int = 0
    splits_left: int = 0

    def failed(self, count: int) -> None:
        """One odd iteration spoils a large batch, so only small ones count against the loop."""
        self.size = max(_FEWEST_ITERATIONS, count // 2)
        if count <= _FIRST_ITERATIONS:
            self.pause = 4**self.failures_in_a_row
            self.failures_in_a_row += 1

    def succeeded(self, bytes_per_iteration: int) -> None:
        fitting = _BATCH_BYTES // bytes_per_iteration
        self.size = min(fitting, _GROWTH * self.size, _MOST_ITERATIONS)
        self.failures_in_a_row = 0
        # Large operands gain nothing from a batch.
        if fitting < _FEWEST_ITERATIONS:
            self.pause = _NEVER


def can_batch(loop: Loop, tiling: Allocation | None) -> bool:
    for statement in walk([loop]):
        match statement:
            case Assign(field=Field(source)) | Store(field=Field(source)) if source is tiling:
                return False
            case Loop() if assigns_its_end(statement):
                return False
            case Call(results=(_, *_)) | Loop(over_blocks=True) | Barrier() | Effect() | Jump():
                return False
    return True


def fewest_iterations(loop: Loop) -> int:
    """A batch pays off at once if it turns an inner loop into single steps."""
    sweeps = (isinstance(inner, Loop) and sweep_strides(inner) for inner in loop.body)
    return 2 if any(sweeps) else _FEWEST_ITERATIONS


class BatchedLoop:
    def __init__(self, loop: Loop, in_order: Callable[[Frame, range], None]) -> None:
        self._loop = loop
        self._in_order = in_order
        self._fewest = fewest_iterations(loop)
        assignments = [statement for statement in walk(loop.body) if isinstance(statement, Assign)]
        slots = [assignment.slot for assignment in assignments]
        self._assigned = frozenset(slots)
        # Scalars that each iteration advances by the same amount, with that amount.
        self._counters = [
            (statement.slot, step.dtype, evaluator(step))
            for statement in loop.body
            if isinstance(statement, Assign)
            and (step := self._step_of(statement)) is not None
            and slots.count(statement.slot) == 1
        ]

    def _step_of(self, assignment: Assign) -> Node | None:
        value = assignment.value
        if value is None or assignment.declares or not is_integer(value.dtype):
            return None
        step = nodes.binary("sub", value, Node("register", value.dtype, (assignment.slot,)))
        changing = self._assigned | {self._loop.slot}
        return step if is_invariant(step, changing) else None

    def run(self, frame: Frame, span: range) -> None:
        history = _history(frame, self._loop)
        history.splits_left = _MOST_SPLITS
        total = len(span)
        while len(span) >= self._fewest:
            if history.pause:
                count = min(history.pause, len(span))
                self._in_order(frame, span[:count])
                history.pause -= count
            else:
                count = self._try(frame, span[: history.size], total, history)
            span = span[count:]
        self._in_order(frame, span)

    def _try(self, frame: Frame, span: range, total: int, history: _History) -> int:
        """Returns how many iterations are done."""
        batch = Batch(frame[MACHINE], len(span))
        batch.origins.frozen = True
        try:
            self._run_together(frame, span, total, batch)
        except (Replay, Fault) as failure:
            batch.roll_back()
            alike = failure.iteration if isinstance(failure, Split) else None
        else:
            batch.machine.batched_iterations += len(span)
            history.succeeded(batch.bytes_per_iteration)
            return len(span)
        finally:
            batch.origins.frozen = False
        if alike is None or not history.splits_left:
            history.failed(len(span))
            return 0
        history.splits_left -= 1
        if alike >= self._fewest:
            return self._try(frame, span[:alike], total, history)
        self._in_order(frame, span[:alike])
        return alike

    def _run_together(self, frame: Frame, span: range, total: int, batch: Batch) -> None:
        def prefers_inner(inner: Loop, count: int) -> bool:
            return count > total and not _history(frame, inner).failures_in_a_row

        values: dict[int, Any] = {self._loop.slot: span}
        for slot, dtype, step in self._counters:
            first, amount = frame[slot], step(frame)
            if Tainted not in (type(first), type(amount)):
                counted = progression(first, amount, len(span), dtype)
                if counted is not None:
                    values[slot] = counted
        may_split = _history(frame, self._loop).splits_left > 0
        shared = BatchedBody(batch, frame, self._assigned, prefers_inner, run_sweep, may_split)
        body = Lockstep(shared, values, None)
        body.run(self._loop.body)
        batch.commit()
        for slot, value in body.last_values().items():
            frame[slot] = value
        frame[RUN].entered |= shared.entered
        for space, live_bytes in shared.usage:
            batch.machine.note_usage(space, live_bytes)


def _history(frame: Frame, loop: Loop) -> _History:
    history: _History = frame[RUN].loop_histories.setdefault(loop, _History())
    return history
