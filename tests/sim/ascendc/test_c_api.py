"""The C API: arrays that a function declares in the UB, and calls that take pointers."""

import numpy as np
import pytest

from opbuild.sim.kernel import Unsupported
from tests.sim.ascendc.kernels import build, run_both_ways

X, Y = np.random.default_rng(0).uniform(0.5, 2, (2, 256)).astype(np.float32)
HEAD = """#include "c_api/asc_simd.h"
__aicore__ float Doubled(__ubuf__ float *values) {
  __ubuf__ float own[2][16384];
  asc_sync();
  own[1][0] = 2 * values[3];
  return own[1][0];
}
__aicore__ void Overflow() { __ubuf__ half all[98304]; all[0] = 0; }
extern "C" __global__ __aicore__ void test(GM_ADDR x, GM_ADDR y, GM_ADDR z, GM_ADDR, GM_ADDR) {
  asc_init();
  __ubuf__ float a[128], b[128], c[128];
  const int64_t start = asc_get_block_idx() * 1024 / asc_get_block_num();
  asc_copy_gm2ub(a, x + start, 512);
  asc_copy_gm2ub_sync(b, y + start, 512);
"""
A, B = X.reshape(2, 128), Y.reshape(2, 128)
CASES = {
    "add": ("asc_add(c, a, b, 128);", A + B),
    "sub": ("asc_sub_sync(c, a, b, 128);", A - B),
    "mul": ("asc_mul(c, a, b, 2, 1, 1, 1, 8, 8, 0);", A * np.tile(B[:, :64], 2)),
    "div": ("asc_div(c, a, b, 128);", A / B),
    "max and min": (
        "asc_max(c, a, b, 64); asc_min(c + 64, a, b, 64);",
        np.hstack([np.maximum(A, B)[:, :64], np.minimum(A, B)[:, :64]]),
    ),
    "exp": ("asc_exp(c, a, 2, 1, 1, 8, 0);", np.exp(np.tile(A[:, :64], 2))),
    "log and abs": ("asc_log(c, a, 128); asc_abs(c, c, 128);", abs(np.log(A))),
    "scalars": (
        "asc_add_scalar(c, a, -1, 128); asc_relu(c, c, 128); asc_mul_scalar(c, c, 3, 128);",
        3 * np.maximum(A - 1, 0),
    ),
    "a count stays in the mask": (
        "asc_duplicate(c, 0, 128); asc_sqrt(a, a, 3); asc_duplicate(c, 1, 2, 1, 8);",
        np.tile(np.arange(64) < 2, 4),
    ),
    "elements": (
        "for (int i = 0; i < 128; ++i) c[i] = i < 4 ? Doubled(a + i) : b[i];",
        np.hstack([2 * A[:, 3:7], B[:, 4:]]),
    ),
}
FAULTS = {
    "an array that was never written": ("", "uninitialized"),
    "past an array": ("asc_add(c, a + 64, b, 128);", "out-of-bounds"),
    "more than the UB": ("Overflow();", "ub-overflow"),
    "no flag": ("asc_copy_gm2ub(a, y, 1, 16, 0, 0); asc_add(c, a, b, 128);", "missing-sync"),
}
BODIES = {name: body for name, (body, _) in (CASES | FAULTS).items()}
BODIES["a pipe"] = "AscendC::TPipe pipe;"
END = """asc_sync_notify(PIPE_V, PIPE_MTE3, EVENT_ID0); asc_sync_wait(PIPE_V, PIPE_MTE3, EVENT_ID0);
asc_sync_notify(PIPE_S, PIPE_MTE3, EVENT_ID0); asc_sync_wait(PIPE_S, PIPE_MTE3, EVENT_ID0);
asc_copy_ub2gm(z + start, c, 512);
}
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory, cache_folder):
    branches = (f"if (TILING_KEY_IS({key})) {{ {b} }}\n" for key, b in enumerate(BODIES.values()))
    kernel = build(tmp_path_factory.mktemp("kernel"), cache_folder, HEAD + "".join(branches) + END)

    def run_named(name):
        z, tiling = np.zeros(256, np.float32), [np.zeros(1, np.int32)]
        launch = {"tiling_key": list(BODIES).index(name), "block_dim": 2}
        run_both_ways(kernel, X, Y, z, tiling, **launch)
        return kernel.run([X, Y], [z], tiling, **launch), z

    return run_named


@pytest.mark.parametrize("name", CASES)
def test_values(run, name):
    result, z = run(name)
    assert not result.findings
    np.testing.assert_allclose(z, CASES[name][1].ravel(), rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("name", FAULTS)
def test_faults(run, name):
    assert run(name)[0].errors[0].code == FAULTS[name][1]


def test_arrays_beside_a_pipe_are_not_guessed_at(run):
    with pytest.raises(Unsupported, match="beside a TPipe"):
        run("a pipe")


def test_a_function_that_is_not_modelled(tmp_path, cache_folder):
    with pytest.raises(Unsupported, match="asc_brcb is not modelled"):
        build(tmp_path, cache_folder, f"{HEAD}asc_brcb(c, a, 1, 1, 8);\n{END}")
