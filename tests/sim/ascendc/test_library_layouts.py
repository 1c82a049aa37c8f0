"""Pad, UnPad, Transpose and TransData, against layouts that are written out index by index."""

import numpy as np
import pytest

from tests.sim.ascendc.kernels import Suite

SUITE = Suite(cores=2)
SIZE = 16384
X = np.arange(1, SIZE + 1, dtype=np.int16)
TENSORS = f"""auto a = In<int16_t>(x, {SIZE}), c = Local<int16_t>({SIZE});
Duplicate(c, int16_t(0), {SIZE});"""
B, N, S, D = 2, 3, 32, 32


def placed(shape, source, target):
    """`source` and `target` give the place of each index of `shape`."""
    index, result = np.indices(shape), np.zeros(SIZE, np.int16)
    result[target(*index)] = X[source(*index)]
    return result


def nz(matrix, row, column, rows, columns):
    return matrix * rows * columns + column // 16 * rows * 16 + row * 16 + column % 16


def transposed(kind, source, target, fields, d=D):
    settings = "".join(f"t.param{n} = {value}; " for n, value in enumerate((16, B, N, d, *fields)))
    body = f"ConfusionTransposeTiling t; {settings} Transpose(c, a, TransposeType::{kind}, t);"
    return body, placed((B, N, S, d), source, target)


def by_head(b, n, s, d):
    return nz(b * N + n, s, d, S, D)


def joined(b, n, s, d):
    return nz(b, s, n * D + d, S, N * D)


def token_major(b, n, s, d):
    return ((b * S + s) * N + n) * D + d


# For the shape [3, 20, 2, 3, 5].
def plain(n, c, d, pixel):
    return ((n * 20 + c) * 2 + d) * 16 + pixel


def blocked(n, c, d, pixel):
    return (((n * 2 + d) * 2 + c // 16) * 15 + pixel) * 16 + c % 16


def fractal(n, c, d, pixel):
    return (((d * 2 + c // 16) * 15 + pixel) * 16 + n) * 16 + c % 16


def conversion(source, target):
    layouts = "ncdhw, other" if source == "NCDHW" else "other, ncdhw"
    types = ", ".join(f"decltype({name})" for name in layouts.split(", "))
    return f"""static constexpr TransDataConfig how =
        {{DataFormat::{source}, DataFormat::{target}}};
    auto ncdhw = MakeLayout(MakeShape(3, 20, 2, 3, 5), MakeStride());
    auto other = MakeLayout(MakeShape(3, 2, 2, 3, 5, 16), MakeStride());
    TransData<how>(c, a, TransDataParams<{types}>{{{layouts}}});"""


def padded(width, left, right):
    return np.pad(X[: 16 * width].reshape(16, width), ((0, 0), (left, right)), constant_values=-7)


CLEAR_PADDING = "uint64_t last[] = {1 << 15, 0}; Duplicate(c, int16_t(0), last, 120, 1, 1);"
PAD = "PadTiling t; t.srcHeight = 16; t.tmpBuffer2Offset = 256;"
SWAPPING, SPLITTING = (S, 2, 256, 16, 512), (96, 6, 2)
PIXELS = 3, 20, 2, 15
CASES = {
    "Pad on both sides": (f"{PAD} t.srcWidth = 27; Pad(c, a, {{2, 3, -7}}, t);", padded(27, 2, 3)),
    "Pad of whole blocks": (
        f"{PAD} t.srcWidth = 32; t.srcOriWidth = 29; Pad(c, a, {{0, 2, -7}}, t);",
        np.where(np.isin(np.arange(512) % 32, (29, 30)), -7, X[:512]),
    ),
    "UnPad": (
        "UnPadTiling t; t.srcHeight = 16; t.srcWidth = 32; UnPad(c, a, {0, 3}, t);",
        X[:512].reshape(16, 32)[:, :29],
    ),
    "swapped to ND": transposed("TRANSPOSE_NZ2ND_0213", by_head, token_major, SWAPPING),
    "swapped to NZ": transposed(
        "TRANSPOSE_NZ2NZ_0213", by_head, lambda b, n, s, d: nz(b * S + s, n, d, N, D), SWAPPING
    ),
    "split to NZ": transposed("TRANSPOSE_NZ2NZ_012_WITH_N", joined, by_head, (1, 96, 6, 2, 96, S)),
    "split to ND": transposed(
        "TRANSPOSE_NZ2ND_012_WITH_N",
        joined,
        lambda b, n, s, d: ((b * N + n) * S + s) * D + d,
        SPLITTING,
    ),
    "joined to ND": transposed("TRANSPOSE_NZ2ND_012_WITHOUT_N", by_head, token_major, SPLITTING),
    "joined to NZ": transposed("TRANSPOSE_NZ2NZ_012_WITHOUT_N", by_head, joined, SPLITTING),
    "a matrix": (
        """ConfusionTransposeTiling t; t.param1 = 16; t.param2 = 48;
        ConfusionTranspose(c, a, TransposeType::TRANSPOSE_ND2ND_ONLY, t);""",
        X[:768].reshape(16, 48).T,
    ),
    "to NDC1HWC0": (conversion("NCDHW", "NDC1HWC0"), placed(PIXELS, plain, blocked)),
    "to FRACTAL_Z_3D": (conversion("NCDHW", "FRACTAL_Z_3D"), placed(PIXELS, plain, fractal)),
    "from NDC1HWC0": (
        conversion("NDC1HWC0", "NCDHW") + CLEAR_PADDING,
        placed(PIXELS, blocked, plain),
    ),
    "from FRACTAL_Z_3D": (
        conversion("FRACTAL_Z_3D", "NCDHW") + CLEAR_PADDING,
        placed(PIXELS, fractal, plain),
    ),
}
FAULTS = {
    "Pad short of a block": (f"{PAD} t.srcWidth = 27; Pad(c, a, {{2, 2, 0}}, t);", "bad-argument"),
    "Pad in place": (f"{PAD} t.srcWidth = 27; Pad(a, a, {{2, 3, 0}}, t);", "overlap"),
    "the padding after TransData": (conversion("NDC1HWC0", "NCDHW"), "uninitialized"),
    "a source that was never written": (
        """UnPadTiling t; t.srcHeight = 16; t.srcWidth = 32;
        UnPad(c, Local<int16_t>(512), {0, 3}, t);""",
        "uninitialized",
    ),
}
KEYS = {
    name: SUITE.add(f"{TENSORS}{body} Out(z, c);") for name, (body, _) in (CASES | FAULTS).items()
}


def run(name, tmp_path, cache_folder):
    x, z = X.view(np.float32), np.zeros(SIZE // 2, np.float32)
    return SUITE.runner(tmp_path, cache_folder)(KEYS[name], x, x.copy(), z), z.view(np.int16)


@pytest.mark.parametrize("name", CASES)
def test_values(name, tmp_path, cache_folder):
    result, z = run(name, tmp_path, cache_folder)
    assert not result.findings
    expected = CASES[name][1].ravel()
    np.testing.assert_array_equal(z, np.pad(expected, (0, SIZE - expected.size)))


@pytest.mark.parametrize("name", FAULTS)
def test_faults(name, tmp_path, cache_folder):
    result, _ = run(name, tmp_path, cache_folder)
    assert [finding.code for finding in result.errors] == [FAULTS[name][1]]
