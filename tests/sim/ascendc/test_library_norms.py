"""The norms, their gradients, the later softmax calls and the filters, against plain formulas."""

import numpy as np
import pytest

from opbuild.sim.kernel import Unsupported
from tests.sim.ascendc.kernels import Suite

SUITE = Suite(cores=2)
WIDE_X, WIDE_Y = np.random.default_rng(0).uniform(-2, 2, (2, 8, 576)).astype(np.float32)
X, Y = (each.ravel()[:128].reshape(4, 32).astype(np.float64) for each in (WIDE_X, WIDE_Y))
Z_ELEMENTS = 4864
TENSORS = f"""auto a = In<float>(x, 4608), b = In<float>(y, 4608), c = Local<float>({Z_ELEMENTS});
Duplicate(c, 0.0f, {Z_ELEMENTS}); auto h = Local<half>(4736); auto work = Local<uint8_t>(8192);
"""
DEEP = """DeepNormTiling t; t.bLength = t.sLength = 2; t.oneTmpSize = 128; t.hLength = 32;
t.originalHLength = 30;"""
GRAD = """LayerNormGradTiling t; t.bLength = t.sLength = 2; t.hLength = t.originalHLength = 32;
t.oneCalSize = 256; t.x3TensorPos = 1280; auto m = Local<float>(16);
LayerNormTiling n; n.bLength = n.sLength = 2; n.oneTmpSize = 128;
n.hLength = n.originalHLength = 32; LayerNorm(c, m, m[8], a, b, b, 0.5f, n);"""
BETA = """LayerNormGradBetaTiling t; t.bLength = t.sLength = 2; t.hLength = t.originalHLength = 32;
t.oneCalSize = 64;"""
SEPARATE = """LayerNormSeparateTiling t; t.aLength = 4; t.rLength = 30; t.secondTmpStartPos = 136;
t.oneTmpSize = 128;"""
CLEAR_PADDING = "uint64_t last[] = {3ull << 30, 0}; Duplicate(c, 0.0f, last, 4, 1, 4);"
SHIFTED = """Cast(h, a, RoundMode::CAST_RINT, 4608); SoftMaxTiling t; t.srcM = 8; t.srcK = 576;
t.splitM = 1; auto s = c[4608]; SoftMaxParams sizes = {8, 576, 8, 576, 2, 8, 0.5f};"""
BYTES = """auto q = Local<int8_t>(128); Muls(c, a, 50.0f, 128);
Cast(h, c, RoundMode::CAST_RINT, 128); Cast(q, h, RoundMode::CAST_RINT, 128);
Cast(h[128], b, RoundMode::CAST_RINT, 64);"""
WIDEN = "Cast(c, h, RoundMode::CAST_NONE, 128);"
MASK = "auto mask = b.ReinterpretCast<uint8_t>();"
MASK_BYTES = WIDE_Y.ravel().view(np.uint8)
QUANTS = np.rint((X.astype(np.float32) * 50).astype(np.float16))
HALVES = Y.astype(np.float16)


def column(values):
    return np.pad(values.ravel(), (0, 4))


def blocks(values):
    return np.repeat(values.ravel(), 8)


def standardized(rows, length=32):
    mean, variance = (f(rows[:, :length], axis=1, keepdims=True) for f in (np.mean, np.var))
    return (rows - mean) / np.sqrt(variance + 0.5), mean, variance


def numerical_gradient():
    """Of the sum of LayerNorm's result, weighted by Y."""
    gradient = np.zeros_like(X)
    for place in np.ndindex(X.shape):
        step = np.zeros_like(X)
        step[place] = 1e-5
        change = standardized(X + step)[0] - standardized(X - step)[0]
        gradient[place] = (change * Y[0] * Y).sum() / 2e-5
    return gradient


def shifted_softmax(old=None):
    """With alpha = 0.5, in the second loop."""
    rows = WIDE_X.astype(np.float16).astype(np.float64)
    parts = (rows[:, :512].reshape(8, 8, 64).sum(2) + rows[:, 512:].reshape(8, 8, 8).sum(2)) / 72
    own = rows.mean(1, keepdims=True)
    rows = rows - np.repeat(own - parts, 72, axis=1)
    mean = own if old is None else (own + old[0]) / 2
    top = rows.max(1, keepdims=True) + own - mean
    if old is not None:
        top = np.maximum(top, old[1] + old[0] - mean)
    powers = np.exp(rows - top + own - mean)
    total = powers.sum(1, keepdims=True)
    if old is not None:
        total += np.exp(old[1] - top + old[0] - mean) * old[2]
    return [powers, blocks(mean), blocks(total), blocks(top)]


def welford(*rows):
    stacked = np.stack(rows)
    return [stacked.mean(0), stacked.var(0) * len(rows)]


def final(samples):
    return [np.pad([samples.mean()], (0, 7)), np.pad([samples.var()], (0, 7))]


def without_padding(rows):
    return np.where(np.arange(32) < 30, rows, 0)


def updates(count, last_length=32):
    return "".join(
        f"WelfordUpdate(c[64], c[96], c[64], c[96], a[{32 * i}], work, "
        f"{{1, 32, {last_length if i + 1 == count else 32}, 1.0f / {i + 1}}});\n"
        for i in range(count)
    )


DEEP_ROWS, DEEP_MEAN, DEEP_VARIANCE = standardized(1.5 * X + Y, 30)
SHORT_ROWS, SHORT_MEAN, SHORT_VARIANCE = standardized(X, 30)
SHARES = np.exp(X) / np.exp(X).sum(1, keepdims=True)
OLD = (WIDE_Y.ravel()[:192:8].reshape(3, 8, 1) + np.array([0, 2, 3])[:, None, None]).astype(float)
CASES = {
    "DeepNorm": (
        f"{DEEP} DeepNorm(c, c[128], c[136], a, b, b[32], b, 1.5f, 0.5f, t);",
        [DEEP_ROWS * Y[0] + Y[1], column(DEEP_MEAN), DEEP_VARIANCE],
    ),
    "LayerNormGrad": (
        f"{GRAD} LayerNormGrad(c, c[128], b, a, m[8], m, b, 0.5f, t);",
        [numerical_gradient(), standardized(X)[0]],
    ),
    "LayerNormGrad over its source": (
        f"{GRAD} LayerNormGrad(a, c[128], b, a, m[8], m, b, 0.5f, t); Adds(c, a, 0.0f, 128);",
        [numerical_gradient(), standardized(X)[0]],
    ),
    "LayerNormGradBeta": (
        f"{BETA} LayerNormGradBeta(c, c[32], a, b, t);",
        [(X * Y).sum(0), Y.sum(0)],
    ),
    "LayerNorm with an rstd": (
        f"""{SEPARATE} LayerNorm(c, c[128], c[136], a, b, b[32], 0.5f, {{4, 30, 32}}, t);
        {CLEAR_PADDING}""",
        [
            without_padding(SHORT_ROWS * Y[0] + Y[1]),
            column(SHORT_MEAN),
            (SHORT_VARIANCE + 0.5) ** -0.5,
        ],
    ),
    "Normalize without gamma": (
        """Abs(c[256], b[32], 8); LocalTensor<float> none;
        Normalize<float, float, false, NLCFG_NOGAMMA>(c, c[128], b, c[256], a, none, b[64], work,
                                                      0.5f, {4, 32, 32});""",
        [
            (X - Y[0, :4, None]) / np.sqrt(abs(Y[1, :4, None]) + 0.5) + Y[2],
            (abs(Y[1, :4]) + 0.5) ** -0.5,
        ],
    ),
    "three Welford updates": (updates(3), [np.zeros(64), *welford(*X[:3])]),
    "an update that keeps the rest": (
        """static constexpr WelfordUpdateConfig keeps{true};
        WelfordUpdate<float, float, false, keeps>(c, c[32], b, b[32], a, {1, 32, 3, 1.0f});""",
        [X[0, :3], Y[0, 3:], Y[1]],
    ),
    "equal counts": (
        f"""{updates(4)} WelfordFinalizePara sizes = {{4, 32, 4, 32, 0, 0, 1.0f / 32, 1.0f / 128}};
        WelfordFinalize(c, c[8], c[64], c[96], sizes);""",
        final(X),
    ),
    "a head and a tail": (
        f"""{updates(4, 5)} WelfordFinalizePara sizes = {{4, 32, 4, 5, 3, 27, 0, 1.0f / 101}};
        WelfordFinalize(c, c[8], c[64], c[96], work, sizes);""",
        final(X.ravel()[:101]),
    ),
    "a tensor of counts": (
        f"""{updates(4, 5)} WelfordFinalizePara sizes = {{4, 32, 4, 32, 0, 0, 0, 1.0f / 101}};
        auto counts = Local<int32_t>(32); Duplicate(counts, 3, 32); Duplicate(counts, 4, 5);
        WelfordFinalize(c, c[8], c[64], c[96], counts, sizes);""",
        final(X.ravel()[:101]),
    ),
    "LogSoftMax": (
        "LogSoftMax(c, c[128], c[160], a, work, {}, {4, 32, 4, 32});",
        [np.log10(SHARES), blocks(1 / SHARES.max(1)), blocks(X.max(1))],
    ),
    "AdjustSoftMaxRes": (
        """Adds(c, a, 0.0f, 128); Duplicate(b[16], 1.0f, 8);
        c.SetValue(128, AdjustSoftMaxRes(c, b, 0x3f800000, 7.0f, {4, 32, 4, 32}));
        c.SetValue(129, AdjustSoftMaxRes(c, b, 0x7f000000, 9.0f, {4, 32, 4, 32}));""",
        [X[:2], np.full(32, 7), X[3], np.array([1, 0])],
    ),
    "a scale and an offset for each column": (
        f"{BYTES} AscendAntiQuant<int8_t, half, false>(h, q, h[160], h[128], 4); {WIDEN}",
        [(QUANTS + HALVES[1]) * HALVES[0]],
    ),
    "a scale for each row": (
        f"{BYTES} AscendAntiQuant<int8_t, half, true>(h, q, h[128], work, 32, {{0, 0, 4, 1}});"
        + WIDEN,
        [QUANTS * HALVES[0, :4, None]],
    ),
    "one scale for bfloat16": (
        f"""{BYTES} auto out = Local<bfloat16_t>(128);
        AscendAntiQuant<int8_t, bfloat16_t, false>(out, q, ToBfloat16(3.0f), ToBfloat16(0.5f), 4);
        Cast(c, out, RoundMode::CAST_NONE, 128);""",
        [(QUANTS + 3) / 2],
    ),
    "DropOut by bytes": (
        f"{MASK} DropOut(c, a, mask, 0.25f, {{4, 32, 32}});",
        [X.ravel() * MASK_BYTES[:128] * 4],
    ),
    "DropOut by padded rows of bits": (
        f"{MASK} DropOut<float, false, 4>(c, a, mask, work, 0.25f, {{4, 32, 32}});",
        [X * np.unpackbits(MASK_BYTES[:128].reshape(4, 32)[:, :4], 1, bitorder="little") * 4],
    ),
}
IN_HALF = {
    "the first SoftmaxFlashV3": (
        f"""{SHIFTED} SoftmaxFlashV3<half, float>(h, s, s[64], s[128], h, h, s, s, s, t, sizes);
        Cast(c, h, RoundMode::CAST_NONE, 4608);""",
        shifted_softmax(),
    ),
    "a later SoftmaxFlashV3": (
        f"""{SHIFTED} Adds(b[64], b[64], 2.0f, 64); Adds(b[128], b[128], 3.0f, 64);
        SoftmaxFlashV3<half, float, true>(h, s, s[64], s[128], h, h[4608], b, b[128], b[64], t,
                                          sizes);
        Cast(c, h, RoundMode::CAST_NONE, 4608);""",
        shifted_softmax(OLD),
    ),
}
FAULTS = {
    "the padding after Normalize": (
        "Normalize(c, c[128], b, b[8], a, b, b, 9.0f, {4, 30, 32});",
        "uninitialized",
    ),
    "a source that DeepNorm has reused": (
        f"{DEEP} DeepNorm<float, true>(b, c, c[8], a, b, b, b, 1, 1, t); Abs(c, a, 8);",
        "uninitialized",
    ),
    "a mask that DropOut has compacted": (
        f"{MASK} DropOut(c, a, mask, 0.5f, {{4, 16, 32}}); Adds(c, b, 0.0f, 8);",
        "uninitialized",
    ),
    "parts that end after the space": (
        f"{GRAD} LayerNormGrad(c, c[128], b, a, m[8], m, b, Local<uint8_t>(5600), 0.5f, t);",
        "ub-overflow",
    ),
    "a head and a tail that miss lanes": (
        "WelfordFinalize(c, c[8], a, b, {4, 32, 4, 5, 3, 20, 0, 1});",
        "bad-argument",
    ),
    "scales with no shape": (
        f"{BYTES} AscendAntiQuant<int8_t, half, true>(h, q, h[128], work, 32);",
        "bad-argument",
    ),
}
UNMODELLED = {
    "groups along k": (
        f"{BYTES} AscendAntiQuant<int8_t, half, false>(h, q, h[128], work, 4, {{0, 0, 2, 32}});"
    ),
    "replace each other's sources": f"{GRAD} LayerNormGrad(a, b, b, a, m[8], m, b, 0.5f, t);",
}
BODIES = {name: body for name, (body, _) in (CASES | IN_HALF | FAULTS).items()} | UNMODELLED
KEYS = {name: SUITE.add(f"{TENSORS}{body} Out(z, c);") for name, body in BODIES.items()}
REPLACING = SUITE.add(
    f"""{TENSORS}{SHIFTED}
    SoftmaxFlashV3<half, float, true>(h, s, s[64], b, h, h[4608], b[64], b[128], b, t, sizes);"""
)


@pytest.fixture
def run(tmp_path, cache_folder):
    def run_key(key):
        z = np.zeros(Z_ELEMENTS, np.float32)
        return SUITE.runner(tmp_path, cache_folder)(key, WIDE_X.ravel(), WIDE_Y.ravel(), z), z

    return run_key


@pytest.mark.parametrize("name", CASES | IN_HALF)
def test_values(run, name):
    result, z = run(KEYS[name])
    assert not result.findings
    expected = np.concatenate([part.ravel() for part in (CASES | IN_HALF)[name][1]])
    rtol = 1e-3 if name in IN_HALF else 1e-5
    np.testing.assert_allclose(z[: expected.size], expected, rtol=rtol, atol=1e-5)


@pytest.mark.parametrize("name", FAULTS)
def test_faults(run, name):
    assert [finding.code for finding in run(KEYS[name])[0].errors] == [FAULTS[name][1]]


@pytest.mark.parametrize("name", UNMODELLED)
def test_what_is_not_guessed_at(run, name):
    with pytest.raises(Unsupported, match=name):
        run(KEYS[name])


def test_a_maximum_that_replaces_its_input_gets_a_warning(run):
    result, _ = run(REPLACING)
    assert ("overlap", "warning") in [(each.code, each.severity) for each in result.findings]
