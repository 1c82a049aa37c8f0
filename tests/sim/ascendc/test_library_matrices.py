"""TopK, CumSum, the norms, quantisation and the gated units, against the reference's formulas."""

import numpy as np
import pytest

from opbuild.sim.kernel import Unsupported
from tests.sim.ascendc.kernels import Suite

SUITE = Suite(cores=3)
# Four rows of 32, with many ties.
X, Y = np.random.default_rng(0).uniform(-2, 2, (2, 4, 32)).round(1).astype(np.float32)
TENSORS = """auto a = In<float>(x, 128), b = In<float>(y, 128), c = Local<float>(192);
Duplicate(c, 0.0f, 192); PipeBarrier<PIPE_V>();
auto whole = Local<int32_t>(128); auto bytes = Local<int8_t>(128); auto halves = Local<half>(128);
LocalTensor<int32_t> none; LocalTensor<bool> unused;
TopkTiling top; top.innerDataSize = 64; top.tmpLocalSize = 160; top.maskOffset = 32;
top.maskVreducev2FourBytes = 16;
RmsNormTiling rms; rms.bLength = 1; rms.sLength = rms.mainBsLength = 4;
rms.hLength = 32; rms.originalHLength = 30; rms.mainBshLength = 128; rms.mainBsLengthAlign = 8;
LayerNormTiling layer; layer.bLength = layer.sLength = 2; layer.oneTmpSize = 128;
layer.hLength = layer.originalHLength = 32;
"""
INDICES = "Cast(c[32], whole, RoundMode::CAST_NONE, 32);"
WIDENED = """Cast(halves, bytes, RoundMode::CAST_NONE, 128); PipeBarrier<PIPE_V>();
Cast(c, halves, RoundMode::CAST_NONE, 128);"""
WHOLE = "Cast(whole, a, RoundMode::CAST_RINT, 128); PipeBarrier<PIPE_V>();"


def top(rows, sign):
    places = np.argsort(sign * rows, kind="stable")[:, :8]
    return [np.take_along_axis(rows, places, 1), places]


def quantised(scale, offset):
    return [np.rint(X.astype(np.float16) * np.float16(scale) + np.float16(offset)).clip(-128, 127)]


FINISHED = np.where([[0], [1], [0], [0]], 32, top(X, -1)[1])
CENTRED = X - X.mean(1, keepdims=True)
CASES = {
    "largest": (f"TopK(c, whole, a, none, unused, 8, top, {{4, 32, 32}}); {INDICES}", top(X, -1)),
    "smallest": (
        f"TopK(c, whole, a, none, unused, 8, top, {{4, 32, 32}}, false); {INDICES}",
        top(X, 1),
    ),
    "finished rows": (
        f"""auto flags = Local<bool>(32); for (int i = 0; i < 4; ++i) flags.SetValue(i, i == 1);
        TopK<float, false, true>(c, whole, a, none, flags, 8, top, {{4, 32, 32}}); {INDICES}""",
        [top(X, -1)[0], FINISHED],
    ),
    "small mode, with indices": (
        f"""top.innerDataSize = 256; top.vreduceIdxMask0 = 0xAAAA;
        auto numbers = Local<int32_t>(128); ArithProgression(numbers, 100, 1, 128);
        TopK<float, true, false, false, TopKMode::TOPK_NSMALL>(
            c, whole, a, numbers, unused, 8, top, {{4, 32, 32}}); {INDICES}""",
        [top(X, -1)[0], top(X, -1)[1] + 100 + 32 * np.arange(4)[:, None]],
    ),
    "sums along rows": ("CumSum(c, c[128], a, {4, 32});", [X.cumsum(1), X.cumsum(1)[-1]]),
    "sums down columns": (
        "static constexpr CumSumConfig down{false}; CumSum<float, down>(c, b, a, {4, 32});",
        [X.cumsum(0), np.zeros(32)],
    ),
    "RmsNorm": (
        "RmsNorm(c, a, b, 0.5f, rms);",
        [X / np.sqrt((X[:, :30] ** 2).mean(1, keepdims=True) + 0.5) * Y[0]],
    ),
    "LayerNorm": (
        "LayerNorm(c, c[128], c[136], a, b, b[32], 0.5f, layer);",
        [
            CENTRED / np.sqrt(X.var(1, keepdims=True) + 0.5) * Y[0] + Y[1],
            np.pad(X.mean(1), (0, 4)),
            X.var(1),
        ],
    ),
    "one scale": (f"AscendQuant(bytes, a, 80.0f, 0.5f); {WIDENED}", quantised(80, 0.5)),
    "a scale for each channel": (
        f"AscendQuant(bytes, a, b, b[32], 32, 32, 128); {WIDENED}",
        quantised(Y[0], Y[1]),
    ),
    "back by channel": (
        f"{WHOLE} AscendDequant(c, whole, b, DequantParams(4, 32, 32));",
        [np.rint(X) * Y[0]],
    ),
    "one row that is split": (
        f"{WHOLE} AscendDequant(c, whole, b, DequantParams(1, 128, 32));",
        [np.rint(X) * Y[0]],
    ),
    "back by one scale": (
        f"{WHOLE} AscendDequant(c, whole, 0.25f, DequantParams(4, 32, 32));",
        [np.rint(X) / 4],
    ),
    "SwiGLU": ("SwiGLU(c, a, b, 1.5f, 128);", [X * Y / (1 + np.exp(-1.5 * Y))]),
    "ReGlu": ("ReGlu(c, a, b, 128);", [X * np.maximum(Y, 0)]),
    "GeGLU": (
        "GeGLU(c, a, b, 128);",
        [X * Y / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (Y + 0.044715 * Y**3)))],
    ),
}
FAULTS = {
    "k past n": ("TopK(c, whole, a, none, unused, 8, top, {4, 32, 7});", "bad-argument"),
    "unwritten padding of a row": (
        "TopK(c, whole, Local<float>(128), none, unused, 8, top, {4, 32, 30});",
        "uninitialized",
    ),
    "little space": ("CumSum(c, b, a, Local<uint8_t>(4064), {4, 32});", "ub-overflow"),
    "no tiling": ("RmsNorm(c, a, b, 0.5f, RmsNormTiling());", "bad-argument"),
    "float scales that are used twice": (
        f"for (int i = 0; i < 2; ++i) AscendQuant(bytes, a, b, 0.0f, 32, 128); {WIDENED}",
        "uninitialized",
    ),
    "a gate in place": ("SwiGLU(b, a, b, 1.0f, 128);", "overlap"),
}
KEYS = {
    name: SUITE.add(f"{TENSORS}{body} Out(z, c);") for name, (body, _) in (CASES | FAULTS).items()
}

OTHER_K = SUITE.add(f"{TENSORS}TopK(c, whole, a, none, unused, 4, top, {{4, 32, 32}});")


@pytest.fixture
def run(tmp_path, cache_folder):
    return SUITE.runner(tmp_path, cache_folder)


@pytest.mark.parametrize("name", CASES)
def test_values(run, name):
    z = np.zeros(192, np.float32)
    assert not run(KEYS[name], X.ravel(), Y.ravel(), z).findings
    expected = np.concatenate([part.ravel() for part in CASES[name][1]])
    np.testing.assert_allclose(z[: expected.size], expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("name", ["largest", "smallest"])
def test_nan_comes_first_in_either_order(run, name):
    x, z = X.copy(), np.zeros(192, np.float32)
    x[0, 3], x[0, 5], x[0, 9] = np.inf, -np.inf, np.nan
    run(KEYS[name], x.ravel(), Y.ravel(), z)
    assert z[32:34].tolist() == [9, 3 if name == "largest" else 5]


@pytest.mark.parametrize("name", FAULTS)
def test_faults(run, name):
    result = run(KEYS[name], X.ravel(), Y.ravel(), np.zeros(192, np.float32))
    assert [finding.code for finding in result.errors] == [FAULTS[name][1]]


def test_a_tiling_for_another_k_is_not_guessed_at(run):
    with pytest.raises(Unsupported, match="other sizes"):
        run(OTHER_K, X.ravel(), Y.ravel(), np.zeros(192, np.float32))
