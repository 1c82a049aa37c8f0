"""Scalars, and the control flow that they steer."""

import pytest

from opbuild.sim import KernelError
from opbuild.sim.tbe import tik
from tests.sim.tik.kernels import ramp, tracing, values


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
