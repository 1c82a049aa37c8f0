"""When cores stop running ahead of their calls, and what a launch keeps for the next one."""

import numpy as np
import pytest

from opbuild.sim.ascendc.serving import launching
from tests.sim.ascendc.kernels import Suite, build, run_both_ways

SUITE = Suite()
ROUNDS = 2000
ERROR_THEN_LOOP = SUITE.add("""
    DataCopy(Local<float>(8), Global<float>(x)[-4096], 8);
    for (int stop = 0; stop == 0;) {}
""")
ONE_CORE_LOOPS = SUITE.add("for (int stop = GetBlockIdx() - 2; stop == 0;) {}")
MANY_SCALARS = SUITE.add(f"""
    auto a = In<float>(x + 32 * GetBlockIdx(), 8);
    for (int i = 0; i < {ROUNDS}; ++i) Adds(a, a, a.GetValue(0) > 0 ? -1.0f : 1.0f, 8);
    Out(z + 32 * GetBlockIdx(), a);
""")
SIZED_BY_DATA = SUITE.add("""
    Local<float>(8 * int(Global<float>(x).GetValue(0)));
    Out(z, In<float>(x, 8));
""")
TILING = [np.int32(0)]


@pytest.fixture(scope="module")
def kernel(tmp_path_factory, cache_folder):
    root = tmp_path_factory.mktemp("kernel")
    return build(root, cache_folder, SUITE.text() + "}\n", cpu_seconds=1)


def launch(kernel, key, cores, value=1):
    x = np.full(8 * cores, value, np.float32)
    return kernel.run([x, x.copy()], [np.zeros_like(x)], TILING, tiling_key=key, block_dim=cores)


def test_error_before_an_endless_loop_is_found(kernel):
    assert [error.code for error in launch(kernel, ERROR_THEN_LOOP, 2).errors] == ["out-of-bounds"]


def test_timeout_names_the_core_that_loops(kernel):
    (error,) = launch(kernel, ONE_CORE_LOOPS, 3).errors
    assert (error.code, error.message) == (
        "timeout",
        "still running after 1 s of CPU time (core 2)",
    )


@pytest.mark.parametrize(("cores", "stays_in_batches"), [(2, False), (16, True)])
def test_few_cores_that_read_many_scalars_run_each_by_itself(kernel, cores, stays_in_batches):
    x = np.arange(8 * cores, dtype=np.float32)
    given = {"tiling_key": MANY_SCALARS, "block_dim": cores}
    result = run_both_ways(kernel, x, x.copy(), np.zeros_like(x), TILING, **given)
    assert result.findings == ()
    assert (result.work.batched_iterations >= cores * ROUNDS) == stays_in_batches


def test_buffers_do_not_pile_up_over_launches(kernel):
    counts = []
    for value in range(1, 10):
        assert launch(kernel, SIZED_BY_DATA, 1, value).findings == ()
        counts += [p.session.on_chip.buffer_count for p in launching._spare_plans.values()]
    assert set(counts) == {2}
