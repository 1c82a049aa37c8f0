"""Finds data on which golden.py gives a result that a correct kernel can be held to."""

from collections.abc import Iterator

import numpy as np
from msgspec.structs import replace

from opbuild.model.cases import Case
from opbuild.model.diagnostic import Finding
from opbuild.model.dtypes import DTYPES
from opbuild.registry.descriptions import tensors_of
from opbuild.sim.kernel import Array
from opbuild.testing.bench import Bench
from opbuild.testing.failure import CaseFailure
from opbuild.testing.generated.drafting import FALLBACK_RANGES, Drafter
from opbuild.testing.generated.sketch import Sketch
from opbuild.testing.golden import Arrays, rounded
from opbuild.testing.named_cases import CaseJob
from opbuild.testing.plan import Run
from opbuild.testing.trial import Trial

_DRAWS_PER_RANGE = 2
# Once golden has taken smaller cases, one this large is not worth computing twice.
_UNSCREENED_ELEMENTS = 200_000
# No bound on the data mends these.
_SCRIPT_MISTAKES = (ImportError, SyntaxError, NameError, AttributeError, TypeError)


class Screen:
    def __init__(self, bench: Bench, run: Run, drafter: Drafter) -> None:
        self._bench = bench
        self._run = run
        self._drafter = drafter
        # The first of FALLBACK_RANGES that has worked. Later cases start there.
        self._fallback: int | None = None
        # Why data was last turned down.
        self.objection: Finding | None = None

    def case(self, sketch: Sketch, name: str, seed: int, elements: int) -> Case | None:
        """Raises OperatorError if the operator refuses the sketch whatever the data."""
        for fallback in range(self._fallback or 0, len(FALLBACK_RANGES)):
            case = self._drafter.case(sketch, name, seed, fallback)
            if self._fallback is not None and elements > _UNSCREENED_ELEMENTS:
                return case
            if usable := self._usable(case, sketch):
                self._fallback = fallback if self._fallback is None else self._fallback
                return usable
        return None

    def _usable(self, case: Case, sketch: Sketch) -> Case | None:
        assert case.seed is not None
        for draw in range(_DRAWS_PER_RANGE):
            drawn = replace(case, seed=case.seed + draw)
            trial = Trial(CaseJob(self._bench, replace(self._run, case=drawn)))
            try:
                trial.inferred()
                expected = trial.golden
                if not sketch.special:
                    _require_finite(trial, expected, drawn)
                if sketch.values == "wide":
                    _require_no_overflow(trial, expected, drawn)
            except CaseFailure as failure:
                self.objection = _with_advice(failure)
            else:
                return drawn
        return None


def _with_advice(failure: CaseFailure) -> Finding:
    finding = failure.finding
    if finding.code != "golden" or isinstance(failure.__cause__, _SCRIPT_MISTAKES):
        return finding
    advice = "no generated data was usable, so bound it under `generate` in tests.yaml"
    return replace(finding, message=f"{finding.message}; {advice}")


def _require_finite(trial: Trial, expected: Arrays, case: Case) -> None:
    for name, array, dtype in _with_dtypes(trial, expected):
        stored = rounded(array, dtype) if DTYPES[dtype].kind == "float" else array
        if not np.isfinite(stored).all():
            message = f"golden gives {name} a value that is not finite"
            raise CaseFailure("golden", case.location, message)


def _require_no_overflow(trial: Trial, expected: Arrays, case: Case) -> None:
    for name, array, dtype in _with_dtypes(trial, expected):
        if DTYPES[dtype].kind in ("int", "uint"):
            limits = np.iinfo(dtype)
            if ((array < limits.min) | (array > limits.max)).any():
                message = f"golden gives {name} a value beyond {dtype}"
                raise CaseFailure("golden", case.location, message)


def _with_dtypes(trial: Trial, expected: Arrays) -> Iterator[tuple[str, Array, str]]:
    for name, arrays in expected.items():
        for array, desc in zip(arrays, tensors_of(trial.op.outputs.get(name)), strict=False):
            yield name, array, desc.dtype
