"""Short kernels, each with the values or the finding that it must give on one chip."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pytest

from opbuild.model.releases import NEWEST_RELEASE
from opbuild.sim.kernel import Unsupported
from tests.sim.ascendc.kernels import MARK, Suite

RAMP = np.arange(1024, dtype=np.float32)
_FILL_Z = "Out(z, In<float>(y, 8)); PipeBarrier<PIPE_ALL>();"


class Expectation(NamedTuple):
    soc: str
    key: int
    x: np.ndarray
    y: np.ndarray
    # The array that z must hold, or the severity, the code and some words of the only finding.
    outcome: np.ndarray | tuple[str, str, str]


class Expectations:
    def __init__(self, cann=NEWEST_RELEASE.number):
        self.cases = []
        self._cann = cann
        self._suites = defaultdict(lambda: Suite(cores=3))

    def gives(self, name, body, z, x=RAMP, y=RAMP, soc="910b"):
        self._add(name, body, np.ravel(z), x, y, soc)

    def finds(self, name, body, code, words="", x=RAMP, y=RAMP, soc="910b", severity="error"):
        """The finding is at the last line of `body`."""
        self._add(name, f"{_FILL_Z}\n{body}  {MARK}", (severity, code, words), x, y, soc)

    def _add(self, name, body, outcome, x, y, soc):
        expectation = Expectation(soc, self._suites[soc].add(body), x, y, outcome)
        self.cases.append(pytest.param(expectation, id=f"{name}, on {soc}"))

    def check(self, expectation, folder, cache_folder):
        soc, key, x, y, outcome = expectation
        suite = self._suites[soc]
        has_values = isinstance(outcome, np.ndarray)
        z = np.zeros_like(outcome) if has_values else np.zeros(8, np.float32)
        run = suite.runner(folder, cache_folder)
        try:
            result = run(key, x, y, z, built={"soc": f"ascend{soc}", "cann": self._cann})
            findings = [finding for finding in result.findings if finding.severity != "note"]
        except Unsupported as stop:
            findings = [stop.finding]
        if has_values:
            assert not findings, findings
            np.testing.assert_array_equal(z, outcome)
        else:
            severity, code, words = outcome
            found = [(finding.severity, finding.code, finding.line) for finding in findings]
            assert found == [(severity, code, suite.line(key))], findings
            assert words in findings[0].message, findings
