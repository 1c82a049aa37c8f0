"""Runs the middle of a tile loop from what one of its rounds did.

A round is a stretch of a trace that repeats. Its keys hold the state of the queues, so equal
rounds use the same buffers and wait for the same flags. The first two rounds and the last are
served call by call, and so show any hazard between pipes that the others could have. Of the
others, only the steps run: for all cores at once, or for many rounds at once if no round reads
on-chip bytes that an earlier one wrote.
"""

import numpy as np

from opbuild.sim.ascendc.serving.recording import Recording, run_step
from opbuild.sim.ascendc.serving.session import Session
from opbuild.sim.machine.batches.carried import CarriedBytes
from opbuild.sim.machine.batches.rows import Rows
from opbuild.sim.machine.faults import Replay, Restart
from opbuild.sim.machine.memory.buffers import Memory
from opbuild.sim.machine.numbers.conversion import Array

# The rounds of one batch should stay in the host's cache.
_BATCH_BYTES = 1 << 22


class Round:
    def __init__(self, session: Session, recording: Recording) -> None:
        self._session = session
        self._recording = recording
        self._uses = recording.uses

    def count_alike(self, words: Array) -> int:
        """How many rounds, from the first, have the same modes and stay inside the same tensors.

        The axes of `words` are cores, rounds and words.
        """
        is_unlike = self._recording.misfits(words).any(axis=(0, 2))
        return int(np.append(is_unlike, True).argmax())

    def repeat(self, cores: Rows, words: Array) -> None:
        machine, on_chip, count = self._session.machine, self._session.on_chip, words.shape[1]
        batches = -(-count * on_chip.row_bytes(on_chip.ub) // _BATCH_BYTES)
        kept = self._kept_bytes() if cores.count * batches < count else None
        machine.origins.frozen = True
        try:
            if kept is None:
                for number in range(count):
                    self._run(cores, words[:, number])
            else:
                self._run_side_by_side(cores, words, -(-count // batches), kept)
        except Replay:
            raise Restart from None
        finally:
            machine.origins.frozen = False

    def _run(self, rows: Rows, words: Array) -> None:
        for use in self._uses:
            rows.machine.site = use.step.site
            run_step(rows, words, *use)

    def _run_side_by_side(
        self, cores: Rows, words: Array, size: int, kept: list[tuple[Memory, slice]]
    ) -> None:
        """Each round gets a row of its own. The round after them all writes the core's memory."""
        count, values = words.shape[1], self._session.on_chip.rows(size, {})
        sizes = {size, count % size or size}
        batches = {
            n: Rows(cores.machine, {m: rows[:n] for m, rows in values.items()}, ()) for n in sizes
        }
        for row, core in enumerate(cores.cores):
            for memory, part in kept:
                values[memory][:, part] = cores.settled()[memory][row, part]
            for first in range(0, count, size):
                batch = batches[min(size, count - first)]
                batch.start_over((core,))
                self._run(batch, words[row, first : first + size])

    def _kept_bytes(self) -> list[tuple[Memory, slice]] | None:
        """Those that rounds read and do not write. None if a round depends on the one before."""
        used_bytes = self._session.on_chip.used_bytes
        carried = {memory: CarriedBytes(used) for memory, used in used_bytes.items()}
        kept = set()
        try:
            for use in self._uses:
                for buffer, offset, pattern, writes in use.step.accesses or ():
                    memory, start = buffer.memory, buffer.start_bytes + offset
                    if writes:
                        carried[memory].write(start, pattern, alike=True)
                    elif carried[memory].read(start, pattern):
                        kept.add((memory, start, start + pattern.extent_bytes))
        except Replay:
            return None
        return [(memory, slice(start, end)) for memory, start, end in kept]
