"""A compiled Ascend C kernel, and how it is launched."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from opbuild.model.diagnostic import Finding
from opbuild.model.tiling import TilingData
from opbuild.sim.ascendc.garbage import FILLERS, Garbage
from opbuild.sim.ascendc.launching import Arguments, Binary, run_once
from opbuild.sim.kernel import Array, Flowtable, Kernel, Result
from opbuild.sim.machine.memory.global_memory import bytes_of
from opbuild.sim.source import SourceLine


class AscendcKernel(Kernel):
    def __init__(self, binary: Binary) -> None:
        super().__init__()
        self.binary = binary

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
        """`flowtable` is the tiling data: the host's bytes, or by hand a list of arrays to join."""
        if not isinstance(flowtable, TilingData):
            flowtable = TilingData(b"".join(np.asarray(part).tobytes() for part in flowtable or ()))
        results = [*outputs, *in_place]
        masks = [*padding, *[None] * (len(results) - len(padding))]
        arguments = Arguments(
            inputs,
            results,
            masks,
            flowtable,
            1 if block_dim is None else block_dim,
            tiling_key,
            sum(workspace_bytes),
            prefilled,
            len(outputs),
        )
        # The first run changes the arrays that are updated in place.
        untouched = arguments.with_copies()
        garbage, started = Garbage(), time.process_time()
        result = run_once(self.binary, arguments, garbage)
        if not garbage.origins:
            return result
        # Garbage that bounds a loop must not cost the whole time limit again and again.
        seconds = min(self.binary.cpu_seconds, 1 + 4 * (time.process_time() - started))
        trial = _Trial(replace(self.binary, cpu_seconds=seconds), untouched, arguments, result)
        return trial.judged(garbage.origins)


@dataclass(frozen=True)
class _Trial:
    """Runs a kernel again with other garbage."""

    binary: Binary
    untouched: Arguments
    first: Arguments
    result: Result

    def judged(self, origins: dict[SourceLine, str]) -> Result:
        guilty = self._guilty(list(origins), are_all=True)
        errors = [
            line.finding(
                "uninitialized", f"reads {origins[line]}; with other garbage there, {text}"
            )
            for line, text in guilty.items()
        ]
        others = [
            finding
            for finding in self.result.findings
            if finding.code != "uninitialized" or (finding.file, finding.line) not in guilty
        ]
        return replace(self.result, findings=(*errors, *others))

    def _guilty(self, lines: list[SourceLine], are_all: bool = False) -> dict[SourceLine, str]:
        """Halves the lines, to find each one whose garbage has an effect."""
        effects = (self._effect(Garbage(filler, None if are_all else lines)) for filler in FILLERS)
        effect = next(filter(None, effects), None)
        if effect is None:
            return {}
        middle = len(lines) // 2
        found = self._guilty(lines[:middle]) | self._guilty(lines[middle:]) if middle else {}
        return found or {lines[-1]: effect}

    def _effect(self, garbage: Garbage) -> str | None:
        arguments = self.untouched.with_copies(fresh_outputs=True)
        result = run_once(self.binary, arguments, garbage)
        if new := [error for error in result.errors if _place(error) not in self._errors]:
            return f"line {new[0].line} fails with {new[0].code}"
        for before, after, mask in zip(
            self.first.outputs, arguments.outputs, arguments.padding, strict=True
        ):
            changed = (bytes_of(before) != bytes_of(after)).reshape(-1, before.itemsize).any(axis=1)
            if (changed if mask is None else changed & ~mask.reshape(-1)).any():
                return "the output changes"
        return None

    @cached_property
    def _errors(self) -> set[tuple[str, str, int]]:
        return set(map(_place, self.result.errors))


def _place(finding: Finding) -> tuple[str, str, int]:
    return finding.code, finding.file, finding.line
