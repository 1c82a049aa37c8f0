"""Running a built kernel, directly or through the debugger."""

import numpy as np
import pytest

from opbuild.sim import KernelError
from opbuild.sim.tbe import tik
from tests.sim.tik.kernels import ramp, source_of


@pytest.mark.parametrize(
    ("given", "codes"), [((), []), ((1 << 21,), []), ((64,), ["out-of-bounds"])]
)
def test_workspace_has_the_size_that_the_host_gives(t, given, codes):
    scratch, ub = t.gm(2**62, is_workspace=True), t.loaded(ramp(8))
    t.data_move(scratch[100_000], ub, 0, 1, 1, 0, 0)
    t.data_move(ub, scratch[100_000], 0, 1, 1, 0, 0)
    t.keep(ub)
    assert [error.code for error in t.run(workspace_bytes=given).errors] == codes


def test_a_tensor_that_build_cce_does_not_list(t):
    t.data_move(t.ub(8), t.gm(8, name="forgotten"), 0, 1, 1, 0, 0)
    (error,) = t.run().errors
    assert "forgotten is no argument" in error.message


def test_arrays_need_not_be_contiguous_or_writable(t):
    x, y = ramp(16)[::2], np.zeros(16, np.float32)
    x.flags.writeable = False
    t.data_move(t.output(8, array=y[1::2]), t.loaded(x), 0, 1, 1, 0, 0)
    t.results()
    np.testing.assert_array_equal(y[1::2], x)


def test_a_kernel_runs_again_with_other_arrays(t):
    t.keep(t.loaded(ramp(8)))
    kernel = t.build()
    for x in (ramp(8), -ramp(8)):
        y = np.zeros_like(x)
        assert kernel.run([x], [y]).findings == ()
        np.testing.assert_array_equal(y, x)
    assert "lists 1 inputs, but got 2" in kernel.run([x, x], [y]).errors[0].message


def test_work_is_counted(t):
    y = t.output(32)
    with t.for_range(0, 2, block_num=2) as core:
        ub = t.ub(16)
        t.vec_dup(16, ub, 1, 1, 8)
        t.data_move(y[core * 16], ub, 0, 1, 2, 0, 0)
        with t.if_scope(core > 5):
            t.vec_dup(16, ub, 2, 1, 8)
    work = t.run().work
    assert work.instructions == {"vector_dup": 2, "data_move": 2}
    assert (work.moved_bytes, work.instructions_per_core) == ({"UB->GM": 128}, (2, 2))
    assert (work.lanes_used, work.lanes_offered) == (32, 128)
    assert ["ub, 2, 1" in source_of(line) for line in work.lines_not_run()] == [True]
    writer = work.last_writer(0, 20)
    assert writer.core == 1 and "data_move(y[core" in source_of(writer)


def test_debugger_returns_outputs_and_prints(t, capsys):
    ub, count = t.loaded(ramp(8)), t.Scalar(init_value=3)
    t.tikdb.debug_print("ub[:count].tolist()")
    t.printf("%d%% of %.1f\n", count, ub[1:3])
    t.keep(ub)
    assert t.run().printed == "3% of 1.0 2.0\n"
    (y,) = t.tikdb.start_debug({"x": -ramp(8)}, interactive=False)
    np.testing.assert_array_equal(y, -ramp(8))
    assert capsys.readouterr().out == "[-0.0, -1.0, -2.0]\n3% of -1.0 -2.0\n"


def test_debugger_raises_on_an_error(t):
    t.keep(t.ub(8))
    t.build()
    with pytest.raises(KernelError, match="uninitialized"):
        t.tikdb.start_debug({})


def test_a_profile_for_another_chip_is_reported_by_every_run(t):
    tik.Dprofile("v100", "cloud")
    assert t.run().findings == ()
    tik.Dprofile("v100", "mini")
    assert [error.code for error in t.run().errors] == ["soc-mismatch"]
