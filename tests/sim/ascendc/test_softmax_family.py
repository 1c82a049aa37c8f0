"""The library's softmax calls besides SoftMax, against the reference's formulas."""

import numpy as np
import pytest

from tests.sim.ascendc.kernels import Suite

SUITE = Suite(cores=3)
# Four rows of 16, of which 13 count.
X, Y = np.random.default_rng(0).uniform(-2, 2, (2, 4, 16)).astype(np.float32)
ROWS = "SoftMaxTiling(), {4, 16, 4, 13}"
TENSORS = """auto a = In<float>(x, 64), b = In<float>(y, 64), c = Local<float>(160);
auto sums = c[64], maxima = c[96], decay = c[128]; Duplicate(c, 0.0f, 160);
"""


def blocks(values):
    return np.repeat(values, 8)


def total(rows):
    return rows[:, :13].sum(1, keepdims=True)


FIRST = X[:, :13].max(1, keepdims=True)
BOTH = np.maximum(FIRST, Y[:, :13].max(1, keepdims=True))
FLASH = f"SoftmaxFlashV2<float>(c, sums, maxima, a, decay, sums, maxima, {ROWS});"
CASES = {
    "gradient": (
        "SoftmaxGrad(c, a, b, SoftMaxTiling(), false, {4, 16, 4, 13});",
        [(X - total(X * Y)) * Y],
    ),
    "front": (f"SoftmaxGradFront(c, a, b, {ROWS});", [blocks(total(X * Y))]),
    "first part": (FLASH, [np.exp(X - FIRST), blocks(total(np.exp(X - FIRST))), blocks(FIRST)]),
    "second part, in place": (
        f"{FLASH} SoftmaxFlashV2<float, true>(c, sums, maxima, b, decay, sums, maxima, {ROWS});",
        [
            np.exp(Y - BOTH),
            blocks(total(np.exp(X - BOTH)) + total(np.exp(Y - BOTH))),
            blocks(BOTH),
            blocks(np.exp(FIRST - BOTH)),
        ],
    ),
    "from known sums": (
        f"{FLASH} SimpleSoftMax(c, sums, maxima, a, {ROWS});",
        [np.exp(X - FIRST) / total(np.exp(X - FIRST))],
    ),
}
KEYS = {name: SUITE.add(f"{TENSORS}{body} Out(z, c);") for name, (body, _) in CASES.items()}
SMALL = SUITE.add(f"{TENSORS}SoftmaxGradFront(c, a, b, Local<uint8_t>(64), {ROWS}); Out(z, c);")


@pytest.fixture
def run(tmp_path, cache_folder):
    return SUITE.runner(tmp_path, cache_folder)


@pytest.mark.parametrize("name", CASES)
def test_values(run, name):
    z = np.zeros(160, np.float32)
    assert not run(KEYS[name], X.ravel(), Y.ravel(), z).findings
    expected = np.concatenate([part.ravel() for part in CASES[name][1]])
    np.testing.assert_allclose(z[: expected.size], expected, rtol=1e-5, atol=1e-6)


def test_too_little_working_space(run):
    result = run(SMALL, X.ravel(), Y.ravel(), np.zeros(160, np.float32))
    assert [finding.code for finding in result.errors] == ["ub-overflow"]
