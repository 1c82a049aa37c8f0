"""Scalars, views, control flow, launches and the debugger."""

import numpy as np
import pytest

from opbuild.sim import KernelError, Unsupported, tik
from tests.sim.tik.kernels import ramp, source_of, tracing


@pytest.fixture
def t():
    with tracing() as bench:
        yield bench


def values(t, *expressions, dtype="int64"):
    tile = t.loaded(np.zeros(16, dtype))
    for place, expression in enumerate(expressions):
        tile[place].set_as(expression)
    t.keep(tile)
    return t.results()[-1][: len(expressions)].tolist()


def test_division_truncates(t):
    n = t.Scalar("int32", init_value=-7)
    assert values(t, n / 2, n // 2, n % 2, 20 % n, n >> 1) == [-3, -3, -1, 6, -4]


def test_integers_wrap_in_the_promoted_dtype(t):
    big, small = t.Scalar("int32", init_value=2**31 - 1), t.Scalar("uint32", init_value=1)
    wide = t.Scalar("int64", init_value=1)
    assert values(t, big + 1, big + wide, small - 2, big * big) == [-(2**31), 2**31, 2**32 - 1, 1]


def test_a_fraction_makes_an_integer_expression_float(t):
    n = t.Scalar("int32", init_value=3)
    assert values(t, n * 0.5, n / 2.0, dtype="float32") == [1.5, 1]


def test_an_expression_sees_later_assignments(t):
    n = t.Scalar(init_value=1)
    doubled = n * 2
    n.set_as(21)
    assert values(t, doubled) == [42]


def test_python_cannot_branch_on_a_scalar(t):
    n = t.Scalar(init_value=1)
    assert (n + 8) - n == 8
    with pytest.raises(KernelError, match="if_scope"):
        bool(n > 0)


def test_scalar_functions(t):
    low, root, rounded = t.Scalar(), t.Scalar(), t.Scalar("int32")
    t.scalar_min(low, t.Scalar(init_value=-5), 3)
    t.scalar_sqrt(root, 50)
    t.scalar_conv("floor", rounded, t.Scalar("float32", init_value=-1.5))
    assert values(t, low, root, rounded) == [-5, 7, -2]


@pytest.mark.parametrize(("soc", "expected"), [("Ascend910A", -2), ("Ascend310P3", -1)])
def test_away_zero_differs_between_chips(soc, expected):
    with tracing(soc) as t:
        rounded = t.Scalar("int32")
        t.scalar_conv("away-zero", rounded, t.Scalar("float32", init_value=-1.2))
        assert values(t, rounded) == [expected]


def test_scalar_array_takes_a_scalar_index(t):
    squares = t.ScalarArray("int32", 20, init_value=0)
    with t.for_range(0, 20) as i:
        squares[i].set_as(i * i)
    assert values(t, squares[3], squares[-1] + 1) == [9, 362]


def test_branches_and_jumps(t):
    total = t.Scalar(init_value=0)
    with t.for_range(2, 100) as i:
        with t.if_scope(tik.any(i == 3, tik.all(i > 4, tik.negate(i > 5)))):
            t.tik_continue()
        with t.elif_scope(i == 8):
            t.tik_break()
        with t.else_scope():
            total.set_as(total * 10 + i)
    assert values(t, total) == [2467]


def test_return_ends_only_its_own_core(t):
    y, ub = t.output(16, is_atomic_add=True), t.loaded(ramp(8))
    with t.for_range(0, 2, block_num=2) as core:
        with t.if_scope(core == 0):
            t.tik_return()
        t.data_move(y[core * 8], ub, 0, 1, 1, 0, 0)
    assert t.results()[0].tolist() == [0] * 8 + list(range(8))


def test_else_needs_its_if(t):
    with pytest.raises(KernelError, match="must follow"), t.else_scope():
        pass


def test_views_are_start_addresses(t):
    cube = t.loaded(ramp(24, "int64")).reshape((2, 3, 4))
    row = t.Scalar(init_value=2)
    assert cube[1, 1:, ::2].shape == [1, 2, 2]
    halves = cube.reinterpret_cast_to("int32")
    assert values(t, cube[1, row, 1], cube[17], cube[1, 1:, 2:][0, 1, 1], halves[10]) == [
        21,
        17,
        23,
        5,
    ]


def test_a_literal_index_is_checked_while_tracing(t):
    with pytest.raises(KernelError, match="out-of-bounds"):
        t.ub(8)[8]
    with t.if_scope(False):
        t.vec_dup(0, t.ub(8)[8], 0, 0, 8)
    assert t.run().findings == ()


def test_sibling_scopes_share_the_budget(t):
    for _ in range(2):
        with t.new_stmt_scope():
            t.ub(60000)
    assert t.run().work.peak_bytes == {"UB": 240000}


def test_tensors_with_one_address_share_their_bytes(t):
    first, second = (t.Tensor("float32", (8,), tik.scope_ubuf, n, start_addr=64) for n in "ab")
    t.vec_dup(8, first, 5, 1, 8)
    t.keep(second)
    assert t.results()[0].tolist() == [5] * 8


def test_constant_tensor(t):
    table, ub = t.gm(8, "int32", init_value=list(range(8, 16))), t.ub(8, "int32")
    t.data_move(ub, table, 0, 1, 1, 0, 0)
    assert values(t, ub[2]) == [10]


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


@pytest.mark.parametrize("index", [8, -9])
def test_an_index_outside_is_named_as_it_was_written(index):
    with tracing() as t, pytest.raises(KernelError, match=f"no index {index}"):
        t.ub(8)[index]


def test_a_slice_that_runs_backwards_is_unsupported():
    with tracing() as t, pytest.raises(Unsupported, match="step -1"):
        t.ub(8)[::-1]
